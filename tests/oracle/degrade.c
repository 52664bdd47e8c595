/*
 * degrade CAPTURE FIRST LAST: for each seed from FIRST to LAST, writes SEED.pcapng, which is the
 * capture as a poor tap might have recorded it. Prints what was done to each.
 */
#include "base/array.h"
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
    LEAST_SNAP = 42,
    SNAP_CHOICES = 90, /* up to the end of the longest headers */
};

struct damage {
    double drop[2];          /* the share of frames, by direction */
    size_t start;            /* frames before this one are missing... */
    size_t gap_start, gap;   /* ...and so is this run */
    double repeat;           /* the share of frames that appear twice */
    uetd_time repeat_within; /* the copy comes at most this much later */
    uetd_time delay[2];      /* by direction, as when the clocks of two taps differ */
    size_t snap;
};

struct recording {
    UETD_ARRAY(struct uetd_frame) frames;
};

static struct uetd_error error;

static void need(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "degrade: %s\n", *error.text ? error.text : "out of memory");
    exit(EXIT_FAILURE);
}

static void append(struct recording *recording, struct uetd_frame frame)
{
    struct uetd_frame *place = UETD_PUSH(&recording->frames);
    need(place);
    *place = frame;
    place->number = recording->frames.count;
}

static void load(const char *path, struct recording *whole)
{
    struct uetd_capture *capture = uetd_capture_open(path, &error);
    need(capture);
    for (struct uetd_frame frame; uetd_capture_next(capture, &frame);) {
        uint8_t *bytes = malloc(frame.bytes.captured);
        need(bytes);
        frame.bytes.data = memcpy(bytes, frame.bytes.data, frame.bytes.captured);
        append(whole, frame);
    }
    need(uetd_capture_close(capture, NULL, &error));
}

static bool one_in(struct uetd_random *random, unsigned count)
{
    return uetd_random_below(random, count) == 0;
}

/* Light damage is the more dangerous kind: the capture then looks whole. */
static struct damage choose(struct uetd_random *random, size_t frames)
{
    static const double drops[] = {0, 0, 0, 0.001, 0.003, 0.01, 0.05, 0.3, 0.8, 1};
    static const double repeats[] = {0.01, 0.2, 1};
    static const uetd_time lags[] = {UETD_US, 30 * UETD_US, 400 * UETD_US, 5 * UETD_MS};
    struct damage damage = {.snap = SIZE_MAX};
    for (size_t side = 0; side < 2; side++)
        damage.drop[side] =
            drops[uetd_random_below(random, UETD_COUNT(drops) - (damage.drop[0] >= 1))];
    if (one_in(random, 4))
        damage.start = uetd_random_below(random, one_in(random, 2) ? 20 : frames / 2 + 1);
    if (one_in(random, 4)) {
        damage.gap_start = uetd_random_below(random, one_in(random, 2) ? 20 : frames + 1);
        damage.gap = uetd_random_below(random, one_in(random, 2) ? 5 : frames / 2 + 1);
    }
    if (one_in(random, 4)) {
        damage.repeat = repeats[uetd_random_below(random, UETD_COUNT(repeats))];
        damage.repeat_within = lags[uetd_random_below(random, UETD_COUNT(lags))];
    }
    if (one_in(random, 6))
        damage.delay[one_in(random, 2)] =
            uetd_random_below(random, one_in(random, 2) ? 30 * UETD_US : UETD_MS);
    if (one_in(random, 6))
        damage.snap = LEAST_SNAP + uetd_random_below(random, SNAP_CHOICES);
    return damage;
}

static void describe(uint64_t seed, const struct damage *damage)
{
    printf("%" PRIu64 ": drops %g and %g, starts at %zu, lacks %zu from %zu, repeats %g within "
           "%" PRIu64 " ns, delays %" PRIu64 " and %" PRIu64 " ns, snaps at %zd\n",
           seed, damage->drop[0], damage->drop[1], damage->start, damage->gap, damage->gap_start,
           damage->repeat, damage->repeat_within, damage->delay[0], damage->delay[1],
           (ssize_t)damage->snap);
}

static int by_time(const void *one, const void *other)
{
    const struct uetd_frame *a = one, *b = other;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void spoil(const struct recording *whole, const struct damage *damage,
                  struct uetd_random *random, struct recording *poor)
{
    for (size_t i = damage->start; i < whole->frames.count; i++) {
        struct uetd_frame frame = whole->frames.items[i];
        bool side = memcmp(frame.bytes.data + SOURCE_MAC,
                           whole->frames.items[0].bytes.data + SOURCE_MAC, MAC_SIZE) != 0;
        if (i - damage->gap_start < damage->gap || uetd_random_chance(random, damage->drop[side]))
            continue;
        frame.time += damage->delay[side];
        frame.bytes.captured = UETD_MIN(frame.bytes.captured, damage->snap);
        append(poor, frame);
        if (uetd_random_chance(random, damage->repeat)) {
            frame.time += uetd_random_below(random, damage->repeat_within);
            append(poor, frame);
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
        const struct uetd_frame *frame = &poor->frames.items[i];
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
        free((void *)whole.frames.items[i].bytes.data);
    free(whole.frames.items);
    free(poor.frames.items);
    return EXIT_SUCCESS;
}
