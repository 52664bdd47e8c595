/* Brings what a .faults file of an earlier release may hold into today's form. */
#ifndef UETD_SCRIPT_MIGRATE_H
#define UETD_SCRIPT_MIGRATE_H

#include "script/tree.h"

/* Replaces each line that sets an option which the model no longer has by its tamper line, and
 * each tamper line of the RoCE bench by lines of the common grammar. */
UETD_MUST_USE bool uetd_migrate_options(struct uetd_tree *tree, struct uetd_error *error);

#endif
