#include "runner/check_remarks.h"

#include <inttypes.h>

enum {
    /* Offload spoils every packet that a host sends, so the first ones show it. */
    PACKETS_SUMMED = 1024,
    IPV4_SOURCE = 12,
    IPV6_SOURCE = 8,
};

static bool has_wrong_udp_checksum(const struct uetd_packet *packet, const uint8_t *frame)
{
    const uint8_t *datagram = frame + packet->headers[UETD_LAYER_IP].offset;
    const uint8_t *udp = frame + packet->headers[UETD_LAYER_CARRIER].offset;
    size_t length = packet->ip_size - (size_t)(udp - datagram);
    uint16_t parts[] = {(uint16_t) ~(packet->ipv6 ? uetd_ip_checksum(datagram + IPV6_SOURCE, 32)
                                                  : uetd_ip_checksum(datagram + IPV4_SOURCE, 8)),
                        (uint16_t)~uetd_ip_checksum(udp, length), UETD_PROTOCOL_UDP,
                        (uint16_t)length};
    uint32_t sum = 0;
    for (size_t i = 0; i < UETD_COUNT(parts); i++)
        sum += parts[i];
    return sum % UINT16_MAX != 0;
}

static bool has_unfinished_checksum(const struct uetd_seen *seen)
{
    const struct uetd_packet *packet = &seen->packet;
    const uint8_t *frame = seen->inner.bytes.data;
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    if (packet->trimmed)
        return false;
    if (!packet->ipv6 && uetd_ip_checksum(frame + ip, (size_t)packet->ip.ihl * 4) != 0)
        return true;
    return packet->udp.checksum && !packet->fragment &&
           ip + packet->ip_size <= seen->inner.bytes.captured &&
           has_wrong_udp_checksum(packet, frame);
}

void uetd_remarks_uet(struct uetd_remarks *remarks, const struct uetd_seen *seen)
{
    remarks->wrappers |= seen->inner.wrappers;
    if (seen->packet.snapped) {
        remarks->snapped++;
        remarks->snap_length = UETD_MAX(remarks->snap_length, seen->frame.bytes.captured);
    }
    if (remarks->summed == PACKETS_SUMMED || remarks->offloaded)
        return;
    remarks->summed++;
    if (has_unfinished_checksum(seen))
        remarks->offloaded = seen->frame.number;
}

void uetd_remarks_other(struct uetd_remarks *remarks, const struct uetd_seen *seen)
{
    remarks->others++;
    remarks->headless += seen->packet.status == UETD_CUT;
    if (seen->inner.kind == UETD_INNER_UNKNOWN) {
        remarks->unreadable++;
        remarks->unreadable_type = seen->frame.link_type;
    }
}

void uetd_remarks_write(const struct uetd_remarks *remarks, const char *ports,
                        struct uetd_ledger *ledger)
{
    for (enum uetd_wrapper wrapper = 0; wrapper < UETD_WRAPPER_COUNT; wrapper++)
        if (UETD_IN(wrapper, remarks->wrappers))
            uetd_ledger_note(ledger, "UET was found inside %s", uetd_wrapper_name(wrapper));
    if (remarks->snapped)
        uetd_ledger_note(ledger,
                         "%" PRIu64 " packets were cut by a snap length of %zu bytes; rules that "
                         "need the missing bytes, the CRC among them, were skipped for those",
                         remarks->snapped, remarks->snap_length);
    if (remarks->offloaded)
        uetd_ledger_note(ledger,
                         "frame %" PRIu64 " has a wrong IP or UDP checksum, as checksum offload "
                         "leaves it in a capture on the sender; checking went on",
                         remarks->offloaded);
    if (remarks->others)
        uetd_ledger_note(ledger, "%" PRIu64 " frames of other traffic were passed over%s%s",
                         remarks->others, *ports ? "; the busiest: " : "", ports);
    if (remarks->headless)
        uetd_ledger_note(ledger, "%" PRIu64 " frames were cut by the snap length before any port",
                         remarks->headless);
    if (remarks->unreadable)
        uetd_ledger_note(ledger, "%" PRIu64 " frames have a link type that is not read, such as %u",
                         remarks->unreadable, remarks->unreadable_type);
}
