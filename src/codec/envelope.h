/* The headers around UET, for code that reads or changes them in a frame's bytes. */
#ifndef UETD_CODEC_ENVELOPE_H
#define UETD_CODEC_ENVELOPE_H

#include "base/cursor.h"

#include <uetdrill/codec.h>

enum {
    UETD_ETHERTYPE_SIZE = 2,
    UETD_ETHERNET_SIZE = 14,
    UETD_VLAN_SIZE = 4,
    UETD_IPV4_SIZE = 20,
    UETD_IPV6_SIZE = 40,
    UETD_UDP_SIZE = 8,
    UETD_CHECKSUM_SIZE = 2,
    UETD_VXLAN_SIZE = 8,
    UETD_VXLAN_HAS_VNI = 0x08,
    UETD_VXLAN_PORT = 4789,
    /* Offsets within their headers. */
    UETD_IPV4_LENGTH = 2,
    UETD_IPV4_CHECKSUM = 10,
    UETD_IPV4_SOURCE = 12,
    UETD_IPV6_LENGTH = 4,
    UETD_IPV6_SOURCE = 8,
    UETD_UDP_LENGTH = 4,
    UETD_UDP_CHECKSUM = 6,
};

/* uetd_decode for a frame that is all there. */
static inline enum uetd_status uetd_decode_whole(const struct uetd_wire *wire, const uint8_t *frame,
                                                 size_t length, struct uetd_packet *packet)
{
    return uetd_decode(wire, (struct uetd_bytes){frame, length, length}, packet);
}

/* The EtherType that follows its tags. */
static inline unsigned uetd_packet_ethertype(const struct uetd_packet *packet)
{
    if (packet->vlan_count > 1)
        return packet->inner_vlan.type;
    return packet->vlan_count ? packet->vlan.type : packet->eth.type;
}

/* What its CRC should be at offset `end` of its frame. The packet is decoded or planned. */
static inline uint32_t uetd_packet_crc(const struct uetd_packet *packet, const uint8_t *frame,
                                       size_t end)
{
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    return uetd_crc_trailer(frame + ip, packet->ipv6, !packet->native,
                            packet->headers[UETD_LAYER_CARRIER].offset - ip, end - ip);
}

/* States the size of a datagram, which counts its IP header. The checksum is then stale. */
static inline void uetd_ip_store_length(uint8_t *header, bool ipv6, size_t size)
{
    if (ipv6)
        uetd_store(header + UETD_IPV6_LENGTH, 2, size - UETD_IPV6_SIZE);
    else
        uetd_store(header + UETD_IPV4_LENGTH, 2, size);
}

/* Makes the checksum of an IPv4 header of so many bytes right. */
static inline void uetd_ipv4_store_checksum(uint8_t *header, size_t size)
{
    uetd_store(header + UETD_IPV4_CHECKSUM, UETD_CHECKSUM_SIZE, 0);
    uetd_store(header + UETD_IPV4_CHECKSUM, UETD_CHECKSUM_SIZE, uetd_ip_checksum(header, size));
}

#endif
