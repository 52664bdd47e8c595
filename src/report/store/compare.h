/* The results of several devices, side by side. */
#ifndef UETD_REPORT_STORE_COMPARE_H
#define UETD_REPORT_STORE_COMPARE_H

#include "report/results.h"

#define UETD_COMPARE_FILE "compare.html"

/*
 * Reads the results in these folders or files. The text lists only the rules on which they differ;
 * the JSON and the page in config->out have every rule that any of them checked. Undecided if a run
 * did not finish.
 */
UETD_MUST_USE enum uetd_exit uetd_compare(char *const *sources, size_t count,
                                          const struct uetd_report_config *config,
                                          struct uetd_error *error);

#endif
