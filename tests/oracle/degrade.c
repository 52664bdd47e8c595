/*
 * degrade CAPTURE FIRST LAST: for each seed from FIRST to LAST, writes SEED.pcapng, which is the
 * capture as a poor tap might have recorded it. Prints what was done to each.
 */
#include "base/array.h"
#include "base/cursor.h"
#include "base/random.h"
#include "capture/capture.h"
#include "capture/pcapng_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOURCE_MAC = 6,
    MAC_SIZE = 6,
    SOURCE_PORT = 34,
    MOST_QUEUES = 8,
    LEAST_SNAP = 80,   /* which leaves any PDS header whole */
    SNAP_CHOICES = 60, /* up to the end of the longest headers */
};

struct damage {
    double drop[2];          /* the share of frames, by direction */
    size_t start;            /* frames before this one are missing... */
    size_t gap_start, gap;   /* ...and so is this run */
    double repeat;           /* the share of frames that appear twice */
    uetd_time repeat_within; /* the copy comes at most this much later */
    uetd_time delay[2];      /* by direction, as when the clocks of two taps differ */
    size_t queues;           /* by the source port; each lags by up to `queue_lag` */
    uetd_time queue_lag;
    bool symmetric; /* an answer shares the queue of its request */
    enum {
        STEADY,
        BURSTS,
        STAMPED
    } queueing; /* STAMPED: in bursts, but the times stay true */
    size_t snap;
    bool silent; /* a mirror cut the frames, so the file does not say that they were longer */
};

struct entry {
    struct uetd_frame frame;
    uetd_time written; /* which gives its place in the file */
};

struct recording {
    UETD_ARRAY(struct entry) frames;
};

static struct uetd_error error;

static void need(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "degrade: %s\n", *error.text ? error.text : "out of memory");
    exit(EXIT_FAILURE);
}

static void append(struct recording *recording, struct uetd_frame frame, uetd_time written)
{
    struct entry *place = UETD_PUSH(&recording->frames);
    need(place);
    *place = (struct entry){frame, written};
    place->frame.number = recording->frames.count;
}

static void load(const char *path, struct recording *whole)
{
    struct uetd_capture *capture = uetd_capture_from(uetd_input_open(path, &error), &error);
    need(capture);
    for (struct uetd_frame frame; uetd_capture_next(capture, &frame);) {
        uint8_t *bytes = malloc(frame.bytes.captured);
        need(bytes);
        frame.bytes.data = memcpy(bytes, frame.bytes.data, frame.bytes.captured);
        append(whole, frame, frame.time);
    }
    need(uetd_capture_close(capture, NULL, &error));
}

static bool one_in(struct uetd_random *random, unsigned count)
{
    return uetd_random_below(random, count) == 0;
}

/* From 1 us to 32 ms, and each order of magnitude as often. */
static uetd_time some_lag(struct uetd_random *random)
{
    uetd_time least = UETD_US << uetd_random_below(random, 15);
    return least + uetd_random_below(random, least);
}

enum flaw {
    DROPS,
    LATE_START,
    GAP,
    COPIES,
    TAPS,
    QUEUES,
    SNAP,
    FLAWS
};

/* One flaw alone, or several. Light damage is the more dangerous: the capture then looks whole. */
static struct damage choose(struct uetd_random *random, size_t frames)
{
    static const double drops[] = {0, 0.001, 0.003, 0.01, 0.05, 0.3, 0.8};
    static const double repeats[] = {0.01, 0.2, 1};
    uint64_t flaws = UETD_BIT(uetd_random_below(random, FLAWS));
    while (one_in(random, 2))
        flaws |= UETD_BIT(uetd_random_below(random, FLAWS));
    struct damage damage = {.snap = SIZE_MAX, .queues = 1};
    for (size_t side = 0; UETD_IN(DROPS, flaws) && side < 2; side++)
        damage.drop[side] = drops[uetd_random_below(random, UETD_COUNT(drops))];
    if (UETD_IN(DROPS, flaws) && one_in(random, 8))
        damage.drop[one_in(random, 2)] = 1;
    if (UETD_IN(LATE_START, flaws))
        damage.start = uetd_random_below(random, one_in(random, 2) ? 20 : frames / 2 + 1);
    if (UETD_IN(GAP, flaws)) {
        damage.gap_start = uetd_random_below(random, one_in(random, 2) ? 20 : frames + 1);
        damage.gap = uetd_random_below(random, one_in(random, 2) ? 5 : frames / 3 + 1);
    }
    if (UETD_IN(COPIES, flaws)) {
        damage.repeat = repeats[uetd_random_below(random, UETD_COUNT(repeats))];
        damage.repeat_within = some_lag(random);
    }
    if (UETD_IN(TAPS, flaws))
        damage.delay[one_in(random, 2)] = some_lag(random);
    if (UETD_IN(QUEUES, flaws)) {
        damage.queues = 2 + uetd_random_below(random, MOST_QUEUES - 1);
        damage.queue_lag = some_lag(random);
        damage.symmetric = one_in(random, 2);
        damage.queueing = uetd_random_below(random, STAMPED + 1);
    }
    if (UETD_IN(SNAP, flaws)) {
        damage.snap = LEAST_SNAP + uetd_random_below(random, SNAP_CHOICES);
        damage.silent = one_in(random, 2);
        if (damage.silent)
            damage.snap = one_in(random, 2) ? 96 : 128;
    }
    return damage;
}

static void describe(uint64_t seed, const struct damage *damage)
{
    printf("%" PRIu64 ": drops %g and %g, starts at %zu, lacks %zu from %zu, repeats %g within "
           "%" PRIu64 " ns, delays %" PRIu64 " and %" PRIu64 " ns, %zu queues of kind %d%s within "
           "%" PRIu64 " ns, %s at %zd\n",
           seed, damage->drop[0], damage->drop[1], damage->start, damage->gap, damage->gap_start,
           damage->repeat, damage->repeat_within, damage->delay[0], damage->delay[1],
           damage->queues, damage->queueing, damage->symmetric ? ", symmetric," : "",
           damage->queue_lag, damage->silent ? "cuts" : "snaps", (ssize_t)damage->snap);
}

/* When the frame's queue is read. */
static uetd_time leaves_queue(const struct damage *damage, const struct uetd_frame *frame,
                              bool side, const uetd_time lags[MOST_QUEUES])
{
    if (damage->queues == 1)
        return frame->time;
    uint64_t port = uetd_load(frame->bytes.data + SOURCE_PORT, 2);
    uetd_time lag = lags[uetd_mix(2 * port + (side && !damage->symmetric)) % damage->queues];
    if (damage->queueing == STEADY)
        return frame->time + lag;
    return frame->time + damage->queue_lag - (frame->time + lag) % damage->queue_lag;
}

static int by_time(const void *one, const void *other)
{
    const struct entry *a = one, *b = other;
    if (a->written != b->written)
        return a->written < b->written ? -1 : 1;
    return (a->frame.number > b->frame.number) - (a->frame.number < b->frame.number);
}

static void spoil(const struct recording *whole, const struct damage *damage,
                  struct uetd_random *random, struct recording *poor)
{
    uetd_time lags[MOST_QUEUES];
    for (size_t i = 0; i < MOST_QUEUES; i++)
        lags[i] = uetd_random_below(random, damage->queue_lag + 1);
    for (size_t i = damage->start; i < whole->frames.count; i++) {
        struct uetd_frame frame = whole->frames.items[i].frame;
        bool side = memcmp(frame.bytes.data + SOURCE_MAC,
                           whole->frames.items[0].frame.bytes.data + SOURCE_MAC, MAC_SIZE) != 0;
        if (i - damage->gap_start < damage->gap)
            continue;
        frame.time += damage->delay[side];
        frame.bytes.captured = UETD_MIN(frame.bytes.captured, damage->snap);
        if (damage->silent)
            frame.bytes.original = frame.bytes.captured;
        for (int copies = 1 + uetd_random_chance(random, damage->repeat); copies > 0; copies--) {
            struct uetd_frame copy = frame;
            uetd_time written = leaves_queue(damage, &frame, side, lags);
            if (damage->queueing != STAMPED)
                copy.time = written;
            if (!uetd_random_chance(random, damage->drop[side]))
                append(poor, copy, written);
            frame.time += uetd_random_below(random, damage->repeat_within + 1);
        }
    }
    if (poor->frames.count)
        qsort(poor->frames.items, poor->frames.count, sizeof *poor->frames.items, by_time);
}

/* Each file lies an hour before the last, so that one `check` of them all judges each afresh. */
static void save(const struct recording *poor, uint64_t seed, uint64_t index)
{
    char path[32];
    snprintf(path, sizeof path, "%" PRIu64 ".pcapng", seed);
    struct uetd_pcapng *file = uetd_pcapng_create(path, &error);
    need(file);
    for (size_t i = 0; i < poor->frames.count; i++) {
        const struct uetd_frame *frame = &poor->frames.items[i].frame;
        need(uetd_pcapng_write(file, 0, frame->time - index * 3600 * UETD_SECOND, frame->bytes,
                               NULL, &error));
    }
    need(uetd_pcapng_close(file, &error));
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: degrade CAPTURE FIRST LAST\n", stderr);
        return EXIT_FAILURE;
    }
    struct recording whole = {0}, poor = {0};
    load(argv[1], &whole);
    uint64_t first = strtoull(argv[2], NULL, 10), last = strtoull(argv[3], NULL, 10);
    for (uint64_t seed = first; seed <= last; seed++) {
        struct uetd_random random = {seed};
        struct damage damage = choose(&random, whole.frames.count);
        describe(seed, &damage);
        poor.frames.count = 0;
        spoil(&whole, &damage, &random, &poor);
        save(&poor, seed, seed - first);
    }
    for (size_t i = 0; i < whole.frames.count; i++)
        free((void *)whole.frames.items[i].frame.bytes.data);
    free(whole.frames.items);
    free(poor.frames.items);
    return EXIT_SUCCESS;
}
