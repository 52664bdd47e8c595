/* Finding, making and forgetting PDCs, within fixed bounds. */
#include "oracle/parts.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPEN = 1 << 18,
    MAX_CLOSED = 1 << 12,
    MAX_SLOTS = 1 << 22, /* in all rings together */
    MAX_RING = 1 << 16,
    FIRST_RING = 8,
    FIRST_LIVE_RING = 64, /* tests come back to PSNs that were cleared long ago */
    LARGE_RING = 1024,    /* from here on, a CLEAR that lags is no reason to grow */
    ROLE_BIT = 1 << 16,
};

static struct uetd_wide flow_key(struct uetd_wide from, struct uetd_wide to, uint16_t id,
                                 bool forward)
{
    struct uetd_wide key = uetd_pair_key(from, to);
    key.low |= (forward ? ROLE_BIT : 0U) | id;
    return key;
}

static struct uetd_wide key_of(const struct uetd_flow *flow)
{
    const struct uetd_pdc *pdc = flow->pdc;
    return flow->forward ? flow_key(pdc->initiator, pdc->target, flow->id, true)
                         : flow_key(pdc->target, pdc->initiator, flow->id, false);
}

struct uetd_flow *uetd_flow_in_role(struct uetd_oracle *oracle, struct uetd_wide from,
                                    struct uetd_wide to, uint16_t id, bool forward)
{
    return uetd_table_get(&oracle->pdcs.flows, flow_key(from, to, id, forward));
}

enum {
    FIT_EXISTS = 1,
    FIT_LIVE = 2,
    FIT_PEER = 4,
    FIT_PSN = 8,
    FIT_ALL = 15
};

static unsigned fit(const struct uetd_flow *flow, uint16_t peer_id, uint32_t psn)
{
    if (!flow)
        return 0;
    uint16_t known = uetd_flow_opposite(flow)->id;
    return FIT_EXISTS | (flow->pdc->state != UETD_PDC_CLOSED ? FIT_LIVE : 0U) |
           (!peer_id || !known || peer_id == known ? FIT_PEER : 0U) |
           (uetd_psn_near(psn, flow->next) ? FIT_PSN : 0U);
}

struct uetd_flow *uetd_flow_find(struct uetd_oracle *oracle, struct uetd_wide from,
                                 struct uetd_wide to, uint16_t id, uint16_t peer_id, uint32_t psn)
{
    struct uetd_flow *forward = uetd_flow_in_role(oracle, from, to, id, true);
    unsigned forward_fit = fit(forward, peer_id, psn);
    if (forward_fit == FIT_ALL)
        return forward;
    struct uetd_flow *back = uetd_flow_in_role(oracle, from, to, id, false);
    return fit(back, peer_id, psn) > forward_fit ? back : forward;
}

void uetd_oracle_foresee(const struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    bool ack = uetd_packet_is_ack(packet);
    const struct uetd_flow *flow =
        uetd_table_get(&oracle->pdcs.flows,
                       ack ? flow_key(packet->ip.dst, packet->ip.src, packet->pds.dpdcid, true)
                           : flow_key(packet->ip.src, packet->ip.dst, packet->pds.spdcid, true));
    if (!flow || !flow->slots)
        return;
    uint32_t psn = ack ? uetd_packet_ack_psn(packet) : packet->pds.psn;
    __builtin_prefetch(flow->pdc);
    __builtin_prefetch(&flow->slots[psn & (flow->capacity - 1)]);
    if (ack)
        return;
    __builtin_prefetch(&flow->slots[(psn - 1) & (flow->capacity - 1)]);
}

static void list_append(struct uetd_pdc_list *list, struct uetd_pdc *pdc)
{
    pdc->older = list->newest;
    pdc->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = pdc;
    list->newest = pdc;
    list->count++;
}

static void list_remove(struct uetd_pdc_list *list, struct uetd_pdc *pdc)
{
    *(list->oldest == pdc ? &list->oldest : &pdc->older->newer) = pdc->newer;
    *(list->newest == pdc ? &list->newest : &pdc->newer->older) = pdc->older;
    list->count--;
}

static void empty_flow(struct uetd_oracle *oracle, struct uetd_flow *flow)
{
    uetd_watchers_tell(oracle, UETD_WATCH_FORGET, flow, NULL);
    oracle->pdcs.slots -= flow->capacity;
    free(flow->slots);
    flow->slots = NULL;
    flow->capacity = 0;
    flow->base = flow->next;
}

static void empty_pdc(struct uetd_oracle *oracle, struct uetd_pdc *pdc)
{
    empty_flow(oracle, &pdc->forward);
    empty_flow(oracle, &pdc->back);
    free(pdc->reads.items);
    memset(&pdc->reads, 0, sizeof pdc->reads);
}

static void unname(struct uetd_oracle *oracle, const struct uetd_flow *flow)
{
    if (uetd_table_get(&oracle->pdcs.flows, key_of(flow)) == flow)
        uetd_table_remove(&oracle->pdcs.flows, key_of(flow));
}

static void forget(struct uetd_oracle *oracle, struct uetd_pdc_list *list, struct uetd_pdc *pdc)
{
    list_remove(list, pdc);
    empty_pdc(oracle, pdc);
    unname(oracle, &pdc->forward);
    unname(oracle, &pdc->back);
    free(pdc);
}

/* Takes the oldest PDC that has been idle since the last look. */
static void evict(struct uetd_oracle *oracle)
{
    struct uetd_pdc_list *open = &oracle->pdcs.open;
    struct uetd_pdc *pdc;
    while ((pdc = open->oldest)->recent) {
        pdc->recent = false;
        list_remove(open, pdc);
        list_append(open, pdc);
    }
    forget(oracle, open, pdc);
    oracle->complete = false;
    uetd_judge_note(oracle, UETD_NOTE_EVICTED,
                    "more than 262144 PDCs were open: idle ones were forgotten, and are judged "
                    "afresh if they return");
}

struct uetd_pdc *uetd_pdc_open(struct uetd_oracle *oracle, struct uetd_wide initiator,
                               struct uetd_wide target, uint16_t id)
{
    struct uetd_pdcs *pdcs = &oracle->pdcs;
    struct uetd_pdc *pdc = calloc(1, sizeof *pdc);
    struct uetd_flow *old = uetd_flow_in_role(oracle, initiator, target, id, true);
    if (pdc && old) {
        pdc->has_predecessor = old->numbered;
        pdc->predecessor_psn = old->next - 1;
        forget(oracle, old->pdc->state == UETD_PDC_CLOSED ? &pdcs->closed : &pdcs->open, old->pdc);
    }
    if (pdcs->open.count == MAX_OPEN)
        evict(oracle);
    if (!pdc ||
        !uetd_table_put(&pdcs->flows, flow_key(initiator, target, id, true), &pdc->forward)) {
        oracle->ledger->out_of_memory = true;
        free(pdc);
        return NULL;
    }
    pdc->initiator = initiator;
    pdc->target = target;
    pdc->payload_mtu = oracle->payload_mtu;
    pdc->id_time = pdc->fatal_time = UETD_NEVER;
    pdc->forward.pdc = pdc->back.pdc = pdc;
    pdc->forward.forward = true;
    pdc->forward.id = id;
    list_append(&pdcs->open, pdc);
    oracle->pdcs_opened++;
    return pdc;
}

void uetd_pdc_name_target(struct uetd_oracle *oracle, struct uetd_pdc *pdc, uint16_t id)
{
    pdc->back.id = id;
    if (!uetd_table_put(&oracle->pdcs.flows, key_of(&pdc->back), &pdc->back))
        oracle->ledger->out_of_memory = true;
}

void uetd_pdc_close(struct uetd_oracle *oracle, struct uetd_pdc *pdc)
{
    struct uetd_pdcs *pdcs = &oracle->pdcs;
    if (pdcs->closed.count == MAX_CLOSED) {
        forget(oracle, &pdcs->closed, pdcs->closed.oldest);
        oracle->confused = true;
    }
    list_remove(&pdcs->open, pdc);
    list_append(&pdcs->closed, pdc);
    pdc->state = UETD_PDC_CLOSED;
    empty_pdc(oracle, pdc);
}

void uetd_pdcs_free(struct uetd_oracle *oracle)
{
    struct uetd_pdcs *pdcs = &oracle->pdcs;
    uetd_table_free(&pdcs->flows);
    while (pdcs->open.oldest)
        forget(oracle, &pdcs->open, pdcs->open.oldest);
    while (pdcs->closed.oldest)
        forget(oracle, &pdcs->closed, pdcs->closed.oldest);
}

void uetd_flow_number(struct uetd_flow *flow, uint32_t first)
{
    flow->numbered = true;
    flow->base = flow->next = first;
    flow->unbroken = flow->cack = flow->clear = flow->last_clear = first - 1;
}

static bool grow(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t needed)
{
    uint32_t capacity = oracle->live ? FIRST_LIVE_RING : FIRST_RING;
    while (capacity < needed && capacity < MAX_RING)
        capacity *= 2;
    if (oracle->pdcs.slots + capacity > MAX_SLOTS)
        capacity = FIRST_RING;
    if (capacity <= flow->capacity)
        return true;
    struct uetd_slot *slots = aligned_alloc(sizeof *slots, capacity * sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t psn = flow->base; psn != flow->next; psn++)
        slots[psn & (capacity - 1)] = *uetd_flow_slot(flow, psn);
    free(flow->slots);
    oracle->pdcs.slots += capacity - flow->capacity;
    flow->slots = slots;
    flow->capacity = capacity;
    return true;
}

/* Old PSNs go only when their room is needed: a late ACK may still name them. */
static bool make_room(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    uint32_t settled = flow->clear;
    if (flow->capacity >= LARGE_RING && uetd_psn_after(flow->cack, settled))
        settled = flow->cack;
    if (uetd_psn_distance(psn, settled) > (int32_t)flow->capacity || !flow->capacity) {
        if (!grow(oracle, flow, UETD_MIN(psn - settled, psn - flow->base + 1)))
            return false;
        if (psn - flow->base < flow->capacity)
            return true;
        if (uetd_psn_distance(psn, settled) > (int32_t)flow->capacity) {
            flow->pdc->gappy = true;
            flow->pdc->loose |= oracle->live;
            uetd_judge_note(oracle, UETD_NOTE_RINGS_FULL,
                            "too many packets were in flight to remember: the answers to the "
                            "oldest were not judged");
        }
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
