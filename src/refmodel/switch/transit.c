/*
 * A frame on its way through the switch, and the changes that a switch makes to its headers.
 */
#include "base/array.h"
#include "refmodel/switch/state.h"

#include <stdlib.h>

enum {
    MAC_SIZE = 6,
    IPV4_TTL = 8,
    IPV6_TTL = 7,
    IPV4_CLASS_BIT = 8,
    IPV6_CLASS_BIT = 4,
};

struct uetd_transit *uetd_transit_new(const struct uetd_eth *eth, const struct uetd_vlan *vlan,
                                      const struct uetd_packet *packet, const uint8_t *frame,
                                      size_t length)
{
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    size_t type = 2 * MAC_SIZE + (size_t)packet->vlan_count * UETD_VLAN_SIZE;
    size_t end = ip->layout ? UETD_MIN(length, ip->offset + packet->ip_size) : length;
    size_t new_type = 2 * MAC_SIZE + (vlan->id ? UETD_VLAN_SIZE : 0);
    size_t size = new_type + end - type;
    struct uetd_transit *transit = size <= UETD_MAX_FRAME ? malloc(sizeof *transit + size) : NULL;
    if (!transit)
        return NULL;
    *transit = (struct uetd_transit){
        .length = size, .ipv6 = packet->ipv6, .dscp = packet->ip.dscp, .ecn = packet->ip.ecn};
    if (ip->layout) {
        transit->ip = new_type + UETD_ETHERTYPE_SIZE;
        transit->payload =
            transit->ip + (packet->ipv6 ? UETD_IPV6_SIZE : (size_t)packet->ip.ihl * 4);
    }
    uetd_store(transit->bytes, MAC_SIZE, eth->dst);
    uetd_store(transit->bytes + MAC_SIZE, MAC_SIZE, eth->src);
    if (vlan->id)
        uetd_store(transit->bytes + new_type - UETD_VLAN_SIZE, UETD_VLAN_SIZE,
                   (uint64_t)UETD_ETHERTYPE_VLAN << 16 | (uint64_t)vlan->pcp << 13 | vlan->id);
    memcpy(transit->bytes + new_type, frame + type, end - type);
    return transit;
}

struct uetd_transit *uetd_transit_copy(const struct uetd_transit *transit)
{
    struct uetd_transit *copy = malloc(sizeof *copy + transit->length);
    return copy ? memcpy(copy, transit, sizeof *copy + transit->length) : NULL;
}

static void update_checksum(struct uetd_transit *transit)
{
    if (!transit->ipv6)
        uetd_ipv4_store_checksum(transit->bytes + transit->ip, transit->payload - transit->ip);
}

void uetd_transit_set_class(struct uetd_transit *transit, uint8_t dscp, uint8_t ecn)
{
    transit->dscp = dscp;
    transit->ecn = ecn;
    uetd_store_bits(transit->bytes + transit->ip, transit->ipv6 ? IPV6_CLASS_BIT : IPV4_CLASS_BIT,
                    8, (uint64_t)dscp << 2 | ecn);
    update_checksum(transit);
}

void uetd_transit_set_ttl(struct uetd_transit *transit, uint8_t ttl)
{
    transit->bytes[transit->ip + (transit->ipv6 ? IPV6_TTL : IPV4_TTL)] = ttl;
    update_checksum(transit);
}

void uetd_transit_set_length(struct uetd_transit *transit)
{
    uetd_ip_store_length(transit->bytes + transit->ip, transit->ipv6,
                         transit->length - transit->ip);
    update_checksum(transit);
}
