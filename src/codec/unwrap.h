/* Finds the packet inside what capturing put around it: a link header, tags, tunnels. */
#ifndef UETD_CODEC_UNWRAP_H
#define UETD_CODEC_UNWRAP_H

#include <uetdrill/codec.h>

/* As capture files number them. */
enum uetd_link_type {
    UETD_LINK_NULL = 0,
    UETD_LINK_ETHERNET = 1,
    UETD_LINK_OLD_RAW = 12,
    UETD_LINK_OPENBSD_RAW = 14,
    UETD_LINK_RAW = 101,
    UETD_LINK_LOOP = 108,
    UETD_LINK_SLL = 113,
    UETD_LINK_IPV4 = 228,
    UETD_LINK_IPV6 = 229,
    UETD_LINK_MPACKET = 274, /* Ethernet from the preamble to the FCS */
    UETD_LINK_SLL2 = 276,
};

enum uetd_wrapper {
    UETD_WRAPPER_VXLAN,
    UETD_WRAPPER_ERSPAN,
    UETD_WRAPPER_GRE,
    UETD_WRAPPER_IP,
    UETD_WRAPPER_GENEVE,
    UETD_WRAPPER_MPLS,
    UETD_WRAPPER_ARISTA,
    UETD_WRAPPER_VN_TAG,
    UETD_WRAPPER_E_TAG,
    UETD_WRAPPER_COUNT
};

enum {
    UETD_WRAPPER_DEPTH = 8 /* tunnels in tunnels; a packet that lies deeper is other traffic */
};

enum uetd_inner_kind {
    UETD_INNER_UNKNOWN, /* a link type that is not read here; the bytes are the whole frame */
    UETD_INNER_OTHER,   /* a link header that names no IP; the bytes are what follows it */
    UETD_INNER_ETHERNET,
    UETD_INNER_IP,
};

/* The innermost frame or datagram. A packet's header offsets count from its first byte. */
struct uetd_inner {
    struct uetd_bytes bytes;
    enum uetd_inner_kind kind;
    uint16_t wrappers;  /* bit n: enum uetd_wrapper n was around it */
    uint16_t last_type; /* the EtherType, or type of GRE, at which opening stopped; or 0 */
};

/* uetd_decode for a frame of any link type. What holds no IP is UETD_NOT_UET. */
enum uetd_status uetd_unwrap(const struct uetd_wire *wire, unsigned link_type,
                             const struct uetd_bytes *frame, struct uetd_inner *inner,
                             struct uetd_packet *packet);

/* Decodes what was found once more, under another configuration. */
enum uetd_status uetd_decode_inner(const struct uetd_wire *wire, const struct uetd_inner *inner,
                                   struct uetd_packet *packet);

const char *uetd_wrapper_name(enum uetd_wrapper wrapper);

/* Whether it came on UET's port or protocol. A frame that breaks off before that did not. */
static inline bool uetd_packet_is_uet(const struct uetd_packet *packet)
{
    return packet->status == UETD_DECODED ||
           (packet->status != UETD_NOT_UET &&
            (packet->native || packet->headers[UETD_LAYER_CARRIER].length == 8));
}

#endif
