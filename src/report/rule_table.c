#include "report/rule_table.h"

#include "report/catalogue.h"
#include "report/rule_counts.h"
#include "rules/clauses.h"
#include "rules/sources.h"

#include <string.h>

/* The rules with one prefix, which stand together in the catalogue. */
struct family {
    enum uetd_rule_id first, end;
    const char *name;
    int name_length;
};

static struct family family_from(enum uetd_rule_id first)
{
    const char *name = uetd_rules[first].id;
    size_t length = strcspn(name, "-");
    enum uetd_rule_id end = first;
    while (end < UETD_RULE_COUNT && strncmp(uetd_rules[end].id, name, length + 1) == 0)
        end++;
    return (struct family){first, end, name, (int)length};
}

static void print_cell(const char *text, FILE *stream)
{
    fputc(' ', stream);
    for (; *text; text++) {
        if (strchr("\\|*<[`~$&", *text))
            fputc('\\', stream);
        fputc(*text, stream);
    }
    fputs(" |", stream);
}

static void print_tests(const struct uetd_library *library, enum uetd_rule_id rule, FILE *stream)
{
    for (size_t i = 0; i < library->tests.count; i++)
        if (uetd_test_covers(library->tests.items[i], rule))
            fprintf(stream, " `%s`", library->tests.items[i]->id);
    fputs(" |", stream);
}

static void print_rule(const struct uetd_library *library, enum uetd_rule_id id, FILE *stream)
{
    const struct uetd_rule *rule = &uetd_rules[id];
    const char *why_not = uetd_catalogue_why_not(library, id);
    fprintf(stream, "| %s | %s | %s |", rule->id, uetd_level_name(rule->level),
            uetd_grade_name(rule->grade));
    print_cell(rule->section, stream);
    print_cell(rule->sources, stream);
    print_cell(rule->text, stream);
    if (why_not) {
        fputs(" **Not checked.**", stream);
        print_cell(why_not, stream);
    } else {
        if (uetd_rule_is_checked_in_part(id))
            fputs(" **In part.**", stream);
        print_tests(library, id, stream);
    }
    fputc('\n', stream);
}

static bool family_cites(struct family family, const struct uetd_rule_source *source)
{
    for (enum uetd_rule_id rule = family.first; rule < family.end; rule++)
        if (uetd_rule_cites(rule, source))
            return true;
    return false;
}

static void print_family(const struct uetd_library *library, struct family family, FILE *stream)
{
    fprintf(stream,
            "\n## %.*s\n\n| Rule | Level | Grade | Section | Sources | Text | Checked by |\n"
            "|---|---|---|---|---|---|---|\n",
            family.name_length, family.name);
    for (enum uetd_rule_id rule = family.first; rule < family.end; rule++)
        print_rule(library, rule, stream);
    fputs("\n| Source | Where |\n|---|---|\n", stream);
    for (const struct uetd_rule_source *source = uetd_sources; source->key; source++) {
        if (!family_cites(family, source))
            continue;
        fprintf(stream, "| %s |", source->key);
        print_cell(source->where, stream);
        fputc('\n', stream);
    }
}

void uetd_rule_table_print(const struct uetd_library *library, FILE *stream)
{
    fputs("# The rules of " PACKAGE_STRING "\n\n"
          "Made by `uetdrill list rules --format markdown`.\n"
          "[The rules and their evidence](rules.md) explains the columns.\n\n",
          stream);
    uetd_rule_counts_print(library, stream);
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule = family_from(rule).end)
        print_family(library, family_from(rule), stream);
}
