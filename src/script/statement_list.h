/* Lists the statements of scripts from their tables, for a terminal or for the manual. */
#ifndef UETD_SCRIPT_STATEMENT_LIST_H
#define UETD_SCRIPT_STATEMENT_LIST_H

#include "base/error.h"

#include <stdio.h>

/* Those of one bench; with NULL, those that every bench has. False if there is no such bench. */
UETD_MUST_USE bool uetd_statements_print(const char *bench, bool markdown, FILE *stream,
                                         struct uetd_error *error);

#endif
