/* The state of a search, which its parts share. */
#ifndef UETD_EXPLORE_EXPLORER_H
#define UETD_EXPLORE_EXPLORER_H

#include "explore/company.h"
#include "explore/explore.h"
#include "explore/pace.h"
#include "explore/shrink.h"
#include "os/progress.h"

/* These stand in place of a rule. */
enum {
    UETD_SIGN_UNDECIDED = UETD_RULE_COUNT, /* an inconclusive sequence */
    UETD_SIGN_NONE,
};

/* What a sequence shows. */
struct uetd_sign {
    unsigned rule;
    enum uetd_severity severity;
};

struct uetd_explorer {
    struct uetd_session *session;
    /* Plain, to tell a sound sequence from one that was shrunk too far. */
    struct uetd_session model;
    const struct uetd_explore_config *config;
    struct uetd_report *report;
    struct uetd_error *error;
    bool broken; /* the error is set */

    struct uetd_random order_random, walk_random;
    uint64_t orders_drawn, walks_drawn;
    uint64_t skips[UETD_STEP_LIMIT];     /* by kind of step; UINT64_MAX once it has run */
    bool declined[UETD_STEP_LIMIT];      /* the agent takes that kind only alone */
    UETD_ARRAY(struct uetd_drawn) queue; /* drawn, and not done */
    struct uetd_sequence sequence;       /* that is being drawn, run alone or shrunk */
    struct uetd_explore_pace pace;
    struct uetd_progress progress;
    uetd_time start, order_time, walk_time; /* the last two are spent on each kind */

    struct uetd_sign sought;
    bool reported[UETD_RULE_COUNT + 1][2];
    bool failed;
    bool has_died, is_down; /* the DUT: in some batch; and for good */

    uint64_t orders, walks, skipped, undecided, frames, brief, in_company, unconfirmed;
    unsigned widest;
    bool breached[UETD_RULE_COUNT];
    struct uetd_error why_skipped;
    struct uetd_coverage coverage;
    struct uetd_ledger *sum;
};

/* draw.c: fills the queue up to a batch, as far as there are sequences left. */
UETD_MUST_USE bool uetd_explorer_draw(struct uetd_explorer *explorer);

/* finding.c. False on an error of the sequence's own making; explorer->broken tells the others. */
UETD_MUST_USE bool uetd_explorer_run(struct uetd_explorer *explorer, struct uetd_session *session,
                                     const struct uetd_sequence *sequence, const char *name,
                                     struct uetd_test **test, struct uetd_outcome *outcome);

/* The worst thing in the outcome that has not been reported. */
struct uetd_sign uetd_explorer_new_sign(const struct uetd_explorer *explorer,
                                        const struct uetd_outcome *outcome);

/* Shrinks explorer->sequence, which the test was made of, saves it, and reports the sign. */
UETD_MUST_USE bool uetd_explorer_hand_back(struct uetd_explorer *explorer, struct uetd_sign sign,
                                           const struct uetd_test *first_test,
                                           const struct uetd_outcome *first);

/* Shrinks explorer->sequence for as long as it stays sound and does it still, or time is up. */
void uetd_explorer_shrink(struct uetd_explorer *explorer, uetd_still_shows *does_it);

/* Writes explorer->sequence to a file whose name starts so, or to the log. */
UETD_MUST_USE bool uetd_explorer_save(struct uetd_explorer *explorer, const char *name, bool fails,
                                      char path[PATH_MAX]);

/* Reports the sign, with the script at that path and the evidence in the result. */
UETD_MUST_USE bool uetd_explorer_report(struct uetd_explorer *explorer, struct uetd_sign sign,
                                        const char *path, struct uetd_result result);

/* silence.c: after a failed probe, brings the DUT back, and finds and reports what silenced it. */
UETD_MUST_USE bool uetd_explorer_bisect(struct uetd_explorer *explorer,
                                        const struct uetd_company *fatal);

/* summary.c: counts a sequence that is done. */
void uetd_explorer_tally(struct uetd_explorer *explorer, struct uetd_drawn *drawn,
                         const struct uetd_outcome *outcome);

/* Reports what the search has reached. */
UETD_MUST_USE bool uetd_explorer_sum_up(struct uetd_explorer *explorer);

#endif
