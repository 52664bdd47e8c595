#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_overview(FILE *stream)
{
    fputs("uetdrill: conformance and fuzz tests for Ultra Ethernet (UEC 1.0)\n\n"
          "Usage: uetdrill COMMAND [ARGUMENTS]\n\n",
          stream);
    for (const struct uetd_command *const *command = uetd_commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\n`uetdrill COMMAND --help` shows a command's options and an example.\n"
          "Exit status: 0 no failure, 1 a failure, 2 an error, 3 nothing judged or inconclusive.\n",
          stream);
}

static void print_help(const struct uetd_command *command)
{
    printf("Usage: uetdrill %s %s%s[OPTIONS]\n\n%s.\n\n", command->name, command->operands,
           *command->operands ? " " : "", command->summary);
    for (const struct uetd_cli_option *option = command->options; option->name; option++) {
        const char *value = option->value ? option->value : "";
        char left[96];
        snprintf(left, sizeof left, "--%s%s%s", option->name, *value && *value != '[' ? " " : "",
                 value);
        printf("  %-30s %s\n", left, option->help);
    }
    printf("\nExample:\n  %s\n", command->example);
}

static enum uetd_exit run(const struct uetd_command *command, int argc, char **argv,
                          struct uetd_error *error)
{
    struct uetd_arguments arguments;
    if (!uetd_arguments_parse(command, argc, argv, &arguments, error))
        return UETD_EXIT_ERROR;
    if (!arguments.help)
        return command->run(&arguments, error);
    print_help(command);
    return UETD_EXIT_OK;
}

static enum uetd_exit dispatch(int argc, char **argv, struct uetd_error *error)
{
    if (argc < 2) {
        print_overview(stderr);
        return UETD_EXIT_ERROR;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout);
        return UETD_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return UETD_EXIT_OK;
    }
    struct uetd_nearest nearest = {.typed = name};
    for (const struct uetd_command *const *command = uetd_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return run(*command, argc - 2, argv + 2, error);
        uetd_nearest_offer(&nearest, (*command)->name);
    }
    uetd_nearest_error(&nearest, "command", error);
    return UETD_EXIT_ERROR;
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
        fprintf(stderr, "uetdrill: %s\n", error.text);
    return (int)status;
}
