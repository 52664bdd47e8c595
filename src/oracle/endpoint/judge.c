#include "oracle/endpoint/judge.h"

#include <stdio.h>

/* "PDC 0x12, message 3, PSN 1002: ", as far as the packet has these. */
static void name_packet(const struct uetd_packet *packet, char *text, size_t size)
{
    const struct uetd_pds *pds = &packet->pds;
    bool rudi = pds->type == UETD_PDS_RUDI_REQ || pds->type == UETD_PDS_RUDI_RESP;
    text[0] = '\0';
    if (packet->status != UETD_DECODED)
        return;
    if (uetd_packet_is_request(packet) && pds->next_hdr == UETD_HDR_REQUEST_STD)
        snprintf(text, size, "PDC %#x, message %u, PSN %" PRIu32 ": ", pds->spdcid,
                 packet->ses.message_id, pds->psn);
    else if (uetd_packet_is_request(packet) || pds->type == UETD_PDS_CP)
        snprintf(text, size, "PDC %#x, PSN %" PRIu32 ": ", pds->spdcid, pds->psn);
    else if (uetd_packet_is_ack(packet) && pds->flags.p)
        snprintf(text, size, "PDC %#x, ACK of a Probe: ", pds->dpdcid);
    else if (uetd_packet_is_ack(packet))
        snprintf(text, size, "PDC %#x, ACK of PSN %" PRIu32 ": ", pds->dpdcid,
                 uetd_packet_ack_psn(packet));
    else if (uetd_packet_is_nack(packet) && !pds->flags.nt)
        snprintf(text, size, "PDC %#x, NACK of PSN %" PRIu32 ": ", pds->dpdcid, pds->nack_psn);
    else if (rudi || uetd_packet_is_nack(packet))
        snprintf(text, size, "RUDI packet %" PRIu32 ": ", rudi ? pds->pkt_id : pds->nack_pkt_id);
}

/* The rules on where a packet lies in its message. One slip tends to break several of them. */
static bool is_about_framing(enum uetd_rule_id rule)
{
    return rule == RULE_SES_012 || rule == RULE_SES_041 || rule == RULE_SES_111 ||
           rule == RULE_WIRE_046 || rule == RULE_WIRE_050 || rule == RULE_PDS_200;
}

/* The packet is a resend, or a further part, of a message whose framing has failed. */
static bool has_known_cause(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_pds *pds = &packet->pds;
    if (!uetd_packet_is_request(packet))
        return false;
    const struct uetd_flow *flow =
        uetd_flow_find(oracle, packet->ip.src, packet->ip.dst, pds->spdcid, pds->dpdcid, pds->psn);
    if (!flow)
        return false;
    const struct uetd_slot *same = uetd_flow_seen(flow, pds->psn);
    if (same && same->flags & UETD_SLOT_MISFRAMED)
        return true;
    const struct uetd_slot *before = uetd_flow_seen(flow, pds->psn - 1);
    return before &&
           (before->flags & (UETD_SLOT_MISFRAMED | UETD_SLOT_EOM)) == UETD_SLOT_MISFRAMED &&
           uetd_packet_has_ses_request(packet) && before->message_id == packet->ses.message_id;
}

void uetd_judge_record(void *context, enum uetd_rule_id rule, enum uetd_breach breach,
                       const char *text)
{
    struct uetd_oracle *oracle = context;
    if (!oracle->blamed) {
        oracle->irregular = true;
        return;
    }
    if (is_about_framing(rule)) {
        oracle->misframed |=
            uetd_ledger_severity(oracle->ledger, rule, breach) == UETD_SEVERITY_FAIL;
        if (oracle->in_ses_header && has_known_cause(oracle))
            return;
    }
    char place[UETD_MESSAGE_TEXT];
    name_packet(oracle->packet, place, sizeof place);
    if (oracle->doubt == UETD_DOUBT_NONE) {
        uetd_ledger_breach(oracle->ledger, rule, breach, oracle->frame, "%s%s", place, text);
        return;
    }
    struct uetd_held held = {oracle->doubt, rule, breach, .frame = oracle->frame};
    uetd_doubt_hold(oracle, held, "%s%s", place, text);
}

void uetd_judge_give_up(struct uetd_oracle *oracle, struct uetd_oracle_pdc *pdc)
{
    pdc->unjudged = true;
    if (!oracle->live)
        uetd_judge_note(oracle,
                        "on some PDCs the ids or PSNs ceased to make sense: from there on, only "
                        "the headers of their packets were judged");
}

void uetd_judge_note(struct uetd_oracle *oracle, const char *text)
{
    if (UETD_AMONG(text, oracle->noted.items, oracle->noted.count))
        return;
    uetd_ledger_note(oracle->ledger, "%s", text);
    oracle->ledger->out_of_memory |= !UETD_ADD(&oracle->noted, text);
}
