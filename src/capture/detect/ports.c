#include "capture/detect/ports.h"

#include "base/array.h"
#include "base/text.h"
#include "capture/detect/joined.h"
#include "codec/envelope.h"
#include "codec/fit.h"
#include "codec/roce.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdlib.h>

/* A place is one of these plus a number. */
enum {
    NUMBERS = UINT16_MAX + 1,
    UDP = 0,
    PROTOCOL = NUMBERS,
    ETHERTYPE = 2 * NUMBERS,
    GRE_TYPE = 3 * NUMBERS,
    PLACES = 4 * NUMBERS,
};

enum {
    LAST_ASSIGNED_PROTOCOL = 147,
    SFLOW_PORT = 6343,
    LEAST_ETHERTYPE = 0x600, /* below it, the field is a length */
    BUSIEST_LISTED = 5,
    LIKELY_ONE_IN = 4, /* a stack with layout bugs still gets its ACKs right */
    SEALED_STEP = 1 << 16,
    LONGEST_WRAPPING = 128,
    IPV4_START = 0x45,
};

struct port_tally {
    uint64_t packets;
    uint64_t likely;
    uint64_t last_tsc[2]; /* by direction */
    bool verified;        /* a CRC matched, which chance does not bring about */
    bool hides_uet;
};

struct uetd_ports {
    struct port_tally tallies[PLACES];
    uint32_t used[PLACES];
    size_t used_count;
};

static const struct {
    uint32_t place;
    const char *name;
} tunnels[] = {
    {UDP + 1701, "L2TP"},           {UDP + 2152, "GTP-U"},
    {UDP + 4341, "LISP"},           {UDP + 4500, "IPsec"},
    {UDP + 4754, "GRE in UDP"},     {UDP + 4790, "VXLAN-GPE"},
    {UDP + 5247, "CAPWAP"},         {UDP + 6080, "GUE"},
    {UDP + 6081, "Geneve"},         {UDP + 37008, "TZSP"},
    {UDP + 51820, "WireGuard"},     {PROTOCOL + IPPROTO_GRE, "GRE"},
    {PROTOCOL + 50, "IPsec"},       {PROTOCOL + 51, "IPsec"},
    {PROTOCOL + 97, "EtherIP"},     {PROTOCOL + 115, "L2TP"},
    {PROTOCOL + 143, "SRv6"},       {ETHERTYPE + 0x22f3, "TRILL"},
    {ETHERTYPE + 0x8847, "MPLS"},   {ETHERTYPE + 0x8864, "PPPoE"},
    {ETHERTYPE + 0x88e5, "MACsec"}, {ETHERTYPE + 0x88e7, "MAC in MAC"},
    {ETHERTYPE + 0x894f, "NSH"},    {ETHERTYPE + 0x8903, "FabricPath"},
};

struct uetd_ports *uetd_ports_new(void)
{
    return calloc(1, sizeof(struct uetd_ports));
}

void uetd_ports_reset(struct uetd_ports *ports)
{
    while (ports->used_count)
        ports->tallies[ports->used[--ports->used_count]] = (struct port_tally){0};
}

/* Little of a TSS header is fixed, but its counter creeps upwards. */
static bool continues_sealed(struct port_tally *tally, const struct uetd_packet *packet)
{
    uint64_t *last = &tally->last_tsc[packet->ip.src.low < packet->ip.dst.low];
    uint64_t step = packet->tss.tsc - *last;
    *last = packet->tss.tsc;
    return packet->tss.sdi && !packet->tss.rsvd && step && step < SEALED_STEP;
}

static bool looks_like_uet(struct port_tally *tally, struct uetd_wire wire,
                           const struct uetd_inner *inner)
{
    struct uetd_packet packet;
    enum uetd_fit fit = uetd_fit(wire, inner, &packet);
    tally->verified |= fit == UETD_FIT_CRC;
    if (fit == UETD_FIT_CRC)
        return true;
    /* Other protocols have counters and lengths too: DCCP passes for TSS. */
    if (wire.ip_protocol && wire.ip_protocol <= LAST_ASSIGNED_PROTOCOL)
        return false;
    if (packet.status == UETD_SEALED)
        return continues_sealed(tally, &packet);
    return !packet.pds.rsvd.at9 && !packet.pds.entropy_rsvd && !packet.ses.ver &&
           (uetd_fit_is_whole(fit) ||
            (fit != UETD_FIT_SHORT && uetd_joined_stride(inner, &packet)));
}

/* Whether a datagram of UET starts somewhere behind a header of unknown size. */
static bool hides_uet(const struct uetd_packet *outer)
{
    const struct uetd_wire wire = {.udp_port = UETD_UDP_PORT,
                                   .ip_protocol = UETD_PROTOCOL_EXPERIMENTAL};
    for (size_t at = 0; at < LONGEST_WRAPPING && at + UETD_IPV4_SIZE <= outer->payload_captured;
         at++) {
        struct uetd_bytes rest = {outer->payload + at, outer->payload_captured - at, UINT16_MAX};
        struct uetd_packet packet;
        bool ipv4 = *rest.data == IPV4_START && !uetd_ip_checksum(rest.data, UETD_IPV4_SIZE);
        /* IPv6 has no checksum, so its length has to fit the rest of the frame. */
        size_t spare = outer->payload_size - at - 2 * UETD_IPV4_SIZE - uetd_load(rest.data + 4, 2);
        bool ipv6 = *rest.data >> 4 == 6 && spare <= UETD_CRC_SIZE;
        if ((ipv4 || ipv6) && uetd_decode_ip(&wire, rest, &packet) == UETD_DECODED)
            return true;
    }
    return false;
}

/* PLACES for a frame that has none. */
static uint32_t place_of(const struct uetd_inner *inner, const struct uetd_packet *packet)
{
    if (packet->status != UETD_NOT_UET || packet->ip.fragment_offset)
        return PLACES;
    if (!packet->ip_size)
        return inner->last_type < LEAST_ETHERTYPE ? PLACES : ETHERTYPE + (uint32_t)inner->last_type;
    if (packet->upper_protocol == IPPROTO_GRE && inner->last_type)
        return GRE_TYPE + (uint32_t)inner->last_type;
    if (packet->upper_protocol == UETD_PROTOCOL_UDP)
        return UDP + (uint32_t)packet->udp.dport;
    return PROTOCOL + (uint32_t)packet->upper_protocol;
}

bool uetd_ports_add(struct uetd_ports *ports, const struct uetd_inner *inner,
                    const struct uetd_packet *packet)
{
    uint32_t place = place_of(inner, packet);
    if (place == PLACES)
        return false;
    struct port_tally *tally = &ports->tallies[place];
    if (!tally->packets++)
        ports->used[ports->used_count++] = place;
    /* A BTH would pass for a TSS header, with the PSN as its counter. ICMP and sFlow only quote. */
    if (place == PROTOCOL + IPPROTO_TCP || place == UDP + UETD_ROCE_PORT ||
        place == PROTOCOL + IPPROTO_ICMP || place == PROTOCOL + IPPROTO_ICMPV6 ||
        place == UDP + SFLOW_PORT)
        return false;
    tally->hides_uet = tally->hides_uet || hides_uet(packet);
    if (place >= ETHERTYPE)
        return false;
    struct uetd_wire wire = {.udp_port = packet->udp.dport,
                             .ip_protocol = place < PROTOCOL ? 0 : packet->upper_protocol};
    bool likely = looks_like_uet(tally, wire, inner);
    tally->likely += likely;
    return likely || place == UDP + UETD_UDP_PORT || place == PROTOCOL + UETD_PROTOCOL_EXPERIMENTAL;
}

static bool carries_uet(const struct port_tally *tally, uint32_t place)
{
    if (tally->verified || place == UDP + UETD_UDP_PORT)
        return true;
    uint64_t least = place == PROTOCOL + UETD_PROTOCOL_EXPERIMENTAL ? 1 : 2;
    return tally->likely >= least && tally->likely * LIKELY_ONE_IN >= tally->packets;
}

/* The assigned port wins a tie. */
static uint64_t score(const struct uetd_ports *ports, uint32_t place)
{
    return 2 * ports->tallies[place].likely + (place == UDP + UETD_UDP_PORT);
}

struct uetd_wire uetd_ports_choose(const struct uetd_ports *ports)
{
    uint32_t port = UDP, protocol = PROTOCOL;
    for (size_t i = 0; i < ports->used_count; i++) {
        uint32_t place = ports->used[i];
        uint32_t *best = place < PROTOCOL ? &port : &protocol;
        if (carries_uet(&ports->tallies[place], place) && score(ports, place) > score(ports, *best))
            *best = place;
    }
    return (struct uetd_wire){.udp_port = (uint16_t)port,
                              .ip_protocol = (uint8_t)(protocol - PROTOCOL)};
}

static const char *tunnel_at(uint32_t place)
{
    for (size_t i = 0; i < UETD_COUNT(tunnels); i++)
        if (tunnels[i].place == place)
            return tunnels[i].name;
    return NULL;
}

static bool is_unopened(uint32_t place)
{
    /* ARP, RARP, MAC control, slow protocols, EAPOL, LLDP, PTP, CFM, FCoE, FIP, RoCE, loop tests */
    static const uint32_t leaves[] = {0x0806, 0x8035, 0x8808, 0x8809, 0x888e, 0x88cc,
                                      0x88f7, 0x8902, 0x8906, 0x8914, 0x8915, 0x9000};
    if (place < ETHERTYPE)
        return tunnel_at(place) != NULL;
    return !UETD_AMONG(place - ETHERTYPE, leaves, UETD_COUNT(leaves));
}

/* One number that orders by packets, then puts the lower place first. 0 for another kind. */
static uint64_t rank(const struct uetd_ports *ports, enum uetd_ports_kind kind, uint32_t place)
{
    const struct port_tally *tally = &ports->tallies[place];
    if ((kind == UETD_PORTS_UNOPENED && !is_unopened(place)) ||
        (kind == UETD_PORTS_HIDING && !tally->hides_uet))
        return 0;
    return tally->packets * PLACES + (PLACES - 1 - place);
}

static void name_place(const struct uetd_ports *ports, uint32_t place, char *text, size_t size)
{
    const char *tunnel = tunnel_at(place);
    if (place < ETHERTYPE)
        uetd_text_append(text, size, "%s %" PRIu32, place < PROTOCOL ? "UDP port" : "IP protocol",
                         place % NUMBERS);
    else
        uetd_text_append(text, size, "%s %#06" PRIx32, place < GRE_TYPE ? "EtherType" : "GRE type",
                         place % NUMBERS);
    uetd_text_append(text, size, " (%" PRIu64, ports->tallies[place].packets);
    if (tunnel || ports->tallies[place].hides_uet)
        uetd_text_append(text, size, ", likely %s", tunnel ? tunnel : "a tunnel");
    uetd_text_append(text, size, ")");
}

void uetd_ports_describe(const struct uetd_ports *ports, enum uetd_ports_kind kind, char *text,
                         size_t size)
{
    *text = '\0';
    uint64_t above = UINT64_MAX;
    for (size_t listed = 0; listed < BUSIEST_LISTED; listed++) {
        uint64_t best = 0;
        for (size_t i = 0; i < ports->used_count; i++) {
            uint64_t own = rank(ports, kind, ports->used[i]);
            if (own < above)
                best = UETD_MAX(best, own);
        }
        if (!best)
            return;
        above = best;
        uetd_text_append(text, size, "%s", listed ? ", " : "");
        name_place(ports, PLACES - 1 - (uint32_t)(best % PLACES), text, size);
    }
}
