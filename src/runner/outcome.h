/*
 * From the cases of a test to its outcome. The cases run until one fails: a warning, a skip or an
 * inconclusive case ends nothing, lest it hide a failure. Then a rule that the test covers passes
 * only if its precondition occurred.
 */
#ifndef UETD_RUNNER_OUTCOME_H
#define UETD_RUNNER_OUTCOME_H

#include "runner/bench.h"

/* Runs the test's cases, and fills run->outcome. False on an error. */
UETD_MUST_USE bool uetd_outcome_of_cases(struct uetd_case *run);

#endif
