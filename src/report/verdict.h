/* From a ledger to a test of the results: overrides and --strict are applied here and only here. */
#ifndef UETD_REPORT_VERDICT_H
#define UETD_REPORT_VERDICT_H

#include "report/results.h"

/* Both use the memory, overrides and strictness of the results, and do not add the test to them. */
struct uetd_test_record uetd_verdict_of_result(struct uetd_results *results,
                                               const struct uetd_result *result);
struct uetd_test_record uetd_verdict_of_rule(struct uetd_results *results,
                                             const struct uetd_ledger *ledger,
                                             enum uetd_rule_id rule);

/* Whether the rule had an occasion, a finding or a skip. */
bool uetd_verdict_arose(const struct uetd_ledger *ledger, enum uetd_rule_id rule);

/* Adds the ledger's notes, measurements and plot. */
void uetd_verdict_remarks(struct uetd_arena *arena, struct uetd_remarks *remarks,
                          const struct uetd_ledger *ledger);

#endif
