/* The catalogue as a page of the manual, in Markdown. */
#ifndef UETD_REPORT_RULE_TABLE_H
#define UETD_REPORT_RULE_TABLE_H

#include "script/library.h"

#include <stdio.h>

void uetd_rule_table_print(const struct uetd_library *library, FILE *stream);

#endif
