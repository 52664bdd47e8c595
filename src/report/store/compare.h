/* The results of several devices, side by side. */
#ifndef UETD_REPORT_STORE_COMPARE_H
#define UETD_REPORT_STORE_COMPARE_H

#include "report/results.h"

#define UETD_COMPARE_FILE "compare.html"

/* From an array of results, and where each was read. NULL when memory runs out. */
UETD_MUST_USE json_t *uetd_compare_make(const json_t *all, char *const *sources);

/* Lists only the rules on which they differ. */
void uetd_compare_print(FILE *stream, const json_t *comparison);

/* Writes a page with every rule that any of them checked. */
UETD_MUST_USE bool uetd_compare_save(const char *folder, const json_t *comparison,
                                     struct uetd_error *error);

#endif
