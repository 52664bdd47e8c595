/* The cases of a test: every combination of the values of its `vary` lines. */
#ifndef UETD_RUNNER_CASES_H
#define UETD_RUNNER_CASES_H

#include "runner/bench.h"

enum {
    UETD_CASE_LIMIT = 100000
};

/*
 * Sets the variables of case `number`, and writes them as "mode=rod start_psn=5". *count is how
 * many cases there are.
 */
UETD_MUST_USE bool uetd_cases_choose(struct uetd_case *run, uint64_t number, uint64_t *count,
                                     char *label, size_t size);

#endif
