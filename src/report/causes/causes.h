/*
 * The few causes behind many failures. They follow from the tests alone, so merged and stored
 * results have them too. Findings share a cause if one wrong layout explains them, if they come
 * from one broken basic, or if they break the same rule. Tests that a basic blocked count towards
 * its cause, and so do tests that were inconclusive for one reason.
 */
#ifndef UETD_REPORT_CAUSES_CAUSES_H
#define UETD_REPORT_CAUSES_CAUSES_H

#include "report/format/print.h"

/* Sets the results' causes, the most far-reaching first. */
void uetd_causes_find(struct uetd_results *results);

/* How many of the tests a broken basic blocked. */
size_t uetd_count_blocked(const struct uetd_results *results);

/* The id of the test that shows it best. */
const char *uetd_cause_example(const struct uetd_cause *cause);

/* "2 failed, 140 blocked", or for a capture "breaks 3 rules". */
void uetd_cause_reach(const struct uetd_cause *cause, char *text, size_t size);

/* Prints nothing if there are none. */
void uetd_print_causes(const struct uetd_printer *printer, const struct uetd_results *results);

#endif
