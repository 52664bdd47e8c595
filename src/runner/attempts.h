/*
 * Runs one case, as often as it takes to know whom to blame. A case is run again when the tester's
 * own drops or lateness could explain what it showed, when a pause of the device could, and when
 * the path to a real one could.
 */
#ifndef UETD_RUNNER_ATTEMPTS_H
#define UETD_RUNNER_ATTEMPTS_H

#include "runner/bench.h"

/*
 * Empties the outcome's ledger, and leaves in it the findings that stand. run->verdict and
 * run->reason say how the case ended; *count is how many cases the test has. False on an error.
 */
UETD_MUST_USE bool uetd_attempts_run(struct uetd_case *run, uint64_t number, uint64_t *count);

#endif
