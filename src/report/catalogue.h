/* The rules, tests, faults and variants, for `list` and `explain`. */
#ifndef UETD_REPORT_CATALOGUE_H
#define UETD_REPORT_CATALOGUE_H

#include "script/library.h"

#include <stdio.h>

enum uetd_catalogue_listing {
    UETD_LISTING_RULES,
    UETD_LISTING_TESTS,
    UETD_LISTING_FAULTS,
    UETD_LISTING_VARIANTS
};

/* NULL if the rule is checked. */
const char *uetd_catalogue_why_not(const struct uetd_library *library, enum uetd_rule_id rule);

UETD_MUST_USE bool uetd_catalogue_list(const struct uetd_library *library,
                                       enum uetd_catalogue_listing listing, bool json, FILE *stream,
                                       struct uetd_error *error);
void uetd_catalogue_explain(const struct uetd_library *library, enum uetd_rule_id id, FILE *stream);

#endif
