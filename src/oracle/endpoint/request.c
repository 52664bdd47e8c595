/* The source's side of a flow: PSNs, CLEAR, the window, resends. */
#include "oracle/endpoint/parts.h"

static bool is_answered(const struct uetd_flow *flow, uint32_t psn)
{
    const struct uetd_slot *slot = uetd_flow_slot(flow, psn);
    return !uetd_psn_after(psn, flow->cack) || (slot && slot->flags & UETD_SLOT_ACKED);
}

/* PDS-062: CLEAR never passes a PSN that has no answer. Only a live run shows every answer. */
void uetd_judge_clear(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t clear)
{
    if (!uetd_psn_after(clear, flow->clear))
        return;
    if (oracle->complete && !flow->pdc->unjudged && flow->pdc->state != UETD_PDC_BROKEN) {
        uint32_t psn = flow->clear + 1;
        while (psn != clear + 1 && is_answered(flow, psn))
            psn++;
        enum uetd_rule_id rule = flow->spoiled ? flow->spoiled_by : RULE_PDS_062;
        if (!UETD_REQUIRE(oracle, rule, psn == clear + 1,
                          "CLEAR is %" PRIu32 ", but PSN %" PRIu32 " has had no %sACK", clear, psn,
                          flow->spoiled ? "valid " : ""))
            flow->pdc->unjudged = true;
    }
    if (uetd_psn_near(clear, flow->next))
        flow->clear = clear;
}

/* PDS-061, PDS-062: the CLEAR that a request carries. */
static void check_carried_clear(struct uetd_oracle *oracle, struct uetd_flow *flow)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    struct uetd_oracle_pdc *pdc = flow->pdc;
    uint32_t clear = uetd_packet_clear_psn(oracle->packet);
    bool judged = !pdc->unjudged;
    if (judged && pdc->from_start && pds->psn == pdc->start_psn && !pds->flags.retx)
        judged = UETD_REQUIRE(oracle, RULE_PDS_061, pds->clear_psn_offset == -1,
                              "the first request has clear_psn_offset %d, not -1",
                              pds->clear_psn_offset);
    /* A NOOP or a Negotiation may have taken Start_PSN. */
    if (judged && pdc->from_start && pds->psn == pdc->start_psn + 1 && !pds->flags.retx)
        judged = UETD_REQUIRE(oracle, RULE_PDS_061, pds->clear_psn_offset >= -2,
                              "CLEAR is %" PRIu32 ", which is before Start_PSN - 1", clear);
    if (judged && !pds->flags.retx)
        judged = UETD_REQUIRE(oracle, RULE_PDS_062, pds->clear_psn_offset < 0,
                              "CLEAR is %" PRIu32 ", which covers this very packet", clear);
    if (judged && !pds->flags.retx && pds->psn == flow->next) {
        /* RUD packets may leave in any order, and the capture may hide that they did. */
        if (uetd_psn_after(flow->last_clear, clear) && oracle->blamed)
            UETD_SUSPECT(oracle, UETD_DOUBT_ORDER, RULE_PDS_062, false,
                         "CLEAR is %" PRIu32 ", but was %" PRIu32 " before", clear,
                         flow->last_clear);
        flow->last_clear = clear;
    }
    if (pds->clear_psn_offset >= 0 && uetd_judge_is_stimulus(oracle))
        pdc->unjudged = true;
    if (pds->clear_psn_offset < 0)
        uetd_judge_clear(oracle, flow, clear);
}

/* PDS-067: no new PSN beyond CACK + MP_RANGE. The source's CACK is at most its CLEAR. */
static void check_window(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    const struct uetd_oracle_pdc *pdc = flow->pdc;
    uint32_t range = flow->range;
    /* Until an ACK is known to have arrived, the source may go by its Default_MPR. */
    if (!range || flow->range_unsure || !pdc->from_start || flow->clear + 1 == pdc->start_psn) {
        if (!oracle->config.declared || oracle->config.device.default_mpr_assumed ||
            !(oracle->complete || flow->clear + 1 == pdc->start_psn))
            return;
        range = UETD_MAX(range, oracle->config.device.default_mpr * UETD_MPR_UNIT);
    }
    uint32_t cack = uetd_psn_after(flow->cack, flow->clear) ? flow->cack : flow->clear;
    if (flow->unlimited || (pdc->capture_has_gaps && !oracle->live))
        return;
    if (!UETD_REQUIRE(oracle, RULE_PDS_067, uetd_psn_distance(psn, cack) <= (int32_t)range,
                      "the window ends at %" PRIu32 ": CACK is at most %" PRIu32
                      " and MP_RANGE %" PRIu32,
                      cack + range, cack, range))
        flow->unlimited = true; /* the packets behind it have the same cause */
}

/* False if the DUT has to discard the tester's packet. It becomes irregular if the DUT may. */
static bool admissible(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    const struct uetd_device *device = &oracle->config.device;
    int32_t advertised = flow->range;
    int32_t declared = oracle->config.declared ? (int32_t)device->mpr * UETD_MPR_UNIT : 0;
    int32_t surely = advertised ? advertised : declared ? declared : UETD_MPR_UNIT;
    if (advertised && !flow->unlimited &&
        uetd_psn_distance(psn, flow->unbroken) > UETD_MAX(advertised, declared)) {
        /* With syn, the NACK may end the PDC (PDS-026). */
        flow->pdc->unjudged |= oracle->packet->pds.flags.syn;
        uetd_illegal_stimulus_add(oracle, RULE_PDS_069, "is beyond the window");
        return false;
    }
    if (flow->pdc->rod && uetd_psn_after(psn, flow->unbroken + 1)) {
        uetd_illegal_stimulus_add(oracle, RULE_PDS_192, "came before its turn on a ROD PDC");
        return false;
    }
    oracle->irregular |= uetd_psn_distance(psn, flow->cack) > surely;
    return true;
}

/* Whether a further copy surely comes from the source, and not from the network or a mirror. */
static bool was_sent_again(const struct uetd_oracle *oracle, const struct uetd_flow *flow,
                           const struct uetd_slot *slot, const struct uetd_slot *copy)
{
    if (!(slot->flags & UETD_SLOT_FIRST_COPY))
        return false; /* it may be the original, overtaken */
    if (oracle->live)
        return true;
    if (uetd_judge_at_end(oracle, flow->forward) && uetd_judge_had_time(oracle, slot->time))
        return true;
    if (slot->flags & UETD_SLOT_RETX_COPY)
        return false;
    return copy->clear_psn_offset != slot->clear_psn_offset ||
           (copy->flags ^ slot->flags) & UETD_SLOT_SYN || copy->entropy != slot->entropy;
}

/* PDS-070: a resend has retx=1. */
static void check_resend_flag(struct uetd_oracle *oracle, const struct uetd_flow *flow,
                              const struct uetd_slot *slot, const struct uetd_slot *copy)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    if (pds->flags.retx || was_sent_again(oracle, flow, slot, copy)) {
        UETD_REQUIRE(oracle, RULE_PDS_070, pds->flags.retx,
                     "a resend of frame %" PRIu64 " has retx=0", slot->frame);
        return;
    }
    /* The same bytes again, after as long as a timer takes. */
    if (slot->flags & UETD_SLOT_FIRST_COPY && uetd_psn_after(pds->psn, flow->clear) &&
        oracle->time > slot->time + UETD_MAX(oracle->config.skew, UETD_MS))
        UETD_SUSPECT_AS(oracle, UETD_DOUBT_ECHO, RULE_PDS_070, UETD_BREACH_UNPROVEN, false,
                        "frame %" PRIu64 " comes again with retx=0, %" PRIu64
                        " us after its last copy: "
                        "a resend, unless the network or a mirror repeats it that late",
                        slot->frame, (oracle->time - slot->time) / UETD_US);
}

/* PDS-060: a resend has the same content. */
static void take_copy(struct uetd_oracle *oracle, struct uetd_flow *flow, struct uetd_slot *slot)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    struct uetd_slot copy;
    uetd_slot_fill(oracle, &copy);
    flow->saw_recovery = true;
    if (!pds->flags.retx && slot->flags & UETD_SLOT_FIRST_COPY &&
        oracle->time > slot->time + oracle->config.skew) {
        oracle->signs.echoes = true;
        oracle->signs.stale_echoes |= !uetd_psn_after(pds->psn, flow->clear);
    }
    bool readable = !((slot->flags | copy.flags) & UETD_SLOT_IRREGULAR);
    bool comparable = readable && !flow->pdc->unjudged;
    if (comparable)
        comparable =
            UETD_REQUIRE(oracle, RULE_PDS_060, uetd_slot_same_content(slot, &copy),
                         "frame %" PRIu64 " used this PSN for another packet", slot->frame);
    if ((comparable || !readable) && oracle->blamed && !flow->pdc->unjudged &&
        !flow->pdc->renumbered)
        check_resend_flag(oracle, flow, slot, &copy);
    if (slot->flags & UETD_SLOT_REFUSED) {
        /* PDS-110: it counts as new. */
        copy.flags |= slot->flags & UETD_SLOT_IRREGULAR;
        if (oracle->live && comparable) {
            *slot = copy;
            return;
        }
    }
    uetd_slot_add_copy(oracle, slot);
    slot->flags &= ~(uint32_t)UETD_SLOT_REFUSED;
    if (!comparable)
        slot->flags |= UETD_SLOT_IRREGULAR;
    /* Nobody knows which of the two the DUT took for a control packet. */
    if ((slot->flags | copy.flags) & UETD_SLOT_CONTROL && uetd_judge_is_stimulus(oracle) &&
        !uetd_slot_same_content(slot, &copy))
        flow->pdc->unjudged = true;
}

/* What a new PSN of the DUT's, or of anyone in a capture, has to respect. */
static void check_new(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t psn)
{
    const struct uetd_oracle_pdc *pdc = flow->pdc;
    const struct uetd_pds *pds = &oracle->packet->pds;
    bool request = pds->type != UETD_PDS_CP;
    if (request && !pds->flags.retx)
        check_window(oracle, flow, psn);
    if (request && oracle->config.device.ack_per_packet && oracle->config.declared)
        UETD_REQUIRE(oracle, RULE_PDS_080, pds->flags.ar,
                     "ar is 0, but the device declares an ACK per packet");
    if (oracle->complete && psn == flow->next)
        uetd_judge_occasion(oracle, RULE_PDS_060);
    if (pdc->state == UETD_PDC_CLOSING && flow->forward && request &&
        uetd_psn_after(psn, pdc->close_psn))
        UETD_REQUIRE(oracle, RULE_PDS_041, false,
                     "a request follows the Close Command of frame %" PRIu64, pdc->state_frame);
}

/* PDS-113: no more data after a fatal NACK. */
static void check_broken(struct uetd_oracle *oracle, const struct uetd_flow *flow)
{
    const struct uetd_oracle_pdc *pdc = flow->pdc;
    if (flow->forward && oracle->packet->pds.type != UETD_PDS_CP &&
        uetd_judge_had_time(oracle, pdc->fatal_time))
        UETD_REQUIRE(oracle, RULE_PDS_113, false, "data follows the fatal NACK of frame %" PRIu64,
                     pdc->state_frame);
}

/* PDS-062, as even a capture shows it: a PSN was cleared before it was first sent. */
static void check_not_cleared(struct uetd_oracle *oracle, const struct uetd_flow *flow,
                              const struct uetd_slot *slot, uint32_t psn)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    if (uetd_psn_after(psn, flow->clear) || pds->clear_psn_offset >= 0 || flow->saw_recovery)
        return;
    /* Both ends knew of it before the capture did. */
    if (uetd_claim_covers(flow, slot, psn) && oracle->config.skew)
        oracle->signs.disorder = true;
    else if (oracle->blamed && flow->pdc->from_start && !flow->pdc->unjudged &&
             !flow->pdc->replaced_open_pdc)
        UETD_SUSPECT(oracle, UETD_DOUBT_CLEAR, RULE_PDS_062, false,
                     "this is its first copy, but an earlier packet had CLEAR %" PRIu32,
                     flow->clear);
}

static void take_new(struct uetd_oracle *oracle, struct uetd_flow *flow, struct uetd_slot *slot,
                     uint32_t psn)
{
    if (!oracle->live && !oracle->packet->pds.flags.retx) {
        oracle->signs.overtaking |= psn != flow->next - 1;
        check_not_cleared(oracle, flow, slot, psn);
    }
    bool was_claimed = flow->claimed;
    if (slot->flags || flow->claimed)
        uetd_claim_meet(oracle, flow, slot, psn);
    bool vouched = slot->flags & UETD_SLOT_CLAIMED || (was_claimed && !flow->claimed) ||
                   !uetd_psn_after(psn, flow->cack);
    uetd_slot_fill(oracle, slot);
    if (vouched && !oracle->packet->pds.flags.retx)
        slot->flags |= UETD_SLOT_VOUCHED;
    if (psn == flow->unbroken + 1)
        do
            flow->unbroken++;
        while (uetd_flow_seen(flow, flow->unbroken + 1));
    uetd_judge_message(oracle, flow, slot);
}

struct uetd_slot *uetd_judge_numbered(struct uetd_oracle *oracle, struct uetd_flow *flow)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    struct uetd_oracle_pdc *pdc = flow->pdc;
    uint32_t psn = pds->psn;
    bool stimulus = uetd_judge_is_stimulus(oracle);
    bool irregular = oracle->irregular;
    oracle->resends += oracle->blamed & pds->flags.retx;
    flow->saw_recovery |= pds->flags.retx;
    if (pds->type != UETD_PDS_CP)
        check_carried_clear(oracle, flow);
    struct uetd_slot *slot = uetd_flow_slot(flow, psn);
    bool beyond = !slot && !uetd_psn_after(flow->next, psn);
    if (!stimulus && !pdc->unjudged) {
        if (beyond)
            check_new(oracle, flow, psn);
        /* A gap alone may be the path's loss. The late first copy shows that it was not. */
        if (oracle->complete && pdc->rod && !pds->flags.retx &&
            (beyond || (slot && !(slot->flags & UETD_SLOT_SEEN))))
            UETD_REQUIRE(oracle, RULE_PDS_190, beyond,
                         "on a ROD PDC, the first copy of this PSN comes after PSN %" PRIu32,
                         flow->next - 1);
        if (pdc->state == UETD_PDC_BROKEN)
            check_broken(oracle, flow);
    }
    /* A wrong CLEAR or window says nothing about the message inside. */
    oracle->irregular = irregular;
    if (stimulus && !pdc->unjudged && (beyond || (slot && !(slot->flags & UETD_SLOT_SEEN))) &&
        !admissible(oracle, flow, psn))
        return NULL;
    if (beyond)
        slot = uetd_flow_extend(oracle, flow, psn);
    if (!slot) {
        oracle->signs.stale_echoes |= !pds->flags.retx;
        /* Its sender is not to expect a NACK or an ACK of any one kind (PDS-072). */
        pdc->unjudged |= stimulus && uetd_psn_after(pdc->start_psn, psn);
        return NULL;
    }
    if (slot->flags & UETD_SLOT_SEEN)
        take_copy(oracle, flow, slot);
    else
        take_new(oracle, flow, slot, psn);
    bool repeated = slot->flags & UETD_SLOT_REPEATED;
    if (stimulus && pds->type != UETD_PDS_CP && !oracle->irregular &&
        (repeated ? pds->flags.retx : pds->flags.ar))
        slot->flags |= UETD_SLOT_OWED;
    return slot;
}

/* PDS-181, PDS-182: a trimmed request is owed a NACK, and nothing else comes of it. */
static void take_trimmed(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_device *device = &oracle->config.device;
    if (!uetd_judge_is_stimulus(oracle)) {
        oracle->complete = false;
        return;
    }
    struct uetd_illegal_stimulus *stray =
        uetd_illegal_stimulus_add(oracle, RULE_PDS_182, "was trimmed");
    const struct uetd_pds *pds = &packet->pds;
    const struct uetd_flow *flow =
        uetd_flow_find(oracle, packet->ip.src, packet->ip.dst, pds->spdcid, pds->dpdcid, pds->psn);
    bool in_window =
        !flow || pds->psn - flow->clear - 1 < UETD_MAX(flow->range, (uint32_t)UETD_MPR_UNIT);
    if (stray && in_window && device->protect != UETD_PROTECT_TSS &&
        uetd_device_has(device, UETD_FEATURE_TRIMMED))
        stray->nack_code =
            packet->ip.dscp == device->dscp.trimmed ? UETD_NACK_TRIMMED : UETD_NACK_TRIMMED_LASTHOP;
}

void uetd_judge_request(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    if (packet->trimmed) {
        take_trimmed(oracle, packet);
        return;
    }
    struct uetd_flow *flow = uetd_judge_source_flow(oracle);
    if (!flow)
        return;
    /* WIRE-026: requests go forward, and data comes back. */
    if (packet->status == UETD_DECODED && !oracle->irregular && !flow->pdc->unjudged &&
        uetd_packet_has_ses_request(packet) != flow->forward) {
        UETD_REPORT(oracle, RULE_WIRE_026, "the %s sends a request with next_hdr %u",
                    flow->forward ? "initiator" : "target", packet->pds.next_hdr);
        oracle->irregular = true;
    }
    struct uetd_slot *slot = uetd_judge_numbered(oracle, flow);
    if (slot)
        uetd_load_request(&(struct uetd_load_event){oracle, flow, slot});
}
