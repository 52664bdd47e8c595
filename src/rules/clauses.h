/*
 * How much of a rule is checked. A rule with several requirements has numbered clauses in
 * clauses.def. Each names a fault that breaks it, which `selftest` must see caught, or gives a
 * reason why there is none. Findings still name the whole rule.
 */
#ifndef UETD_RULES_CLAUSES_H
#define UETD_RULES_CLAUSES_H

#include "rules/rules.h"

/* The word with which the why_not of a rule or a clause starts. */
enum uetd_reason {
    UETD_REASON_NONE,           /* there is no why_not: it is checked */
    UETD_REASON_PERMISSION,     /* it allows something, so nothing can break it */
    UETD_REASON_SAME_AS,        /* it is judged under the rule that follows */
    UETD_REASON_HIDDEN,         /* neither packets nor the agent show it */
    UETD_REASON_UNKNOWN_LAYOUT, /* no source says where its bits are */
    UETD_REASON_DISPUTED,       /* the sources disagree, so every reading is accepted */
    UETD_REASON_UNTESTED,       /* it could be checked, and is not */
    UETD_REASON_INVALID
};

struct uetd_clause {
    enum uetd_rule_id rule;
    unsigned number; /* from 1 within its rule */
    const char *text;
    const char *fault;   /* its name; NULL if there is a why_not */
    const char *why_not; /* as that of a rule */
};

/* In the order of their rules; ended by a NULL text. */
extern const struct uetd_clause uetd_clauses[];

/* The clauses of one rule, which stand together. *count is 0 for a rule of one requirement. */
const struct uetd_clause *uetd_rule_clauses(enum uetd_rule_id rule, size_t *count);

/* why_not may be NULL. "same-as" is valid only before a rule that is checked. */
enum uetd_reason uetd_reason_of(const char *why_not);

/* Whether a device could break one of the rule's clauses, and no test would tell. */
bool uetd_rule_is_checked_in_part(enum uetd_rule_id rule);

#endif
