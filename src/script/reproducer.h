/*
 * One case of a family, as a script of its own: each `vary` line has the value that it had, the
 * seed is fixed, and the branches that those values rule out are gone.
 */
#ifndef UETD_SCRIPT_REPRODUCER_H
#define UETD_SCRIPT_REPRODUCER_H

#include "script/set.h"

struct uetd_reproducer {
    const struct uetd_tree *tree;
    const struct uetd_element *choices; /* one for each `vary` line, in their order */
    uint64_t seed;                      /* for its `seed` line */
    int effort;                         /* unless it is 0, the script sets `effort` to it */
};

/* The text, for the caller to free; NULL when memory runs out. */
UETD_MUST_USE char *uetd_reproducer_write(const struct uetd_reproducer *reproducer);

#endif
