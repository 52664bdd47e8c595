#include "oracle/endpoint/judge.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_HELD = 64, /* of each kind of doubt */
};

/* A second answer that has not come by now never will. */
#define REANSWER_WAIT UETD_SECOND
#define REUSE_WAIT (10 * UETD_MS)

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

/* The packet is a resend, or a further part, of a message that has been reported. */
static bool has_known_cause(struct uetd_oracle *oracle, enum uetd_severity severity)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_pds *pds = &packet->pds;
    if (!oracle->in_ses_header || !uetd_packet_is_request(packet))
        return false;
    const struct uetd_flow *flow =
        uetd_flow_find(oracle, packet->ip.src, packet->ip.dst, pds->spdcid, pds->dpdcid, pds->psn);
    const struct uetd_slot *same = flow ? uetd_flow_seen(flow, pds->psn) : NULL;
    const struct uetd_slot *before = flow ? uetd_flow_seen(flow, pds->psn - 1) : NULL;
    uint32_t reported = severity == UETD_SEVERITY_FAIL ? UETD_SLOT_FAULTED : UETD_SLOT_IRREGULAR;
    return (same && same->flags & reported) ||
           (before && (before->flags & (reported | UETD_SLOT_EOM)) == reported &&
            uetd_packet_has_ses_request(packet) && before->message_id == packet->ses.message_id);
}

static void drop_held(struct uetd_oracle *oracle, size_t index)
{
    struct uetd_held *held = &oracle->held.items[index];
    memmove(held, held + 1, (--oracle->held.count - index) * sizeof *held);
}

static void release(struct uetd_oracle *oracle, enum uetd_doubt doubt, uetd_time before)
{
    for (size_t i = 0; i < oracle->held.count;) {
        const struct uetd_held *held = &oracle->held.items[i];
        if (held->doubt != doubt || held->time > before) {
            i++;
            continue;
        }
        const struct uetd_finding *finding = &held->finding;
        if (oracle->live || !(oracle->orphans || oracle->echoes) || doubt == UETD_DOUBT_REUSE)
            uetd_ledger_add_finding(oracle->ledger, finding->rule, finding->severity,
                                    finding->frame, "%s", finding->message);
        drop_held(oracle, i);
    }
}

/* NULL if there is no room. */
static struct uetd_held *hold(struct uetd_oracle *oracle, enum uetd_doubt doubt)
{
    size_t alike = 0;
    for (size_t i = 0; i < oracle->held.count; i++)
        alike += oracle->held.items[i].doubt == doubt;
    if (alike == MAX_HELD && doubt != UETD_DOUBT_REUSE)
        return NULL;
    if (alike == MAX_HELD)
        release(oracle, doubt, UETD_NEVER);
    struct uetd_held *held = UETD_PUSH(&oracle->held);
    if (held)
        *held = (struct uetd_held){.doubt = doubt, .time = oracle->time};
    else
        oracle->ledger->out_of_memory = true;
    return held;
}

UETD_PRINTF(4, 0)
static void report(struct uetd_oracle *oracle, enum uetd_rule_id rule, enum uetd_severity severity,
                   const char *format, va_list arguments)
{
    oracle->irregular = true;
    oracle->faulted |= severity == UETD_SEVERITY_FAIL;
    if (!oracle->blamed || has_known_cause(oracle, severity))
        return;
    char text[UETD_MESSAGE_TEXT] = "";
    if (oracle->ledger->breaches[rule][severity] < UETD_FINDINGS_LISTED) {
        name_packet(oracle->packet, text, sizeof text);
        size_t used = strlen(text);
        vsnprintf(text + used, sizeof text - used, format, arguments);
    }
    struct uetd_held *held = oracle->doubted ? hold(oracle, UETD_DOUBT_REUSE) : NULL;
    if (!held) {
        uetd_ledger_add_finding(oracle->ledger, rule, severity, oracle->frame, "%s", text);
        return;
    }
    held->finding = (struct uetd_finding){rule, severity, oracle->frame, ""};
    memcpy(held->finding.message, text, sizeof text);
}

void uetd_judge_report(struct uetd_oracle *oracle, enum uetd_rule_id rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(oracle, rule, uetd_rule_severity(rule), format, arguments);
    va_end(arguments);
}

void uetd_judge_report_as(struct uetd_oracle *oracle, enum uetd_rule_id rule,
                          enum uetd_severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(oracle, rule, severity, format, arguments);
    va_end(arguments);
}

void uetd_judge_release(struct uetd_oracle *oracle, uetd_time before)
{
    release(oracle, UETD_DOUBT_REANSWER, before);
    release(oracle, UETD_DOUBT_SKEW, before);
    release(oracle, UETD_DOUBT_REUSE, before);
}

void uetd_judge_hold(struct uetd_oracle *oracle, enum uetd_doubt doubt,
                     const struct uetd_flow *flow, uint32_t psn, enum uetd_rule_id rule,
                     uint64_t frame, const char *format, ...)
{
    if (oracle->time > REANSWER_WAIT)
        release(oracle, UETD_DOUBT_REANSWER, oracle->time - REANSWER_WAIT);
    struct uetd_held *held = hold(oracle, doubt);
    if (!held)
        return;
    *held = (struct uetd_held){
        doubt, flow, psn, oracle->time, {rule, uetd_rule_severity(rule), frame, ""}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(held->finding.message, sizeof held->finding.message, format, arguments);
    va_end(arguments);
}

void uetd_judge_withdraw(struct uetd_oracle *oracle, const struct uetd_flow *flow, uint32_t psn)
{
    for (size_t i = oracle->held.count; i-- > 0;) {
        const struct uetd_held *held = &oracle->held.items[i];
        if (held->doubt == UETD_DOUBT_REANSWER && held->flow == flow && held->psn == psn)
            drop_held(oracle, i);
    }
}

void uetd_judge_settle_reuse(struct uetd_oracle *oracle, bool reused)
{
    for (size_t i = oracle->held.count; reused && i-- > 0;)
        if (oracle->held.items[i].doubt == UETD_DOUBT_REUSE)
            drop_held(oracle, i);
    if (oracle->time > REUSE_WAIT)
        release(oracle, UETD_DOUBT_REUSE, oracle->time - REUSE_WAIT);
}

void uetd_judge_note(struct uetd_oracle *oracle, enum uetd_note_id id, const char *text)
{
    if (!(oracle->noted & id))
        uetd_ledger_note(oracle->ledger, "%s", text);
    oracle->noted |= id;
}
