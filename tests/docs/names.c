/* Whatever a user can write in a profile or a script is in the manual, as code. */
#include "profile/option.h"
#include "script/dialect.h"
#include "support/unit.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each word that stands between backticks in docs/, with a space on either side. */
static char *read_code_words(void)
{
    const char *source = getenv("UETDRILL_SOURCE");
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/docs/{,*/}*.md", source ? source : ".");
    glob_t pages;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &pages), 0);
    char *words;
    size_t length;
    FILE *stream = open_memstream(&words, &length);
    assert_non_null(stream);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        FILE *page = fopen(pages.gl_pathv[i], "r");
        assert_non_null(page);
        bool code = false;
        for (int c; (c = fgetc(page)) != EOF; code ^= c == '`')
            fputc(code && (isalnum(c) || c == '_') ? c : ' ', stream);
        fclose(page);
    }
    fclose(stream);
    globfree(&pages);
    return words;
}

static unsigned count_missing(const char *manual, const char *where, const char *words)
{
    unsigned missing = 0;
    while (words && *(words += strspn(words, " "))) {
        char word[UETD_WORD_TEXT];
        int length = (int)strcspn(words, " ");
        snprintf(word, sizeof word, " %.*s ", length, words);
        if (!strstr(manual, word)) {
            print_message("# %s: no page has%s\n", where, word);
            missing++;
        }
        words += length;
    }
    return missing;
}

static void every_key_of_a_profile(void **state)
{
    (void)state;
    char *manual = read_code_words();
    unsigned missing = 0;
    for (const struct uetd_section *const *section = uetd_sections; *section; section++) {
        missing += count_missing(manual, "sections", (*section)->name);
        for (const struct uetd_setting *key = (*section)->keys; key->name; key++)
            missing += count_missing(manual, (*section)->name, key->name);
    }
    free(manual);
    assert_int_equal(missing, 0);
}

static unsigned count_missing_statements(const char *manual, const struct uetd_syntax *statement)
{
    unsigned missing = 0;
    for (; statement->verb; statement++)
        missing += count_missing(manual, "statements", statement->verb) +
                   count_missing(manual, statement->verb, statement->words) +
                   count_missing(manual, statement->verb, statement->keys);
    return missing;
}

static void every_word_of_a_script(void **state)
{
    static const struct uetd_dialect *const dialects[] = {
#define BENCH(name) &uetd_dialect_##name,
#include "script/benches.def"
        NULL};
    (void)state;
    char *manual = read_code_words();
    unsigned missing = count_missing_statements(manual, uetd_common_statements);
    for (const struct uetd_dialect *const *each = dialects; *each; each++)
        missing += count_missing_statements(manual, (*each)->statements) +
                   count_missing(manual, (*each)->name, (*each)->values) +
                   count_missing(manual, (*each)->name, (*each)->functions) +
                   count_missing(manual, (*each)->name, (*each)->needs);
    free(manual);
    assert_int_equal(missing, 0);
}

UNIT_MAIN(cmocka_unit_test(every_key_of_a_profile), cmocka_unit_test(every_word_of_a_script))
