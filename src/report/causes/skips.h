/* Groups skipped tests by what would let them run, so that the largest gain is plain to see. */
#ifndef UETD_REPORT_CAUSES_SKIPS_H
#define UETD_REPORT_CAUSES_SKIPS_H

#include "report/format/print.h"

/*
 * "skips", the largest group first. A test counts under the first thing that it lacked. Blocked
 * tests belong to their cause, and are left out; so are those for another kind of device.
 * NULL when memory runs out.
 */
UETD_MUST_USE json_t *uetd_skips_of(const json_t *tests);

/* Prints nothing for a few skips, whose own lines say as much. */
void uetd_print_skips(const struct uetd_printer *printer, const json_t *results);

/* What would lift the most skips; it completes the sentence above it. */
#define UETD_NO_MESSAGE_TEXT \
    "No message was completed, so this run shows next to nothing. To test more: %s."
const char *uetd_first_remedy(const json_t *results);

#endif
