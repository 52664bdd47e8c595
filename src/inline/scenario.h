/*
 * The `inline` bench: one case of a scenario. Its script runs between one packet and the next, so a
 * tamper line that it adds on seeing a request is in time for the answer. `out` is what the device
 * of the variable `side` sends, the DUT if there is none; `in` is what the other sends to it.
 */
#ifndef UETD_INLINE_SCENARIO_H
#define UETD_INLINE_SCENARIO_H

#include "inline/inline.h"
#include "inline/workload.h"
#include "runner/bench.h"

#define UETD_SCENARIO_LONGEST_WAIT ((int64_t)UETD_SECOND * 3600 * 24)
#define UETD_SCENARIO_LATE \
    "this host held a packet for more than half a device's RTO (see `uetdrill doctor --peer`)"

struct uetd_kept_sighting {
    const char *name;
    bool seen;
    struct uetd_sighting sighting;
};

struct uetd_scenario {
    struct uetd_case *run;
    struct uetd_inline *in_line;
    struct uetd_device_pair *pair;
    struct uetd_line *line;
    struct uetd_figures *figures; /* of this case */

    /* Between models, these last as long as the case. */
    struct uetd_inline own_run;
    const struct uetd_profile *own_peer;

    /* The longer of the two devices'. */
    uetd_time timeout, grace, rto;

    bool going; /* the devices have been started, and the workload if there is one */
    bool has_workload;
    struct uetd_workload workload;
    uetd_time start;
    bool has_debtor; /* the device that the script's finding is against */
    enum uetd_line_side debtor;
    UETD_ARRAY(struct uetd_kept_sighting) kept;
    UETD_ARRAY(const struct uetd_statement *) prohibitions;
};

/* values.c */
UETD_MUST_USE bool uetd_scenario_value(const struct uetd_scope *scope, const struct uetd_node *node,
                                       int64_t *value);
/* Gives a packet the name after `as`, if the statement has one. NULL is a packet that did not come.
 */
UETD_MUST_USE bool uetd_scenario_keep(struct uetd_scenario *scenario,
                                      const struct uetd_statement *statement,
                                      const struct uetd_sighting *sighting);

/* waiting.c. False, or UETD_WAIT_ERROR, ends the case. */
/* Lets the next packet pass. With `more`, a workload whose round is over starts another. */
UETD_MUST_USE enum uetd_wait uetd_scenario_next(struct uetd_scenario *scenario, uetd_time deadline,
                                                bool more, struct uetd_sighting *sighting);
/* Lets all packets pass until the deadline. */
UETD_MUST_USE bool uetd_scenario_forward(struct uetd_scenario *scenario, uetd_time deadline,
                                         bool more);

/* Waits for what the devices still owe, and has the umpire judge what does not come. */
UETD_MUST_USE bool uetd_scenario_settle(struct uetd_scenario *scenario);
/* A device is blamed for silence only if it shows that it is still there. */
UETD_MUST_USE bool uetd_scenario_prove_life(struct uetd_scenario *scenario,
                                            enum uetd_line_side side);
/* Whether this host held a packet for so long that a device may have given up on it. */
bool uetd_scenario_was_late(const struct uetd_scenario *scenario);

/* expect.c */
uetd_executor uetd_scenario_await;
uetd_executor uetd_scenario_expect;
/* Holds a packet against each `expect no`. */
UETD_MUST_USE bool uetd_scenario_check_prohibitions(struct uetd_scenario *scenario,
                                                    const struct uetd_sighting *sighting);
/* Skips the case if the statement asks for what TSS hides, and there are no keys. */
UETD_MUST_USE bool uetd_scenario_can_see(struct uetd_scenario *scenario,
                                         const struct uetd_statement *statement);

#endif
