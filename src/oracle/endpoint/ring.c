/* The PSNs that a flow remembers. */
#include "oracle/endpoint/parts.h"

#include <stdlib.h>

enum {
    MAX_SLOTS = 1 << 22, /* in all rings together */
    MAX_RING = 1 << 16,
    SPARSE = 8, /* a ring shrinks once it is this many times its need */
    FIRST_RING = 8,
    FIRST_LIVE_RING = 64, /* tests come back to PSNs that were cleared long ago */
    LARGE_RING = 1024,    /* from here on, a CLEAR that lags is no reason to grow */
};

void uetd_flow_number(struct uetd_flow *flow, uint32_t first)
{
    flow->numbered = true;
    flow->base = flow->next = first;
    flow->unbroken = flow->shown_cack = flow->cack = flow->clear = flow->last_clear = first - 1;
}

/* Keeps the newest PSNs that fit. */
static bool resize(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t capacity)
{
    struct uetd_slot *slots = malloc(capacity * sizeof *slots);
    if (!slots)
        return false;
    if (flow->next - flow->base > capacity)
        flow->base = flow->next - capacity;
    for (uint32_t psn = flow->base; psn != flow->next; psn++)
        slots[psn & (capacity - 1)] = *uetd_flow_slot(flow, psn);
    free(flow->slots);
    oracle->pdcs.slots = oracle->pdcs.slots - flow->capacity + capacity;
    flow->slots = slots;
    flow->capacity = capacity;
    return true;
}

static uint32_t capacity_for(const struct uetd_oracle *oracle, uint32_t count)
{
    uint32_t capacity = oracle->live ? FIRST_LIVE_RING : FIRST_RING;
    while (capacity < count && capacity < MAX_RING)
        capacity *= 2;
    return capacity;
}

static bool grow(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t count)
{
    uint32_t capacity = capacity_for(oracle, count);
    if (oracle->pdcs.slots + capacity > uetd_judge_share_of(oracle, MAX_SLOTS))
        capacity = FIRST_RING;
    return capacity <= flow->capacity || resize(oracle, flow, capacity);
}

/*
 * Old PSNs go only when their room is needed, since a late ACK may still name them; or when a ring
 * that grew during a loss has become far too large.
 */
static bool make_room(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    uint32_t settled = flow->clear;
    if (flow->capacity >= LARGE_RING && uetd_psn_after(flow->cack, settled))
        settled = flow->cack;
    uint32_t open = uetd_psn_after(psn, settled) ? psn - settled : 1;
    if (open > flow->capacity) {
        if (!grow(oracle, flow, UETD_MIN(open, psn - flow->base + 1)))
            return false;
        if (psn - flow->base < flow->capacity)
            return true;
    } else if (open <= flow->capacity / SPARSE && flow->capacity > FIRST_RING && !oracle->live &&
               !resize(oracle, flow, capacity_for(oracle, 2 * open))) {
        return false;
    }
    if (open > flow->capacity) {
        flow->pdc->capture_has_gaps = true;
        flow->pdc->unjudged |= oracle->live;
        uetd_judge_note(oracle,
                        "too many packets were in flight to remember: the answers to the oldest "
                        "were not judged");
    }
    flow->base = psn - flow->capacity + 1;
    if (uetd_psn_after(flow->base, flow->next))
        flow->next = flow->base;
    return true;
}

struct uetd_slot *uetd_flow_extend(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    if (psn - flow->base >= flow->capacity && !make_room(oracle, flow, psn)) {
        oracle->ledger->out_of_memory = true;
        return NULL;
    }
    struct uetd_slot *slot;
    do {
        slot = &flow->slots[flow->next & (flow->capacity - 1)];
        slot->flags = 0;
    } while (flow->next++ != psn);
    return slot;
}
