#include "capture/detect/traffic.h"

#include "base/error.h"
#include "base/text.h"
#include "capture/detect/continuity.h"
#include "capture/detect/joined.h"
#include "capture/detect/ports.h"
#include "capture/detect/protection.h"
#include "capture/detect/slices.h"
#include "capture/detect/strays.h"
#include "codec/cipher.h"
#include "codec/roce.h"

#include <stdlib.h>

/* The sample ends at the first of these. */
enum {
    SAMPLE_PACKETS = 512, /* that may be UET */
    SAMPLE_WITHOUT_UET = 256,
    SAMPLE_FRAMES = 16384,
    SAMPLE_BYTES = 16 << 20,
    SAMPLE_IDLE_STEPS = 10, /* about a second of a quiet interface */
};

enum {
    OWN_BATCH = 64,
    BYTES_PER_FRAME = 1024,
    BREAKS_NOTED = 10, /* a folder of captures must not crowd out the other notes */
};

struct uetd_traffic {
    struct uetd_traffic_config config;
    struct uetd_ledger *ledger;
    struct uetd_frames *frames;
    struct uetd_cipher *cipher;
    struct uetd_ports *candidates; /* of the latest samples */
    struct uetd_ports *others;     /* what was passed over */
    struct uetd_strays strays;
    bool in_file; /* the current one has given a frame */
    size_t recordings;
    uint64_t uet;
    bool saw_infiniband, noted_joined, noted_maybe_joined;
    size_t noted_slice;

    /* Of the current recording. */
    bool settled; /* `wire` is known */
    struct uetd_wire wire;
    struct uetd_protection protection;
    struct uetd_slices slices;
    struct uetd_continuity continuity;

    /* For uetd_traffic_next. */
    struct uetd_batch own;
    bool ended;
};

static bool has_carrier(const struct uetd_wire *wire)
{
    return wire->udp_port || wire->ip_protocol;
}

static enum uetd_frames_step read_frames(struct uetd_traffic *traffic, struct uetd_batch *batch,
                                         size_t most_frames, size_t most_bytes)
{
    enum uetd_frames_step step;
    if (uetd_batch_read(batch, traffic->frames, most_frames, most_bytes, &step))
        return step;
    traffic->ledger->out_of_memory = true;
    return UETD_FRAMES_END;
}

static void decode_and_sift(struct uetd_traffic *traffic, struct uetd_seen *seen,
                            const struct uetd_wire *wire)
{
    uetd_seen_decode(seen, wire);
    uetd_strays_sift(&traffic->strays, wire, seen);
}

static bool may_be_uet(struct uetd_traffic *traffic, struct uetd_seen *seen)
{
    const struct uetd_wire *given = &traffic->config.wire;
    decode_and_sift(traffic, seen, given);
    if (has_carrier(given) || seen->is_stray)
        return seen->is_uet;
    if (uetd_seen_is_overlong(seen))
        uetd_seen_take_as_snapped(seen, given);
    return uetd_ports_add(traffic->candidates, &seen->inner, &seen->packet);
}

/* *packets is how many of them may be UET. */
static enum uetd_frames_step read_sample(struct uetd_traffic *traffic, struct uetd_batch *batch,
                                         size_t *packets)
{
    size_t idle = 0;
    while (*packets < SAMPLE_PACKETS && batch->bytes < SAMPLE_BYTES &&
           batch->frames.count < (*packets ? SAMPLE_FRAMES : SAMPLE_WITHOUT_UET)) {
        enum uetd_frames_step step = read_frames(traffic, batch, batch->frames.count + 1, SIZE_MAX);
        if (step == UETD_FRAMES_FRAME)
            *packets += may_be_uet(traffic, &batch->frames.items[batch->frames.count - 1]);
        else if (step != UETD_FRAMES_IDLE || !*packets || ++idle == SAMPLE_IDLE_STEPS)
            return step;
    }
    return UETD_FRAMES_FRAME;
}

/* Why the file that begins with this sample does not continue the recording; NULL if it does. */
static const char *find_break(struct uetd_traffic *traffic, struct uetd_batch *sample,
                              const struct uetd_wire *found)
{
    bool same_carrier = !traffic->settled || !has_carrier(found);
    for (size_t i = 0; i < sample->frames.count; i++) {
        struct uetd_seen *seen = &sample->frames.items[i];
        decode_and_sift(traffic, seen, &traffic->wire);
        if (uetd_seen_is_overlong(seen))
            uetd_seen_take_as_snapped(seen, &traffic->wire);
        same_carrier |= seen->is_uet;
    }
    const char *why =
        uetd_continuity_break(&traffic->continuity, sample, traffic->config.frames.skew);
    return why || same_carrier ? why : "carries UET in another way than the previous file";
}

static void start_recording(struct uetd_traffic *traffic)
{
    const struct uetd_traffic_config *config = &traffic->config;
    traffic->settled = false;
    traffic->wire = config->wire;
    uetd_table_free_with_values(&traffic->protection.pairs);
    traffic->protection = (struct uetd_protection){.ledger = traffic->ledger,
                                                   .find_crc = !config->protect_given,
                                                   .find_trimmed = !config->trimmed_given};
    traffic->slices = (struct uetd_slices){0};
    traffic->continuity = (struct uetd_continuity){0};
}

static void start_file(struct uetd_traffic *traffic, struct uetd_batch *sample,
                       const struct uetd_wire *found)
{
    const char *why = traffic->recordings ? find_break(traffic, sample, found) : NULL;
    sample->new_file = uetd_frames_source(traffic->frames);
    sample->afresh = why || !traffic->recordings;
    if (why && traffic->recordings <= BREAKS_NOTED)
        uetd_ledger_note(traffic->ledger, "%s %s, so no state carries over", sample->new_file, why);
    if (sample->afresh) {
        start_recording(traffic);
        traffic->recordings++;
    }
    traffic->continuity.file_start = sample->frames.items[0].frame.time;
    traffic->in_file = true;
}

static bool is_uet_or_roce(const struct uetd_seen *seen)
{
    return seen->is_uet || (seen->packet.udp.dport == UETD_ROCE_PORT && !seen->is_stray);
}

/* Undoes what a mirror or offload did to a frame. */
static void restore(struct uetd_traffic *traffic, struct uetd_batch *batch, struct uetd_seen *seen)
{
    uetd_slices_measure(&traffic->slices, seen);
    size_t slice = 0;
    if (uetd_seen_is_overlong(seen))
        slice = uetd_slices_mend(&traffic->slices, &batch->wire, seen);
    if (slice && slice != traffic->noted_slice) {
        traffic->noted_slice = slice;
        uetd_ledger_note(traffic->ledger,
                         "all long frames end at %zu bytes, as when a mirror or tap cuts them "
                         "without saying so; that is taken as a snap length",
                         slice);
    }
    if (!seen->is_uet || seen->packet.crc_state == UETD_CRC_GOOD)
        return;
    size_t stride = uetd_joined_stride(&seen->inner, &seen->packet);
    if (!stride)
        return;
    traffic->ledger->out_of_memory |= !uetd_joined_split(batch, seen, stride);
    if (!traffic->noted_joined)
        uetd_ledger_note(traffic->ledger,
                         "some datagrams hold several packets, as GSO or GRO on the capturing host "
                         "joins them; they were split, and each packet was judged (ethtool -K DEV "
                         "gro off tx-udp-segmentation off)");
    traffic->noted_joined = true;
}

static void settle(struct uetd_traffic *traffic, struct uetd_batch *sample)
{
    struct uetd_seen *const frames = sample->frames.items;
    sample->wire = traffic->wire;
    for (size_t i = 0; i < sample->frames.count; i++) {
        decode_and_sift(traffic, &frames[i], &sample->wire);
        if (is_uet_or_roce(&frames[i]))
            uetd_slices_measure(&traffic->slices, &frames[i]);
    }
    bool has_uet = false;
    for (size_t i = 0; i < sample->frames.count; i++) {
        if (is_uet_or_roce(&frames[i]))
            restore(traffic, sample, &frames[i]);
        has_uet |= frames[i].is_uet;
        for (struct uetd_seen *seen = &frames[i]; seen && seen->is_uet; seen = seen->next_segment)
            uetd_protection_sample(&traffic->protection, &sample->wire, &seen->inner);
    }
    traffic->settled = has_uet;
    if (has_uet)
        uetd_protection_settle(&traffic->protection, &traffic->wire);
}

static void adopt_carrier(struct uetd_traffic *traffic, const struct uetd_wire *found)
{
    struct uetd_wire *wire = &traffic->wire;
    if (found->udp_port && !wire->udp_port) {
        wire->udp_port = found->udp_port;
        uetd_ledger_note(traffic->ledger, "detected UET on UDP port %u", wire->udp_port);
    }
    if (found->ip_protocol && !wire->ip_protocol) {
        wire->ip_protocol = found->ip_protocol;
        uetd_ledger_note(traffic->ledger, "detected UET on IP protocol %u", wire->ip_protocol);
    }
}

static enum uetd_frames_step take_sample(struct uetd_traffic *traffic, struct uetd_batch *sample)
{
    size_t packets = 0;
    if (!traffic->in_file)
        uetd_ports_reset(traffic->candidates);
    enum uetd_frames_step step = read_sample(traffic, sample, &packets);
    if (!sample->frames.count)
        return step;
    struct uetd_wire found =
        packets ? uetd_ports_choose(traffic->candidates) : (struct uetd_wire){0};
    if (!traffic->in_file)
        start_file(traffic, sample, &found);
    adopt_carrier(traffic, &found);
    if (!traffic->settled && (packets || sample->new_file))
        settle(traffic, sample);
    return step;
}

static bool needs_sample(const struct uetd_traffic *traffic)
{
    return !traffic->in_file || !traffic->settled;
}

enum uetd_traffic_step uetd_traffic_fill(struct uetd_traffic *traffic, struct uetd_batch *batch,
                                         size_t frames, bool decode)
{
    uetd_batch_clear(batch);
    batch->wire = traffic->wire;
    batch->decoded = decode && !needs_sample(traffic);
    enum uetd_frames_step step =
        needs_sample(traffic) ? take_sample(traffic, batch)
                              : read_frames(traffic, batch, frames, frames * BYTES_PER_FRAME);
    batch->wire = traffic->wire;
    if (step == UETD_FRAMES_BREAK)
        traffic->in_file = false;
    if (step == UETD_FRAMES_END)
        return UETD_TRAFFIC_END;
    return step == UETD_FRAMES_IDLE || needs_sample(traffic) ? UETD_TRAFFIC_PAUSE
                                                             : UETD_TRAFFIC_MORE;
}

static void pass_over(struct uetd_traffic *traffic, const struct uetd_seen *seen)
{
    if (!seen->is_stray)
        uetd_ports_add(traffic->others, &seen->inner, &seen->packet);
    traffic->saw_infiniband |= seen->inner.kind == UETD_INNER_UNKNOWN &&
                               uetd_is_infiniband(seen->frame.link_type, seen->frame.bytes);
}

static void refine(struct uetd_traffic *traffic, struct uetd_batch *batch, struct uetd_seen *seen)
{
    struct uetd_packet *packet = &seen->packet;
    traffic->uet++;
    uetd_protection_correct(&traffic->protection, &batch->wire, seen);
    if (packet->snapped && uetd_joined_is_possible(&seen->inner, packet)) {
        uetd_seen_leave_size_open(seen, "the datagram may hold several packets");
        if (!traffic->noted_maybe_joined)
            uetd_ledger_note(traffic->ledger,
                             "some cut datagrams are long enough for several packets, as when GSO "
                             "or GRO joins them; only their first PDS header was judged");
        traffic->noted_maybe_joined = true;
    }
    if (packet->status != UETD_SEALED || !traffic->cipher)
        return;
    uint8_t *plaintext = uetd_pool_take(&batch->pool, packet->payload_captured);
    if (plaintext)
        uetd_cipher_observe(traffic->cipher, packet, plaintext);
    else
        traffic->ledger->out_of_memory = true;
}

struct uetd_seen *uetd_traffic_take(struct uetd_traffic *traffic, struct uetd_batch *batch)
{
    struct uetd_seen *seen = batch->next_segment;
    if (!seen) {
        if (batch->taken == batch->frames.count)
            return NULL;
        seen = &batch->frames.items[batch->taken];
        seen->afresh = batch->afresh && !batch->taken;
        batch->taken++;
        uetd_strays_sift(&traffic->strays, &batch->wire, seen);
        if (is_uet_or_roce(seen))
            restore(traffic, batch, seen);
    }
    batch->next_segment = seen->next_segment;
    if (traffic->config.frames.path_count > 1)
        uetd_continuity_add(&traffic->continuity, seen);
    if (seen->is_uet)
        refine(traffic, batch, seen);
    else
        pass_over(traffic, seen);
    return seen;
}

struct uetd_seen *uetd_traffic_next(struct uetd_traffic *traffic)
{
    struct uetd_seen *seen = uetd_traffic_take(traffic, &traffic->own);
    while (!seen && !traffic->ended) {
        traffic->ended =
            uetd_traffic_fill(traffic, &traffic->own, OWN_BATCH, true) == UETD_TRAFFIC_END;
        uetd_batch_decode(&traffic->own);
        seen = uetd_traffic_take(traffic, &traffic->own);
    }
    return seen;
}

static void free_traffic(struct uetd_traffic *traffic)
{
    uetd_batch_free(&traffic->own);
    uetd_table_free_with_values(&traffic->protection.pairs);
    free(traffic->candidates);
    free(traffic->others);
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
        traffic->wire = config->wire;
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

void uetd_traffic_passed_over(struct uetd_traffic *traffic, struct uetd_passed_over *others)
{
    struct uetd_wire missed = uetd_ports_choose(traffic->others);
    uetd_ports_describe(traffic->others, UETD_PORTS_ALL, others->busiest, UETD_PLACES_TEXT);
    uetd_ports_describe(traffic->others, UETD_PORTS_UNOPENED, others->unopened, UETD_PLACES_TEXT);
    uetd_ports_describe(traffic->others, UETD_PORTS_HIDING, others->hiding, UETD_PLACES_TEXT);
    uetd_ports_reset(traffic->others);
    *others->missed = '\0';
    if (has_carrier(&missed)) {
        unsigned number = missed.udp_port ? missed.udp_port : missed.ip_protocol;
        uetd_text_append(others->missed, UETD_PLACES_TEXT,
                         "%s %u seems to carry UET, but was passed over; %s %u selects it",
                         missed.udp_port ? "UDP port" : "IP protocol", number,
                         missed.udp_port ? "--port" : "--ip-protocol", number);
        uetd_ledger_note(traffic->ledger, "%s", others->missed);
    }
    if (traffic->saw_infiniband)
        uetd_ledger_note(
            traffic->ledger,
            "this is native InfiniBand, which is out of scope: only UET and RoCE are read");
}

bool uetd_traffic_close(struct uetd_traffic *traffic, struct uetd_traffic_totals *totals,
                        struct uetd_error *error)
{
    bool sound = uetd_frames_close(traffic->frames, &totals->frames, error);
    totals->uet = traffic->uet;
    uetd_traffic_passed_over(traffic, &totals->others);
    sound = sound && (!traffic->ledger->out_of_memory || UETD_FAIL_MEMORY(error));
    free_traffic(traffic);
    return sound;
}
