/*
 * The codec's tables as values of a script. `fields(...)` stands for rows of the layouts, and
 * `names(...)` for the assigned values of an enumeration, so a family that runs over them covers a
 * new row with no change. A field is then a number that a variable can hold.
 */
#ifndef UETD_SCRIPT_TABLES_H
#define UETD_SCRIPT_TABLES_H

#include "script/tree.h"

/* Whether the call is one of the two. */
bool uetd_tables_know(const struct uetd_node *call);

/* Replaces such a call by its values, with `|` between them. */
UETD_MUST_USE bool uetd_tables_expand(struct uetd_tree *tree, struct uetd_node *call,
                                      struct uetd_error *error);

/* The row that a value of `fields(...)` stands for; NULL for any other number. */
const struct uetd_field *uetd_tables_field(int64_t value);

#endif
