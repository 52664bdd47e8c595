/* A test's `declare` and `prefer` lines, and whether the device at hand fits them. */
#ifndef UETD_RUNNER_DECLARATIONS_H
#define UETD_RUNNER_DECLARATIONS_H

#include "runner/bench.h"

/* Whether the test has such lines, and so needs a model of its own. */
bool uetd_test_declares(const struct uetd_test *test);

/*
 * The model takes the test's declarations on, in `copy`, which becomes the case's profile. A real
 * device must already have them, and `copy` is scratch space. False ends the test: as skipped if
 * run->stop, else with an error.
 */
UETD_MUST_USE bool uetd_case_declare(struct uetd_case *run, struct uetd_profile *copy);

#endif
