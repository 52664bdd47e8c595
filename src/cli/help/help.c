#include "cli/help/help.h"

#include "cli/embedded.h"

#include <string.h>

enum {
    LINE_WIDTH = 80,
    OPTION_WIDTH = 30,
};

const char *uetd_option_usage(const struct uetd_cli_option *option, char text[UETD_USAGE_TEXT])
{
    const char *value = option->value ? option->value : "";
    snprintf(text, UETD_USAGE_TEXT, "--%s%s%s", option->name, *value && *value != '[' ? " " : "",
             value);
    return text;
}

const char *uetd_command_usage(const struct uetd_command *command, char text[UETD_USAGE_TEXT])
{
    bool options = command->options->name != NULL;
    snprintf(text, UETD_USAGE_TEXT, "%s%s%s", command->operands,
             *command->operands && options ? " " : "", options ? "[OPTIONS]" : "");
    return text;
}

void uetd_help_overview(FILE *stream)
{
    fputs("uetdrill: " UETD_PURPOSE "\n\nUsage: uetdrill COMMAND [ARGUMENTS]\n\n", stream);
    for (const struct uetd_command *const *command = uetd_commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\n`uetdrill COMMAND --help` shows a command's options and an example.\n"
          "Exit status: 0 no failure, 1 a failure, 2 an error, 3 nothing judged or inconclusive.\n",
          stream);
}

/* The line has been filled up to `indent`, and further ones start there too. */
static void print_wrapped(const char *text, int indent, FILE *stream)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            fprintf(stream, "\n%*s", indent, "");
            column = indent;
        }
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    fputc('\n', stream);
}

void uetd_help_command(const struct uetd_command *command, FILE *stream)
{
    char usage[UETD_USAGE_TEXT];
    fprintf(stream, "Usage: uetdrill %s %s\n\n%s.\n\n", command->name,
            uetd_command_usage(command, usage), command->summary);
    if (command->details) {
        print_wrapped(command->details, 0, stream);
        fputc('\n', stream);
    }
    for (const struct uetd_cli_option *option = command->options; option->name; option++) {
        if (strlen(uetd_option_usage(option, usage)) > OPTION_WIDTH)
            fprintf(stream, "  %s\n  %*s ", usage, OPTION_WIDTH, "");
        else
            fprintf(stream, "  %-*s ", OPTION_WIDTH, usage);
        print_wrapped(option->help, OPTION_WIDTH + 3, stream);
    }
    fputs(command->options->name ? "\nExample:\n" : "Example:\n", stream);
    for (const char *line = command->example; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        fprintf(stream, "  %.*s\n", length, line);
        line += length;
    }
}

/* The fixed script, and the function through which it reads the table. */
static void print_completion(FILE *stream)
{
    fputs(uetd_completion_sh, stream);
    fputs("\n_uetdrill_describe() {\n    commands='", stream);
    for (const struct uetd_command *const *command = uetd_commands; *command; command++)
        fprintf(stream, "%s%s", (*command)->name, command[1] ? " " : "'\n    case $1 in\n");
    for (const struct uetd_command *const *command = uetd_commands; *command; command++) {
        fprintf(stream, "    %s)\n        operands='%s'\n        options=(", (*command)->name,
                (*command)->operands);
        for (const struct uetd_cli_option *option = (*command)->options; option->name; option++)
            fprintf(stream, "[--%s]='%s' ", option->name, option->value ? option->value : "");
        fputs("[--help]='')\n        ;;\n", stream);
    }
    fputs("    esac\n}\n", stream);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    bool man = uetd_argument(arguments, "man") != NULL;
    bool completion = uetd_argument(arguments, "bash-completion") != NULL;
    const struct uetd_command *command = NULL;
    if (completion && (man || arguments->operand_count))
        return UETD_REFUSE(error, "--bash-completion takes nothing else");
    if (arguments->operand_count > 1)
        return UETD_REFUSE(error, "name one command at most");
    if (arguments->operand_count && !(command = uetd_command_find(arguments->operands[0], error)))
        return UETD_EXIT_ERROR;
    if (completion)
        print_completion(stdout);
    else if (man)
        uetd_help_man_page(command, stdout);
    else if (command)
        uetd_help_command(command, stdout);
    else
        uetd_help_overview(stdout);
    return UETD_EXIT_OK;
}

const struct uetd_command uetd_command_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Show the commands, or the usage of one",
    .details = "`make install` installs the man pages and the completion. These options give them "
               "to a program that is not installed.",
    .example = "uetdrill help run --man | man -l -\nsource <(uetdrill help --bash-completion)",
    .options =
        (const struct uetd_cli_option[]){
            {"man", NULL, "print the man page instead"},
            {"bash-completion", NULL, "print the script that lets bash complete commands"},
            {0}},
    .run = run,
};
