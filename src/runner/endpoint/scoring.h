/*
 * The scoreboard at the endpoint bench. It sees every packet and every call on the agent, and at
 * the end of each case it gets all completions and reads all memory, whatever the script asked for.
 */
#ifndef UETD_RUNNER_ENDPOINT_SCORING_H
#define UETD_RUNNER_ENDPOINT_SCORING_H

#include "runner/endpoint/tester.h"

UETD_MUST_USE bool uetd_scoring_begin(struct uetd_tester *tester);

/*
 * The agent's calls of these names, with the scoreboard told of the result. Whatever drives the
 * bench must use them: a call that the scoreboard misses makes a correct DUT look wrong.
 */
UETD_MUST_USE enum uetd_answer uetd_scoring_post(struct uetd_tester *tester,
                                                 const struct uetd_receive *receive);
UETD_MUST_USE enum uetd_answer uetd_scoring_start(struct uetd_tester *tester,
                                                  const struct uetd_operation *operation);
UETD_MUST_USE enum uetd_answer uetd_scoring_poll(struct uetd_tester *tester,
                                                 struct uetd_completion *completion,
                                                 struct uetd_error *error);

/* Fetches the completions of one side. Ends the case if the DUT's agent cannot give them. */
UETD_MUST_USE bool uetd_scoring_collect(struct uetd_tester *tester, bool on_dut);

/* Fetches the DUT's completions, so that one which comes too early is seen. False if it cannot. */
bool uetd_scoring_glance(struct uetd_tester *tester);

/* Waits for what the DUT owes, and then judges completions and memory. */
UETD_MUST_USE bool uetd_scoring_review(struct uetd_tester *tester);

/*
 * Lets the DUT finish the operations that the script left open, or fall silent. What it sent later
 * would be taken for packets of the next case.
 */
UETD_MUST_USE bool uetd_scoring_drain(struct uetd_tester *tester);

#endif
