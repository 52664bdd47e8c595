/* What statements say about packets: which ones they match, and how they rewrite them. */
#ifndef UETD_SCRIPT_PATTERN_H
#define UETD_SCRIPT_PATTERN_H

#include "script/eval.h"
#include "tamper/tamper.h"

/* Kinds and conditions, with `or` between alternatives; in a tamper line, up to the action. */
UETD_MUST_USE bool uetd_pattern_match(const struct uetd_scope *scope,
                                      const struct uetd_statement *statement,
                                      const struct uetd_packet *packet, bool *matches);

/* Applies each field=value from left to right; in a tamper line, those after the action. */
UETD_MUST_USE bool uetd_pattern_rewrite(const struct uetd_scope *scope,
                                        const struct uetd_statement *statement,
                                        struct uetd_draft *draft);

/* Adds a `tamper` statement to the lines, with the statement as its source. */
UETD_MUST_USE bool uetd_pattern_tamper(const struct uetd_scope *scope,
                                       const struct uetd_statement *statement,
                                       struct uetd_tamper *tamper);

#endif
