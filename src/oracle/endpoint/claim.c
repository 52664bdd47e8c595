/*
 * ACKs, in a capture, for PSNs that it has not shown. That alone proves nothing: the capture may
 * have dropped them. The ACK is at fault if the source sends such a PSN for the first time only
 * afterwards, or closes the PDC before reaching it.
 */
#include "oracle/endpoint/parts.h"

#include <stdio.h>

enum {
    /* A capture that lacks this many of a flow's last packets, and nothing else, is odd. */
    SUSPECT_LEAP = 32,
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
    flow->pdc->capture_has_gaps = true;
    if (slot && !(slot->flags & UETD_SLOT_CLAIMED)) {
        *slot = (struct uetd_slot){.time = oracle->time,
                                   .frame = (uint32_t)oracle->frame,
                                   .flags = UETD_SLOT_CLAIMED,
                                   .opcode = early};
    } else if (!slot && !uetd_psn_after(flow->next, psn) &&
               (!flow->claimed || uetd_psn_after(flow->next, flow->claim.psn))) {
        flow->claim = (struct uetd_claim){oracle->frame, oracle->time, psn, rule, early, leap};
        flow->claimed = true;
    }
}

/* False if the claim is spent. */
static bool confront(struct uetd_oracle *oracle, struct uetd_flow *flow,
                     const struct uetd_claim *claim, uint32_t psn)
{
    uetd_time skew = oracle->config.skew;
    bool within_skew = skew && oracle->time <= claim->time + skew &&
                       uetd_psn_distance(claim->psn, psn) <= UETD_MAX_MP_RANGE;
    if (oracle->packet->pds.flags.retx)
        return psn != claim->psn;
    if (within_skew && claim->early) {
        oracle->skewed |= psn == claim->psn;
        return psn != claim->psn;
    }
    /* What looks like a first copy may be a late duplicate of one that is not remembered. */
    if (oracle->echoes || flow->pdc->replaced_open_pdc)
        return false;
    /* Where there are resends, one that the capture lacks may have overtaken this first copy. */
    if (!destination_is_blamed(oracle, flow) ||
        (within_skew && (oracle->orphans || (flow->saw_recovery && psn != flow->next - 1))))
        return false;
    char text[UETD_MESSAGE_TEXT];
    snprintf(text, sizeof text,
             "PDC %#x: %s vouches for PSN %" PRIu32 ", but PSN %" PRIu32
             " was first sent later, in frame %" PRIu64,
             flow->id, field_of(claim->rule), claim->psn, psn, oracle->frame);
    if (within_skew)
        uetd_judge_hold(oracle, UETD_DOUBT_SKEW, flow, psn, claim->rule, claim->frame, "%s", text);
    else
        uetd_ledger_add_finding(oracle->ledger, claim->rule, uetd_rule_severity(claim->rule),
                                claim->frame, "%s", text);
    return false;
}

void uetd_claim_meet(struct uetd_oracle *oracle, struct uetd_flow *flow,
                     const struct uetd_slot *slot, uint32_t psn)
{
    struct uetd_claim *claim = &flow->claim;
    if (slot->flags & UETD_SLOT_CLAIMED)
        confront(oracle, flow,
                 &(struct uetd_claim){uetd_judge_frame_of(oracle, slot), slot->time, psn,
                                      slot->opcode ? RULE_PDS_065 : RULE_PDS_064, slot->opcode,
                                      false},
                 psn);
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

void uetd_claim_close(struct uetd_oracle *oracle, struct uetd_flow *flow, uint32_t last)
{
    const struct uetd_claim *claim = &flow->claim;
    if (flow->claimed && uetd_psn_after(claim->psn, last) && destination_is_blamed(oracle, flow))
        uetd_ledger_add_finding(oracle->ledger, claim->rule, uetd_rule_severity(claim->rule),
                                claim->frame,
                                "PDC %#x: %s vouches for PSN %" PRIu32
                                ", but the PDC ended at %" PRIu32 " in frame %" PRIu64,
                                flow->id, field_of(claim->rule), claim->psn, last, oracle->frame);
    flow->claimed = false;
}

static void warn_of_leap(struct uetd_oracle *oracle, struct uetd_flow *flow)
{
    const struct uetd_claim *claim = &flow->claim;
    if (flow->claimed && claim->leap && uetd_flow_whole(flow) &&
        uetd_psn_distance(claim->psn, flow->next) >= SUSPECT_LEAP &&
        destination_is_blamed(oracle, flow))
        uetd_ledger_add_finding(oracle->ledger, claim->rule, UETD_SEVERITY_WARN, claim->frame,
                                "PDC %#x: %s vouches for PSN %" PRIu32
                                ", but the last one seen is %" PRIu32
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
