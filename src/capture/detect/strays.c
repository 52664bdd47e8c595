#include "capture/detect/strays.h"

#include "base/random.h"
#include "codec/fit.h"
#include "codec/roce.h"

static bool is_service(uint16_t port)
{
    /* DNS, DHCP, TFTP, Kerberos, RPC, NTP, NetBIOS, SNMP, LDAP, QUIC, IKE, SSDP, RADIUS, NFS... */
    static const uint16_t services[] = {53,  67,   69,   88,   111,  123,  137,  161,  389, 443,
                                        500, 1900, 1812, 2049, 3478, 4500, 5060, 5353, 5355};
    return UETD_AMONG(port, services, UETD_COUNT(services));
}

static bool is_watched(const struct uetd_wire *wire, uint16_t port)
{
    return port == UETD_UDP_PORT || port == UETD_ROCE_PORT || (port && port == wire->udp_port);
}

static uint64_t hash_of(struct uetd_wide client, uint16_t client_port, struct uetd_wide server,
                        uint16_t server_port)
{
    uint64_t hash = uetd_mix(uetd_mix(client.high) ^ client.low) + client_port;
    return uetd_mix(uetd_mix(uetd_mix(hash) ^ server.high) ^ server.low) + server_port;
}

/* Whether it proves to be what the watched port stands for. */
static bool is_genuine(const struct uetd_wire *wire, const struct uetd_seen *seen, uint16_t port)
{
    struct uetd_packet packet = seen->packet;
    struct uetd_roce roce;
    if (port == UETD_ROCE_PORT && port != wire->udp_port) {
        packet.udp.dport = port;
        return uetd_roce_decode(&packet, &roce) && roce.icrc_state == UETD_CRC_GOOD;
    }
    struct uetd_wire there = {.udp_port = packet.udp.dport};
    return uetd_fit_is_whole(uetd_fit(there, &seen->inner, &packet)) ||
           (packet.status == UETD_SEALED && wire->protect == UETD_PROTECT_TSS);
}

void uetd_strays_sift(struct uetd_strays *strays, const struct uetd_wire *wire,
                      struct uetd_seen *seen)
{
    const struct uetd_ip *ip = &seen->packet.ip;
    const struct uetd_udp *udp = &seen->packet.udp;
    if (seen->packet.crc_state == UETD_CRC_GOOD)
        return;
    if (!is_watched(wire, udp->dport)) {
        if (!is_watched(wire, udp->sport) || is_genuine(wire, seen, udp->sport))
            return;
        uint64_t query = hash_of(ip->src, udp->sport, ip->dst, udp->dport);
        strays->queries[query % UETD_STRAY_QUERIES] = query;
        strays->has_queries = true;
        return;
    }
    uint64_t query = strays->has_queries ? hash_of(ip->dst, udp->dport, ip->src, udp->sport) : 1;
    bool was_asked = strays->queries[query % UETD_STRAY_QUERIES] == query;
    if ((!was_asked && !is_service(udp->sport)) || is_genuine(wire, seen, udp->dport))
        return;
    uetd_decode_inner(&(struct uetd_wire){0}, &seen->inner, &seen->packet);
    seen->is_uet = false;
    seen->is_stray = true;
}
