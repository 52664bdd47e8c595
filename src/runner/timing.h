/*
 * The time-out of a device whose profile does not state it. Most scripts need it only to know how
 * long a delay may be, and how long to wait for a resend, so for them it is measured, once. What is
 * measured may be an earlier resend for a lost tail, so it proves nothing about the true timer.
 */
#ifndef UETD_RUNNER_TIMING_H
#define UETD_RUNNER_TIMING_H

#include "runner/bench.h"

/*
 * Measures the DUT's time-out if the session may, the test reads `rto`, the profile does not state
 * it, and that has not been tried before. False only if no test can go on.
 */
UETD_MUST_USE bool uetd_timing_prepare(struct uetd_session *session, const struct uetd_test *test,
                                       struct uetd_error *error);

/* The DUT's time-out, as stated or as measured for this test; 0 if it is not known. */
uetd_time uetd_timing_rto(const struct uetd_case *run);

/* Something did not come in time. If the time-out was only measured, the case is then in doubt. */
void uetd_timing_note_wait_ran_out(struct uetd_case *run);

#endif
