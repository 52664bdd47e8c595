/*
 * How every oracle puts a rule to the test. A rule says what it saw; the oracle that it belongs to
 * adds where that was, and the ledger what it weighs.
 *
 * Each macro takes an oracle, which is any struct with a member `reporter`.
 */
#ifndef UETD_ORACLE_REPORT_H
#define UETD_ORACLE_REPORT_H

#include "ledger/ledger.h"

struct uetd_reporter {
    uint64_t *occasions; /* by rule */
    /* Makes a finding of the text, about whatever `oracle` has in hand. */
    void (*record)(void *oracle, enum uetd_rule_id rule, enum uetd_breach breach, const char *text);
    void *oracle;
};

/* Formats the message and has it recorded. Always false, for "the rule did not hold". */
UETD_PRINTF(4, 5)
bool uetd_reporter_report(const struct uetd_reporter *reporter, enum uetd_rule_id rule,
                          enum uetd_breach breach, const char *format, ...);

/* Counts an occasion of the rule, and passes `holds` on. */
static inline bool uetd_reporter_test(const struct uetd_reporter *reporter, enum uetd_rule_id rule,
                                      bool holds)
{
    reporter->occasions[rule]++;
    return holds;
}

/* Lets a caller ignore the value of UETD_REQUIRE without a warning. */
static inline bool uetd_reporter_outcome(bool held)
{
    return held;
}

/* Counts the occasion, reports unless the rule holds, and says whether it did. */
#define UETD_REQUIRE_AS(oracle, rule, breach, holds, ...)                         \
    uetd_reporter_outcome(uetd_reporter_test(&(oracle)->reporter, rule, holds) || \
                          UETD_REPORT_AS(oracle, rule, breach, __VA_ARGS__))
#define UETD_REQUIRE(oracle, rule, holds, ...) \
    UETD_REQUIRE_AS(oracle, rule, UETD_BREACH_PLAIN, holds, __VA_ARGS__)

/* Its two halves, for a rule that has several messages or counts its occasions elsewhere. */
#define UETD_BREAKS(oracle, rule, holds) (!uetd_reporter_test(&(oracle)->reporter, rule, holds))
#define UETD_REPORT_AS(oracle, rule, breach, ...) \
    uetd_reporter_report(&(oracle)->reporter, rule, breach, __VA_ARGS__)
#define UETD_REPORT(oracle, rule, ...) UETD_REPORT_AS(oracle, rule, UETD_BREACH_PLAIN, __VA_ARGS__)

/* A plain breach if the evidence proves it, else an unproven one. */
static inline enum uetd_breach uetd_breach_if(bool proven)
{
    return proven ? UETD_BREACH_PLAIN : UETD_BREACH_UNPROVEN;
}

#endif
