/*
 * How one model instance departs from the plain model. A choice is another legal way, where the
 * specification leaves one open. A fault is a way to be wrong, by which a test is itself tested.
 * All are 0 in the plain model, and a flag is any other value.
 *
 * Every fault is one statement, `if (FAULT(...)) ...` with no else, and the code is correct without
 * it. To read the protocol, skip those statements. With UETD_WITHOUT_FAULTS the compiler does.
 */
#ifndef UETD_REFMODEL_OPTIONS_H
#define UETD_REFMODEL_OPTIONS_H

#include <uetdrill/base.h>

struct uetd_choices {
#define CHOICE_OPTION(name, meaning) uint32_t name;
#define FAULT_OPTION(name, meaning)
#include "refmodel/options.def"
};

struct uetd_faults {
#define CHOICE_OPTION(name, meaning)
#define FAULT_OPTION(name, meaning) uint32_t name;
#include "refmodel/options.def" /* NOLINT(readability-duplicate-include) */
};

struct uetd_options {
    struct uetd_choices choices;
    struct uetd_faults faults;
};

#ifdef UETD_WITHOUT_FAULTS
#define UETD_HAS_FAULTS false
#else
#define UETD_HAS_FAULTS true
#endif

/* The value of an option. `owner` points to any part of a model that has a member `options`. */
#define CHOICE(owner, name) ((owner)->options->choices.name)
#define FAULT(owner, name) (UETD_HAS_FAULTS ? (owner)->options->faults.name : 0)

/*
 * Sets an option from the words of a .faults file. `value` is a number, a time, a name such as a
 * NACK code's, or for a set of those a list with commas; NULL turns a flag on. The error offers the
 * nearest known name.
 */
UETD_MUST_USE bool uetd_option_set(struct uetd_options *options, const char *name,
                                   const char *value, struct uetd_error *error);

#endif
