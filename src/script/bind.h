/* The parser's second pass: decides what each name means, and refuses the unknown ones. */
#ifndef UETD_SCRIPT_BIND_H
#define UETD_SCRIPT_BIND_H

#include "script/tree.h"

UETD_MUST_USE bool uetd_tree_bind(struct uetd_tree *tree, struct uetd_statement *first,
                                  struct uetd_error *error);

#endif
