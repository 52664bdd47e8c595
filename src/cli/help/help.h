/* The table of commands as --help, as man pages and as bash completion. */
#ifndef UETD_CLI_HELP_HELP_H
#define UETD_CLI_HELP_HELP_H

#include "cli/command.h"

#include <stdio.h>

#define UETD_PURPOSE "conformance and fuzz tests for Ultra Ethernet (UEC 1.0)"

enum {
    UETD_USAGE_TEXT = 160
};

/* "--dut FILE.ini", "--strict[=must]"; and "CAPTURE... [OPTIONS]". Both return the buffer. */
const char *uetd_option_usage(const struct uetd_cli_option *option, char text[UETD_USAGE_TEXT]);
const char *uetd_command_usage(const struct uetd_command *command, char text[UETD_USAGE_TEXT]);

void uetd_help_overview(FILE *stream);
void uetd_help_command(const struct uetd_command *command, FILE *stream);

/* uetdrill-COMMAND(1); for NULL, uetdrill(1). */
void uetd_help_man_page(const struct uetd_command *command, FILE *stream);

#endif
