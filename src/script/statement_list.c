#include "script/statement_list.h"

#include "script/dialect.h"

#include <string.h>

/* A list of options that is longer than this is printed once, and referred to from then on. */
enum {
    SHORT_LIST = 60
};

static void print_words(const char *words, const char *ending, FILE *stream)
{
    const char *separator = " `";
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        size_t length = strcspn(words, " ");
        fprintf(stream, "%s%.*s%s", separator, (int)length, words, ending);
        separator = " ";
        words += length;
    }
    fputc('`', stream);
}

/* An earlier statement whose options are the first of this one's; NULL if there is none. */
static const struct uetd_syntax *find_like(const struct uetd_syntax *table,
                                           const struct uetd_syntax *statement)
{
    for (; table < statement; table++)
        if (table->keys && strlen(table->keys) > SHORT_LIST &&
            strncmp(table->keys, statement->keys, strlen(table->keys)) == 0)
            return table;
    return NULL;
}

static void print_options(const struct uetd_syntax *table, const struct uetd_syntax *statement,
                          FILE *stream)
{
    const struct uetd_syntax *like = find_like(table, statement);
    const char *own = statement->keys;
    if (like) {
        own += strlen(like->keys);
        fprintf(stream, " the options of `%s`", like->verb);
    }
    if (own[strspn(own, " ")])
        print_words(own, "=", stream);
}

static void print_arguments(const struct uetd_syntax *table, const struct uetd_syntax *statement,
                            FILE *stream)
{
    if (statement->words)
        print_words(statement->words, "", stream);
    if (statement->keys)
        print_options(table, statement, stream);
    if (statement->flags & UETD_AS)
        fputs(" `as NAME`", stream);
    if (statement->flags & UETD_JUDGES)
        fputs(" `for RULE`", stream);
}

static void print_row(const struct uetd_syntax *table, const struct uetd_syntax *statement,
                      FILE *stream)
{
    fputs("| `", stream);
    for (const char *letter = statement->usage; *letter; letter++) {
        if (*letter == '|')
            fputc('\\', stream);
        fputc(*letter, stream);
    }
    fprintf(stream, "` | %s |", statement->help);
    print_arguments(table, statement, stream);
    fputs(" |\n", stream);
}

static void print_entry(const struct uetd_syntax *table, const struct uetd_syntax *statement,
                        FILE *stream)
{
    fprintf(stream, "%s\n    %s\n", statement->usage, statement->help);
    if (!statement->words && !statement->keys && !(statement->flags & (UETD_AS | UETD_JUDGES)))
        return;
    fputs("    Takes", stream);
    print_arguments(table, statement, stream);
    fputc('\n', stream);
}

bool uetd_statements_print(const char *bench, bool markdown, FILE *stream, struct uetd_error *error)
{
    const struct uetd_syntax *table = uetd_common_statements;
    if (bench) {
        const struct uetd_dialect *dialect = uetd_dialect_find(bench, error);
        if (!dialect)
            return false;
        table = dialect->statements;
    }
    if (markdown)
        fputs("| Statement | Meaning | Takes |\n|---|---|---|\n", stream);
    for (const struct uetd_syntax *statement = table; statement->verb; statement++) {
        if (markdown)
            print_row(table, statement, stream);
        else
            print_entry(table, statement, stream);
    }
    return true;
}
