/*
 * The requirement catalogue, and the one function that says what a breach weighs. Each entry of a
 * .def file is
 *
 *     RULE(family, number, level, grade, section, sources, text, why_not, .member = value...)
 *
 * why_not is CHECKABLE, and `selftest` then demands a fault that the rule catches; or it is a
 * string that starts with one of the reasons of rules/clauses.h. The members that may follow are
 * those of struct uetd_rule from `notes` on.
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

/* The ids from UETD_RULE_COUNT on stand for the rules that one script declares for itself. */
enum {
    UETD_OWN_RULE_LIMIT = 16,
    UETD_RULE_SLOTS = UETD_RULE_COUNT + UETD_OWN_RULE_LIMIT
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

enum uetd_edition {
    UETD_EDITION_1_0,
    UETD_EDITION_1_0_1,
    UETD_EDITION_1_0_2,
    UETD_EDITION_1_0_3,
    UETD_EDITION_1_1 /* of evidence only: no profile can declare it */
};

/* What a finding showed. Oracles and scripts state this, and never a severity. */
enum uetd_breach {
    UETD_BREACH_PLAIN, /* the rule is broken */
    /*
     * Wrong data, a false success, a lost or repeated delivery, or a corrupt packet acted on. Also
     * what must end in one of these: a packet that no peer can read, a sender that overruns its
     * window.
     */
    UETD_BREACH_HARM,
    /* The sources disagree on this case of the rule, or the vantage point cannot prove it. */
    UETD_BREACH_UNPROVEN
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

/* `overrides` has one for each rule of the catalogue, or is NULL. */
static inline enum uetd_override uetd_override_of(const uint8_t *overrides, enum uetd_rule_id rule)
{
    return overrides && rule < UETD_RULE_COUNT ? overrides[rule] : UETD_OVERRIDE_NONE;
}

/* Whether a finding of this severity fails, once they are applied. */
static inline bool uetd_rule_fails(const uint8_t *overrides, enum uetd_rule_id rule,
                                   enum uetd_severity severity)
{
    enum uetd_override override = uetd_override_of(overrides, rule);
    return override == UETD_OVERRIDE_NONE ? severity == UETD_SEVERITY_FAIL
                                          : override == UETD_OVERRIDE_FAIL;
}

struct uetd_rule {
    const char *id; /* "PDS-064" */
    enum uetd_level level;
    enum uetd_grade grade;
    const char *section;
    const char *sources;
    const char *text;    /* the requirement alone, as findings quote it */
    const char *why_not; /* NULL if it can be checked */
    const char *notes;   /* on sources and disputes, for `explain`; this and the next may be NULL */
    const char *harm;    /* which breaches the suites take for harm */
    const char *unproven;    /* which they take for unproven */
    bool always_unproven;    /* that is true of every breach that can be seen */
    bool practice;           /* it is proved only on the practice layout of the UE TLVs */
    enum uetd_edition since; /* with a dagger: the edition of the evidence, if that is not 1.1 */
};

/* The slots of a script's own rules hold placeholders; see uetd_ledger_rule. */
extern const struct uetd_rule uetd_rules[UETD_RULE_SLOTS];

/* Finds a rule of the catalogue. The error names the nearest known id. */
UETD_MUST_USE bool uetd_rule_find(const char *id, enum uetd_rule_id *rule,
                                  struct uetd_error *error);

/* Whether the text, up to its first '-' or '_', names a family of the catalogue, such as PDS. */
bool uetd_rule_has_known_family(const char *id);

/* The earliest edition that is known to have the rule. */
enum uetd_edition uetd_rule_edition(const struct uetd_rule *rule);

/*
 * What a breach weighs in a device of that edition. Harm fails. So does a plain breach of a MUST
 * of grade A that the edition is known to have. All else warns.
 */
enum uetd_severity uetd_severity_of(const struct uetd_rule *rule, enum uetd_edition edition,
                                    enum uetd_breach breach);

/* Why a plain breach only warns under that edition; NULL if it fails. */
const char *uetd_rule_why_it_warns(const struct uetd_rule *rule, enum uetd_edition edition);

/* Whether a warning under the rule keeps a device from being certified. */
static inline bool uetd_rule_may_bind(const struct uetd_rule *rule)
{
    return rule->level == UETD_LEVEL_MUST || rule->level == UETD_LEVEL_UNSTATED;
}

/* That of a plain breach under UEC 1.0. */
enum uetd_severity uetd_rule_severity(enum uetd_rule_id rule);

const char *uetd_level_name(enum uetd_level level);
const char *uetd_grade_name(enum uetd_grade grade);
const char *uetd_edition_name(enum uetd_edition edition);

/* These two give UETD_LEVEL_UNSTATED and 1.0 for a name that is none. */
enum uetd_level uetd_level_named(const char *name);
enum uetd_edition uetd_edition_named(const char *name);

#endif
