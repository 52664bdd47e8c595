#include "cli/command.h"
#include "report/catalogue.h"

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char *const lists[] = {"rules", "tests", "faults", "variants", NULL};
    static const char *const formats[] = {"text", "json", NULL};
    unsigned list;
    unsigned json = 0;
    if (arguments->operand_count != 1) {
        uetd_error_set(error, "say what to list: rules, tests, faults or variants");
        return UETD_EXIT_ERROR;
    }
    if (!uetd_text_choose(arguments->operands[0], lists, &list, error) ||
        !uetd_argument_choice(arguments, "format", formats, &json, error))
        return UETD_EXIT_ERROR;
    struct uetd_library *library = uetd_library_load(error);
    bool listed =
        library && uetd_catalogue_list(library, (enum uetd_listing)list, json, stdout, error);
    uetd_library_free(library);
    return listed ? UETD_EXIT_OK : UETD_EXIT_ERROR;
}

const struct uetd_command uetd_command_list = {
    .name = "list",
    .operands = "rules|tests|faults|variants",
    .summary = "List the rules, tests, faults or variants",
    .details = "A rule is listed with its level, the grade of its evidence, and whether it is "
               "checked. A fault makes the model wrong in one way, and a variant makes it "
               "differently right; `run`, `serve` and `gen` take them by name.",
    .example = "uetdrill list rules --format json",
    .options =
        (const struct uetd_cli_option[]){
            {"format", "text|json", "what to print"},
            {NULL, NULL, NULL},
        },
    .run = run,
};
