#include "codec/unwrap.h"

#include "base/array.h"
#include "base/cold.h"
#include "base/cursor.h"

enum {
    ETHERTYPE_OLD_QINQ = 0x9100,
    ETHERTYPE_BRIDGED = 0x6558,
    ETHERTYPE_ERSPAN = 0x88be, /* type I, or type II if GRE has a sequence number */
    ETHERTYPE_ERSPAN_III = 0x22eb,
    PROTOCOL_IPV4 = 4,
    PROTOCOL_IPV6 = 41,
    PROTOCOL_GRE = 47,
    VXLAN_PORT = 4789,
    LINUX_VXLAN_PORT = 8472,

    TAG_SIZE = 4,
    PREAMBLE_SIZE = 8,
    LOOPBACK_SIZE = 4,
    SLL_SIZE = 16,
    SLL_PROTOCOL = 14,
    SLL2_SIZE = 20,
    VXLAN_SIZE = 8,
    VXLAN_HAS_ID = 0x08,
    GRE_WORD = 4,
    GRE_CHECKSUM = 0x8000,
    GRE_KEY = 0x2000,
    GRE_SEQUENCE = 0x1000,
    ERSPAN_II_SIZE = 8,
    ERSPAN_III_SIZE = 12,
    ERSPAN_III_SUBHEADER = 8,
    ERSPAN_FRAME_IP = 2,
    LARGEST_FRAME = 1 << 17,
};

/* Steps over a header and returns it; NULL, and no step, if the capture lacks some of it. */
static const uint8_t *strip(struct uetd_bytes *bytes, size_t size)
{
    if (bytes->captured < size)
        return NULL;
    *bytes = (struct uetd_bytes){bytes->data + size, bytes->captured - size,
                                 UETD_MAX(bytes->original, bytes->captured) - size};
    return bytes->data - size;
}

/* Steps over VLAN tags, however many, and says what follows them. */
static enum uetd_inner_kind after_ethertype(uint64_t type, struct uetd_bytes *bytes)
{
    while (type == UETD_ETHERTYPE_VLAN || type == UETD_ETHERTYPE_QINQ ||
           type == ETHERTYPE_OLD_QINQ) {
        const uint8_t *tag = strip(bytes, TAG_SIZE);
        type = tag ? uetd_load(tag + 2, 2) : 0;
    }
    if (type == ETHERTYPE_BRIDGED)
        return UETD_INNER_ETHERNET;
    return type == UETD_ETHERTYPE_IPV4 || type == UETD_ETHERTYPE_IPV6 ? UETD_INNER_IP
                                                                      : UETD_INNER_OTHER;
}

UETD_APART static enum uetd_inner_kind open_link(unsigned link_type, struct uetd_bytes *bytes)
{
    const uint8_t *header;
    switch (link_type) {
    case UETD_LINK_NULL:
    case UETD_LINK_LOOP:
        /* Systems disagree on the family's number and byte order; the IP version tells enough. */
        return strip(bytes, LOOPBACK_SIZE) ? UETD_INNER_IP : UETD_INNER_OTHER;
    case UETD_LINK_OLD_RAW:
    case UETD_LINK_OPENBSD_RAW:
    case UETD_LINK_RAW:
    case UETD_LINK_IPV4:
    case UETD_LINK_IPV6:
        return UETD_INNER_IP;
    case UETD_LINK_MPACKET:
        return strip(bytes, PREAMBLE_SIZE) ? UETD_INNER_ETHERNET : UETD_INNER_OTHER;
    case UETD_LINK_SLL:
        header = strip(bytes, SLL_SIZE);
        return after_ethertype(header ? uetd_load(header + SLL_PROTOCOL, 2) : 0, bytes);
    case UETD_LINK_SLL2:
        header = strip(bytes, SLL2_SIZE);
        return after_ethertype(header ? uetd_load(header, 2) : 0, bytes);
    default:
        return UETD_INNER_UNKNOWN;
    }
}

static enum uetd_inner_kind open_erspan(bool type_iii, struct uetd_bytes *bytes)
{
    const uint8_t *header = strip(bytes, type_iii ? ERSPAN_III_SIZE : ERSPAN_II_SIZE);
    if (!header)
        return UETD_INNER_OTHER;
    bool has_subheader = type_iii && uetd_load_bits(header, 95, 1);
    if (has_subheader && !strip(bytes, ERSPAN_III_SUBHEADER))
        return UETD_INNER_OTHER;
    /* The switch cut its copy, as a snap length would; only the IP header knows the full size. */
    bool truncated = uetd_load_bits(header, 21, 1);
    if (truncated)
        bytes->original = LARGEST_FRAME;
    return type_iii && uetd_load_bits(header, 81, 5) == ERSPAN_FRAME_IP ? UETD_INNER_IP
                                                                        : UETD_INNER_ETHERNET;
}

static enum uetd_inner_kind open_gre(struct uetd_bytes *bytes, unsigned *wrappers)
{
    const uint8_t *header = strip(bytes, GRE_WORD);
    if (!header)
        return UETD_INNER_OTHER;
    unsigned flags = (unsigned)uetd_load(header, 2);
    uint64_t type = uetd_load(header + 2, 2);
    if (flags & ~(unsigned)(GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE) ||
        !strip(bytes, (size_t)__builtin_popcount(flags) * GRE_WORD))
        return UETD_INNER_OTHER;
    if (type != ETHERTYPE_ERSPAN && type != ETHERTYPE_ERSPAN_III) {
        *wrappers |= 1U << UETD_WRAPPER_GRE;
        return after_ethertype(type, bytes);
    }
    *wrappers |= 1U << UETD_WRAPPER_ERSPAN;
    if (type == ETHERTYPE_ERSPAN && !(flags & GRE_SEQUENCE))
        return UETD_INNER_ETHERNET;
    return open_erspan(type == ETHERTYPE_ERSPAN_III, bytes);
}

/* What the payload of other traffic holds. */
static enum uetd_inner_kind open_payload(const struct uetd_packet *packet, struct uetd_bytes *bytes,
                                         unsigned *wrappers)
{
    if (!packet->headers[UETD_LAYER_IP].layout) {
        const struct uetd_vlan *last = packet->vlan_count > 1 ? &packet->inner_vlan : &packet->vlan;
        return after_ethertype(packet->vlan_count ? last->type : packet->eth.type, bytes);
    }
    if (packet->ip.fragment_offset)
        return UETD_INNER_OTHER;
    if (packet->fragment) /* the rest is in later fragments, and so is missing like a snapped end */
        bytes->original = LARGEST_FRAME;
    if (packet->upper_protocol == PROTOCOL_GRE)
        return open_gre(bytes, wrappers);
    if (packet->upper_protocol == PROTOCOL_IPV4 || packet->upper_protocol == PROTOCOL_IPV6) {
        *wrappers |= 1U << UETD_WRAPPER_IP;
        return UETD_INNER_IP;
    }
    if (packet->udp.dport != VXLAN_PORT && packet->udp.dport != LINUX_VXLAN_PORT)
        return UETD_INNER_OTHER;
    *wrappers |= 1U << UETD_WRAPPER_VXLAN;
    const uint8_t *header = strip(bytes, VXLAN_SIZE);
    return header && *header & VXLAN_HAS_ID ? UETD_INNER_ETHERNET : UETD_INNER_OTHER;
}

enum uetd_status uetd_decode_inner(const struct uetd_wire *wire, const struct uetd_inner *inner,
                                   struct uetd_packet *packet)
{
    if (inner->kind == UETD_INNER_ETHERNET)
        return uetd_decode(wire, inner->bytes, packet);
    if (inner->kind == UETD_INNER_IP)
        return uetd_decode_ip(wire, inner->bytes, packet);
    *packet = (struct uetd_packet){.status = UETD_NOT_UET};
    return UETD_NOT_UET;
}

/* Goes on from a packet that is not UET, as long as it holds another. */
UETD_APART static void open_tunnels(const struct uetd_wire *wire, struct uetd_inner *inner,
                                    struct uetd_packet *packet)
{
    for (unsigned depth = 0; depth < UETD_WRAPPER_DEPTH && packet->payload; depth++) {
        struct uetd_inner next = {
            .bytes = {packet->payload, packet->payload_captured, packet->payload_size},
            .wrappers = inner->wrappers};
        next.kind = open_payload(packet, &next.bytes, &next.wrappers);
        if (next.kind == UETD_INNER_OTHER)
            return;
        *inner = next;
        if (uetd_decode_inner(wire, inner, packet) != UETD_NOT_UET)
            return;
    }
}

enum uetd_status uetd_unwrap(const struct uetd_wire *wire, unsigned link_type,
                             const struct uetd_bytes *frame, struct uetd_inner *inner,
                             struct uetd_packet *packet)
{
    if (link_type == UETD_LINK_ETHERNET) {
        uetd_decode_at(wire, frame, packet);
        *inner = (struct uetd_inner){.bytes = *frame, .kind = UETD_INNER_ETHERNET};
    } else {
        *inner = (struct uetd_inner){.bytes = *frame};
        inner->kind = open_link(link_type, &inner->bytes);
        uetd_decode_inner(wire, inner, packet);
    }
    if (packet->status == UETD_NOT_UET)
        open_tunnels(wire, inner, packet);
    return (enum uetd_status)packet->status;
}

const char *uetd_wrapper_name(enum uetd_wrapper wrapper)
{
    static const char *const names[UETD_WRAPPER_COUNT] = {"VXLAN", "ERSPAN", "GRE", "IP in IP"};
    return names[wrapper];
}
