/* results.json, the stored form of results. reports/results.schema.json describes it for users. */
#ifndef UETD_REPORT_STORE_STORED_H
#define UETD_REPORT_STORE_STORED_H

#include "report/results.h"

#define UETD_RESULTS_FILE "results.json"

/* Prints tallied results. False if the output is not whole. */
UETD_MUST_USE bool uetd_results_print_json(FILE *stream, const struct uetd_results *results);

/* From a folder of --out, or a file. They are tallied anew: verdicts follow from the tests. */
UETD_MUST_USE struct uetd_results *uetd_results_read(const char *path, struct uetd_error *error);

/* A copy of tallied results without the output of commands, or any quote of it. */
UETD_MUST_USE struct uetd_results *uetd_results_safe_copy(const struct uetd_results *results,
                                                          struct uetd_error *error);

/* For other documents that quote these members of results. */
UETD_MUST_USE struct json_t *uetd_overrides_write(const void *member);
UETD_MUST_USE struct json_t *uetd_summary_write(const void *member);

#endif
