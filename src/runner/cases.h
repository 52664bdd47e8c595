/*
 * The cases of a test: the combinations of the values of its `vary` lines that its `only` lines
 * admit. `family pairs` runs a seeded choice of them, in which any two values still meet.
 */
#ifndef UETD_RUNNER_CASES_H
#define UETD_RUNNER_CASES_H

#include "runner/bench.h"

enum {
    UETD_CASE_LIMIT = 100000
};

/*
 * Sets the variables of case `number`, and writes them as "mode=rod start_psn=5". *count is how
 * many cases there are. Case 0 comes first: it draws the plan from the case's seed.
 */
UETD_MUST_USE bool uetd_cases_choose(struct uetd_case *run, uint64_t number, uint64_t *count,
                                     char *label, size_t size);

/*
 * For a family whose present case has findings: keeps a script that
 * repeats the case, in the outcome. `seed` is what a `seed` line must say to that end.
 */
void uetd_cases_keep_reproducer(struct uetd_case *run, uint64_t seed);

/*
 * Follows each case, once its script has been kept. A skipped case of `family pairs` takes its
 * pairs with it, so after the last case this adds others that hold them, without the values that
 * were always skipped. *count is then higher.
 */
UETD_MUST_USE bool uetd_cases_conclude(struct uetd_case *run, uint64_t number, uint64_t *count);

void uetd_cases_free(struct uetd_case *run);

/* `each`: runs its block for each element of a set, and names the element in what that finds. */
uetd_executor uetd_cases_each;

#endif
