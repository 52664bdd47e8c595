/* The rules, tests, faults and variants, for `list` and `explain`. */
#ifndef UETD_REPORT_CATALOGUE_H
#define UETD_REPORT_CATALOGUE_H

#include "script/library.h"

#include <stdio.h>

enum uetd_catalogue_listing {
    UETD_LISTING_RULES,
    UETD_LISTING_TESTS,
    UETD_LISTING_FAULTS,
    UETD_LISTING_VARIANTS,
    UETD_LISTING_COUNTS /* only as JSON; see rule_counts.h */
};

/* NULL if the rule is checked. */
const char *uetd_catalogue_why_not(const struct uetd_library *library, enum uetd_rule_id rule);

UETD_MUST_USE bool uetd_catalogue_list(const struct uetd_library *library,
                                       enum uetd_catalogue_listing listing, bool json, FILE *stream,
                                       struct uetd_error *error);

/* What a device's profile says of how a rule is weighed. */
struct uetd_catalogue_device {
    enum uetd_edition edition;
    enum uetd_override override;
};

/* Without a device, it gives the severity under every edition. */
void uetd_catalogue_explain(const struct uetd_library *library, enum uetd_rule_id id,
                            const struct uetd_catalogue_device *device, FILE *stream);

#endif
