/*
 * The codec's tables as values of a script. `fields(...)` stands for rows of the layouts, and
 * `names(...)` for the assigned values of an enumeration, so a family that runs over them covers a
 * new row with no change. A field is then a number that a variable can hold. field_uses.def sorts
 * the fields into groups, which `fields(...)` takes too.
 */
#ifndef UETD_SCRIPT_TABLES_H
#define UETD_SCRIPT_TABLES_H

#include "script/tree.h"

/* As in `invert[f]=BIT`, which changes one bit of the field that f stands for. */
#define UETD_INVERT_WORD "invert"

/* Whether the call is one of the two. */
bool uetd_tables_know(const struct uetd_node *call);

/* Replaces such a call by its values, with `|` between them. */
UETD_MUST_USE bool uetd_tables_expand(struct uetd_tree *tree, struct uetd_node *call,
                                      struct uetd_error *error);

/* The row that a value of `fields(...)` stands for; NULL for any other number. */
const struct uetd_field *uetd_tables_field(int64_t value);

/* The bits of the widest row with this field's name. */
unsigned uetd_tables_width(const struct uetd_field *field);

/* Why the families do not try each bit of the field; NULL if they do. */
const char *uetd_tables_why_untried(const struct uetd_field *field);

#endif
