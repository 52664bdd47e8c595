/* Man pages, in the man(7) macros. They carry no date, so that a build can be reproduced. */
#include "cli/help/help.h"

#include <ctype.h>

static const char description[] =
    ".SH DESCRIPTION\n"
    "uetdrill tests a NIC, a switch, RTL or a software stack against the rules of Ultra Ethernet,\n"
    "and judges captured traffic by the same rules.\n"
    "The rules come from public sources, not from the text of the specification,\n"
    "and a pass is not the consortium's certification.\n"
    ".PP\n"
    "A verdict is\n.BR pass ,\n.BR fail ,\n.BR warn ,\n.B skip\n"
    "(the feature is not declared, or cannot be observed here) or\n.B inconclusive\n"
    "(the stimulus or the evidence fell short).\n";

static const char exit_status[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nNo failure.\n"
    ".TP\n.B 1\nA failure.\n"
    ".TP\n.B 2\nBad usage, unreadable input or a fault of the tester.\n"
    ".TP\n.B 3\nNothing could be judged, or a test was inconclusive.\n"
    ".PP\nWhere several apply, 2 comes before 1, and 1 before 3.\n";

static const char environment[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\n"
    "Output is coloured only on a terminal, and never if this is set and not empty.\n"
    ".TP\n.B TERM\n"
    "If it is\n.BR dumb ,\nthere is neither colour nor a progress line.\n"
    ".TP\n.B UETDRILL_SUITES\n"
    "The folder of the test suites, in place of the installed one.\n";

/* Text as it stands, and a line end. What is in backquotes becomes bold. */
static void print_text(const char *text, FILE *stream)
{
    bool bold = false;
    for (const char *next = text; *next; next++) {
        if (*next == '.' && (next == text || next[-1] == '\n'))
            fputs("\\&", stream);
        if (*next == '`')
            fputs((bold = !bold) ? "\\fB" : "\\fR", stream);
        else if (*next == '-')
            fputs("\\-", stream);
        else if (*next == '\'')
            fputs("\\(aq", stream);
        else if (*next == '\\')
            fputs("\\e", stream);
        else
            fputc(*next, stream);
    }
    fputc('\n', stream);
}

/* Names of options and files are not to be hyphenated. */
static void print_title(const char *command, FILE *stream)
{
    fputs(*command ? ".TH UETDRILL\\-" : ".TH UETDRILL", stream);
    for (; *command; command++)
        fputc(toupper((unsigned char)*command), stream);
    fputs(" 1 \"\" \"" PACKAGE_STRING "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n", stream);
}

static void print_example(const char *example, FILE *stream)
{
    fputs(".PP\n.EX\n", stream);
    print_text(example, stream);
    fputs(".EE\n", stream);
}

static void print_program(FILE *stream)
{
    print_title("", stream);
    fputs("uetdrill \\- " UETD_PURPOSE "\n"
          ".SH SYNOPSIS\n.B uetdrill\nCOMMAND [ARGUMENTS]\n.br\n"
          ".B uetdrill\n\\-\\-help | \\-\\-version\n",
          stream);
    fputs(description, stream);
    fputs(".SH COMMANDS\n", stream);
    for (const struct uetd_command *const *command = uetd_commands; *command; command++) {
        fprintf(stream, ".TP\n.BR uetdrill\\-%s (1)\n", (*command)->name);
        print_text((*command)->summary, stream);
    }
    fputs(exit_status, stream);
    fputs(environment, stream);
    fputs(".SH EXAMPLES\n", stream);
    for (const struct uetd_command *const *command = uetd_commands; *command; command++)
        print_example((*command)->example, stream);
    fputs(".SH SEE ALSO\nThe manual, in\n.I share/doc/uetdrill\nunder the prefix of the program.\n",
          stream);
}

static void print_command(const struct uetd_command *command, FILE *stream)
{
    char usage[UETD_USAGE_TEXT];
    print_title(command->name, stream);
    fprintf(stream, "uetdrill\\-%s \\- %c", command->name,
            tolower((unsigned char)*command->summary));
    print_text(command->summary + 1, stream);
    fprintf(stream, ".SH SYNOPSIS\n.B uetdrill %s\n", command->name);
    print_text(uetd_command_usage(command, usage), stream);
    if (command->details) {
        fputs(".SH DESCRIPTION\n", stream);
        print_text(command->details, stream);
    }
    fputs(".SH OPTIONS\n", stream);
    for (const struct uetd_cli_option *option = command->options; option->name; option++) {
        fputs(".TP\n.B ", stream);
        print_text(uetd_option_usage(option, usage), stream);
        print_text(option->help, stream);
    }
    fputs(".TP\n.B \\-\\-help\nshow the usage\n.SH EXAMPLES\n", stream);
    print_example(command->example, stream);
    fputs(".SH SEE ALSO\n.BR uetdrill (1),\nfor the exit status and the environment.\n", stream);
}

void uetd_help_man_page(const struct uetd_command *command, FILE *stream)
{
    if (command)
        print_command(command, stream);
    else
        print_program(stream);
}
