#include "cli/command.h"
#include "cli/list_fields.h"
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

static const char *const formats[] = {"text", "json", "markdown", NULL};

static bool list_keys(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    unsigned format = TEXT;
    if (!uetd_argument_choice(arguments, "format", formats, &format, error))
        return false;
    if (format == JSON || arguments->operand_count > 2)
        return UETD_FAIL(error, "keys are listed as text or markdown, for one section or for all");
    const char *section = arguments->operand_count == 2 ? arguments->operands[1] : NULL;
    return uetd_keys_print(section, format == MARKDOWN, stdout, error);
}

static bool list_statements(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    unsigned format = TEXT;
    if (!uetd_argument_choice(arguments, "format", formats, &format, error))
        return false;
    if (format == JSON || arguments->operand_count > 2)
        return UETD_FAIL(error, "statements are listed as text or markdown, for one bench at most");
    const char *bench = arguments->operand_count == 2 ? arguments->operands[1] : NULL;
    return uetd_statements_print(bench, format == MARKDOWN, stdout, error);
}

static bool list_fields(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    unsigned format = TEXT;
    if (!uetd_argument_choice(arguments, "format", formats, &format, error))
        return false;
    if (format == MARKDOWN || arguments->operand_count > 1)
        return UETD_FAIL(error, "fields are listed all at once, as text or json");
    return uetd_list_fields(format == JSON, stdout, error);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char *const lists[] = {"rules", "tests", "faults", "variants", "counts", NULL};
    unsigned list;
    unsigned format = TEXT;
    if (arguments->operand_count && uetd_text_same(arguments->operands[0], "keys"))
        return list_keys(arguments, error) ? UETD_EXIT_OK : UETD_EXIT_ERROR;
    if (arguments->operand_count && uetd_text_same(arguments->operands[0], "statements"))
        return list_statements(arguments, error) ? UETD_EXIT_OK : UETD_EXIT_ERROR;
    if (arguments->operand_count && uetd_text_same(arguments->operands[0], "fields"))
        return list_fields(arguments, error) ? UETD_EXIT_OK : UETD_EXIT_ERROR;
    if (arguments->operand_count != 1) {
        uetd_error_set(
            error,
            "say what to list: rules, tests, faults, variants, counts, fields, keys or statements");
        return UETD_EXIT_ERROR;
    }
    if (!uetd_text_choose(arguments->operands[0], lists, &list, error) ||
        !uetd_argument_choice(arguments, "format", formats, &format, error))
        return UETD_EXIT_ERROR;
    if (format == MARKDOWN && list != UETD_LISTING_RULES && list != UETD_LISTING_COUNTS) {
        uetd_error_set(error, "--format markdown is for rules, counts, keys and statements");
        return UETD_EXIT_ERROR;
    }
    struct uetd_library *library = uetd_library_load(error);
    if (!library)
        return UETD_EXIT_ERROR;
    bool listed = true;
    if (list == UETD_LISTING_COUNTS && format == JSON)
        listed = uetd_rule_counts_print_json(library, stdout) || UETD_FAIL_MEMORY(error);
    else if (list == UETD_LISTING_COUNTS)
        uetd_rule_counts_print(library, stdout);
    else if (format == MARKDOWN)
        uetd_rule_table_print(library, stdout);
    else
        listed = uetd_catalogue_list(library, (enum uetd_catalogue_listing)list, format == JSON,
                                     stdout, error);
    uetd_library_free(library);
    return listed ? UETD_EXIT_OK : UETD_EXIT_ERROR;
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
    .options =
        (const struct uetd_cli_option[]){
            {"format", "text|json|markdown", "what to print; markdown is the manual's tables"},
            {NULL, NULL, NULL},
        },
    .run = run,
};
