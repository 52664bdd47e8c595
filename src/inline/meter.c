#include "inline/meter.h"

#include "base/random.h"
#include "base/serial.h"

#include <stdlib.h>

enum {
    REQUESTS = 8192, /* of each device */
    FLOWS = 256,
    PERCENT = 100,
    /* A shorter round trip shows how little there was to send, not the window. */
    LEAST_ROUND_PACKETS = 4,
    LEAST_RETRY_LIMIT = 2,
};

struct metered_request {
    uint32_t psn;
    uint16_t spdcid; /* 0: the place is free */
    bool tampered;   /* its latest copy */
    bool acked;
    unsigned resends, nacks;
    uint32_t missing_in; /* the scenario that took it away; 0 once a whole copy was given */
    uetd_time sent;      /* its latest copy */
    uetd_time given;     /* its first whole copy; 0 before that */
    uetd_time refused;   /* when a NACK of its latest copy reached the source, or 0 */
    uetd_time timeout;   /* that led to its latest copy, or 0 */
};

/* What is sent from a request until its ACK is the window, if the source has enough to send. */
struct metered_round {
    uint32_t first_psn;
    uint64_t packets, bytes;
    bool marked, trimmed;
};

struct metered_flow {
    uint16_t spdcid;
    uint64_t unacked;    /* requests given since its last ACK */
    uetd_time disturbed; /* when its source last had a reason to resend what had arrived */
    bool may_be_gone;    /* the device has asked to close the PDC, or has spent its retries on it */
    struct metered_round round, before, earlier;
};

struct uetd_meter {
    struct uetd_figures *figures;
    uint32_t scenario; /* counts from 1 */
    /* After so many NACKs of one request, or resends without one, a source may give its PDC up. */
    unsigned most_nacks[UETD_SIDES], most_resends[UETD_SIDES];
    uint64_t missing[UETD_SIDES];
    struct metered_flow flows[UETD_SIDES][FLOWS];
    struct metered_request requests[UETD_SIDES][REQUESTS];
};

/* A limit that the profile does not state may be a small one. The first retry is owed anyway. */
static unsigned retry_limit(const struct uetd_profile *profile, const char *key, unsigned declared)
{
    bool is_known = profile->attachment == UETD_ATTACH_MODEL || uetd_profile_stated(profile, key);
    return UETD_MAX(is_known ? declared : 0, (unsigned)LEAST_RETRY_LIMIT);
}

struct uetd_meter *uetd_meter_new(const struct uetd_profile *const profiles[UETD_SIDES])
{
    struct uetd_meter *meter = calloc(1, sizeof *meter);
    for (size_t side = 0; meter && side < UETD_SIDES; side++) {
        const struct uetd_profile *own = profiles[side];
        meter->most_nacks[side] = retry_limit(own, "pds.max_nack_retx", own->device.max_nack_retx);
        meter->most_resends[side] = retry_limit(own, "pds.max_rto_retx", own->device.max_rto_retx);
    }
    return meter;
}

void uetd_meter_begin(struct uetd_meter *meter, struct uetd_figures *figures)
{
    meter->figures = figures;
    meter->scenario++;
    meter->missing[UETD_SIDE_DUT] = meter->missing[UETD_SIDE_PEER] = 0;
}

uint64_t uetd_meter_missing(const struct uetd_meter *meter, enum uetd_line_side from)
{
    return meter->missing[from];
}

static struct metered_flow *flow_of(struct uetd_meter *meter, enum uetd_line_side source,
                                    uint16_t id)
{
    struct metered_flow *flow = &meter->flows[source][id % FLOWS];
    if (flow->spdcid != id)
        *flow = (struct metered_flow){.spdcid = id};
    return flow;
}

static struct metered_request *place_of(struct uetd_meter *meter, enum uetd_line_side source,
                                        uint16_t id, uint32_t psn)
{
    return &meter->requests[source][(uetd_mix(id) + psn) % REQUESTS];
}

/* NULL if it is not remembered. */
static struct metered_request *find(struct uetd_meter *meter, enum uetd_line_side source,
                                    uint16_t id, uint32_t psn)
{
    struct metered_request *request = place_of(meter, source, id, psn);
    return id && request->spdcid == id && request->psn == psn ? request : NULL;
}

static void set_missing(struct uetd_meter *meter, enum uetd_line_side source,
                        struct metered_request *request, bool missing)
{
    meter->missing[source] -= request->missing_in == meter->scenario;
    meter->missing[source] += missing;
    request->missing_in = missing ? meter->scenario : 0;
}

/* Two clocks meet here, the kernel's and ours, so a span may seem to be negative. */
static uetd_time span(uetd_time from, uetd_time to)
{
    return to > from ? to - from : 0;
}

static void measure_resend(struct uetd_meter *meter, enum uetd_line_side source, uetd_time time,
                           const struct metered_flow *flow, struct metered_request *request)
{
    struct uetd_figures *figures = meter->figures;
    bool needless = request->given && !request->tampered && !request->refused &&
                    flow->disturbed < request->sent;
    uetd_figures_add(figures, source, UETD_FIGURE_NEEDLESS_RESENDS, needless);
    if (request->refused) {
        uetd_figures_add(figures, source, UETD_FIGURE_RESEND_AFTER_NACK,
                         span(request->refused, time));
        request->refused = request->timeout = 0;
        return;
    }
    uetd_time waited = span(request->sent, time);
    if (request->timeout)
        uetd_figures_add(figures, source, UETD_FIGURE_BACK_OFF,
                         waited * PERCENT / request->timeout);
    else
        uetd_figures_add(figures, source, UETD_FIGURE_RESEND_AFTER_TIMEOUT, waited);
    request->timeout = waited;
}

static void count_in_round(struct metered_round *round, const struct uetd_packet *packet)
{
    if (!round->packets)
        round->first_psn = packet->pds.psn;
    round->packets++;
    round->bytes += packet->ip_size;
}

static void request_sent(struct uetd_meter *meter, enum uetd_line_side source, uetd_time time,
                         const struct uetd_packet *packet, bool tampered)
{
    const struct uetd_pds *pds = &packet->pds;
    struct metered_flow *flow = flow_of(meter, source, pds->spdcid);
    struct metered_request *request = find(meter, source, pds->spdcid, pds->psn);
    if (request) {
        /* On ROD the source goes back over what followed a NACKed packet. */
        if (uetd_packet_is_rod(packet) && flow->disturbed > request->sent && !request->tampered)
            request->refused = flow->disturbed;
        request->resends += !request->refused;
        flow->may_be_gone |= request->resends >= meter->most_resends[source];
        measure_resend(meter, source, time, flow, request);
    } else {
        request = place_of(meter, source, pds->spdcid, pds->psn);
        set_missing(meter, source, request, false);
        *request = (struct metered_request){.psn = pds->psn, .spdcid = pds->spdcid};
        if (pds->flags.syn && !pds->psn_offset)
            *flow = (struct metered_flow){.spdcid = pds->spdcid};
        count_in_round(&flow->round, packet);
    }
    request->sent = time;
    request->tampered = tampered;
    if (tampered && !request->given)
        set_missing(meter, source, request, true);
    uetd_figures_add(meter->figures, source, UETD_FIGURE_ENTROPIES, uetd_packet_entropy(packet));
}

static void ack_sent(struct uetd_meter *meter, enum uetd_line_side from, uetd_time time,
                     const struct uetd_packet *packet)
{
    enum uetd_line_side source = uetd_side_opposite(from);
    struct metered_flow *flow = flow_of(meter, source, packet->pds.dpdcid);
    struct metered_request *request =
        find(meter, source, packet->pds.dpdcid, uetd_packet_ack_psn(packet));
    if (!request || !request->given || request->acked)
        return;
    request->acked = true;
    uetd_figures_add(meter->figures, from, UETD_FIGURE_ACK_DELAY, span(request->given, time));
    /* What was given after the ACK's own request counts towards the next ACK. */
    uint64_t covered = 1;
    for (uint32_t psn = request->psn - 1; covered < flow->unacked; psn--, covered++) {
        struct metered_request *earlier = find(meter, source, packet->pds.dpdcid, psn);
        if (!earlier || !earlier->given || earlier->acked)
            break;
        earlier->acked = true;
    }
    flow->unacked -= UETD_MIN(covered, flow->unacked);
    uetd_figures_add(meter->figures, from, UETD_FIGURE_REQUESTS_PER_ACK, covered);
}

static bool is_ack_of_request(const struct uetd_packet *packet)
{
    return uetd_packet_is_ack(packet) && !packet->pds.flags.p;
}

static bool is_control(const struct uetd_packet *packet, enum uetd_ctl_type type)
{
    return packet->pds.type == UETD_PDS_CP && packet->pds.ctl_type == type;
}

bool uetd_meter_may_have_left(struct uetd_meter *meter, enum uetd_line_side from, uint16_t spdcid)
{
    if (spdcid && flow_of(meter, from, spdcid)->may_be_gone)
        return true;
    for (size_t i = 0; i < REQUESTS; i++) {
        const struct metered_request *request = &meter->requests[from][i];
        if (request->missing_in == meter->scenario &&
            flow_of(meter, from, request->spdcid)->may_be_gone)
            return true;
    }
    return false;
}

void uetd_meter_sent(struct uetd_meter *meter, enum uetd_line_side from, uetd_time time,
                     const struct uetd_packet *packet, bool tampered)
{
    if (uetd_packet_is_request(packet)) {
        request_sent(meter, from, time, packet, tampered);
        return;
    }
    if (is_control(packet, UETD_CTL_CLOSE_REQUEST) ||
        (uetd_packet_is_ack(packet) && packet->pds.flags.req == UETD_REQ_CLOSE))
        flow_of(meter, from, packet->pds.spdcid)->may_be_gone = true;
    if (is_ack_of_request(packet))
        ack_sent(meter, from, time, packet);
    if (tampered && (uetd_packet_is_ack(packet) || uetd_packet_is_nack(packet)))
        flow_of(meter, uetd_side_opposite(from), packet->pds.dpdcid)->disturbed = time;
}

static void request_given(struct uetd_meter *meter, enum uetd_line_side source, uetd_time time,
                          const struct uetd_packet *packet)
{
    struct metered_request *request = find(meter, source, packet->pds.spdcid, packet->pds.psn);
    if (!request || request->given)
        return;
    request->given = time;
    set_missing(meter, source, request, false);
    flow_of(meter, source, packet->pds.spdcid)->unacked++;
}

/* That this round follows shows that the source had more to send in the one before. */
static void end_round(struct uetd_meter *meter, enum uetd_line_side source,
                      struct metered_flow *flow)
{
    const struct metered_round *signalled = &flow->earlier;
    enum uetd_figure figure =
        signalled->trimmed ? UETD_FIGURE_WINDOW_AFTER_TRIM : UETD_FIGURE_WINDOW_AFTER_MARK;
    uetd_figures_add(meter->figures, source, UETD_FIGURE_WINDOW, flow->round.bytes);
    if (signalled->packets >= LEAST_ROUND_PACKETS && (signalled->trimmed || signalled->marked))
        uetd_figures_add(meter->figures, source, figure,
                         flow->before.bytes * PERCENT / signalled->bytes);
    flow->earlier = flow->before;
    flow->before = flow->round;
    flow->round = (struct metered_round){0};
}

/* A signal that comes while nothing new is in flight belongs to the round trip that has ended. */
static struct metered_round *signalled_round(struct metered_flow *flow)
{
    return flow->round.packets ? &flow->round : &flow->before;
}

static void ack_given(struct uetd_meter *meter, enum uetd_line_side source,
                      const struct uetd_packet *packet)
{
    struct metered_flow *flow = flow_of(meter, source, packet->pds.dpdcid);
    signalled_round(flow)->marked |= packet->pds.flags.m;
    if (flow->round.packets && !uetd_psn_after(flow->round.first_psn, uetd_packet_ack_psn(packet)))
        end_round(meter, source, flow);
}

static void nack_given(struct uetd_meter *meter, enum uetd_line_side source, uetd_time time,
                       const struct uetd_pds *nack)
{
    struct metered_flow *flow = flow_of(meter, source, nack->dpdcid);
    bool out_of_order = nack->nack_code == UETD_NACK_ROD_OOO;
    signalled_round(flow)->trimmed |=
        nack->nack_code == UETD_NACK_TRIMMED || nack->nack_code == UETD_NACK_TRIMMED_LASTHOP;
    if (out_of_order)
        flow->disturbed = time;
    struct metered_request *refused = find(meter, source, nack->dpdcid, nack->nack_psn);
    struct metered_request *expected = find(meter, source, nack->dpdcid, nack->payload);
    if (refused) {
        refused->nacks++;
        flow->may_be_gone |= refused->nacks >= meter->most_nacks[source];
    }
    if (refused && !refused->refused)
        refused->refused = time;
    if (out_of_order && expected && !expected->refused)
        expected->refused = time;
}

void uetd_meter_given(struct uetd_meter *meter, enum uetd_line_side from, uetd_time time,
                      const struct uetd_packet *packet)
{
    bool damaged = packet->trimmed || packet->status != UETD_DECODED ||
                   packet->crc_state > UETD_CRC_GOOD || packet->icv_state == UETD_ICV_BAD;
    if (damaged)
        return;
    if (uetd_packet_is_request(packet))
        request_given(meter, from, time, packet);
    else if (is_ack_of_request(packet))
        ack_given(meter, uetd_side_opposite(from), packet);
    else if (uetd_packet_is_nack(packet) && !packet->pds.flags.nt)
        nack_given(meter, uetd_side_opposite(from), time, &packet->pds);
    else if (is_control(packet, UETD_CTL_CLOSE_COMMAND))
        flow_of(meter, uetd_side_opposite(from), packet->pds.dpdcid)->may_be_gone = false;
}
