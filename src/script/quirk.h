/*
 * A quirk is a fault (the model is wrong in one way) or a variant (it is differently right): model
 * options and tamper lines, from the *.faults files beside a suite's tests.
 */
#ifndef UETD_SCRIPT_QUIRK_H
#define UETD_SCRIPT_QUIRK_H

#include "base/array.h"
#include "refmodel/options.h"
#include "rules/rules.h"

enum {
    UETD_QUIRK_RULES = 3
};

struct uetd_statement;

struct uetd_quirk {
    const char *name;
    const char *title;
    const char *suite;
    bool is_fault;
    enum uetd_rule_id breaks[UETD_QUIRK_RULES];
    size_t break_count;
    struct uetd_options options;
    const struct uetd_statement *definition; /* its tamper and declare lines are inside */
};

#endif
