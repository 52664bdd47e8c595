#include "cli/command.h"
#include "cli/options/inputs.h"
#include "profile/profile.h"
#include "report/catalogue.h"

#include <string.h>

/* A test or a fault is the likeliest other thing to be named. */
static bool find_rule(const char *name, enum uetd_rule_id *rule, struct uetd_error *error)
{
    /* A clause, such as SES-099.1, stands for its rule. */
    char id[sizeof "a name that is longer than any id"];
    snprintf(id, sizeof id, "%.*s", (int)strcspn(name, "."), name);
    if (uetd_rule_find(id, rule, error))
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
    if (arguments->operand_count != 1)
        return UETD_REFUSE(error,
                           "name one rule, such as SES-014; `uetdrill list rules` shows them all");
    const struct uetd_profile *profile;
    if (!find_rule(arguments->operands[0], &rule, error) ||
        !uetd_argument_profile(arguments, "dut", &profile, error))
        return UETD_EXIT_ERROR;
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    if (!library)
        return UETD_EXIT_ERROR;
    struct uetd_catalogue_device device = {0};
    if (profile)
        device = (struct uetd_catalogue_device){profile->device.edition, profile->overrides[rule]};
    uetd_catalogue_explain(library, rule, profile ? &device : NULL, stdout);
    return UETD_EXIT_OK;
}

const struct uetd_command uetd_command_explain = {
    .name = "explain",
    .operands = "RULE",
    .summary = "Show a rule, its evidence and severity, and the tests and faults behind it",
    .example = "uetdrill explain SES-014",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "show the severity under this profile's edition and overrides"},
            {0}},
    .run = run,
};
