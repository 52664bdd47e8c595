/* Runs libFuzzer or AFL++ on a harness, on several cores by the engine's own means. */
#ifndef UETD_TRIAGE_ENGINE_H
#define UETD_TRIAGE_ENGINE_H

#include "triage/harness.h"

#include <signal.h>
#include <stdio.h>

struct uetd_engine_config {
    struct uetd_harness harness; /* which engine it was built for is read from the program */
    const char *mutator;         /* the shared object that AFL++ needs; else NULL */
    const char *folder;          /* a later run goes on from the inputs in it */
    unsigned jobs;
    uetd_time duration;
    bool has_seed;
    uint64_t seed;
    FILE *stream; /* for progress: a line now and then, and one at the end */
    const volatile sig_atomic_t *stop;
};

/* False if the engine could not run. Its crashes are then somewhere below the folder. */
UETD_MUST_USE bool uetd_engine_run(const struct uetd_engine_config *config,
                                   struct uetd_error *error);

#endif
