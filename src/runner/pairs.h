/*
 * All-pairs selection. Most defects need one or two conditions to meet, so a few combinations in
 * which any two values meet find nearly what the whole product finds.
 */
#ifndef UETD_RUNNER_PAIRS_H
#define UETD_RUNNER_PAIRS_H

#include "base/array.h"

enum {
    UETD_FACTOR_LIMIT = 16,
    UETD_FACTOR_VALUE_LIMIT = 2048 /* of all factors together */
};

/* A combination is a number with one digit for each factor, the first factor's lowest. */
struct uetd_factors {
    uint32_t sizes[UETD_FACTOR_LIMIT];
    size_t count;
};

struct uetd_combinations {
    uint32_t *items;
    size_t count, capacity;
};

/*
 * Cuts the candidates down to some that hold every pair of values which they held before, in rising
 * order. The seed decides which. If `tried` has any, its pairs need not be held again, and a value
 * that it lacks is left out. False when memory runs out.
 */
UETD_MUST_USE bool uetd_pairs_choose(const struct uetd_factors *factors, uint64_t seed,
                                     const struct uetd_combinations *tried,
                                     struct uetd_combinations *candidates);

#endif
