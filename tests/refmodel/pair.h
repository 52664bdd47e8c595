/* Two endpoints and the network between them, on virtual time. */
#ifndef UETD_TESTS_REFMODEL_PAIR_H
#define UETD_TESTS_REFMODEL_PAIR_H

#include "../support/unit.h"
#include "base/array.h"
#include "base/random.h"
#include "refmodel/scripted.h"

enum side {
    A,
    B
};

struct frame {
    uetd_time arrival;
    enum side to;
    size_t length;
    uint8_t *bytes;
};

struct pair {
    struct uetd_model_config configs[2];
    struct uetd_model *models[2];
    uetd_time now;
    uetd_id last_id;

    /* The network. Its paths differ by up to `jitter`, so frames overtake each other. */
    double loss, duplication, trimming, damage;
    uetd_time jitter;
    struct uetd_random random;
    UETD_ARRAY(struct frame) frames;

    UETD_ARRAY(struct uetd_completion) completions[2];
};

/* Fills in the configs, which a test may change before pair_start. */
void pair_configure(struct pair *pair, uint64_t seed);
void pair_start(struct pair *pair);
void pair_end(struct pair *pair);

/* Hands a packet to the other side at once, as bytes. */
void pair_deliver(struct pair *pair, enum side from, const struct uetd_packet *packet);
/* The packet that a side must have ready, as the other side would decode it but without payload. */
struct uetd_packet pair_next(struct pair *pair, enum side from);
void pair_assert_silent(struct pair *pair, enum side side);

/* Runs both sides and the network until nothing is left to happen, or for a time. */
void pair_run(struct pair *pair);
void pair_run_for(struct pair *pair, uetd_time span);

/* An operation from A to B with a fresh id, and memory at B. */
struct uetd_operation pair_operation(struct pair *pair, uint8_t opcode, uint32_t length);
void pair_begin(struct pair *pair, const struct uetd_operation *operation);
struct uetd_region pair_region(struct pair *pair, uint64_t length, uint32_t pattern);
uetd_id pair_post(struct pair *pair, uint64_t length, bool tagged, uint64_t tag);
uint8_t *pair_memory(struct pair *pair, enum side side, uetd_id id);
/* NULL if there is none; fails the test if there are two. */
const struct uetd_completion *pair_completion(struct pair *pair, enum side side, uetd_id id);
void pair_assert_succeeded(struct pair *pair, enum side side, uetd_id id);
void assert_pattern(const uint8_t *bytes, uint32_t pattern, uint64_t offset, size_t length);

#endif
