#include "capture/detect/joined.h"

#include "codec/envelope.h"
#include "codec/fit.h"

#include <string.h>

enum {
    LEAST_PACKET = 12,
    MOST_PACKETS = 128, /* that Linux joins */
    LEAST_MTU = 1024,
    /* Offsets within the headers. */
    PSN = 4,
    SPDCID = 8,
    TSS_CONSTANT = 8, /* the domain, and the SSI or the top of the counter */
};

static size_t start_of(const struct uetd_packet *packet)
{
    return (size_t)packet->headers[UETD_LAYER_CARRIER].offset + UETD_UDP_SIZE;
}

/* What follows the UDP header. Empty unless the packet is in doubt. */
static struct uetd_bytes doubtful_bytes(const struct uetd_inner *inner,
                                        const struct uetd_packet *packet)
{
    if (packet->crc_state == UETD_CRC_GOOD || packet->native || packet->trimmed ||
        packet->fragment || !packet->payload || uetd_fit_is_whole(uetd_fit_lengths(packet)))
        return (struct uetd_bytes){0};
    size_t start = start_of(packet);
    size_t end = packet->headers[UETD_LAYER_IP].offset + (size_t)packet->ip_size;
    return (struct uetd_bytes){inner->bytes.data + start,
                               UETD_MIN(inner->bytes.captured, end) - start, end - start};
}

/* Whether both begin as neighbouring packets of one PDC do, or of one sender under TSS. */
static bool are_kin(const uint8_t *one, const uint8_t *other)
{
    if (*one >> 3 == UETD_PDS_TSS)
        return memcmp(one, other, TSS_CONSTANT) == 0;
    return *one == *other && memcmp(one + PSN, other + PSN, 2) == 0 &&
           memcmp(one + SPDCID, other + SPDCID, 2) == 0;
}

/* Whether each piece is a packet that has the size that it states, or is like the first. */
static bool divides(struct uetd_bytes all, size_t stride, bool first_is_vouched_for)
{
    if (stride < LEAST_PACKET || stride >= all.captured || all.captured > MOST_PACKETS * stride)
        return false;
    for (size_t at = first_is_vouched_for ? stride : 0; at < all.captured; at += stride) {
        size_t size = UETD_MIN(stride, all.captured - at);
        struct uetd_packet packet;
        if (size < LEAST_PACKET)
            return false;
        if (at && are_kin(all.data, all.data + at))
            continue;
        if (uetd_decode_pds((struct uetd_bytes){all.data + at, size, size}, &packet) !=
                UETD_DECODED ||
            !uetd_fit_is_whole(uetd_fit_lengths(&packet)))
            return false;
    }
    return true;
}

static size_t stride_by_lengths(struct uetd_bytes all, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    const uint32_t sizes[] = {0, ses->request_length, ses->payload_length, 1024, 2048, 4096, 8192};
    size_t headers = (size_t)(packet->payload - all.data);
    for (size_t i = 0; i < UETD_COUNT(sizes); i++)
        for (size_t trailer = 0; trailer <= UETD_CRC_SIZE; trailer += UETD_CRC_SIZE)
            if (divides(all, headers + sizes[i] + trailer, false))
                return headers + sizes[i] + trailer;
    return 0;
}

/* For packets that state no size, or a wrong one. */
static size_t stride_by_likeness(struct uetd_bytes all)
{
    const uint8_t *last = all.data + all.captured - LEAST_PACKET;
    for (const uint8_t *next = all.data + LEAST_PACKET; next <= last; next++) {
        next = memchr(next, *all.data, (size_t)(last - next) + 1);
        if (!next)
            return 0;
        if (are_kin(all.data, next) && divides(all, (size_t)(next - all.data), true))
            return (size_t)(next - all.data);
    }
    return 0;
}

size_t uetd_joined_stride(const struct uetd_inner *inner, const struct uetd_packet *packet)
{
    struct uetd_bytes all = doubtful_bytes(inner, packet);
    if (all.captured < 2 * LEAST_PACKET || all.captured < all.original)
        return 0;
    if (packet->status == UETD_DECODED) {
        size_t stride = stride_by_lengths(all, packet);
        return stride ? stride : stride_by_likeness(all);
    }
    return packet->status == UETD_SEALED ? stride_by_likeness(all) : 0;
}

bool uetd_joined_is_possible(const struct uetd_inner *inner, const struct uetd_packet *packet)
{
    if (!packet->snapped || packet->status != UETD_DECODED)
        return false;
    struct uetd_bytes all = doubtful_bytes(inner, packet);
    if (!all.data)
        return false;
    const struct uetd_ses *ses = &packet->ses;
    size_t headers = (size_t)(packet->payload - all.data);
    size_t stated = ses->payload_length;
    if (ses->som)
        stated = ses->eom ? ses->request_length : LEAST_MTU;
    if (uetd_packet_has_ses_request(packet) && ses->opcode == UETD_OP_READ)
        stated = 0;
    size_t stride = headers + stated + (packet->protect == UETD_PROTECT_CRC ? UETD_CRC_SIZE : 0);
    if (all.original < stride + headers)
        return false;
    /* Where the next packet would begin may have been captured. */
    for (size_t at = headers + stated; at <= headers + stated + UETD_CRC_SIZE; at += UETD_CRC_SIZE)
        if (at >= all.captured || all.data[at] >> 3 == packet->pds.type)
            return true;
    return false;
}

/* Sets the lengths, and the checksums that depend on them, for a UDP payload of `size` bytes. */
static void set_size(uint8_t *frame, const struct uetd_packet *joined, size_t size)
{
    uint8_t *ip = frame + joined->headers[UETD_LAYER_IP].offset;
    uint8_t *udp = frame + joined->headers[UETD_LAYER_CARRIER].offset;
    size_t ip_headers = (size_t)(udp - ip);
    size_t length = UETD_UDP_SIZE + size;
    uetd_store(udp + UETD_UDP_LENGTH, 2, length);
    if (joined->udp.checksum) {
        /* It is the sum of the pseudo-header, which holds the length. */
        size_t sum = ((size_t)joined->udp.checksum + length + UINT16_MAX - joined->udp.length);
        uetd_store(udp + UETD_UDP_CHECKSUM, 2, (sum - 1) % UINT16_MAX + 1);
    }
    uetd_ip_store_length(ip, joined->ipv6, ip_headers + length);
    if (!joined->ipv6)
        uetd_ipv4_store_checksum(ip, ip_headers);
}

bool uetd_joined_split(struct uetd_batch *batch, struct uetd_seen *seen, size_t stride)
{
    const struct uetd_seen joined = *seen;
    struct uetd_bytes all = doubtful_bytes(&joined.inner, &joined.packet);
    size_t headers = start_of(&joined.packet);
    for (size_t at = 0; at < all.captured; at += stride) {
        size_t size = UETD_MIN(stride, all.captured - at);
        uint8_t *frame = uetd_pool_take(&batch->pool, headers + size);
        if (!frame)
            return false;
        if (at) {
            seen->next_segment = uetd_pool_take(&batch->pool, sizeof *seen);
            seen = seen->next_segment;
            if (!seen)
                return false;
            *seen = (struct uetd_seen){
                .frame = joined.frame, .inner = joined.inner, .is_uet = true, .is_segment = true};
        }
        memcpy(frame, joined.inner.bytes.data, headers);
        memcpy(frame + headers, all.data + at, size);
        set_size(frame, &joined.packet, size);
        seen->inner.bytes = (struct uetd_bytes){frame, headers + size, headers + size};
        uetd_decode_inner(&batch->wire, &seen->inner, &seen->packet);
    }
    return true;
}
