/*
 * The requirement catalogue. Each entry of a .def file is
 *
 *     RULE(family, number, level, grade, section, sources, text, why_not)
 *
 * why_not is CHECKABLE, and `selftest` then demands a fault that the rule catches; or it is a
 * string that starts with "permission", "hidden", "unknown-layout" or "same-as RULE".
 */
#ifndef UETD_RULES_RULES_H
#define UETD_RULES_RULES_H

#include <uetdrill/base.h>

enum uetd_rule_id {
#define RULE(family, number, ...) RULE_##family##_##number,
#include "rules/all.def"
#undef RULE
    UETD_RULE_COUNT
};

enum uetd_level {
    UETD_LEVEL_MUST,
    UETD_LEVEL_SHOULD,
    UETD_LEVEL_MAY,
    UETD_LEVEL_UNSTATED
};

/* _LATER: the evidence is from UEC 1.0.3 or 1.1 alone, shown as a dagger. */
enum uetd_grade {
    UETD_GRADE_A,
    UETD_GRADE_A_LATER,
    UETD_GRADE_B,
    UETD_GRADE_B_LATER,
    UETD_GRADE_C
};

enum uetd_severity {
    UETD_SEVERITY_WARN,
    UETD_SEVERITY_FAIL
};

/* What a profile may make of a rule's findings. */
enum uetd_override {
    UETD_OVERRIDE_NONE,
    UETD_OVERRIDE_FAIL,
    UETD_OVERRIDE_WARN,
    UETD_OVERRIDE_OFF
};

struct uetd_rule {
    const char *id; /* "PDS-064" */
    enum uetd_level level;
    enum uetd_grade grade;
    const char *section;
    const char *sources;
    const char *text;
    const char *why_not; /* NULL if it can be checked */
};

extern const struct uetd_rule uetd_rules[UETD_RULE_COUNT];

/* The error names the nearest known id. */
UETD_MUST_USE bool uetd_rule_find(const char *id, enum uetd_rule_id *rule,
                                  struct uetd_error *error);

/* Fail for a grade A MUST, else warn. A finding may know better: wrong memory always fails. */
enum uetd_severity uetd_rule_severity(enum uetd_rule_id rule);

const char *uetd_level_name(enum uetd_level level);
const char *uetd_grade_name(enum uetd_grade grade);

#endif
