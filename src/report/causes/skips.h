/* Groups skipped tests by what would let them run, so that the largest gain is plain to see. */
#ifndef UETD_REPORT_CAUSES_SKIPS_H
#define UETD_REPORT_CAUSES_SKIPS_H

#include "report/format/print.h"

/*
 * Sets the results' skips, the largest group first. A test counts under the first thing that it
 * lacked. Blocked tests belong to their cause, and are left out; so are those for another kind of
 * device.
 */
void uetd_skips_group(struct uetd_results *results);

/* The reason for a skip without the rule that it names, so that like reasons are equal. */
const char *uetd_skip_detail(const char *reason);

/* Prints nothing for a few skips, whose own lines say as much. */
void uetd_print_skips(const struct uetd_printer *printer, const struct uetd_results *results);

#endif
