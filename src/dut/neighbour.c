#include "dut/neighbour.h"

#include "codec/member.h"

#define BROADCAST_MAC UINT64_C(0xffffffffffff)
#define MULTICAST_MAC UINT64_C(0x333300000000)
#define LINK_MULTICAST UINT64_C(0xff02000000000000)
#define SOLICITED_NODE UINT64_C(0x00000001ff000000)
/* Ethernet and IPv4, with addresses of 6 and 4 bytes. */
#define ARP_PREAMBLE UINT64_C(0x000108000604)

enum {
    MAC_SIZE = 6,
    ETHERTYPE_ARP = 0x0806,
    ARP_SIZE = 28,
    ARP_REQUEST = 1,
    ARP_REPLY = 2,
    PROTOCOL_ICMPV6 = 58,
    SOLICITATION = 135,
    ADVERTISEMENT = 136,
    SOLICITED_FLAG = 0x40,
    OVERRIDE_FLAG = 0x20,
    DISCOVERY_SIZE = 24,
    DISCOVERY_OPTION_SIZE = 8,
    SOURCE_MAC_OPTION = 1,
    TARGET_MAC_OPTION = 2,
    DISCOVERY_HOP_LIMIT = 255,
    IPV6_ADDRESSES_SIZE = 32,
    PSEUDO_HEADER_SIZE = 40,
};

static bool read_arp(const struct uetd_packet *packet, struct uetd_neighbour_message *message)
{
    const uint8_t *arp = packet->payload;
    if (packet->payload_captured < ARP_SIZE || uetd_load(arp, 6) != ARP_PREAMBLE)
        return false;
    message->is_question = uetd_load(arp + 6, 2) == ARP_REQUEST;
    message->from =
        (struct uetd_station){uetd_load(arp + 8, MAC_SIZE), {0, uetd_load(arp + 14, 4)}};
    message->to = (struct uetd_station){uetd_load(arp + 18, MAC_SIZE), {0, uetd_load(arp + 24, 4)}};
    return true;
}

static bool read_discovery(const struct uetd_packet *packet, struct uetd_neighbour_message *message)
{
    const uint8_t *icmp = packet->payload;
    if (!packet->ipv6 || packet->upper_protocol != PROTOCOL_ICMPV6 ||
        packet->payload_captured < DISCOVERY_SIZE ||
        (*icmp != SOLICITATION && *icmp != ADVERTISEMENT))
        return false;
    struct uetd_wide target = uetd_load_wide(icmp + 8, 0, 128);
    message->ipv6 = true;
    message->is_question = *icmp == SOLICITATION;
    message->from.mac = packet->eth.src;
    message->from.ip = message->is_question ? packet->ip.src : target;
    message->to.mac = packet->eth.dst;
    message->to.ip = message->is_question ? target : packet->ip.dst;
    return true;
}

bool uetd_neighbour_read(const uint8_t *frame, size_t length,
                         struct uetd_neighbour_message *message)
{
    struct uetd_packet packet;
    if (uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &packet) !=
            UETD_NOT_UET ||
        packet.vlan_count > 1)
        return false;
    *message = (struct uetd_neighbour_message){.vlan = packet.vlan.id};
    bool arp = (packet.vlan_count ? packet.vlan.type : packet.eth.type) == ETHERTYPE_ARP;
    return arp ? read_arp(&packet, message) : read_discovery(&packet, message);
}

static uint8_t *put(uint8_t *next, size_t count, uint64_t value)
{
    uetd_store(next, count, value);
    return next + count;
}

static uint8_t *put_ipv6(uint8_t *next, struct uetd_wide ip)
{
    return put(put(next, 8, ip.high), 8, ip.low);
}

static uint8_t *put_ethernet(uint8_t *next, const struct uetd_neighbour_message *message,
                             uint64_t to, unsigned type)
{
    next = put(put(next, MAC_SIZE, to), MAC_SIZE, message->from.mac);
    if (message->vlan)
        next = put(put(next, 2, UETD_ETHERTYPE_VLAN), 2, message->vlan);
    return put(next, 2, type);
}

static uint8_t *put_arp(uint8_t *next, const struct uetd_neighbour_message *message)
{
    bool asks = message->is_question;
    next = put_ethernet(next, message, asks ? BROADCAST_MAC : message->to.mac, ETHERTYPE_ARP);
    next = put(put(next, 6, ARP_PREAMBLE), 2, asks ? ARP_REQUEST : ARP_REPLY);
    next = put(put(next, MAC_SIZE, message->from.mac), 4, message->from.ip.low);
    return put(put(next, MAC_SIZE, asks ? 0 : message->to.mac), 4, message->to.ip.low);
}

static uint16_t discovery_checksum(const uint8_t *addresses, size_t length)
{
    uint8_t covered[PSEUDO_HEADER_SIZE + DISCOVERY_SIZE + DISCOVERY_OPTION_SIZE];
    memcpy(covered, addresses, IPV6_ADDRESSES_SIZE);
    uint8_t *next = put(put(covered + IPV6_ADDRESSES_SIZE, 4, length), 4, PROTOCOL_ICMPV6);
    memcpy(next, addresses + IPV6_ADDRESSES_SIZE, length);
    return uetd_ip_checksum(covered, PSEUDO_HEADER_SIZE + length);
}

static uint8_t *put_discovery(uint8_t *next, const struct uetd_neighbour_message *message)
{
    const size_t length = DISCOVERY_SIZE + DISCOVERY_OPTION_SIZE;
    bool asks = message->is_question;
    /* A probe for duplicates comes from the unspecified address, and is answered to all nodes. */
    bool to_all = !asks && !message->to.ip.high && !message->to.ip.low;
    struct uetd_station to = message->to;
    if (asks || to_all) {
        to.ip = (struct uetd_wide){LINK_MULTICAST,
                                   to_all ? 1 : SOLICITED_NODE | (to.ip.low & uetd_bit_mask(24))};
        to.mac = MULTICAST_MAC | (uint32_t)to.ip.low;
    }
    next = put_ethernet(next, message, to.mac, UETD_ETHERTYPE_IPV6);
    next = put(put(next, 4, UINT32_C(6) << 28), 2, length);
    uint8_t *addresses = put(put(next, 1, PROTOCOL_ICMPV6), 1, DISCOVERY_HOP_LIMIT);
    uint8_t *icmp = put_ipv6(put_ipv6(addresses, message->from.ip), to.ip);
    next = put(put(icmp, 1, asks ? SOLICITATION : ADVERTISEMENT), 3, 0);
    next = put(put(next, 1, asks ? 0 : OVERRIDE_FLAG | (to_all ? 0 : SOLICITED_FLAG)), 3, 0);
    next = put_ipv6(next, asks ? message->to.ip : message->from.ip);
    next = put(put(next, 1, asks ? SOURCE_MAC_OPTION : TARGET_MAC_OPTION), 1, 1);
    next = put(next, MAC_SIZE, message->from.mac);
    put(icmp + 2, 2, discovery_checksum(addresses, length));
    return next;
}

size_t uetd_neighbour_write(const struct uetd_neighbour_message *message,
                            uint8_t frame[UETD_NEIGHBOUR_FRAME])
{
    return (size_t)((message->ipv6 ? put_discovery : put_arp)(frame, message) - frame);
}
