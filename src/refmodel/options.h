/*
 * Named ways for one model instance to be wrong (faults) or differently right (variants). Each is
 * read in one place. All are 0 in the plain model, and a flag is any other value.
 */
#ifndef UETD_REFMODEL_OPTIONS_H
#define UETD_REFMODEL_OPTIONS_H

#include <uetdrill/base.h>

struct uetd_options {
#define OPTION(name, meaning) uint32_t name;
#include "refmodel/options.def"
#undef OPTION
};

/* The error names the nearest known option. */
UETD_MUST_USE bool uetd_option_set(struct uetd_options *options, const char *name, uint32_t value,
                                   struct uetd_error *error);

#endif
