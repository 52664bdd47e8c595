/* Tests the tests: each must catch a fault under every rule that it covers, and pass every variant.
 */
#ifndef UETD_RUNNER_SELFTEST_H
#define UETD_RUNNER_SELFTEST_H

#include "runner/session.h"
#include "script/library.h"

/* The kinds of its lines, as in "rules/PDS", whose names are not in the library. */
#define UETD_SELFTEST_OPEN_KINDS "rules control combinations features"

/* With no suite named it takes them all. One result for each test, fault, variant and rule family.
 */
UETD_MUST_USE bool uetd_selftest(const struct uetd_library *library, char *const *suites,
                                 size_t suite_count, uint64_t seed, struct uetd_report *report,
                                 struct uetd_error *error);

#endif
