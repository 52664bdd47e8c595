/* The structure-aware mutator behind uetdrill/fuzz.h. */
#ifndef UETD_MUTATE_MUTATE_H
#define UETD_MUTATE_MUTATE_H

#include "mutate/frame.h"
#include "mutate/value.h"

struct uetd_mutator {
    struct uetd_mutate_setup setup;
    uetd_fuzz_engine *engine;
    struct uetd_random random;
    struct uetd_open_frame frame;
    struct uetd_open_frame donor; /* lends headers and values */
    uint8_t output[UETD_SEQUENCE_ROOM];
};

/* Takes over setup->cipher, even if it fails. NULL when memory runs out. */
UETD_MUST_USE struct uetd_mutator *uetd_mutator_new(const struct uetd_mutate_setup *setup,
                                                    uetd_fuzz_engine *engine, uint64_t seed);

/* Changes mutator->frame in so many ways, and closes it. */
void uetd_mutate_frame(struct uetd_mutator *mutator, unsigned changes);

#endif
