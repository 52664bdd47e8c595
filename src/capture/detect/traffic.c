#include "capture/detect/traffic.h"

#include "base/cold.h"
#include "base/error.h"
#include "capture/detect/ports.h"
#include "capture/detect/protection.h"
#include "codec/cipher.h"
#include "codec/roce.h"

#include <stdlib.h>

/* The sample ends at the first of these. */
enum {
    SAMPLE_PACKETS = 512, /* that may be UET */
    SAMPLE_FRAMES = 16384,
    SAMPLE_BYTES = 16 << 20,
    SAMPLE_IDLE_STEPS = 10, /* about a second of a quiet interface */
};

struct held {
    struct uetd_frame frame;
    uint8_t *bytes;
};

struct uetd_traffic {
    struct uetd_seen *seen; /* the one of `kept` that detection may use */
    struct uetd_seen kept[UETD_TRAFFIC_KEPT];
    unsigned turn;
    struct uetd_wire wire;
    bool settled;                  /* `wire` is known */
    bool flowing;                  /* and no sample is held, so frames pass straight through */
    enum uetd_frames_step pending; /* a step without a frame, still to be taken */
    UETD_ARRAY(struct held) sample;
    size_t released;
    uint64_t uet;
    struct uetd_frames *frames;
    struct uetd_protection protection;
    struct uetd_ports *candidates; /* all traffic, until `wire` is known */
    struct uetd_ports *others;     /* what was passed over */
    struct uetd_traffic_config config;
    struct uetd_ledger *ledger;
    struct uetd_cipher *cipher;
    uint8_t plaintext[UINT16_MAX];
};

static bool is_carrier_given(const struct uetd_traffic *traffic)
{
    return traffic->config.wire.udp_port || traffic->config.wire.ip_protocol;
}

static void start_afresh(struct uetd_traffic *traffic)
{
    const struct uetd_traffic_config *config = &traffic->config;
    traffic->wire = config->wire;
    traffic->settled = is_carrier_given(traffic) && config->protect_given && config->trimmed_given;
    traffic->pending = UETD_FRAMES_FRAME;
    uetd_ports_reset(traffic->candidates);
    uetd_protection_free(&traffic->protection);
    traffic->protection = (struct uetd_protection){.ledger = traffic->ledger,
                                                   .find_crc = !config->protect_given,
                                                   .find_trimmed = !config->trimmed_given};
}

static void unwrap(struct uetd_traffic *traffic, const struct uetd_frame *frame)
{
    uetd_unwrap(&traffic->wire, frame->link_type, &frame->bytes, &traffic->seen->inner,
                &traffic->seen->packet);
}

static bool may_be_uet(struct uetd_traffic *traffic, const struct uetd_frame *frame)
{
    unwrap(traffic, frame);
    if (is_carrier_given(traffic))
        return uetd_packet_is_uet(&traffic->seen->packet);
    return uetd_ports_add(traffic->candidates, &traffic->seen->inner, &traffic->seen->packet);
}

static void drop_sample(struct uetd_traffic *traffic)
{
    while (traffic->sample.count)
        free(traffic->sample.items[--traffic->sample.count].bytes);
    traffic->released = 0;
}

static bool hold(struct uetd_traffic *traffic, const struct uetd_frame *frame)
{
    uint8_t *bytes = malloc(frame->bytes.captured + 1);
    struct held *held = bytes ? UETD_PUSH(&traffic->sample) : NULL;
    if (!held) {
        free(bytes);
        traffic->ledger->out_of_memory = true;
        traffic->pending = UETD_FRAMES_END;
        return false;
    }
    *held = (struct held){*frame, bytes};
    held->frame.bytes.data = memcpy(bytes, frame->bytes.data, frame->bytes.captured);
    return true;
}

/* Holds back `frame`, which may be UET, and those that follow. */
static void take_sample(struct uetd_traffic *traffic, struct uetd_frame frame)
{
    size_t packets = 1, bytes = 0, idle = 0;
    while (hold(traffic, &frame) && packets < SAMPLE_PACKETS &&
           traffic->sample.count < SAMPLE_FRAMES &&
           (bytes += frame.bytes.captured) < SAMPLE_BYTES) {
        enum uetd_frames_step step;
        while ((step = uetd_frames_next(traffic->frames, &frame)) == UETD_FRAMES_IDLE)
            if (++idle == SAMPLE_IDLE_STEPS)
                return;
        traffic->pending = step;
        if (step != UETD_FRAMES_FRAME)
            return;
        packets += may_be_uet(traffic, &frame);
    }
}

static void settle(struct uetd_traffic *traffic)
{
    struct uetd_wire *wire = &traffic->wire;
    if (!is_carrier_given(traffic)) {
        struct uetd_wire found = uetd_ports_choose(traffic->candidates);
        wire->udp_port = found.udp_port;
        wire->ip_protocol = found.ip_protocol;
        if (found.udp_port)
            uetd_ledger_note(traffic->ledger, "detected UET on UDP port %u", found.udp_port);
        if (found.ip_protocol)
            uetd_ledger_note(traffic->ledger, "detected UET on IP protocol %u", found.ip_protocol);
    }
    traffic->settled = wire->udp_port || wire->ip_protocol;
    if (!traffic->settled)
        return;
    for (size_t i = 0; i < traffic->sample.count; i++) {
        unwrap(traffic, &traffic->sample.items[i].frame);
        uetd_protection_sample(&traffic->protection, wire, &traffic->seen->inner);
    }
    uetd_protection_settle(&traffic->protection, wire);
}

/* Goes on from a step that gave no frame, or from the start, until a frame is ready. */
UETD_COLD static bool next_frame(struct uetd_traffic *traffic, struct uetd_seen *seen)
{
    struct uetd_frame *frame = &seen->frame;
    traffic->seen = seen;
    for (;;) {
        if (traffic->released < traffic->sample.count) {
            *frame = traffic->sample.items[traffic->released++].frame;
            return true;
        }
        drop_sample(traffic);
        enum uetd_frames_step step = traffic->pending;
        if (step == UETD_FRAMES_FRAME)
            step = uetd_frames_next(traffic->frames, frame);
        traffic->pending = step == UETD_FRAMES_END ? step : UETD_FRAMES_FRAME;
        if (step == UETD_FRAMES_FRAME) {
            traffic->flowing = traffic->settled;
            if (traffic->settled || !may_be_uet(traffic, frame))
                return true;
            take_sample(traffic, *frame);
            settle(traffic);
        } else if (step == UETD_FRAMES_BREAK) {
            start_afresh(traffic);
            seen->afresh = true;
        } else if (step == UETD_FRAMES_END) {
            return false;
        }
    }
}

UETD_APART static void pass_over(struct uetd_traffic *traffic, const struct uetd_seen *seen)
{
    uetd_ports_add(traffic->others, &seen->inner, &seen->packet);
    if (seen->inner.kind == UETD_INNER_UNKNOWN &&
        uetd_is_infiniband(seen->frame.link_type, seen->frame.bytes))
        uetd_ledger_note(
            traffic->ledger,
            "this is native InfiniBand, which is out of scope: only UET and RoCE are read");
}

struct uetd_seen *uetd_traffic_next(struct uetd_traffic *traffic)
{
    struct uetd_seen *seen = &traffic->kept[traffic->turn++ % UETD_TRAFFIC_KEPT];
    seen->afresh = false;
    if (traffic->flowing) {
        traffic->pending = uetd_frames_next(traffic->frames, &seen->frame);
        traffic->flowing = traffic->pending == UETD_FRAMES_FRAME;
    }
    if (!traffic->flowing && !next_frame(traffic, seen))
        return NULL;
    uetd_unwrap(&traffic->wire, seen->frame.link_type, &seen->frame.bytes, &seen->inner,
                &seen->packet);
    seen->is_uet = uetd_packet_is_uet(&seen->packet);
    if (!seen->is_uet) {
        pass_over(traffic, seen);
        return seen;
    }
    traffic->uet++;
    uetd_protection_correct(&traffic->protection, &traffic->wire, &seen->inner, &seen->packet);
    if (seen->packet.status == UETD_SEALED)
        uetd_cipher_observe(traffic->cipher, &seen->packet, traffic->plaintext);
    return seen;
}

static void free_traffic(struct uetd_traffic *traffic)
{
    drop_sample(traffic);
    free(traffic->sample.items);
    uetd_protection_free(&traffic->protection);
    uetd_ports_free(traffic->candidates);
    uetd_ports_free(traffic->others);
    uetd_cipher_free(traffic->cipher);
    free(traffic);
}

struct uetd_traffic *uetd_traffic_open(const struct uetd_traffic_config *config,
                                       struct uetd_ledger *ledger, struct uetd_error *error)
{
    struct uetd_traffic *traffic = calloc(1, sizeof *traffic);
    if (!traffic || !(traffic->candidates = uetd_ports_new()) ||
        !(traffic->others = uetd_ports_new()) ||
        (config->domain && !(traffic->cipher = uetd_cipher_new(config->domain)))) {
        (void)UETD_FAIL_MEMORY(error);
    } else if ((traffic->frames = uetd_frames_open(&config->frames, ledger, error))) {
        traffic->config = *config;
        traffic->ledger = ledger;
        start_afresh(traffic);
        return traffic;
    }
    if (traffic)
        free_traffic(traffic);
    return NULL;
}

const struct uetd_wire *uetd_traffic_wire(const struct uetd_traffic *traffic)
{
    return &traffic->wire;
}

double uetd_traffic_share(const struct uetd_traffic *traffic)
{
    return uetd_frames_share(traffic->frames);
}

static void note_missed_uet(const struct uetd_traffic *traffic)
{
    struct uetd_wire missed = uetd_ports_choose(traffic->others);
    if (missed.udp_port)
        uetd_ledger_note(
            traffic->ledger,
            "UDP port %u seems to carry UET, but was passed over; --port %u selects it",
            missed.udp_port, missed.udp_port);
    if (missed.ip_protocol)
        uetd_ledger_note(
            traffic->ledger,
            "IP protocol %u seems to carry UET, but was passed over; --ip-protocol %u selects it",
            missed.ip_protocol, missed.ip_protocol);
}

bool uetd_traffic_close(struct uetd_traffic *traffic, struct uetd_traffic_totals *totals,
                        struct uetd_error *error)
{
    bool sound = uetd_frames_close(traffic->frames, &totals->frames, error);
    totals->uet = traffic->uet;
    uetd_ports_describe(traffic->others, totals->others, sizeof totals->others);
    note_missed_uet(traffic);
    sound = sound && (!traffic->ledger->out_of_memory || UETD_FAIL_MEMORY(error));
    free_traffic(traffic);
    return sound;
}
