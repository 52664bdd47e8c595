/* How many rules there are, how many are checked, and how many can fail a device: `list counts`. */
#ifndef UETD_REPORT_RULE_COUNTS_H
#define UETD_REPORT_RULE_COUNTS_H

#include "script/library.h"

#include <jansson.h>
#include <stdio.h>

/* A table in Markdown, whose columns are aligned so that it also reads as text. */
void uetd_rule_counts_print(const struct uetd_library *library, FILE *stream);

/* An array with an object for each row. NULL when memory runs out. */
UETD_MUST_USE json_t *uetd_rule_counts_json(const struct uetd_library *library);

#endif
