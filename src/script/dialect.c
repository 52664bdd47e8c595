#include "script/dialect.h"

#include "base/array.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

const struct uetd_syntax uetd_common_statements[] = {
#define STATEMENT(verb, executor, flags, ...) {verb, UETD_COMMON | (flags), __VA_ARGS__},
#include "script/statements/common.def"
#undef STATEMENT
    {0},
};

static const struct uetd_dialect *const dialects[] = {
#define BENCH(name) &uetd_dialect_##name,
#include "script/benches.def"
};

const struct uetd_dialect *uetd_dialect_find(const char *name, struct uetd_error *error)
{
    struct uetd_nearest nearest = {.typed = name};
    for (size_t i = 0; i < UETD_COUNT(dialects); i++) {
        if (uetd_text_same(name, dialects[i]->name))
            return dialects[i];
        uetd_nearest_offer(&nearest, dialects[i]->name);
    }
    uetd_nearest_error(&nearest, "bench", error);
    return NULL;
}

const struct uetd_syntax *uetd_dialect_statement(const struct uetd_dialect *dialect,
                                                 const char *verb, struct uetd_error *error)
{
    const struct uetd_syntax *const tables[] = {dialect->statements, uetd_common_statements};
    for (size_t i = 0; i < UETD_COUNT(tables); i++)
        for (const struct uetd_syntax *syntax = tables[i]; syntax->verb; syntax++)
            if (uetd_text_same(verb, syntax->verb))
                return syntax;
    struct uetd_nearest nearest = {.typed = verb};
    for (size_t i = 0; i < UETD_COUNT(tables); i++)
        for (const struct uetd_syntax *syntax = tables[i]; syntax->verb; syntax++)
            uetd_nearest_offer(&nearest, syntax->verb);
    uetd_nearest_error(&nearest, "statement", error);
    return NULL;
}

bool uetd_words_have(const char *words, const char *word)
{
    for (const char *start = words;
         start && *word && (start = strchr(start, uetd_text_fold(*word))); start++) {
        if (start != words && start[-1] != ' ')
            continue;
        size_t length = 1;
        while (word[length] && uetd_text_fold(word[length]) == start[length])
            length++;
        if (!word[length] && (!start[length] || start[length] == ' '))
            return true;
    }
    return false;
}

void uetd_words_offer(const char *words, struct uetd_nearest *nearest)
{
    while (words && *(words += strspn(words, " "))) {
        char word[UETD_WORD_TEXT];
        size_t length = strcspn(words, " ");
        snprintf(word, sizeof word, "%.*s", (int)length, words);
        uetd_nearest_offer(nearest, word);
        words += length;
    }
}
