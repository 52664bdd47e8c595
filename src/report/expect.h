/* Known failures, as --expect lists them (docs/reference/results.md). */
#ifndef UETD_REPORT_EXPECT_H
#define UETD_REPORT_EXPECT_H

#include "report/results.h"

enum {
    UETD_EXPECT_VERSION = 1
};

/* One line. Its texts point into the file's. */
struct uetd_expect_line {
    const char *test; /* a glob; NULL: any test */
    const char *rule; /* a glob; NULL: any way of failing */
    const char *reason;
    unsigned number;
    enum uetd_verdict seen; /* the worst of all that it matched */
};

struct uetd_expect {
    char *text;
    UETD_ARRAY(struct uetd_expect_line) lines;
};

UETD_MUST_USE struct uetd_expect *uetd_expect_read(const char *path, struct uetd_error *error);

/* The same for bytes in memory; the name is for errors. */
void uetd_expect_free(struct uetd_expect *expect);

/* Whether a line's glob names that test, and that rule. */
bool uetd_expect_names_test(const char *pattern, const char *id);
bool uetd_expect_names_rule(const char *pattern, const char *id);

/*
 * Gives a test its expected_failure if every way in which it failed is listed, and its
 * unexpected_pass if it passed although it is listed by name. A rule of `check` is listed if it is
 * for each capture that fails it.
 */
void uetd_expect_apply(struct uetd_expect *expect, struct uetd_results *results,
                       struct uetd_test_record *test);

/* Gives the results their unexpected passes: the lines under which something passed and nothing
 * broke.
 */
void uetd_expect_conclude(struct uetd_expect *expect, struct uetd_results *results);

#endif
