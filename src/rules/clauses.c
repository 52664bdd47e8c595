#include "rules/clauses.h"

#include <stdio.h>
#include <string.h>

#define FAULT(name) .fault = name
#define WHY_NOT(reason) .why_not = reason
#define NO_FAULT WHY_NOT("untested: no fault shows that a breach is caught")
#define CLAUSE(family, rule, number, text, proof) {RULE_##family##_##rule, number, text, proof},

const struct uetd_clause uetd_clauses[] = {
#include "rules/clauses.def"
    {.text = NULL},
};

const struct uetd_clause *uetd_rule_clauses(enum uetd_rule_id rule, size_t *count)
{
    const struct uetd_clause *first = uetd_clauses;
    while (first->text && first->rule != rule)
        first++;
    *count = 0;
    while (first[*count].text && first[*count].rule == rule)
        ++*count;
    return first;
}

static bool starts_with_checked_rule(const char *text)
{
    char id[sizeof "WIRE-000"];
    enum uetd_rule_id rule;
    struct uetd_error ignored;
    snprintf(id, sizeof id, "%.*s", (int)strcspn(text, ":, "), text);
    return uetd_rule_find(id, &rule, &ignored) && !uetd_rules[rule].why_not;
}

enum uetd_reason uetd_reason_of(const char *why_not)
{
    static const char *const names[] = {"checked",        "permission", "same-as", "hidden",
                                        "unknown-layout", "disputed",   "untested"};
    if (!why_not)
        return UETD_REASON_NONE;
    for (enum uetd_reason reason = UETD_REASON_PERMISSION; reason < UETD_REASON_INVALID; reason++) {
        const char *name = names[reason];
        if (strncmp(why_not, name, strlen(name)) != 0)
            continue;
        const char *rest = why_not + strlen(name);
        if (reason == UETD_REASON_SAME_AS && *rest == ' ' && starts_with_checked_rule(rest + 1))
            return reason;
        if (reason != UETD_REASON_SAME_AS && *rest == ':')
            return reason;
    }
    return UETD_REASON_INVALID;
}

bool uetd_rule_is_checked_in_part(enum uetd_rule_id rule)
{
    size_t count;
    const struct uetd_clause *clauses = uetd_rule_clauses(rule, &count);
    for (size_t i = 0; i < count; i++)
        if (uetd_reason_of(clauses[i].why_not) > UETD_REASON_SAME_AS)
            return true;
    return false;
}
