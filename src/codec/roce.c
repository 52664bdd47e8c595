#include "codec/roce.h"

#include "codec/envelope.h"
#include "codec/member.h"

#include <isa-l/crc.h>

enum {
    BTH_FECN_BYTE = 4,
    ABSENT_LRH_SIZE = 8,
};

/* Link types of capture files, and record types within ERF. */
enum {
    LINK_ERF = 197,
    LINK_IP_OVER_INFINIBAND = 242,
    LINK_INFINIBAND = 247,
    ERF_TYPE_BYTE = 8,
    ERF_TYPE_MASK = 0x7f,
    ERF_INFINIBAND = 21,
    ERF_INFINIBAND_LINK = 25,
};

/* The ICRC takes what routers may change as all ones. */
static uint32_t compute_icrc(const struct uetd_roce *roce, const uint8_t *datagram, size_t bth,
                             size_t end)
{
    static const uint8_t ipv4_variant[UETD_IPV4_SIZE] = {[1] = 0xff, [8] = 0xff, [10] = 0xff, 0xff};
    static const uint8_t ipv6_variant[UETD_IPV4_SIZE] = {0x0f, 0xff, 0xff, 0xff, [7] = 0xff};
    static const uint8_t ones[ABSENT_LRH_SIZE] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    uint8_t start[UETD_IPV4_SIZE];
    for (size_t i = 0; i < sizeof start; i++)
        start[i] = datagram[i] | (roce->ipv6 ? ipv6_variant : ipv4_variant)[i];
    size_t checksum = roce->v1 ? 0 : UETD_CHECKSUM_SIZE;
    size_t rest = bth + BTH_FECN_BYTE + 1;

    uint32_t crc = crc32_gzip_refl(0, ones, sizeof ones);
    crc = crc32_gzip_refl(crc, start, sizeof start);
    crc = crc32_gzip_refl(crc, datagram + sizeof start, bth - checksum - sizeof start);
    crc = crc32_gzip_refl(crc, ones, checksum);
    crc = crc32_gzip_refl(crc, datagram + bth, BTH_FECN_BYTE);
    crc = crc32_gzip_refl(crc, ones, 1);
    crc = crc32_gzip_refl(crc, datagram + rest, end - rest);
    return __builtin_bswap32(crc); /* least significant byte first */
}

static bool stop(struct uetd_roce *roce, enum uetd_status status, const char *problem)
{
    roce->status = status;
    roce->problem = problem;
    return false;
}

/* `end` is where the header would have to stop on the wire. */
static bool take(struct uetd_roce *roce, struct uetd_cursor *cursor, size_t end,
                 enum uetd_roce_header header)
{
    size_t size = uetd_roce_header_sizes[header];
    if (cursor->offset + size > end)
        return stop(roce, UETD_MALFORMED, "the packet is too short for its headers");
    const uint8_t *bytes = uetd_cursor_take(cursor, size);
    if (!bytes)
        return stop(roce, UETD_CUT, "the capture ends inside its headers");
    for (const struct uetd_roce_field *field = uetd_roce_fields; field->name; field++)
        if (field->header == header)
            uetd_roce_set(field, roce, uetd_load_wide(bytes, field->offset, field->width));
    roce->headers |= 1U << header;
    return true;
}

static void check_icrc(struct uetd_roce *roce, struct uetd_cursor cursor)
{
    size_t end = roce->datagram_size - UETD_ICRC_SIZE;
    cursor.offset = end;
    if (!take(roce, &cursor, roce->datagram_size, UETD_ROCE_ICRC))
        return;
    uint32_t right = compute_icrc(roce, cursor.bytes, roce->bth_offset, end);
    if (roce->icrc == right)
        roce->icrc_state = UETD_CRC_GOOD;
    else
        roce->icrc_state = roce->icrc == __builtin_bswap32(right) ? UETD_CRC_SWAPPED : UETD_CRC_BAD;
}

/* The cursor spans the captured part of the datagram, and stands at the BTH. */
static bool read_transport(struct uetd_roce *roce, struct uetd_cursor cursor, size_t wire_size)
{
    if (roce->datagram_size > wire_size)
        return stop(roce, UETD_MALFORMED, "its length is more than the frame holds");
    size_t end = roce->datagram_size - (roce->fragment ? 0 : UETD_ICRC_SIZE);
    bool whole = cursor.length >= roce->datagram_size && !roce->fragment;
    roce->bth_offset = (uint32_t)cursor.offset;
    if (!take(roce, &cursor, end, UETD_ROCE_BTH))
        return false;
    if (roce->fragment)
        return stop(roce, UETD_CUT, "an IP fragment");
    if (whole) {
        roce->datagram = cursor.bytes;
        check_icrc(roce, cursor);
    }
    unsigned extensions = uetd_roce_opcode(roce->bth.opcode)->extensions;
    for (enum uetd_roce_header header = 0; header < UETD_ROCE_HEADER_COUNT; header++)
        if (UETD_IN(header, extensions) && !take(roce, &cursor, end, header))
            return false;
    if (end - cursor.offset < roce->bth.padcnt)
        return stop(roce, UETD_MALFORMED, "the packet is too short for its pad");
    roce->payload_size = (uint32_t)(end - cursor.offset - roce->bth.padcnt);
    roce->payload = whole ? cursor.bytes + cursor.offset : NULL;
    return true;
}

static void read_v1(const struct uetd_packet *packet, struct uetd_roce *roce)
{
    struct uetd_cursor cursor = {packet->payload, packet->payload_captured, 0};
    *roce = (struct uetd_roce){.v1 = true, .ipv6 = true};
    if (!take(roce, &cursor, packet->payload_size, UETD_ROCE_GRH))
        return;
    roce->datagram_size = roce->ip.length + (uint32_t)UETD_IPV6_SIZE;
    read_transport(roce, cursor, packet->payload_size);
}

static void read_v2(const struct uetd_packet *packet, struct uetd_roce *roce)
{
    size_t bth = (size_t)packet->headers[UETD_LAYER_CARRIER].offset + UETD_UDP_SIZE -
                 packet->headers[UETD_LAYER_IP].offset;
    *roce = (struct uetd_roce){.ipv6 = packet->ipv6,
                               .ip = packet->ip,
                               .udp = packet->udp,
                               .datagram_size = packet->ip_size,
                               .fragment = packet->fragment};
    struct uetd_cursor cursor = {packet->payload - bth, bth + packet->payload_captured, bth};
    read_transport(roce, cursor, bth + packet->payload_size);
}

bool uetd_roce_decode(const struct uetd_packet *packet, struct uetd_roce *roce)
{
    if (packet->status != UETD_NOT_UET)
        return false;
    if (packet->udp.dport == UETD_ROCE_PORT)
        read_v2(packet, roce);
    else if (uetd_packet_ethertype(packet) == UETD_ETHERTYPE_ROCE)
        read_v1(packet, roce);
    else
        return false;
    return true;
}

bool uetd_is_infiniband(unsigned link_type, struct uetd_bytes frame)
{
    if (link_type != LINK_ERF)
        return link_type == LINK_INFINIBAND || link_type == LINK_IP_OVER_INFINIBAND;
    unsigned type = frame.captured > ERF_TYPE_BYTE ? frame.data[ERF_TYPE_BYTE] & ERF_TYPE_MASK : 0;
    return type == ERF_INFINIBAND || type == ERF_INFINIBAND_LINK;
}

static size_t put(const struct uetd_roce *roce, unsigned headers, uint8_t *bytes)
{
    size_t length = 0;
    for (enum uetd_roce_header header = 0; header < UETD_ROCE_HEADER_COUNT; header++) {
        if (!UETD_IN(header, headers))
            continue;
        for (const struct uetd_roce_field *field = uetd_roce_fields; bytes && field->name; field++)
            if (field->header == header)
                uetd_store_wide(bytes + length, field->offset, field->width,
                                uetd_roce_get(field, roce));
        length += uetd_roce_header_sizes[header];
    }
    return length;
}

/* Ethernet up to the BTH, then `rest` zero bytes. The MAC addresses follow from the IP ones. */
static size_t put_network(const struct uetd_roce *roce, size_t rest, uint8_t *frame, size_t size)
{
    const uint64_t local = UINT64_C(2) << 40;
    struct uetd_packet outer = {
        .eth = {local | (uint32_t)roce->ip.dst.low, local | (uint32_t)roce->ip.src.low,
                UETD_ETHERTYPE_ROCE},
        .ip = roce->ip,
        .udp = roce->udp,
        .ipv6 = roce->ipv6,
        .status = UETD_SEALED, /* all after UDP is payload */
        .payload_size = (uint32_t)rest,
    };
    if (!roce->v1)
        return uetd_encode(&outer, frame, size);
    /* The GRH is written as IPv6, and the BTH takes the place of UDP. */
    outer.pinned = UETD_PIN_ETH_TYPE;
    outer.payload_size -= UETD_UDP_SIZE;
    size_t length = uetd_encode(&outer, frame, size);
    if (length)
        memset(frame + length - rest, 0, UETD_UDP_SIZE);
    return length;
}

size_t uetd_roce_encode(const struct uetd_roce *roce, uint8_t *frame, size_t size)
{
    unsigned headers = 1U << UETD_ROCE_BTH | uetd_roce_opcode(roce->bth.opcode)->extensions;
    if (roce->headers)
        headers &= roce->headers | 1U << UETD_ROCE_BTH;
    size_t rest = put(roce, headers, NULL) + roce->payload_size + roce->bth.padcnt + UETD_ICRC_SIZE;
    size_t length = rest <= UINT16_MAX ? put_network(roce, rest, frame, size) : 0;
    if (!length)
        return 0;
    size_t bth = length - rest, end = length - UETD_ICRC_SIZE;
    size_t payload = bth + put(roce, headers, frame + bth);
    if (roce->payload)
        memcpy(frame + payload, roce->payload, roce->payload_size);
    uetd_store(frame + end, UETD_ICRC_SIZE,
               roce->icrc ? roce->icrc
                          : compute_icrc(roce, frame + UETD_ETHERNET_SIZE, bth - UETD_ETHERNET_SIZE,
                                         end - UETD_ETHERNET_SIZE));
    return length;
}
