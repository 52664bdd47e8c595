/*
 * The few causes behind many failures. They follow from the tests alone, so merged and stored
 * results have them too. Findings share a cause if one wrong layout explains them, if they come
 * from one broken basic, or if they break the same rule. Tests that a basic blocked count towards
 * its cause, and so do tests that were inconclusive for one reason.
 */
#ifndef UETD_REPORT_CAUSES_CAUSES_H
#define UETD_REPORT_CAUSES_CAUSES_H

#include "report/format/print.h"

/* "causes", the most far-reaching first. NULL when memory runs out. */
UETD_MUST_USE json_t *uetd_causes_of(const json_t *tests);

/* How many of the tests a broken basic blocked. */
size_t uetd_count_blocked(const json_t *tests);

/* Prints nothing if there are none. */
void uetd_print_causes(const struct uetd_printer *printer, const json_t *results);

#endif
