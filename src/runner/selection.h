/* The tests that a command line names. */
#ifndef UETD_RUNNER_SELECTION_H
#define UETD_RUNNER_SELECTION_H

#include "report/certify.h"
#include "script/library.h"

/* Zeroed is empty. */
struct uetd_selection {
    UETD_ARRAY(const struct uetd_test *) tests;
    UETD_ARRAY(struct uetd_test *) files; /* the tests that are not the library's */
    bool wants_basics; /* they were asked for, so those that hold are reported too */
};

/* Adds a suite, a test id, a glob, a rule id (the tests that cover it) or a .uet file. */
UETD_MUST_USE bool uetd_selection_add(struct uetd_selection *selection,
                                      const struct uetd_library *library, const char *selector,
                                      struct uetd_error *error);

/* Adds the tests that a certification has to run. */
UETD_MUST_USE bool uetd_selection_add_target(struct uetd_selection *selection,
                                             const struct uetd_library *library,
                                             enum uetd_target target, struct uetd_error *error);

/* Of the ids and scripts, in order: shards of one run have the same. It is no defence against
 * fraud. */
uint64_t uetd_selection_digest(const struct uetd_selection *selection);

/* Keeps every nth test, as "I/N" says; I counts from 1. */
UETD_MUST_USE bool uetd_selection_shard(struct uetd_selection *selection, const char *shard,
                                        struct uetd_error *error);

/* Keeps the tests that have a `family` line. */
void uetd_selection_keep_families(struct uetd_selection *selection);

void uetd_selection_shuffle(struct uetd_selection *selection, uint64_t seed);
void uetd_selection_free(struct uetd_selection *selection);

#endif
