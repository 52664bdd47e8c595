#include "runner/pairs.h"

#include "base/random.h"

#include <stdlib.h>

struct coverage {
    const struct uetd_factors *factors;
    size_t values; /* of all factors */
    bool *met;     /* values by values; a value that has come up has met itself */
};

/* The place of each of the combination's values among those of all factors. */
static void find_places(const struct uetd_factors *factors, uint32_t combination,
                        size_t places[UETD_FACTOR_LIMIT])
{
    size_t first_place = 0;
    for (size_t i = 0; i < factors->count; i++) {
        places[i] = first_place + combination % factors->sizes[i];
        combination /= factors->sizes[i];
        first_place += factors->sizes[i];
    }
}

/* How many pairs the combination would add; with `take`, they are added. */
static size_t new_pairs(const struct coverage *coverage, uint32_t combination, bool take)
{
    size_t places[UETD_FACTOR_LIMIT];
    size_t gain = 0;
    find_places(coverage->factors, combination, places);
    for (size_t i = 0; i < coverage->factors->count; i++) {
        coverage->met[places[i] * coverage->values + places[i]] |= take;
        for (size_t j = 0; j < i; j++) {
            bool *met = &coverage->met[places[i] * coverage->values + places[j]];
            gain += !*met;
            *met |= take;
        }
    }
    return gain;
}

static bool has_new_value(const struct coverage *coverage, uint32_t combination)
{
    size_t places[UETD_FACTOR_LIMIT];
    find_places(coverage->factors, combination, places);
    for (size_t i = 0; i < coverage->factors->count; i++)
        if (!coverage->met[places[i] * coverage->values + places[i]])
            return true;
    return false;
}

static void start_from(const struct coverage *coverage, const struct uetd_combinations *tried,
                       struct uetd_combinations *candidates)
{
    for (size_t i = 0; i < tried->count; i++)
        new_pairs(coverage, tried->items[i], true);
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (!has_new_value(coverage, candidates->items[i]))
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
}

static void exchange(uint32_t *one, uint32_t *other)
{
    uint32_t kept = *one;
    *one = *other;
    *other = kept;
}

static int by_value(const void *left, const void *right)
{
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    return (one > other) - (one < other);
}

bool uetd_pairs_choose(const struct uetd_factors *factors, uint64_t seed,
                       const struct uetd_combinations *tried, struct uetd_combinations *candidates)
{
    uint32_t *combinations = candidates->items;
    if (factors->count < 2)
        return true;
    struct coverage coverage = {.factors = factors};
    for (size_t i = 0; i < factors->count; i++)
        coverage.values += factors->sizes[i];
    coverage.met = calloc(coverage.values * coverage.values, sizeof *coverage.met);
    if (!coverage.met)
        return false;
    if (tried->count)
        start_from(&coverage, tried, candidates);
    struct uetd_random random = {seed};
    for (size_t left = candidates->count; left > 1; left--)
        exchange(&combinations[left - 1], &combinations[uetd_random_below(&random, left)]);

    /* Greedy: each pass takes the combinations that add so many pairs, and the next asks less. */
    size_t chosen = 0;
    for (size_t least = factors->count * (factors->count - 1) / 2; least > 0; least--) {
        for (size_t i = chosen; i < candidates->count; i++) {
            if (new_pairs(&coverage, combinations[i], false) < least)
                continue;
            new_pairs(&coverage, combinations[i], true);
            exchange(&combinations[chosen++], &combinations[i]);
        }
    }
    free(coverage.met);
    qsort(combinations, chosen, sizeof *combinations, by_value);
    candidates->count = chosen;
    return true;
}
