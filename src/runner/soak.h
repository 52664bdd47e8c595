/*
 * A soak runs tests again and again at one device, until its time is up. Each round has a seed of
 * its own, which gives the order of the tests, the cases of each family and their values. The first
 * round has the session's seed, and each later seed follows from the one before, so any round can
 * be run by itself. In one round of four, the families that wear a device go on for longer.
 *
 * Each test gets one result. A test that fails, is skipped or is inconclusive has its result at
 * once, and drops out. For the others the soak keeps one outcome, to which later rounds add only
 * their counts; so its memory does not grow with its time.
 */
#ifndef UETD_RUNNER_SOAK_H
#define UETD_RUNNER_SOAK_H

#include "runner/selection.h"
#include "runner/session.h"

struct uetd_soak;

/* Starts the clock. It borrows the session and the selection. NULL when memory runs out. */
UETD_MUST_USE struct uetd_soak *
uetd_soak_new(struct uetd_session *session, const struct uetd_selection *selection, uetd_time span);
void uetd_soak_free(struct uetd_soak *soak);

/*
 * Sets the session's seed and effort for the next test, and shows progress on standard error. NULL
 * once the time is up, or every test has dropped out.
 */
const struct uetd_test *uetd_soak_next(struct uetd_soak *soak);

/*
 * Offers the outcome of that test; `verdict` is its result's. True if the soak took the outcome,
 * which is then empty. False if it is the test's result, for the caller to report now.
 */
bool uetd_soak_keep(struct uetd_soak *soak, struct uetd_outcome *outcome,
                    enum uetd_verdict verdict);

/* Stops the clock, and says on standard error what was done. False if no test ran to its end. */
bool uetd_soak_end(struct uetd_soak *soak);

/*
 * After the end: gives each outcome that was kept, for the caller to report and free, and sets the
 * session's seed and effort to those of its round. NULL after the last.
 */
const struct uetd_test *uetd_soak_take(struct uetd_soak *soak, struct uetd_outcome *outcome);

#endif
