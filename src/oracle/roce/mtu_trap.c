/*
 * The MTU trap: a hop too small for the PMTU, so that small messages work and full packets vanish.
 * No endpoint breaks a rule there, so it is named in notes.
 */
#include "oracle/roce/state.h"

#include "base/cursor.h"

#include <inttypes.h>

enum {
    SUSPECT_RESENDS = 3,
    ALWAYS_FITS = 1024, /* as a payload, in an Ethernet MTU of 1500 */
    PROTOCOL_ICMP = 1,
    PROTOCOL_ICMPV6 = 58,
    FRAGMENTATION_NEEDED = 0x0304, /* type and code */
    PACKET_TOO_BIG = 0x0200,
    ICMP_SIZE = 8,
};

void uetd_roce_trap_resend(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    if (!flow->stuck.frame || flow->stuck.psn != psn) {
        flow->stuck = happening(oracle, psn);
        flow->stuck_resends = 0;
    }
    flow->stuck_size = oracle->roce.payload_size;
    flow->stuck_resends++;
}

void uetd_roce_trap_verdict(struct uetd_roce_oracle *oracle, const struct stream *stream)
{
    const struct flow *flow = &stream->flow;
    if (!flow->stuck.frame || flow->stuck_resends < SUSPECT_RESENDS ||
        flow->acked >= flow->stuck.psn || flow->stuck_size <= ALWAYS_FITS ||
        flow->stuck_size <= flow->largest_delivered)
        return;
    oracle->figures.mtu_traps++;
    uetd_ledger_note(oracle->ledger,
                     "RoCE MTU trap, it seems: PSN %u to QP %u, with %u bytes of payload, was "
                     "resent %u times from frame %" PRIu64 " on and never acknowledged, %s. Raise "
                     "the MTU of every hop, or lower the PMTU",
                     on_wire(flow->stuck.psn), stream->qp, flow->stuck_size, flow->stuck_resends,
                     flow->stuck.frame,
                     flow->answered ? "while smaller packets arrived"
                                    : "though the peer may just be down");
}

void uetd_roce_trap_refusal(struct uetd_roce_oracle *oracle, struct stream *stream, int64_t psn)
{
    const struct mark *mark = mark_of(&stream->flow, psn);
    if (mark && uetd_roce_opcode(mark->opcode)->place == UETD_ROCE_FIRST)
        uetd_ledger_note(oracle->ledger,
                         "RoCE MTU trap, perhaps: QP %u refused a First packet of %u bytes as "
                         "invalid, as happens when the two ends disagree on the PMTU",
                         stream->qp, mark->size);
}

void uetd_roce_trap_icmp(struct uetd_roce_oracle *oracle, const struct uetd_packet *packet)
{
    if (packet->status != UETD_NOT_UET || packet->payload_captured <= ICMP_SIZE ||
        packet->upper_protocol != (packet->ipv6 ? PROTOCOL_ICMPV6 : PROTOCOL_ICMP) ||
        uetd_load(packet->payload, 2) != (packet->ipv6 ? PACKET_TOO_BIG : FRAGMENTATION_NEEDED))
        return;
    struct uetd_packet quoted;
    size_t length = packet->payload_captured - ICMP_SIZE;
    uetd_decode_ip(&(struct uetd_wire){0},
                   (struct uetd_bytes){packet->payload + ICMP_SIZE, length, length}, &quoted);
    if (quoted.udp.dport == UETD_ROCE_PORT)
        uetd_ledger_note(oracle->ledger,
                         "RoCE MTU trap: ICMP reports a hop with an MTU of %" PRIu64
                         ", too small for a datagram of %u bytes",
                         uetd_load(packet->payload + ICMP_SIZE - 2, 2), quoted.ip_size);
}
