/* What the parts of `selftest` share. */
#ifndef UETD_RUNNER_SELFTEST_STATE_H
#define UETD_RUNNER_SELFTEST_STATE_H

#include "runner/selftest/selftest.h"

struct uetd_selftest_standing {
    bool selected;
    bool has_baseline;
    uint64_t traffic;          /* a digest, with the plain model */
    struct uetd_error problem; /* with the plain model; empty if it passed */
    uint64_t caught;           /* bit n: it caught a fault under covers[n] */
};

/* What the faults of one rule came to. */
struct uetd_selftest_proof {
    bool caught;
    bool failed;
    bool harmed; /* one failed, though a plain breach warns */
    bool spared; /* one only warned, though a plain breach fails */
};

struct uetd_selftest {
    const struct uetd_library *library;
    char *const *suites;
    size_t suite_count;
    struct uetd_session session;
    struct uetd_selftest_standing *standings; /* one for each test */
    bool wanted[UETD_RULE_SLOTS];
    struct uetd_selftest_proof proofs[UETD_RULE_COUNT];
    struct uetd_report *report;
    struct uetd_error *error;
};

/* selftest.c */
bool uetd_selftest_has_suite(const struct uetd_selftest *selftest, const char *suite);

/* The first thing that was wrong; empty if the test passed with no warning. */
void uetd_selftest_describe(const struct uetd_outcome *outcome, struct uetd_error *problem);

/* Reports "kind/name", as failed unless the problem is empty. */
UETD_MUST_USE bool uetd_selftest_add_line(struct uetd_selftest *selftest, const char *kind,
                                          const char *name, struct uetd_result result,
                                          const char *problem);

/* draws.c: runs the selected tests on devices drawn from the seed. They need their baselines. */
UETD_MUST_USE bool uetd_selftest_draws(struct uetd_selftest *selftest);

/* rules.c: marks the rules of the selected suites as wanted; then, after the faults, judges them.
 */
void uetd_selftest_want_rules(struct uetd_selftest *selftest);
UETD_MUST_USE bool uetd_selftest_rules(struct uetd_selftest *selftest);
void uetd_selftest_offer_suites(struct uetd_nearest *nearest);

#endif
