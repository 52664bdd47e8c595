/*
 * A deviation is a fault (the model is wrong in one way) or a variant (it is differently right):
 * model options and tamper lines, from the *.faults files beside a suite's tests.
 */
#ifndef UETD_SCRIPT_DEVIATION_H
#define UETD_SCRIPT_DEVIATION_H

#include "refmodel/options.h"
#include "script/tree.h"

enum {
    UETD_DEVIATION_RULES = 3
};

struct uetd_deviation {
    const char *name;
    const char *title;
    const char *suite;
    const struct uetd_dialect *dialect; /* of its bench */
    bool is_fault;
    enum uetd_rule_id breaks[UETD_DEVIATION_RULES];
    size_t break_count;
    struct uetd_options options;
    const struct uetd_statement *definition; /* its tamper and declare lines are inside */
};

/* Reads a `fault` or `variant` block. The deviation points into the tree. */
UETD_MUST_USE bool uetd_deviation_read(const struct uetd_tree *tree,
                                       const struct uetd_statement *block,
                                       struct uetd_deviation *deviation, struct uetd_error *error);

/* Whether it changes the model that scripts of this dialect run against. */
bool uetd_deviation_applies(const struct uetd_deviation *deviation,
                            const struct uetd_dialect *dialect);

bool uetd_deviation_breaks(const struct uetd_deviation *deviation, enum uetd_rule_id rule);

#endif
