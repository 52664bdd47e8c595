/*
 * The results of a run as one JSON document (docs/results.md). Every format is printed from it, so
 * results that were read back from a folder print as they did when they were made.
 */
#ifndef UETD_REPORT_RESULTS_H
#define UETD_REPORT_RESULTS_H

#include "report/json.h"
#include "report/report.h"

#define UETD_RESULTS_FILE "results.json"

enum {
    UETD_RESULTS_SCHEMA = 1,
    UETD_VERDICT_COUNT = UETD_VERDICT_INCONCLUSIVE + 1
};

/* "pass", "fail", ...; ended by NULL. */
extern const char *const uetd_verdict_names[UETD_VERDICT_COUNT + 1];

/* Of a test, or of a rule. One that has none is inconclusive. */
enum uetd_verdict uetd_results_verdict(const json_t *object);

/* The one that counts when both were given: fail, inconclusive, warn, pass, skip. */
enum uetd_verdict uetd_verdict_worse(enum uetd_verdict a, enum uetd_verdict b);

/* With no tests yet. NULL when memory runs out. */
UETD_MUST_USE json_t *uetd_results_new(const struct uetd_report_config *config);

/* Works out "summary", "findings" and "rules" from "tests". False when memory runs out. */
UETD_MUST_USE bool uetd_results_tally(json_t *results, bool complete);

/* Gives an entry of "coverage" or "rules" the level, grade and text of its rule. */
UETD_MUST_USE bool uetd_results_describe_rule(json_t *shown, const struct uetd_rule *rule);

/* The rule of such an entry: the catalogue's, or a script's own. It borrows from the entry. */
struct uetd_rule uetd_results_rule(const json_t *shown);

/* That which the device is held to. */
enum uetd_edition uetd_results_edition(const json_t *results);

/* These read tallied results. */
uint64_t uetd_results_count(const json_t *results, enum uetd_verdict verdict);
bool uetd_results_complete(const json_t *results);
bool uetd_results_judged(const json_t *results);
/* Whether tests of an endpoint were skipped, and those that ran completed no message. */
bool uetd_results_lack_message(const json_t *results);
enum uetd_exit uetd_results_status(const json_t *results);

/* From a folder of --out, or a file. Every test has an id and a verdict. Free with json_decref. */
UETD_MUST_USE json_t *uetd_results_read(const char *path, struct uetd_error *error);

#endif
