/* What changed between two runs. */
#ifndef UETD_REPORT_STORE_DIFF_H
#define UETD_REPORT_STORE_DIFF_H

#include "report/results.h"

/* A JSON document with the lists "broke", "mended", "lost" and "other"; NULL when memory runs out.
 */
UETD_MUST_USE json_t *uetd_diff_make(const json_t *old_results, const json_t *new_results);

void uetd_diff_print(FILE *stream, const json_t *diff);

/* A failure if something broke; undecided if a verdict was lost or a run is incomplete. */
enum uetd_exit uetd_diff_status(const json_t *diff);

#endif
