/* What changed between two runs. */
#ifndef UETD_REPORT_STORE_DIFF_H
#define UETD_REPORT_STORE_DIFF_H

#include "report/results.h"

/*
 * Prints it as text or JSON. A failure if something broke; undecided if a verdict was lost or a run
 * is incomplete.
 */
UETD_MUST_USE enum uetd_exit uetd_diff_print(FILE *stream, enum uetd_format format,
                                             const struct uetd_results *before,
                                             const struct uetd_results *after,
                                             struct uetd_error *error);

#endif
