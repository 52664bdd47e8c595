/*
 * All-pairs selection. Most defects need one or two conditions to meet, so a few combinations in
 * which any two values meet find nearly what the whole product finds.
 */
#ifndef UETD_RUNNER_PAIRS_H
#define UETD_RUNNER_PAIRS_H

#include <uetdrill/base.h>

enum {
    UETD_FACTOR_LIMIT = 16,
    UETD_FACTOR_VALUE_LIMIT = 2048 /* of all factors together */
};

/* A combination is a number with one digit for each factor, the first factor's lowest. */
struct uetd_factors {
    uint32_t sizes[UETD_FACTOR_LIMIT];
    size_t count;
};

/*
 * Cuts the combinations down to some that hold every pair of values which they held before, in
 * rising order. The seed decides which. False when memory runs out.
 */
UETD_MUST_USE bool uetd_pairs_choose(const struct uetd_factors *factors, uint64_t seed,
                                     uint32_t *combinations, size_t *count);

#endif
