/* From a ledger to a test of the results: overrides and --strict are applied here and only here. */
#ifndef UETD_REPORT_VERDICT_H
#define UETD_REPORT_VERDICT_H

#include "report/results.h"

struct uetd_policy {
    enum uetd_strict strict;
    uint8_t overrides[UETD_RULE_COUNT]; /* enum uetd_override */
};

/* Both give NULL when memory runs out. */
UETD_MUST_USE json_t *uetd_verdict_of_result(const struct uetd_policy *policy,
                                             const struct uetd_result *result);
UETD_MUST_USE json_t *uetd_verdict_of_rule(const struct uetd_policy *policy,
                                           const struct uetd_ledger *ledger,
                                           enum uetd_rule_id rule);

/* Whether the rule had an occasion, a finding or a skip. */
bool uetd_verdict_arose(const struct uetd_ledger *ledger, enum uetd_rule_id rule);

/* Adds to the object's "notes" and "measurements", and gives it "plot". False when memory runs out.
 */
UETD_MUST_USE bool uetd_verdict_remarks(json_t *object, const struct uetd_ledger *ledger);

#endif
