#include "cli/command.h"
#include "report/catalogue.h"

#include <string.h>

/* A test or a fault is the likeliest other thing to be named. */
static bool find_rule(const char *name, enum uetd_rule_id *rule, struct uetd_error *error)
{
    if (uetd_rule_find(name, rule, error))
        return true;
    if (!strpbrk(name, "0123456789") || strchr(name, '/'))
        uetd_error_set(error,
                       "'%.80s' is not the id of a rule, such as SES-014; `uetdrill list tests` "
                       "shows the rules of each test",
                       name);
    return false;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    enum uetd_rule_id rule;
    if (arguments->operand_count != 1) {
        uetd_error_set(error,
                       "name one rule, such as SES-014; `uetdrill list rules` shows them all");
        return UETD_EXIT_ERROR;
    }
    struct uetd_library *library =
        find_rule(arguments->operands[0], &rule, error) ? uetd_library_load(error) : NULL;
    if (!library)
        return UETD_EXIT_ERROR;
    uetd_catalogue_explain(library, rule, stdout);
    uetd_library_free(library);
    return UETD_EXIT_OK;
}

const struct uetd_command uetd_command_explain = {
    .name = "explain",
    .operands = "RULE",
    .summary = "Show a rule, its evidence, and the tests and faults behind it",
    .example = "uetdrill explain SES-014",
    .options = (const struct uetd_cli_option[]){{NULL, NULL, NULL}},
    .run = run,
};
