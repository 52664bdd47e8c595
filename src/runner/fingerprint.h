/* Which findings of a live case the path could explain, and what two runs of it can share. */
#ifndef UETD_RUNNER_FINGERPRINT_H
#define UETD_RUNNER_FINGERPRINT_H

#include "runner/bench.h"

/* Whether loss, repeats or reordering could have caused the present case's breach of the rule. */
bool uetd_path_could_explain(const struct uetd_case *run, enum uetd_rule_id rule);

/* For a finding of the present case, whose frames are those of the recording from `first_frame`. */
struct uetd_fingerprint uetd_fingerprint_of(const struct uetd_case *run,
                                            const struct uetd_finding *finding, size_t first_frame);

/*
 * Whether the frames from `first_frame` show that the path lost, repeated and reordered nothing.
 * False also where they cannot show it, as when the script itself resends.
 */
bool uetd_path_was_orderly(const struct uetd_case *run, size_t first_frame);

#endif
