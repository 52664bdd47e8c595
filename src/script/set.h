/*
 * A set is what follows the name in a `vary` or `each` line: values, ranges and words with `|`
 * between them. tables.h turns `fields(...)` and `names(...)` into such values beforehand.
 */
#ifndef UETD_SCRIPT_SET_H
#define UETD_SCRIPT_SET_H

#include "script/eval.h"

enum {
    UETD_SET_LIMIT = 100000
};

struct uetd_element {
    int64_t value;
    const char *spelling; /* as a script would write it; NULL if it was calculated */
};

/* How many elements the set has. A range that ends just before its start has none. */
UETD_MUST_USE bool uetd_set_count(const struct uetd_scope *scope, const struct uetd_node *set,
                                  uint64_t *count);

/* The element at an index below the count. */
UETD_MUST_USE bool uetd_set_element(const struct uetd_scope *scope, const struct uetd_node *set,
                                    uint64_t index, struct uetd_element *element);

/* Adds the element to the text, so that a script can read it back. */
void uetd_element_append(const struct uetd_element *element, char *text, size_t size);

#endif
