#include "rules/rules.h"

#include "base/text.h"

#include <string.h>

#define CHECKABLE NULL
#define RULE(family, number, level, grade, section, sources, text, why_not) \
    {#family "-" #number, UETD_LEVEL_##level, UETD_GRADE_##grade, section, sources, text, why_not},

const struct uetd_rule uetd_rules[UETD_RULE_COUNT] = {
#include "rules/all.def"
};

bool uetd_rule_find(const char *id, enum uetd_rule_id *rule, struct uetd_error *error)
{
    /* Every generated script names rules, so the last digits sift them first. */
    static const char numbers[UETD_RULE_COUNT][sizeof "000"] = {
#undef RULE
#define RULE(family, number, ...) #number,
#include "rules/all.def"
    };
    const char *number = id + strlen(id) - strnlen(id, strlen("000"));
    for (size_t i = 0; strlen(number) == strlen("000") && i < UETD_RULE_COUNT; i++) {
        if (memcmp(number, numbers[i], sizeof numbers[i]) == 0 &&
            uetd_text_same(id, uetd_rules[i].id)) {
            *rule = (enum uetd_rule_id)i;
            return true;
        }
    }
    struct uetd_nearest nearest = {.typed = id};
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        uetd_nearest_offer(&nearest, uetd_rules[i].id);
    uetd_nearest_error(&nearest, "rule", error);
    return false;
}

enum uetd_severity uetd_rule_severity(enum uetd_rule_id rule)
{
    return uetd_rules[rule].level == UETD_LEVEL_MUST && uetd_rules[rule].grade == UETD_GRADE_A
               ? UETD_SEVERITY_FAIL
               : UETD_SEVERITY_WARN;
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
