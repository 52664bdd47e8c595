#include "rules/rules.h"

#include "base/error.h"
#include "base/text.h"

#include <strings.h>

#define CHECKABLE NULL
#define RULE(family, number, level, grade, section, sources, text, ...)                     \
    {#family "-" #number,   UETD_LEVEL_##level, UETD_GRADE_##grade, section, sources, text, \
     .why_not = __VA_ARGS__},
#define OWN                                                                   \
    {                                                                         \
        "OWN-000", UETD_LEVEL_MUST, UETD_GRADE_A, "", "", "", .why_not = NULL \
    }
#define FOUR(entry) entry, entry, entry, entry

const struct uetd_rule uetd_rules[UETD_RULE_SLOTS] = {
#include "rules/all.def"
    FOUR(OWN), FOUR(OWN), FOUR(OWN), FOUR(OWN)};

bool uetd_rule_find(const char *id, enum uetd_rule_id *rule, struct uetd_error *error)
{
    /* A command line may have hundreds of tests' ids, and no rule is near to any. */
    if (strchr(id, '/'))
        return UETD_FAIL(error, "unknown rule '%.200s'", id);
    for (enum uetd_rule_id known = 0; known < UETD_RULE_COUNT; known++) {
        if (uetd_text_same(id, uetd_rules[known].id)) {
            *rule = known;
            return true;
        }
    }
    struct uetd_nearest nearest = {.typed = id};
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        uetd_nearest_offer(&nearest, uetd_rules[i].id);
    uetd_nearest_error(&nearest, "rule", error);
    return false;
}

bool uetd_rule_has_known_family(const char *id)
{
    size_t length = strcspn(id, "-_");
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        if (strncasecmp(id, uetd_rules[i].id, length) == 0 && uetd_rules[i].id[length] == '-')
            return true;
    return false;
}

enum uetd_edition uetd_rule_edition(const struct uetd_rule *rule)
{
    if (rule->grade != UETD_GRADE_A_LATER && rule->grade != UETD_GRADE_B_LATER)
        return UETD_EDITION_1_0;
    if (rule->since == UETD_EDITION_1_0)
        return UETD_EDITION_1_1;
    return rule->since;
}

const char *uetd_rule_why_it_warns(const struct uetd_rule *rule, enum uetd_edition edition)
{
    if (rule->level == UETD_LEVEL_UNSTATED)
        return "no source says whether the rule is a MUST";
    if (rule->level != UETD_LEVEL_MUST)
        return "the rule is no MUST";
    if (rule->grade != UETD_GRADE_A && rule->grade != UETD_GRADE_A_LATER)
        return "the rule is a MUST, but rests on one source or on inference";
    if (edition < uetd_rule_edition(rule))
        return "the rule is a MUST, but is known only from a later edition";
    if (rule->always_unproven)
        return "the rule is a MUST, but no breach of it can be proved from outside";
    return NULL;
}

enum uetd_severity uetd_severity_of(const struct uetd_rule *rule, enum uetd_edition edition,
                                    enum uetd_breach breach)
{
    if (breach == UETD_BREACH_UNPROVEN)
        return UETD_SEVERITY_WARN;
    if (breach == UETD_BREACH_HARM || !uetd_rule_why_it_warns(rule, edition))
        return UETD_SEVERITY_FAIL;
    return UETD_SEVERITY_WARN;
}

enum uetd_severity uetd_rule_severity(enum uetd_rule_id rule)
{
    return uetd_severity_of(&uetd_rules[rule], UETD_EDITION_1_0, UETD_BREACH_PLAIN);
}

const char *uetd_level_name(enum uetd_level level)
{
    static const char *const names[] = {"MUST", "SHOULD", "MAY", "?"};
    return names[level];
}

const char *uetd_grade_name(enum uetd_grade grade)
{
    static const char *const names[] = {"A", "A\u2020", "B", "B\u2020", "C"};
    return names[grade];
}

const char *uetd_edition_name(enum uetd_edition edition)
{
    static const char *const names[] = {"1.0", "1.0.1", "1.0.2", "1.0.3", "1.1"};
    return names[edition];
}

enum uetd_level uetd_level_named(const char *name)
{
    enum uetd_level level = UETD_LEVEL_MUST;
    while (level < UETD_LEVEL_UNSTATED && !uetd_text_same(name, uetd_level_name(level)))
        level++;
    return level;
}

enum uetd_edition uetd_edition_named(const char *name)
{
    enum uetd_edition edition = UETD_EDITION_1_1;
    while (edition > UETD_EDITION_1_0 && strcmp(name, uetd_edition_name(edition)) != 0)
        edition--;
    return edition;
}
