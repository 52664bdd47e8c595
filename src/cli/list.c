#include "cli/command.h"
#include "cli/list_fields.h"
#include "cli/options/inputs.h"
#include "profile/option.h"
#include "report/catalogue.h"
#include "report/rule_counts.h"
#include "report/rule_table.h"
#include "script/statement_list.h"

enum {
    TEXT,
    JSON,
    MARKDOWN
};

/* The first five are as enum uetd_catalogue_listing. */
static const char *const lists[] = {"rules",  "tests", "faults",     "variants", "counts",
                                    "fields", "keys",  "statements", NULL};

enum {
    LIST_FIELDS = UETD_LISTING_COUNTS + 1,
    LIST_KEYS,
    LIST_STATEMENTS
};

static bool list_catalogue(const struct uetd_arguments *arguments, enum uetd_catalogue_listing list,
                           unsigned format, struct uetd_error *error)
{
    if (format == MARKDOWN && list != UETD_LISTING_RULES && list != UETD_LISTING_COUNTS)
        return UETD_FAIL(error, "--format markdown is for rules, counts, keys and statements");
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    if (!library)
        return false;
    if (list == UETD_LISTING_COUNTS && format != JSON)
        uetd_rule_counts_print(library, stdout);
    else if (format == MARKDOWN)
        uetd_rule_table_print(library, stdout);
    else
        return uetd_catalogue_list(library, list, format == JSON, stdout, error);
    return true;
}

static bool print_list(const struct uetd_arguments *arguments, unsigned list, unsigned format,
                       struct uetd_error *error)
{
    const char *part = arguments->operand_count > 1 ? arguments->operands[1] : NULL;
    bool is_of_part = list == LIST_KEYS || list == LIST_STATEMENTS;
    if (is_of_part && (format == JSON || arguments->operand_count > 2))
        return UETD_FAIL(error, "%s are listed as text or markdown, for one %s or for all",
                         lists[list], list == LIST_KEYS ? "section" : "bench");
    if (list == LIST_KEYS)
        return uetd_keys_print(part, format == MARKDOWN, stdout, error);
    if (list == LIST_STATEMENTS)
        return uetd_statements_print(part, format == MARKDOWN, stdout, error);
    if (part)
        return UETD_FAIL(error, "%s are listed all at once", lists[list]);
    if (list != LIST_FIELDS)
        return list_catalogue(arguments, (enum uetd_catalogue_listing)list, format, error);
    if (format == MARKDOWN)
        return UETD_FAIL(error, "fields are listed all at once, as text or json");
    return uetd_list_fields(format == JSON, stdout, error);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char *const formats[] = {"text", "json", "markdown", NULL};
    unsigned list;
    unsigned format = TEXT;
    if (!arguments->operand_count)
        return UETD_REFUSE(
            error,
            "say what to list: rules, tests, faults, variants, counts, fields, keys or statements");
    return uetd_exit_unless(uetd_text_choose(arguments->operands[0], lists, &list, error) &&
                            uetd_argument_choice(arguments, "format", formats, &format, error) &&
                            print_list(arguments, list, format, error));
}

const struct uetd_command uetd_command_list = {
    .name = "list",
    .operands = "rules|tests|faults|variants|counts|fields|keys [SECTION]|statements [BENCH]",
    .summary = "List rules, tests, faults, variants, fields, keys or statements",
    .details = "A rule is listed with its level, the grade of its evidence, and whether it is "
               "checked; `counts` sums them up. A fault makes the model wrong in one way, and a "
               "variant makes it take another legal choice; `run`, `serve` and `gen` take them by "
               "name. Without a bench, the statements are those that every bench has.",
    .example = "uetdrill list rules --format json",
    .options = (const struct uetd_cli_option[]){{"format", "text|json|markdown",
                                                 "what to print; markdown is the manual's tables"},
                                                {0}},
    .run = run,
};
