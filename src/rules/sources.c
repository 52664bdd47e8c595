#include "rules/sources.h"

#include <ctype.h>
#include <string.h>

#define SOURCE(families, key, where) {families, key, where},

const struct uetd_rule_source uetd_sources[] = {
#include "rules/sources.def"
    {NULL, NULL, NULL},
};

static bool has_word(const char *text, const char *word, size_t length)
{
    while (*text) {
        size_t found = 0;
        while (isalnum((unsigned char)text[found]) || text[found] == '_')
            found++;
        if (found == length && memcmp(text, word, length) == 0)
            return true;
        text += found ? found : 1;
    }
    return false;
}

bool uetd_rule_cites(enum uetd_rule_id id, const struct uetd_rule_source *source)
{
    const struct uetd_rule *rule = &uetd_rules[id];
    size_t length = strlen(source->key);
    if (!has_word(source->families, rule->id, strcspn(rule->id, "-")))
        return false;
    return has_word(rule->sources, source->key, length) ||
           (rule->notes && has_word(rule->notes, source->key, length));
}
