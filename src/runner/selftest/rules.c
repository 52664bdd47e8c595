/* Holds the catalogue to what the faults showed, so that `explain` and the counts claim no more. */
#include "runner/selftest/state.h"

#include "rules/clauses.h"

#include <stdio.h>

enum {
    PROBLEM_TEXT = 4 * UETD_MESSAGE_TEXT
};

/* Which suite answers for which rules. */
static const struct {
    const char *prefix, *suite;
} families[] = {
    {"WIRE", "wire"}, {"PDS", "pds"},   {"SES", "ses"},   {"CMS", "cms"},  {"SW", "switch"},
    {"TSS", "tss"},   {"LLR", "link"},  {"CBFC", "link"}, {"NEG", "link"}, {"PFC", "link"},
    {"PHY", "link"},  {"ROCE", "roce"}, {"FI", "ses"},
};

static bool in_family(enum uetd_rule_id rule, size_t family)
{
    size_t length = strlen(families[family].prefix);
    return strncmp(uetd_rules[rule].id, families[family].prefix, length) == 0 &&
           uetd_rules[rule].id[length] == '-';
}

void uetd_selftest_offer_suites(struct uetd_nearest *nearest)
{
    for (size_t family = 0; family < UETD_COUNT(families); family++)
        uetd_nearest_offer(nearest, families[family].suite);
}

void uetd_selftest_want_rules(struct uetd_selftest *selftest)
{
    for (size_t family = 0; family < UETD_COUNT(families); family++) {
        if (!uetd_selftest_has_suite(selftest, families[family].suite))
            continue;
        for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++)
            selftest->wanted[rule] |= in_family(rule, family);
    }
}

static const char *flaw_of_rule(const struct uetd_rule *rule,
                                const struct uetd_selftest_proof *proof)
{
    if (rule->why_not)
        return uetd_reason_of(rule->why_not) == UETD_REASON_INVALID ? "has no valid why_not" : NULL;
    if (!proof->caught)
        return "has no fault that is caught, and no why_not";
    if (proof->harmed && !rule->harm)
        return "fails a fault as harm, and has no .harm to say so";
    if (proof->spared && !rule->unproven)
        return "only warns of a fault, and has no .unproven to say so";
    if ((rule->harm || proof->spared) && !proof->failed)
        return "is said to fail a device, and fails no fault";
    return NULL;
}

/* That the fault is caught under the rule is judged on the fault's own line. */
static const char *flaw_of_clause(const struct uetd_library *library,
                                  const struct uetd_clause *clauses, size_t index)
{
    const struct uetd_clause *clause = &clauses[index];
    struct uetd_error unknown;
    if (clause->number != index + 1)
        return "is out of sequence";
    if (clause->why_not)
        return uetd_reason_of(clause->why_not) == UETD_REASON_INVALID ? "has no valid why_not"
                                                                      : NULL;
    const struct uetd_deviation *fault =
        uetd_library_deviation(library, clause->fault, true, &unknown);
    if (!fault || !uetd_deviation_breaks(fault, clause->rule))
        return "names no fault that breaks its rule";
    for (size_t i = 0; i < index; i++)
        if (clauses[i].fault && strcmp(clauses[i].fault, clause->fault) == 0)
            return "shares its fault with another clause";
    return NULL;
}

static void judge_rule(const struct uetd_selftest *selftest, enum uetd_rule_id rule,
                       char problem[PROBLEM_TEXT])
{
    const char *id = uetd_rules[rule].id;
    const char *flaw = flaw_of_rule(&uetd_rules[rule], &selftest->proofs[rule]);
    if (flaw) {
        uetd_text_append(problem, PROBLEM_TEXT, "%s%s %s", *problem ? "; " : "", id, flaw);
        return;
    }
    size_t count;
    const struct uetd_clause *clauses = uetd_rule_clauses(rule, &count);
    for (size_t i = 0; i < count; i++) {
        flaw = flaw_of_clause(selftest->library, clauses, i);
        if (flaw)
            uetd_text_append(problem, PROBLEM_TEXT, "%s%s.%u %s", *problem ? "; " : "", id,
                             clauses[i].number, flaw);
    }
}

static bool judge_family(struct uetd_selftest *selftest, size_t family)
{
    char problem[PROBLEM_TEXT] = "";
    size_t checked = 0;
    size_t in_part = 0;
    size_t excused = 0;
    size_t untested = 0;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (!in_family(rule, family))
            continue;
        checked += selftest->proofs[rule].caught;
        in_part += selftest->proofs[rule].caught && uetd_rule_is_checked_in_part(rule);
        excused += uetd_rules[rule].why_not != NULL;
        untested += uetd_reason_of(uetd_rules[rule].why_not) == UETD_REASON_UNTESTED;
        judge_rule(selftest, rule, problem);
    }
    char title[UETD_MESSAGE_TEXT];
    snprintf(title, sizeof title,
             "%zu checked (%zu in part), %zu with a reason why not (%zu untested)", checked,
             in_part, excused, untested);
    return uetd_selftest_add_line(selftest, "rules", families[family].prefix,
                                  (struct uetd_result){.title = title}, problem);
}

bool uetd_selftest_rules(struct uetd_selftest *selftest)
{
    for (size_t family = 0; family < UETD_COUNT(families); family++)
        if (uetd_selftest_has_suite(selftest, families[family].suite) &&
            !judge_family(selftest, family))
            return false;
    return true;
}
