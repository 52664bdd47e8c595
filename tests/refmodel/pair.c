#include "pair.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRIMMED_SIZE = 64,
    MOST_STEPS = 1000000, /* a run that takes more is going round in circles */
};

#define LATENCY (5 * UETD_US)
#define STRAYING 0.02 /* the share of frames that leave the path of their entropy value */

void pair_configure(struct pair *pair, uint64_t seed)
{
    *pair = (struct pair){.random = {seed}};
    for (unsigned side = A; side <= B; side++) {
        struct uetd_model_config *config = &pair->configs[side];
        uetd_device_defaults(&config->device);
        config->self = (struct uetd_station){0x020000000001 + side, {0, 0xc0000201 + side}};
        config->seed = seed;
    }
}

void pair_start(struct pair *pair)
{
    for (unsigned side = A; side <= B; side++) {
        pair->models[side] = uetd_model_new(&pair->configs[side]);
        assert_non_null(pair->models[side]);
    }
}

void pair_end(struct pair *pair)
{
    for (unsigned side = A; side <= B; side++) {
        uetd_model_free(pair->models[side]);
        free(pair->completions[side].items);
    }
    for (size_t i = 0; i < pair->frames.count; i++)
        free(pair->frames.items[i].bytes);
    free(pair->frames.items);
}

static size_t encode(struct pair *pair, enum side from, const struct uetd_packet *packet,
                     uint8_t bytes[UETD_MAX_FRAME])
{
    size_t length = uetd_model_frame(pair->models[from], packet, bytes, UETD_MAX_FRAME);
    assert_int_not_equal(length, 0);
    return length;
}

void pair_deliver(struct pair *pair, enum side from, const struct uetd_packet *packet)
{
    uint8_t bytes[UETD_MAX_FRAME];
    size_t length = encode(pair, from, packet, bytes);
    uetd_model_receive(pair->models[!from], pair->now, bytes, length);
}

struct uetd_packet pair_next(struct pair *pair, enum side from)
{
    struct uetd_packet packet;
    assert_true(uetd_model_next(pair->models[from], pair->now, &packet));
    uint8_t bytes[UETD_MAX_FRAME];
    size_t length = encode(pair, from, &packet, bytes);
    struct uetd_wire wire = uetd_device_wire(&pair->configs[from].device);
    assert_int_equal(uetd_decode(&wire, (struct uetd_bytes){bytes, length, length}, &packet),
                     UETD_DECODED);
    packet.payload = NULL;
    return packet;
}

void pair_assert_silent(struct pair *pair, enum side side)
{
    struct uetd_packet packet;
    assert_false(uetd_model_next(pair->models[side], pair->now, &packet));
}

static void launch(struct pair *pair, enum side from, struct uetd_packet packet)
{
    const struct uetd_dscp_map *dscp = &pair->configs[from].device.dscp;
    bool trims =
        packet.ip.dscp == dscp->trimmable && uetd_random_chance(&pair->random, pair->trimming);
    if (trims)
        packet.ip.dscp = dscp->trimmed;
    uint8_t bytes[UETD_MAX_FRAME];
    size_t length = encode(pair, from, &packet, bytes);
    if (trims)
        length = UETD_MIN(length, (size_t)TRIMMED_SIZE);
    /* Only the UET headers: damage elsewhere is caught before the model is tried. */
    const size_t first = 42, span = UETD_MIN(length - first, (size_t)64);
    while (uetd_random_chance(&pair->random, pair->damage))
        bytes[first + uetd_random_below(&pair->random, span)] ^=
            (uint8_t)(1U << uetd_random_below(&pair->random, 8));
    struct frame *frame = UETD_PUSH(&pair->frames);
    assert_non_null(frame);
    uint64_t path = uetd_random_chance(&pair->random, STRAYING)
                        ? uetd_random_next(&pair->random)
                        : uetd_mix(uetd_packet_entropy(&packet));
    *frame = (struct frame){pair->now + LATENCY + path % (pair->jitter + 1), !from, length,
                            malloc(length)};
    assert_non_null(frame->bytes);
    memcpy(frame->bytes, bytes, length);
}

static void collect(struct pair *pair, enum side side)
{
    struct uetd_completion completion;
    while (uetd_model_poll(pair->models[side], pair->now, &completion)) {
        struct uetd_completion *kept = UETD_PUSH(&pair->completions[side]);
        assert_non_null(kept);
        *kept = completion;
    }
}

/* Gives the time of the next event. */
static uetd_time step(struct pair *pair)
{
    size_t kept = 0;
    for (size_t i = 0; i < pair->frames.count; i++) {
        struct frame frame = pair->frames.items[i];
        if (frame.arrival > pair->now) {
            pair->frames.items[kept++] = frame;
            continue;
        }
        uetd_model_receive(pair->models[frame.to], pair->now, frame.bytes, frame.length);
        free(frame.bytes);
    }
    pair->frames.count = kept;
    uetd_time next = UETD_NEVER;
    for (enum side side = A; side <= B; side++) {
        struct uetd_packet packet;
        while (uetd_model_next(pair->models[side], pair->now, &packet)) {
            if (!uetd_random_chance(&pair->random, pair->loss))
                launch(pair, side, packet);
            if (uetd_random_chance(&pair->random, pair->duplication))
                launch(pair, side, packet);
        }
        uetd_time deadline = uetd_model_deadline(pair->models[side]);
        assert_true(deadline > pair->now);
        next = UETD_MIN(next, deadline);
    }
    for (size_t i = 0; i < pair->frames.count; i++)
        next = UETD_MIN(next, pair->frames.items[i].arrival);
    return next;
}

void pair_run_for(struct pair *pair, uetd_time span)
{
    uetd_time end = span == UETD_NEVER ? span : pair->now + span;
    for (unsigned steps = 0;; steps++) {
        assert_true(steps < MOST_STEPS);
        uetd_time next = step(pair);
        if (next == UETD_NEVER || next > end)
            break;
        pair->now = next;
    }
    if (end != UETD_NEVER)
        pair->now = end;
}

void pair_run(struct pair *pair)
{
    pair_run_for(pair, UETD_NEVER);
}

struct uetd_operation pair_operation(struct pair *pair, uint8_t opcode, uint32_t length)
{
    uetd_id id = ++pair->last_id;
    return (struct uetd_operation){.id = id,
                                   .peer = pair->configs[B].self,
                                   .address = pair->configs[B].device.address,
                                   .opcode = opcode,
                                   .length = length,
                                   .pattern = id + 1};
}

void pair_begin(struct pair *pair, const struct uetd_operation *operation)
{
    struct uetd_error error;
    if (uetd_model_start(pair->models[A], pair->now, operation, &error) != UETD_ANSWER_OK)
        fail_msg("%s", error.text);
}

struct uetd_region pair_region(struct pair *pair, uint64_t length, uint32_t pattern)
{
    struct uetd_region region = {.id = ++pair->last_id,
                                 .address = pair->configs[B].device.address,
                                 .length = length,
                                 .pattern = pattern,
                                 .idempotent = true,
                                 .optimized = true};
    struct uetd_error error;
    assert_int_equal(uetd_model_register(pair->models[B], &region, &error), UETD_ANSWER_OK);
    return region;
}

uetd_id pair_post(struct pair *pair, uint64_t length, bool tagged, uint64_t tag)
{
    struct uetd_receive receive = {.id = ++pair->last_id,
                                   .address = pair->configs[B].device.address,
                                   .length = length,
                                   .tagged = tagged,
                                   .tag = tag};
    struct uetd_error error;
    assert_int_equal(uetd_model_post(pair->models[B], pair->now, &receive, &error), UETD_ANSWER_OK);
    return receive.id;
}

uint8_t *pair_memory(struct pair *pair, enum side side, uetd_id id)
{
    uint64_t length;
    uint8_t *bytes = uetd_model_memory(pair->models[side], pair->now, id, &length);
    assert_non_null(bytes);
    return bytes;
}

const struct uetd_completion *pair_completion(struct pair *pair, enum side side, uetd_id id)
{
    collect(pair, side);
    const struct uetd_completion *found = NULL;
    for (size_t i = 0; i < pair->completions[side].count; i++) {
        if (pair->completions[side].items[i].id == id) {
            assert_null(found);
            found = &pair->completions[side].items[i];
        }
    }
    return found;
}

void pair_assert_succeeded(struct pair *pair, enum side side, uetd_id id)
{
    const struct uetd_completion *completion = pair_completion(pair, side, id);
    assert_non_null(completion);
    assert_int_equal(completion->return_code, UETD_RC_OK);
    assert_false(completion->failed);
}

void assert_pattern(const uint8_t *bytes, uint32_t pattern, uint64_t offset, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] != uetd_pattern_byte(pattern, offset + i))
            fail_msg("byte %zu of %zu is not that of pattern %u", i, length, pattern);
}
