/* A test: a parsed .uet file and what its header says. */
#ifndef UETD_SCRIPT_TEST_H
#define UETD_SCRIPT_TEST_H

#include "script/tree.h"

enum {
    UETD_COVERS_LIMIT = 64
};

struct uetd_test {
    const char *id; /* "ses/write-order" */
    const char *title;
    const char *optin; /* why it runs at a real device only on request; or NULL */
    bool has_seed;     /* of its own, whatever its id and --seed */
    uint64_t seed;
    enum uetd_rule_id covers[UETD_COVERS_LIMIT];
    size_t cover_count;
    struct uetd_tree *tree;
};

/* `file` is for messages. NULL on an error. */
UETD_MUST_USE struct uetd_test *uetd_test_parse(const char *id, const char *file, const char *text,
                                                struct uetd_error *error);
UETD_MUST_USE struct uetd_test *uetd_test_load(const char *id, const char *path,
                                               struct uetd_error *error);
void uetd_test_free(struct uetd_test *test);

/* Whether it ends in ".uet". */
bool uetd_is_script_name(const char *name);

bool uetd_test_covers(const struct uetd_test *test, enum uetd_rule_id rule);

/* Whether it covers a rule of CMS. */
bool uetd_test_is_about_congestion(const struct uetd_test *test);

/* Adds the rules that the statement's words name to a list. */
UETD_MUST_USE bool uetd_statement_rules(const struct uetd_tree *tree,
                                        const struct uetd_statement *statement,
                                        enum uetd_rule_id *rules, size_t *count, size_t limit,
                                        struct uetd_error *error);

#define UETD_SCENARIO_SUITE "inline"

/* Whether it is for `uetdrill inline`, and so needs two devices. */
static inline bool uetd_test_is_scenario(const struct uetd_test *test)
{
    return test->tree->dialect == &uetd_dialect_inline;
}

#endif
