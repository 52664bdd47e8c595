#include "codec/unwrap.h"

#include "base/array.h"
#include "codec/envelope.h"

#include <netinet/in.h>

enum {
    ETHERTYPE_OLD_QINQ = 0x9100,
    ETHERTYPE_BRIDGED = 0x6558,
    ETHERTYPE_ERSPAN = 0x88be, /* type I, or type II if GRE has a sequence number */
    ETHERTYPE_ERSPAN_III = 0x22eb,
    ETHERTYPE_NVIDIA_MIRROR = 0x8949,
    ETHERTYPE_MPLS = 0x8847,
    ETHERTYPE_MPLS_MULTICAST = 0x8848,
    ETHERTYPE_ARISTA = 0xd28b,
    ETHERTYPE_VN_TAG = 0x8926,
    ETHERTYPE_E_TAG = 0x893f, /* 802.1BR */
    LINUX_VXLAN_PORT = 8472,
    GENEVE_PORT = 6081,
    MPLS_PORT = 6635,

    MACS_SIZE = 12,
    VN_TAG_SIZE = 6, /* each tag with the EtherType after it */
    E_TAG_SIZE = 8,
    ARISTA_HEADER = 4,
    ARISTA_TIMESTAMP = 1,
    ARISTA_64_BITS = 1,
    ARISTA_48_BITS = 2,
    LABEL_SIZE = 4,
    GENEVE_SIZE = 8,
    NVIDIA_MIRROR_SIZE = 22,
    PREAMBLE_SIZE = 8,
    LOOPBACK_SIZE = 4,
    SLL_SIZE = 16,
    SLL_PROTOCOL = 14,
    SLL2_SIZE = 20,
    GRE_WORD = 4,
    GRE_CHECKSUM = 0x8000,
    GRE_KEY = 0x2000,
    GRE_SEQUENCE = 0x1000,
    ERSPAN_II_SIZE = 8,
    ERSPAN_III_SIZE = 12,
    ERSPAN_III_SUBHEADER = 8,
    ERSPAN_FRAME_IP = 2,
    LONGEST_TRAILER = 32, /* padding, an FCS and a timestamp */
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

static void add_wrapper(struct uetd_inner *inner, enum uetd_wrapper wrapper)
{
    inner->wrappers |= (uint16_t)(1U << wrapper);
}

static bool is_ip(unsigned type)
{
    return type == UETD_ETHERTYPE_IPV4 || type == UETD_ETHERTYPE_IPV6;
}

static bool is_vlan(unsigned type)
{
    return type == UETD_ETHERTYPE_VLAN || type == UETD_ETHERTYPE_QINQ || type == ETHERTYPE_OLD_QINQ;
}

/* The EtherType at that offset; 0 if the capture lacks it. */
static unsigned type_at(const struct uetd_bytes *bytes, size_t offset)
{
    if (bytes->captured < offset + UETD_ETHERTYPE_SIZE)
        return 0;
    return (unsigned)uetd_load(bytes->data + offset, UETD_ETHERTYPE_SIZE);
}

/* Whether an Ethernet frame that may hold IP starts at that offset. */
static bool has_frame_at(const struct uetd_bytes *bytes, size_t offset)
{
    unsigned type = type_at(bytes, offset + MACS_SIZE);
    return is_ip(type) || is_vlan(type);
}

/* Of a timestamp header with the EtherType after it; 0 for Arista's other headers. */
static size_t arista_size(const struct uetd_bytes *bytes)
{
    if (bytes->captured < ARISTA_HEADER || type_at(bytes, 0) != ARISTA_TIMESTAMP)
        return 0;
    uint64_t format = uetd_load_bits(bytes->data, 24, 4);
    if (format != ARISTA_64_BITS && format != ARISTA_48_BITS)
        return 0;
    return ARISTA_HEADER + UETD_ETHERTYPE_SIZE + (format == ARISTA_64_BITS ? 8U : 6U);
}

/* The size of a tag that ends in the next EtherType; 0 if the type is not that of one. */
static size_t enter_tag(unsigned type, struct uetd_inner *inner)
{
    switch (type) {
    case ETHERTYPE_VN_TAG:
        add_wrapper(inner, UETD_WRAPPER_VN_TAG);
        return VN_TAG_SIZE;
    case ETHERTYPE_E_TAG:
        add_wrapper(inner, UETD_WRAPPER_E_TAG);
        return E_TAG_SIZE;
    case ETHERTYPE_ARISTA:
        add_wrapper(inner, UETD_WRAPPER_ARISTA);
        return arista_size(&inner->bytes);
    default:
        return is_vlan(type) ? UETD_VLAN_SIZE : 0;
    }
}

/* No label says what follows the last: IP, or Ethernet with or without a control word. */
static enum uetd_inner_kind open_mpls(struct uetd_inner *inner)
{
    struct uetd_bytes *bytes = &inner->bytes;
    const uint8_t *label;
    add_wrapper(inner, UETD_WRAPPER_MPLS);
    do
        label = strip(bytes, LABEL_SIZE);
    while (label && !uetd_load_bits(label, 23, 1));
    if (!label || !bytes->captured)
        return UETD_INNER_OTHER;
    unsigned version = *bytes->data >> 4;
    if (version == 0 && has_frame_at(bytes, LABEL_SIZE) && !has_frame_at(bytes, 0))
        strip(bytes, LABEL_SIZE);
    /* The length tells IP from a MAC address that happens to begin with a 4 or a 6. */
    bool like_ip = version == 4 || version == 6;
    size_t stated = version == 4 ? type_at(bytes, 2) : type_at(bytes, 4) + UETD_IPV6_SIZE;
    bool fills = stated <= bytes->original && bytes->original - stated <= LONGEST_TRAILER;
    if (has_frame_at(bytes, 0) && !(like_ip && fills))
        return UETD_INNER_ETHERNET;
    return like_ip ? UETD_INNER_IP : UETD_INNER_OTHER;
}

/* Steps over tags, however many, and says what follows them. */
static enum uetd_inner_kind after_ethertype(unsigned type, struct uetd_inner *inner)
{
    for (size_t size = enter_tag(type, inner); size; size = enter_tag(type, inner)) {
        type = type_at(&inner->bytes, size - UETD_ETHERTYPE_SIZE);
        strip(&inner->bytes, size);
    }
    if (is_ip(type))
        return UETD_INNER_IP;
    if (type == ETHERTYPE_BRIDGED)
        return UETD_INNER_ETHERNET;
    enum uetd_inner_kind kind = UETD_INNER_OTHER;
    if (type == ETHERTYPE_MPLS || type == ETHERTYPE_MPLS_MULTICAST)
        kind = open_mpls(inner);
    if (kind == UETD_INNER_OTHER)
        inner->last_type = (uint16_t)type;
    return kind;
}

static enum uetd_inner_kind open_cooked(struct uetd_inner *inner, size_t size, size_t type_offset)
{
    unsigned type = type_at(&inner->bytes, type_offset);
    return strip(&inner->bytes, size) ? after_ethertype(type, inner) : UETD_INNER_OTHER;
}

static enum uetd_inner_kind open_link(unsigned link_type, struct uetd_inner *inner)
{
    struct uetd_bytes *bytes = &inner->bytes;
    switch (link_type) {
    case UETD_LINK_ETHERNET:
        return UETD_INNER_ETHERNET;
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
        return open_cooked(inner, SLL_SIZE, SLL_PROTOCOL);
    case UETD_LINK_SLL2:
        return open_cooked(inner, SLL2_SIZE, 0);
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

static enum uetd_inner_kind open_gre(struct uetd_inner *inner)
{
    struct uetd_bytes *bytes = &inner->bytes;
    unsigned flags = type_at(bytes, 0);
    unsigned type = type_at(bytes, UETD_ETHERTYPE_SIZE);
    if (flags & ~(unsigned)(GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE) ||
        !strip(bytes, (size_t)(1 + __builtin_popcount(flags)) * GRE_WORD))
        return UETD_INNER_OTHER;
    if (type == ETHERTYPE_ERSPAN || type == ETHERTYPE_ERSPAN_III) {
        add_wrapper(inner, UETD_WRAPPER_ERSPAN);
        if (type == ETHERTYPE_ERSPAN && !(flags & GRE_SEQUENCE))
            return UETD_INNER_ETHERNET;
        return open_erspan(type == ETHERTYPE_ERSPAN_III, bytes);
    }
    add_wrapper(inner, UETD_WRAPPER_GRE);
    if (type == ETHERTYPE_NVIDIA_MIRROR && strip(bytes, NVIDIA_MIRROR_SIZE))
        return UETD_INNER_ETHERNET;
    return after_ethertype(type, inner);
}

/* On another port than its own, it takes clear reserved bits and a frame to be known as VXLAN. */
static bool is_vxlan(unsigned port, const struct uetd_bytes *bytes)
{
    if (bytes->captured < UETD_VXLAN_SIZE || !(*bytes->data & UETD_VXLAN_HAS_VNI))
        return false;
    if (port == UETD_VXLAN_PORT || port == LINUX_VXLAN_PORT)
        return true;
    return uetd_load(bytes->data, 4) == (uint64_t)UETD_VXLAN_HAS_VNI << 24 &&
           !bytes->data[UETD_VXLAN_SIZE - 1] && has_frame_at(bytes, UETD_VXLAN_SIZE);
}

/* With its options; 0 if it is not Geneve. Likewise, another port takes a frame. */
static size_t geneve_size(unsigned port, const struct uetd_bytes *bytes)
{
    if (bytes->captured < GENEVE_SIZE || uetd_load_bits(bytes->data, 0, 2))
        return 0;
    size_t size = GENEVE_SIZE + 4 * uetd_load_bits(bytes->data, 2, 6);
    bool bridges =
        type_at(bytes, UETD_ETHERTYPE_SIZE) == ETHERTYPE_BRIDGED && has_frame_at(bytes, size);
    return port == GENEVE_PORT || bridges ? size : 0;
}

static enum uetd_inner_kind open_udp(unsigned port, struct uetd_inner *inner)
{
    struct uetd_bytes *bytes = &inner->bytes;
    if (port == MPLS_PORT)
        return open_mpls(inner);
    if (is_vxlan(port, bytes)) {
        add_wrapper(inner, UETD_WRAPPER_VXLAN);
        strip(bytes, UETD_VXLAN_SIZE);
        return UETD_INNER_ETHERNET;
    }
    size_t size = geneve_size(port, bytes);
    unsigned type = type_at(bytes, UETD_ETHERTYPE_SIZE);
    if (!size || !strip(bytes, size))
        return UETD_INNER_OTHER;
    add_wrapper(inner, UETD_WRAPPER_GENEVE);
    return after_ethertype(type, inner);
}

/* What the payload of other traffic holds. */
static enum uetd_inner_kind open_payload(const struct uetd_packet *packet, struct uetd_inner *inner)
{
    if (!packet->headers[UETD_LAYER_IP].layout)
        return after_ethertype(uetd_packet_ethertype(packet), inner);
    if (packet->ip.fragment_offset)
        return UETD_INNER_OTHER;
    if (packet->fragment) /* the rest is in later fragments, and so is missing like a snapped end */
        inner->bytes.original = LARGEST_FRAME;
    switch (packet->upper_protocol) {
    case IPPROTO_GRE:
        return open_gre(inner);
    case IPPROTO_MPLS:
        return open_mpls(inner);
    case IPPROTO_IPIP:
    case IPPROTO_IPV6:
        add_wrapper(inner, UETD_WRAPPER_IP);
        return UETD_INNER_IP;
    case UETD_PROTOCOL_UDP:
        return open_udp(packet->udp.dport, inner);
    default:
        return UETD_INNER_OTHER;
    }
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
static void open_tunnels(const struct uetd_wire *wire, struct uetd_inner *inner,
                         struct uetd_packet *packet)
{
    for (unsigned depth = 0; depth < UETD_WRAPPER_DEPTH && packet->payload; depth++) {
        struct uetd_inner next = {
            .bytes = {packet->payload, packet->payload_captured, packet->payload_size},
            .wrappers = inner->wrappers};
        next.kind = open_payload(packet, &next);
        if (next.kind == UETD_INNER_OTHER) {
            inner->last_type = next.last_type;
            return;
        }
        *inner = next;
        if (uetd_decode_inner(wire, inner, packet) != UETD_NOT_UET)
            return;
    }
}

enum uetd_status uetd_unwrap(const struct uetd_wire *wire, unsigned link_type,
                             const struct uetd_bytes *frame, struct uetd_inner *inner,
                             struct uetd_packet *packet)
{
    inner->bytes = *frame;
    inner->wrappers = inner->last_type = 0;
    inner->kind = open_link(link_type, inner);
    uetd_decode_inner(wire, inner, packet);
    if (packet->status == UETD_NOT_UET)
        open_tunnels(wire, inner, packet);
    return (enum uetd_status)packet->status;
}

const char *uetd_wrapper_name(enum uetd_wrapper wrapper)
{
    static const char *const names[UETD_WRAPPER_COUNT] = {
        "VXLAN",   "ERSPAN",        "GRE", "IP in IP", "Geneve", "MPLS", "Arista timestamp headers",
        "VN-Tags", "802.1BR E-Tags"};
    return names[wrapper];
}
