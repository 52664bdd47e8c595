/* The application of one initiator and its target: it keeps a number of messages under way. */
#ifndef UETD_GEN_LOAD_H
#define UETD_GEN_LOAD_H

#include "base/random.h"
#include "gen/gen.h"
#include "refmodel/model.h"

/* Zero it, and set the first six. */
struct uetd_gen_load {
    const struct uetd_gen_config *config;
    struct uetd_model *initiator, *target;
    struct uetd_station peer; /* the target's */
    uint32_t pdcs;
    struct uetd_random random;

    struct uetd_region region;
    uint64_t started;
    uint64_t under_way, wanted;
    uint32_t receives; /* posted, and not completed */
    uint32_t tagged_receives;
    uetd_id next_receive;
};

/* Fails if the mode cannot carry the operation. */
UETD_MUST_USE bool uetd_gen_load_begin(struct uetd_gen_load *load, struct uetd_error *error);

/* Collects completions, and starts as many messages as have ended. */
UETD_MUST_USE bool uetd_gen_load_run(struct uetd_gen_load *load, uetd_time now,
                                     struct uetd_error *error);

#endif
