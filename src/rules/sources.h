/* The public material that the rules were taken from. */
#ifndef UETD_RULES_SOURCES_H
#define UETD_RULES_SOURCES_H

#include "rules/rules.h"

struct uetd_rule_source {
    const char *families; /* "CMS SW" */
    const char *key;
    const char *where;
};

/* Ended by a NULL key. */
extern const struct uetd_rule_source uetd_sources[];

/* Among its sources, or in its notes. */
bool uetd_rule_cites(enum uetd_rule_id id, const struct uetd_rule_source *source);

#endif
