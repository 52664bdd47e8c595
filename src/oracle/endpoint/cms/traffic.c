/* Counts each flow's traffic. This runs on every packet of a capture, so it does little. */
#include "oracle/endpoint/cms/traffic.h"

#include <stdlib.h>

static void *start(struct uetd_oracle *oracle)
{
    struct uetd_load *all = calloc(1, sizeof *all);
    if (!all) {
        oracle->ledger->out_of_memory = true;
        return NULL;
    }
    all->live = oracle->live;
    all->device = oracle->config.declared ? &oracle->config.device : NULL;
    return all;
}

static void stop(void *state)
{
    struct uetd_load *all = state;
    for (size_t i = 0; all->entropy_top && i < UETD_COUNT(all->entropy_uses); i++)
        if (all->entropy_uses[i])
            free(all->entropy_uses[i]);
    free(all);
}

UETD_COLD static struct uetd_flow_load *begin(const struct uetd_watch *watch)
{
    struct uetd_load *all = watch->state;
    const struct uetd_packet *packet = watch->oracle->packet;
    struct uetd_flow_load *load = calloc(1, sizeof *load);
    if (!load) {
        watch->oracle->ledger->out_of_memory = true;
        return NULL;
    }
    load->source = packet->ip.src;
    load->id = packet->pds.spdcid;
    load->blamed = watch->oracle->blamed;
    load->settled_psn = watch->flow->base - 1;
    load->headers = UINT32_MAX;
    load->older = all->newest;
    if (all->newest)
        all->newest->newer = load;
    all->ipv6 = packet->ipv6;
    return *watch->flow_state = all->newest = load;
}

static void forget(const struct uetd_watch *watch)
{
    struct uetd_load *all = watch->state;
    struct uetd_flow_load *load = *watch->flow_state;
    if (!all->finished)
        uetd_load_retire(all, load);
    *(load->newer ? &load->newer->older : &all->newest) = load->older;
    if (load->older)
        load->older->newer = load->newer;
    free(load);
}

static void count_for_tests(const struct uetd_watch *watch, uint32_t size, bool fresh)
{
    struct uetd_load *all = watch->state;
    const struct uetd_packet *packet = watch->oracle->packet;
    uint16_t entropy = uetd_packet_entropy(packet);
    uint32_t **page = &all->entropy_uses[entropy / UETD_ENTROPY_PAGE];
    if (!*page && !(*page = calloc(UETD_ENTROPY_PAGE, sizeof **page))) {
        watch->oracle->ledger->out_of_memory = true;
        return;
    }
    uint32_t uses = ++(*page)[entropy % UETD_ENTROPY_PAGE];
    all->entropy_top = UETD_MAX(all->entropy_top, uses);
    all->window_used += size;
    all->timeouts += !fresh;
    if (fresh && all->device && all->device->cms.mode == UETD_CC_MODE_TFC) {
        /* CMS-061 */
        const struct uetd_cms_settings *cms = &all->device->cms;
        uint32_t bytes = uetd_packet_data_size(packet) + cms->tfc_overhead;
        all->tfc_cost += bytes + (cms->tfc_cell - bytes % cms->tfc_cell) % cms->tfc_cell;
    }
}

static void request(const struct uetd_watch *watch)
{
    struct uetd_load *all = watch->state;
    struct uetd_flow_load *load = *watch->flow_state ? *watch->flow_state : begin(watch);
    if (!load)
        return;
    const struct uetd_packet *packet = watch->oracle->packet;
    struct uetd_load_figures *figures = &load->figures;
    uint32_t size = uetd_oracle_nominal_size(packet);
    bool fresh = !(watch->slot->flags & UETD_SLOT_REPEATED);
    figures->requests++;
    figures->bytes += size;
    figures->resends += packet->pds.flags.retx;
    figures->marked_requests += packet->ip.ecn == UETD_ECN_CE;
    if (fresh) {
        load->fresh_bytes += size;
        load->unsettled_bytes += size;
        load->headers = UETD_MIN(load->headers, size - watch->slot->size);
        if (watch->flow->acked || watch->oracle->live || packet->pds.flags.syn)
            figures->inflight_peak = UETD_MAX(figures->inflight_peak, load->unsettled_bytes);
    }
    uint32_t overtaken_by = watch->flow->next - 1 - packet->pds.psn;
    if (overtaken_by > figures->reorder_depth && fresh && !packet->pds.flags.retx)
        figures->reorder_depth = overtaken_by;
    load->recent[(figures->requests - 1) % UETD_RECENT_ENTROPIES] = uetd_packet_entropy(packet);
    if (figures->requests % UETD_RECENT_ENTROPIES == 0)
        uetd_load_add_recent(load, load->entropies);
    if (all->live && load->blamed)
        count_for_tests(watch, size, fresh && !packet->pds.flags.retx);
    if (load->blamed)
        watch->oracle->point = (struct uetd_plot_point){
            UETD_POINT_REQUEST, uetd_packet_entropy(packet), .in_flight = load->unsettled_bytes};
    if (all->device)
        uetd_load_judge_request(watch, load);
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
static bool sample_rtt(const struct uetd_watch *watch, struct uetd_load_figures *figures,
                       uetd_time *sample)
{
    const struct uetd_slot *slot = watch->slot;
    uint32_t ambiguous = UETD_SLOT_RETX_COPY | UETD_SLOT_REPEATED | UETD_SLOT_QUERIED;
    if (!slot || (slot->flags & (ambiguous | UETD_SLOT_SEEN)) != UETD_SLOT_SEEN ||
        watch->oracle->packet->pds.flags.p || watch->oracle->time < slot->time)
        return false;
    uetd_time rtt = *sample = watch->oracle->time - slot->time;
    if (!figures->rtt_samples++ || rtt < figures->rtt_least)
        figures->rtt_least = rtt;
    figures->rtt_most = UETD_MAX(figures->rtt_most, rtt);
    figures->rtt_sum += rtt;
    return true;
}

static void ack(const struct uetd_watch *watch)
{
    struct uetd_load *all = watch->state;
    struct uetd_flow_load *load = *watch->flow_state;
    const struct uetd_pds *pds = &watch->oracle->packet->pds;
    if (!load)
        return;
    load->figures.marked_acks += pds->flags.m;
    settle(watch->flow, load);
    uetd_time rtt = 0;
    bool sampled = sample_rtt(watch, &load->figures, &rtt);
    if (load->blamed)
        watch->oracle->point =
            (struct uetd_plot_point){sampled ? UETD_POINT_TIMED_ACK : UETD_POINT_ACK, .rtt = rtt,
                                     .in_flight = load->unsettled_bytes};
    if (!all->device)
        return;
    uetd_load_judge_ack(watch, load);
    /* CMS-022 */
    uint32_t shown = pds->ack_cc_state.rcvd_bytes;
    int32_t advance = uetd_serial_distance(shown, load->rcvd_bytes, UETD_CC_COUNTER_BITS);
    if (pds->type != UETD_PDS_ACK_CC || pds->cc_type != UETD_CC_NSCC || advance <= 0)
        return;
    load->rcvd_bytes = shown;
    if (load->blamed)
        all->window_used -= (int64_t)advance * UETD_CC_UNIT;
}

static void nack(const struct uetd_watch *watch)
{
    struct uetd_load *all = watch->state;
    struct uetd_flow_load *load = *watch->flow_state;
    unsigned code = watch->oracle->packet->pds.nack_code;
    if (all->device)
        uetd_load_judge_class(watch);
    if (!load)
        return;
    load->refused = true;
    load->figures.trims += code == UETD_NACK_TRIMMED || code == UETD_NACK_TRIMMED_LASTHOP;
    /* CMS-029 */
    if (load->blamed && watch->slot && !(watch->slot->flags & UETD_SLOT_ACKED)) {
        all->window_used -= (int64_t)watch->slot->size + load->headers;
        all->timeouts--;
    }
}

static void control(const struct uetd_watch *watch)
{
    const struct uetd_load *all = watch->state;
    const struct uetd_pds *pds = &watch->oracle->packet->pds;
    if (!all->device)
        return;
    uetd_load_judge_class(watch);
    struct uetd_flow_load *load = uetd_flow_opposite(watch->flow)->watched[UETD_WATCHER_ID_cms];
    if (pds->ctl_type == UETD_CTL_CREDIT && load)
        uetd_load_take_credit(watch, load, pds->payload >> UETD_CREDIT_SHIFT);
}

const struct uetd_watcher uetd_watcher_cms = {.start = start,
                                              .request = request,
                                              .ack = ack,
                                              .nack = nack,
                                              .control = control,
                                              .forget = forget,
                                              .finish = uetd_load_finish,
                                              .absorb = uetd_load_absorb,
                                              .stop = stop,
                                              .measures = uetd_load_measures,
                                              .measure = uetd_load_measure};
