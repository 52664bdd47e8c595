#include "base/error.h"
#include "base/foreign.h"
#include "cli/help/help.h"
#include "cli/options/inputs.h"
#include "os/counter_store.h"
#include "os/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Before any work starts, so that no output can take the place of a file that is yet to be read. */
static void protect_inputs(const struct uetd_arguments *arguments)
{
    const struct uetd_cli_option *options = arguments->command->options;
    uetd_output_keep_inputs();
    uetd_output_protect("/dev/stdin");
    for (size_t i = 0; i < arguments->operand_count; i++)
        uetd_output_protect(arguments->operands[i]);
    for (size_t i = 0; i < UETD_OPTION_LIMIT && options[i].name; i++)
        if (arguments->values[i] && strcmp(options[i].name, "out") != 0)
            uetd_output_protect(arguments->values[i]);
}

static enum uetd_exit run(const struct uetd_command *command, int argc, char **argv,
                          struct uetd_error *error)
{
    struct uetd_arguments arguments;
    if (!uetd_arguments_parse(command, argc, argv, &arguments, error))
        return UETD_EXIT_ERROR;
    if (arguments.help) {
        uetd_help_command(command, stdout);
        return UETD_EXIT_OK;
    }
    protect_inputs(&arguments);
    struct uetd_cli_inputs inputs = {0};
    arguments.inputs = &inputs;
    enum uetd_exit status = command->run(&arguments, error);
    uetd_cli_inputs_free(&inputs);
    return uetd_counter_store_is_sound(error) ? status : UETD_EXIT_ERROR;
}

static enum uetd_exit dispatch(int argc, char **argv, struct uetd_error *error)
{
    if (argc < 2) {
        uetd_help_overview(stderr);
        return UETD_EXIT_ERROR;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        uetd_help_overview(stdout);
        return UETD_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0 || strcmp(name, "version") == 0) {
        puts(PACKAGE_STRING);
        return UETD_EXIT_OK;
    }
    const struct uetd_command *command = uetd_command_find(name, error);
    return command ? run(command, argc - 2, argv + 2, error) : UETD_EXIT_ERROR;
}

int main(int argc, char **argv)
{
    struct uetd_error error = {""};
    enum uetd_exit status = dispatch(argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != UETD_EXIT_ERROR) {
        uetd_error_set(&error, "standard output: %s", strerror(errno));
        status = UETD_EXIT_ERROR;
    }
    /* A command may have used the error for a trial that it recovered from. */
    if (*error.text && status >= UETD_EXIT_ERROR)
        uetd_foreign_line(stderr, "uetdrill: %s", error.text);
    return (int)status;
}
