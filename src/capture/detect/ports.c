#include "capture/detect/ports.h"

#include "base/array.h"
#include "base/text.h"
#include "codec/fit.h"
#include "codec/roce.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PORTS = UINT16_MAX + 1,
    PLACES = PORTS + UINT8_MAX + 1, /* UDP ports, then IP protocols */
    PROTOCOL_TCP = 6,
    BUSIEST_LISTED = 5,
    LIKELY_ONE_IN = 4, /* a stack with layout bugs still gets its ACKs right */
    SEALED_STEP = 1 << 16,
};

struct port_tally {
    uint64_t packets;
    uint64_t likely;
    uint64_t last_tsc[2]; /* by direction */
    bool verified;        /* a CRC matched, which chance does not bring about */
};

struct uetd_ports {
    struct port_tally tallies[PLACES];
    uint32_t used[PLACES];
    size_t used_count;
};

struct uetd_ports *uetd_ports_new(void)
{
    return calloc(1, sizeof(struct uetd_ports));
}

void uetd_ports_free(struct uetd_ports *ports)
{
    free(ports);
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
    return !packet->tss.rsvd && step && step < SEALED_STEP;
}

static bool looks_like_uet(struct port_tally *tally, struct uetd_wire wire,
                           const struct uetd_inner *inner)
{
    struct uetd_packet packet;
    enum uetd_fit fit = uetd_fit(wire, inner, &packet);
    tally->verified |= fit == UETD_FIT_CRC;
    if (packet.status == UETD_SEALED)
        return continues_sealed(tally, &packet);
    return fit == UETD_FIT_CRC ||
           ((fit == UETD_FIT_EXACT || fit == UETD_FIT_TRAILER) && !packet.pds.rsvd.at9 &&
            !packet.pds.entropy_rsvd && !packet.ses.ver);
}

bool uetd_ports_add(struct uetd_ports *ports, const struct uetd_inner *inner,
                    const struct uetd_packet *packet)
{
    if (packet->status != UETD_NOT_UET || !packet->ip_size || packet->ip.fragment_offset)
        return false;
    bool udp = packet->upper_protocol == UETD_PROTOCOL_UDP;
    uint32_t place = udp ? packet->udp.dport : (uint32_t)PORTS + packet->upper_protocol;
    struct port_tally *tally = &ports->tallies[place];
    if (!tally->packets++)
        ports->used[ports->used_count++] = place;
    /* The BTH of an RDMA WRITE would pass for a TSS header, with the PSN as its counter. */
    if (packet->upper_protocol == PROTOCOL_TCP || place == UETD_ROCE_PORT)
        return false;
    struct uetd_wire wire = {.udp_port = packet->udp.dport,
                             .ip_protocol = udp ? 0 : packet->upper_protocol};
    bool likely = looks_like_uet(tally, wire, inner);
    tally->likely += likely;
    return likely || place == UETD_UDP_PORT || place == PORTS + UETD_PROTOCOL_EXPERIMENTAL;
}

static bool carries_uet(const struct port_tally *tally, uint32_t place)
{
    if (tally->verified || place == UETD_UDP_PORT)
        return true;
    uint64_t least = place == PORTS + UETD_PROTOCOL_EXPERIMENTAL ? 1 : 2;
    return tally->likely >= least && tally->likely * LIKELY_ONE_IN >= tally->packets;
}

/* The assigned port wins a tie. */
static uint64_t score(const struct uetd_ports *ports, uint32_t place)
{
    return 2 * ports->tallies[place].likely + (place == UETD_UDP_PORT);
}

struct uetd_wire uetd_ports_choose(const struct uetd_ports *ports)
{
    uint32_t port = 0, protocol = PORTS;
    for (size_t i = 0; i < ports->used_count; i++) {
        uint32_t place = ports->used[i];
        uint32_t *best = place < PORTS ? &port : &protocol;
        if (carries_uet(&ports->tallies[place], place) && score(ports, place) > score(ports, *best))
            *best = place;
    }
    return (struct uetd_wire){.udp_port = (uint16_t)port,
                              .ip_protocol = (uint8_t)(protocol - PORTS)};
}

/* One number that orders by packets, then puts the lower place first. */
static uint64_t rank(const struct uetd_ports *ports, uint32_t place)
{
    return ports->tallies[place].packets * PLACES + (PLACES - 1 - place);
}

void uetd_ports_describe(const struct uetd_ports *ports, char *text, size_t size)
{
    *text = '\0';
    uint64_t above = UINT64_MAX;
    for (size_t listed = 0; listed < UETD_MIN(ports->used_count, BUSIEST_LISTED); listed++) {
        uint64_t best = 0;
        for (size_t i = 0; i < ports->used_count; i++)
            if (rank(ports, ports->used[i]) < above)
                best = UETD_MAX(best, rank(ports, ports->used[i]));
        above = best;
        uint32_t place = PLACES - 1 - (uint32_t)(best % PLACES);
        uetd_text_append(text, size, "%s%s %" PRIu32 " (%" PRIu64 ")", listed ? ", " : "",
                         place < PORTS ? "UDP port" : "IP protocol", place % PORTS, best / PLACES);
    }
}
