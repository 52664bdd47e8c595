/* Refuses a line of --expect that names no test or rule, since it would excuse nothing in silence.
 */
#ifndef UETD_CLI_OPTIONS_EXPECTED_NAMES_H
#define UETD_CLI_OPTIONS_EXPECTED_NAMES_H

#include "report/expect.h"

/* A report's vet_expect; the context is the command's struct uetd_arguments. */
UETD_MUST_USE bool uetd_cli_vet_expect(const void *context, const struct uetd_expect *expect,
                                       struct uetd_error *error);

#endif
