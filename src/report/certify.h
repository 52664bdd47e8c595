/* What a run says about each UEC profile: conforms, fails or incomplete (docs/certify.md). */
#ifndef UETD_REPORT_CERTIFY_H
#define UETD_REPORT_CERTIFY_H

#include "report/format/print.h"
#include "script/library.h"

/* The profiles of an endpoint come in the order of enum uetd_uec_profile. */
enum uetd_target {
    UETD_TARGET_AI_BASE,
    UETD_TARGET_AI_FULL,
    UETD_TARGET_HPC,
    UETD_TARGET_SWITCH,
    UETD_TARGET_COUNT
};

/* "ai-base", ...; ended by NULL. */
extern const char *const uetd_target_names[UETD_TARGET_COUNT + 1];

/* None for a switch. */
enum uetd_uec_profile uetd_target_profile(enum uetd_target target);

/* Whether a certification has to run this test. */
bool uetd_target_needs(enum uetd_target target, const struct uetd_test *test);

/*
 * Gives tallied results their "profiles", and settles their "certification" if they have one. The
 * library says which tests there are to run. False when memory runs out.
 */
UETD_MUST_USE bool uetd_certify(json_t *results, const struct uetd_library *library);

/* The entry of "profiles" that --certify asked for; NULL without it. */
const json_t *uetd_certified_profile(const json_t *results);

/* "skipped: needs an agent". */
void uetd_obstacle_text(const json_t *obstacle, char *text, size_t size);

/* "230 held, 2 warned, ...", from the "must_rules" of a profile. */
void uetd_must_rules_text(const json_t *counts, char *text, size_t size);

/* With --certify: every override, and what stands in the way. */
void uetd_print_obstacles(const struct uetd_printer *printer, const json_t *results);

#endif
