/* The rules that a script declares for itself, with `rule ACME-001 MUST text`. */
#ifndef UETD_SCRIPT_OWN_RULES_H
#define UETD_SCRIPT_OWN_RULES_H

#include "script/tree.h"

/* Adds the rule of a `rule` line to the tree. */
UETD_MUST_USE bool uetd_tree_declare_rule(struct uetd_tree *tree, const struct uetd_statement *line,
                                          struct uetd_error *error);

/* Finds the rule that a word names: one that the tree has declared, or one of the catalogue. */
UETD_MUST_USE bool uetd_tree_find_rule(const struct uetd_tree *tree, const struct uetd_node *word,
                                       enum uetd_rule_id *rule, struct uetd_error *error);

#endif
