/* Counts each flow's traffic. */
#include "oracle/endpoint/judge.h"

#include <stdlib.h>

static struct uetd_flow_load *begin(const struct uetd_load_event *event)
{
    struct uetd_load *all = &event->oracle->load;
    const struct uetd_packet *packet = event->oracle->packet;
    struct uetd_flow_load *load = calloc(1, sizeof *load);
    if (!load) {
        event->oracle->ledger->out_of_memory = true;
        return NULL;
    }
    load->source = packet->ip.src;
    load->id = packet->pds.spdcid;
    load->blamed = event->oracle->blamed;
    load->settled_psn = event->flow->base - 1;
    load->headers = UINT32_MAX;
    LIST_INSERT_HEAD(&all->flows, load, link);
    all->ipv6 = packet->ipv6;
    return event->flow->load = load;
}

static void count_for_tests(const struct uetd_load_event *event, uint32_t size, bool fresh)
{
    struct uetd_load *all = &event->oracle->load;
    const struct uetd_packet *packet = event->oracle->packet;
    struct uetd_wide entropy = {0, uetd_packet_entropy(packet)};
    uint32_t *uses = uetd_table_obtain(&all->entropy_uses, entropy, sizeof *uses);
    if (!uses) {
        event->oracle->ledger->out_of_memory = true;
        return;
    }
    ++*uses;
    all->entropy_top = UETD_MAX(all->entropy_top, *uses);
    all->window_used += size;
    all->timeouts += !fresh;
    if (fresh && all->device && all->device->cms.mode == UETD_CC_MODE_TFC) {
        /* CMS-061 */
        const struct uetd_cms_settings *cms = &all->device->cms;
        uint32_t bytes = uetd_packet_data_size(packet) + cms->tfc_overhead;
        all->tfc_cost += bytes + (cms->tfc_cell - bytes % cms->tfc_cell) % cms->tfc_cell;
    }
}

void uetd_load_request(const struct uetd_load_event *event)
{
    struct uetd_load *all = &event->oracle->load;
    struct uetd_flow_load *load = event->flow->load ? event->flow->load : begin(event);
    if (!load)
        return;
    const struct uetd_packet *packet = event->oracle->packet;
    struct uetd_load_figures *figures = &load->figures;
    uint32_t size = uetd_oracle_nominal_size(packet);
    bool fresh = !(event->slot->flags & UETD_SLOT_REPEATED);
    figures->requests++;
    figures->bytes += size;
    figures->resends += packet->pds.flags.retx;
    figures->marked_requests += packet->ip.ecn == UETD_ECN_CE;
    if (fresh) {
        load->fresh_bytes += size;
        load->unsettled_bytes += size;
        load->headers = UETD_MIN(load->headers, size - event->slot->size);
        if (event->flow->acked || event->oracle->live || packet->pds.flags.syn)
            figures->inflight_peak = UETD_MAX(figures->inflight_peak, load->unsettled_bytes);
    }
    uint32_t overtaken_by = event->flow->next - 1 - packet->pds.psn;
    if (overtaken_by > figures->reorder_depth && fresh && !packet->pds.flags.retx)
        figures->reorder_depth = overtaken_by;
    uetd_bitmap_set(load->entropies, uetd_packet_entropy(packet) % UETD_ENTROPY_BUCKETS);
    if (all->live && load->blamed)
        count_for_tests(event, size, fresh && !packet->pds.flags.retx);
    if (load->blamed)
        event->oracle->point = (struct uetd_plot_point){
            UETD_POINT_REQUEST, uetd_packet_entropy(packet), .in_flight = load->unsettled_bytes};
    if (all->device)
        uetd_load_judge_request(event, load);
}

/* Takes the packets that CACK has passed out of flight. */
static void settle(const struct uetd_flow *flow, struct uetd_flow_load *load)
{
    uint32_t last = uetd_psn_after(flow->next, flow->cack) ? flow->cack : flow->next - 1;
    if (uetd_psn_after(flow->base - 1, load->settled_psn))
        load->settled_psn = flow->base - 1;
    while (uetd_psn_after(last, load->settled_psn)) {
        const struct uetd_slot *slot = uetd_flow_seen(flow, ++load->settled_psn);
        if (!slot || slot->flags & UETD_SLOT_CONTROL || load->headers == UINT32_MAX)
            continue;
        uint64_t size = (uint64_t)slot->size + load->headers;
        load->settled_bytes += size;
        load->unsettled_bytes -= UETD_MIN(size, load->unsettled_bytes);
    }
    if (last == flow->next - 1)
        load->unsettled_bytes = 0;
}

/* CMS-024: only a packet that was sent once gives a sample. */
static bool sample_rtt(const struct uetd_load_event *event, struct uetd_load_figures *figures,
                       uetd_time *sample)
{
    const struct uetd_slot *slot = event->slot;
    uint32_t ambiguous = UETD_SLOT_RETX_COPY | UETD_SLOT_REPEATED | UETD_SLOT_QUERIED;
    if (!slot || (slot->flags & (ambiguous | UETD_SLOT_SEEN)) != UETD_SLOT_SEEN ||
        event->oracle->packet->pds.flags.p || event->oracle->time < slot->time)
        return false;
    uetd_time rtt = *sample = event->oracle->time - slot->time;
    if (!figures->rtt_samples++ || rtt < figures->rtt_least)
        figures->rtt_least = rtt;
    figures->rtt_most = UETD_MAX(figures->rtt_most, rtt);
    figures->rtt_sum += rtt;
    return true;
}

void uetd_load_ack(const struct uetd_load_event *event)
{
    struct uetd_load *all = &event->oracle->load;
    struct uetd_flow_load *load = event->flow->load;
    const struct uetd_pds *pds = &event->oracle->packet->pds;
    if (!load)
        return;
    load->figures.marked_acks += pds->flags.m;
    settle(event->flow, load);
    uetd_time rtt = 0;
    bool sampled = sample_rtt(event, &load->figures, &rtt);
    if (load->blamed)
        event->oracle->point =
            (struct uetd_plot_point){sampled ? UETD_POINT_TIMED_ACK : UETD_POINT_ACK, .rtt = rtt,
                                     .in_flight = load->unsettled_bytes};
    if (!all->device)
        return;
    uetd_load_judge_ack(event, load);
    /* CMS-022 */
    uint32_t shown = pds->ack_cc_state.rcvd_bytes;
    int32_t advance = uetd_serial_distance(shown, load->rcvd_bytes, UETD_CC_COUNTER_BITS);
    if (pds->type != UETD_PDS_ACK_CC || pds->cc_type != UETD_CC_NSCC || advance <= 0)
        return;
    load->rcvd_bytes = shown;
    if (load->blamed)
        all->window_used -= (int64_t)advance * UETD_CC_UNIT;
}

void uetd_load_nack(const struct uetd_load_event *event)
{
    struct uetd_load *all = &event->oracle->load;
    struct uetd_flow_load *load = event->flow->load;
    unsigned code = event->oracle->packet->pds.nack_code;
    if (all->device)
        uetd_load_judge_class(event);
    if (!load)
        return;
    load->refused = true;
    load->figures.trims += code == UETD_NACK_TRIMMED || code == UETD_NACK_TRIMMED_LASTHOP;
    /* CMS-029 */
    if (load->blamed && event->slot && !(event->slot->flags & UETD_SLOT_ACKED)) {
        all->window_used -= (int64_t)event->slot->size + load->headers;
        all->timeouts--;
    }
}

void uetd_load_control(const struct uetd_load_event *event)
{
    const struct uetd_load *all = &event->oracle->load;
    const struct uetd_pds *pds = &event->oracle->packet->pds;
    if (!all->device)
        return;
    uetd_load_judge_class(event);
    struct uetd_flow_load *load = uetd_flow_opposite(event->flow)->load;
    if (pds->ctl_type == UETD_CTL_CREDIT && load)
        uetd_load_take_credit(event, load, pds->payload >> UETD_CREDIT_SHIFT);
}
