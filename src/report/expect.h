/* Known failures, as --expect lists them (docs/reference/results.md). */
#ifndef UETD_REPORT_EXPECT_H
#define UETD_REPORT_EXPECT_H

#include "report/results.h"

enum {
    UETD_EXPECT_VERSION = 1
};

struct uetd_expect;

UETD_MUST_USE struct uetd_expect *uetd_expect_read(const char *path, struct uetd_error *error);

/* The same for bytes in memory; the name is for errors. */
UETD_MUST_USE struct uetd_expect *uetd_expect_parse(const char *name, const uint8_t *bytes,
                                                    size_t length, struct uetd_error *error);
void uetd_expect_free(struct uetd_expect *expect);

/* What one line names. Both are globs, and one of them may be NULL. */
struct uetd_expect_line {
    const char *test;
    const char *rule;
    unsigned number;
};

/* False past the last line. */
bool uetd_expect_line(const struct uetd_expect *expect, size_t index,
                      struct uetd_expect_line *line);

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
