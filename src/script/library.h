/* The tests and deviations of the suites folder, parsed. */
#ifndef UETD_SCRIPT_LIBRARY_H
#define UETD_SCRIPT_LIBRARY_H

#include "script/deviation.h"
#include "script/test.h"

struct uetd_library {
    UETD_ARRAY(struct uetd_test *) tests; /* in the order of their ids */
    UETD_ARRAY(struct uetd_deviation) deviations;
    UETD_ARRAY(struct uetd_tree *) deviation_files;
};

/* From uetd_suites_directory(). NULL on an error. */
UETD_MUST_USE struct uetd_library *uetd_library_load(struct uetd_error *error);
void uetd_library_free(struct uetd_library *library);

/*
 * NULL if there is none; the error names the nearest. It lives as long as the library. Variants may
 * be combined, as "one,another".
 */
UETD_MUST_USE const struct uetd_deviation *
uetd_library_deviation(const struct uetd_library *library, const char *name, bool is_fault,
                       struct uetd_error *error);

/* Whether a test covers the rule and a fault breaks it; `selftest` shows that the two meet. */
bool uetd_library_checks(const struct uetd_library *library, enum uetd_rule_id rule);

/* Whether a suite, an id or a glob selects the test. */
bool uetd_test_is_selected(const struct uetd_test *test, const char *selector);

#endif
