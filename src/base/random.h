/* Seeded random numbers (SplitMix64). Not for secrets. */
#ifndef UETD_BASE_RANDOM_H
#define UETD_BASE_RANDOM_H

#include <uetdrill/base.h>

/* Any value is a good seed: `struct uetd_random random = {seed};`. */
struct uetd_random {
    uint64_t state;
};

static inline uint64_t uetd_mix(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static inline uint64_t uetd_random_next(struct uetd_random *random)
{
    return uetd_mix(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

/* 0 to limit - 1; limit is not 0. */
static inline uint64_t uetd_random_below(struct uetd_random *random, uint64_t limit)
{
    return uetd_random_next(random) % limit;
}

static inline bool uetd_random_chance(struct uetd_random *random, double probability)
{
    return (double)(uetd_random_next(random) >> 11) < probability * 0x1p53;
}

void uetd_random_fill(struct uetd_random *random, uint8_t *bytes, size_t length);

/* A seed of its own for a named thing, so that its numbers do not depend on what ran before. */
uint64_t uetd_random_derive(uint64_t seed, const char *name);

#endif
