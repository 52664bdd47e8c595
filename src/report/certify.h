/* What a run says about each UEC profile: conforms, fails or incomplete. */
#ifndef UETD_REPORT_CERTIFY_H
#define UETD_REPORT_CERTIFY_H

#include "report/format/print.h"
#include "script/library.h"

/* None for a switch. */
enum uetd_uec_profile uetd_target_profile(enum uetd_target target);

/* Whether a certification has to run this test. */
bool uetd_target_needs(enum uetd_target target, const struct uetd_test *test);

/*
 * Gives tallied results their verdict for each UEC profile, and settles their certification if
 * they have one. The library says which tests there are to run. The next tally undoes it.
 */
void uetd_certify(struct uetd_results *results, const struct uetd_library *library);

/* Whether their device declares the feature of this name. */
bool uetd_results_declare(const struct uetd_results *results, const char *feature);

/* The verdict that --certify asked for; NULL without it. */
const struct uetd_target_record *uetd_certified_profile(const struct uetd_results *results);

/* "skipped: needs an agent". */
void uetd_obstacle_text(const struct uetd_obstacle *obstacle, char *text, size_t size);

/* "230 held, 2 warned, ...". */
void uetd_must_rules_text(const struct uetd_must_counts *counts, char *text, size_t size);

/* With --certify: the checklist, every override, and what stands in the way. */
void uetd_print_obstacles(const struct uetd_printer *printer, const struct uetd_results *results);

#endif
