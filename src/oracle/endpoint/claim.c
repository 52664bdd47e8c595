/*
 * ACKs, in a capture, for PSNs that it has not shown. That alone proves nothing: the capture may
 * have dropped them. The ACK is at fault if the source sends such a PSN for the first time only
 * afterwards, or closes the PDC before reaching it.
 */
#include "oracle/endpoint/parts.h"

enum {
    /* A capture that lacks this many of a flow's last packets, and nothing else, is odd. */
    SUSPECT_LEAP = 32,
    SWEEPING = 16,
};

static const char *field_of(enum uetd_rule_id rule)
{
    return rule == RULE_PDS_064 ? "cack_psn" : rule == RULE_PDS_065 ? "ACK_PSN" : "sack_bitmap";
}

static bool destination_is_blamed(const struct uetd_oracle *oracle, const struct uetd_flow *flow)
{
    return uetd_judge_blames(oracle, flow->forward ? flow->pdc->target : flow->pdc->initiator);
}

void uetd_claim_make(struct uetd_oracle *oracle, struct uetd_flow *flow, enum uetd_rule_id rule,
                     uint32_t psn, bool early)
{
    struct uetd_slot *slot = uetd_flow_slot(flow, psn);
    bool leap = uetd_flow_whole(flow) && !flow->pdc->capture_has_gaps &&
                uetd_psn_distance(psn, flow->next) >= SUSPECT_LEAP;
    bool of_trigger = psn == uetd_packet_ack_psn(oracle->packet);
    uint16_t entropy = uetd_packet_entropy(oracle->packet);
    flow->pdc->capture_has_gaps = true;
    if (slot && !(slot->flags & UETD_SLOT_CLAIMED)) {
        *slot = (struct uetd_slot){.time = oracle->time,
                                   .frame = oracle->frame,
                                   .flags = UETD_SLOT_CLAIMED | (early ? UETD_SLOT_EARLY : 0) |
                                            (of_trigger ? UETD_SLOT_TRIGGER : 0),
                                   .entropy = entropy};
    } else if (!slot && !uetd_psn_after(flow->next, psn) &&
               (!flow->claimed || uetd_psn_after(flow->next, flow->claim.psn))) {
        flow->claim = (struct uetd_claim){
            oracle->frame, oracle->time, psn,
            rule,          early,        leap,
            of_trigger,    entropy,      uetd_psn_distance(psn, flow->next) >= SWEEPING};
        flow->claimed = true;
    }
}

/* The packet that an early ACK answered has come after all. */
static void note_lead(struct uetd_oracle *oracle, const struct uetd_claim *claim)
{
    oracle->signs.early_answers = true;
    if (oracle->time > claim->time)
        oracle->signs.lead = UETD_MAX(oracle->signs.lead, oracle->time - claim->time);
}

/* Whether the capture may have put the ACK before this packet, though it came after it. */
static bool may_be_skewed(const struct uetd_oracle *oracle, const struct uetd_claim *claim,
                          uint32_t psn)
{
    const struct uetd_oracle_config *config = &oracle->config;
    if (!config->skew || uetd_psn_distance(claim->psn, psn) > UETD_MAX_MP_RANGE)
        return false;
    if (oracle->time <= claim->time + config->skew)
        return true;
    /* An ACK that came after its request has that request's entropy. */
    bool foreign = claim->of_trigger && psn == claim->psn &&
                   claim->entropy != uetd_packet_entropy(oracle->packet);
    return config->skew_assumed && !foreign;
}

/* False if the claim is spent. */
static bool confront(struct uetd_oracle *oracle, struct uetd_flow *flow,
                     const struct uetd_claim *claim, uint32_t psn)
{
    bool skewed = may_be_skewed(oracle, claim, psn);
    if (oracle->packet->pds.flags.retx)
        return psn != claim->psn;
    if (skewed && claim->early) {
        if (psn == claim->psn)
            note_lead(oracle, claim);
        return psn != claim->psn;
    }
    /* What looks like a first copy may be a late duplicate of one that is not remembered. */
    if (flow->pdc->replaced_open_pdc || !destination_is_blamed(oracle, flow))
        return false;
    /* Where there are resends, one that the capture lacks may have overtaken this first copy. */
    if (skewed && flow->saw_recovery && psn != flow->next - 1)
        return false;
    struct uetd_held held = {skewed ? UETD_DOUBT_CLAIM : UETD_DOUBT_ORDER, claim->rule,
                             .frame = claim->frame, .sweeping = claim->sweeping};
    uetd_doubt_hold(oracle, held,
                    "PDC %#x: %s vouches for PSN %" PRIu32 ", but PSN %" PRIu32
                    " was first sent later, in frame %" PRIu64,
                    flow->id, field_of(claim->rule), claim->psn, psn, oracle->frame);
    return false;
}

bool uetd_claim_covers(const struct uetd_flow *flow, const struct uetd_slot *slot, uint32_t psn)
{
    return slot->flags & UETD_SLOT_CLAIMED || !uetd_psn_after(psn, flow->cack);
}

void uetd_claim_meet(struct uetd_oracle *oracle, struct uetd_flow *flow,
                     const struct uetd_slot *slot, uint32_t psn)
{
    struct uetd_claim *claim = &flow->claim;
    if (slot->flags & UETD_SLOT_CLAIMED) {
        bool early = slot->flags & UETD_SLOT_EARLY;
        struct uetd_claim own = {.frame = slot->frame,
                                 .time = slot->time,
                                 .psn = psn,
                                 .rule = early ? RULE_PDS_065 : RULE_PDS_064,
                                 .early = early,
                                 .of_trigger = slot->flags & UETD_SLOT_TRIGGER,
                                 .entropy = slot->entropy};
        confront(oracle, flow, &own, psn);
    }
    if (!flow->claimed)
        return;
    int32_t ahead = uetd_psn_distance(claim->psn, psn);
    if (ahead < 0)
        claim->leap = false; /* the source did get that far */
    if (!ahead || ahead > UETD_MAX_MP_RANGE || (ahead > 0 && claim->rule == RULE_PDS_064))
        flow->claimed = confront(oracle, flow, claim, psn);
    else if (ahead < -UETD_MAX_MP_RANGE)
        flow->claimed = false;
}

void uetd_claim_weigh_answer(struct uetd_oracle *oracle, const struct uetd_flow *flow,
                             const struct uetd_slot *slot)
{
    struct uetd_signs *signs = &oracle->signs;
    uint32_t cack = oracle->packet->pds.cack_psn;
    uint32_t psn = uetd_packet_ack_psn(oracle->packet);
    uint32_t clear = uetd_psn_add(psn, slot->clear_psn_offset);
    if (slot->flags & (UETD_SLOT_CONTROL | UETD_SLOT_REPEATED | UETD_SLOT_ACKED) ||
        oracle->packet->pds.flags.retx)
        return;
    signs->outrun |= uetd_psn_after(clear, cack) && !uetd_flow_seen(flow, cack + 1);
    if (!(slot->flags & UETD_SLOT_VOUCHED))
        return;
    if (uetd_psn_after(cack, flow->shown_cack))
        signs->newer_acks++;
    else if (cack != flow->shown_cack)
        signs->older_acks++;
    else if (uetd_psn_after(cack, psn))
        signs->equal_acks++;
}

void uetd_claim_close(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t last)
{
    const struct uetd_claim *claim = &flow->claim;
    if (flow->claimed && uetd_psn_after(claim->psn, last) && destination_is_blamed(oracle, flow))
        uetd_doubt_hold(oracle,
                        (struct uetd_held){UETD_DOUBT_ORDER, claim->rule, .frame = claim->frame,
                                           .sweeping = true},
                        "PDC %#x: %s vouches for PSN %" PRIu32 ", but the PDC ended at %" PRIu32
                        " in frame %" PRIu64,
                        flow->id, field_of(claim->rule), claim->psn, last, oracle->frame);
    flow->claimed = false;
}

static void warn_of_leap(struct uetd_oracle *oracle, struct uetd_flow *flow)
{
    const struct uetd_claim *claim = &flow->claim;
    if (flow->claimed && claim->leap && uetd_flow_whole(flow) &&
        uetd_psn_distance(claim->psn, flow->next) >= SUSPECT_LEAP &&
        destination_is_blamed(oracle, flow))
        uetd_doubt_hold(oracle,
                        (struct uetd_held){UETD_DOUBT_ORDER, claim->rule, UETD_BREACH_UNPROVEN,
                                           .frame = claim->frame},
                        "PDC %#x: %s vouches for PSN %" PRIu32 ", but the last one seen is %" PRIu32
                        ": the ACK is wrong, or the capture dropped the packets between",
                        flow->id, field_of(claim->rule), claim->psn, flow->next - 1);
    flow->claimed = false;
}

void uetd_claims_finish(struct uetd_oracle *oracle)
{
    for (struct uetd_oracle_pdc *pdc = oracle->pdcs.open.oldest; pdc; pdc = pdc->newer) {
        warn_of_leap(oracle, &pdc->forward);
        warn_of_leap(oracle, &pdc->back);
    }
}
