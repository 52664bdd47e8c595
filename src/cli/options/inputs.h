/*
 * The suites and profiles that a command reads. They last until it has ended, so that no command
 * has to free them.
 */
#ifndef UETD_CLI_OPTIONS_INPUTS_H
#define UETD_CLI_OPTIONS_INPUTS_H

#include "cli/command.h"
#include "profile/profile.h"
#include "script/library.h"

struct uetd_cli_inputs {
    struct uetd_library *library;
    struct uetd_profile *profiles[UETD_OPTION_LIMIT];
    size_t profile_count;
};

void uetd_cli_inputs_free(struct uetd_cli_inputs *inputs);

/* The suites, which are loaded on first use. NULL on an error. */
UETD_MUST_USE const struct uetd_library *uetd_cli_library(const struct uetd_arguments *arguments,
                                                          struct uetd_error *error);

/* Loads the profile that an option names, or the model's if it was not given. NULL on an error. */
UETD_MUST_USE struct uetd_profile *uetd_cli_profile(const struct uetd_arguments *arguments,
                                                    const char *option, struct uetd_error *error);

/* The same, but *profile is NULL if the option was not given. */
UETD_MUST_USE bool uetd_argument_profile(const struct uetd_arguments *arguments, const char *option,
                                         const struct uetd_profile **profile,
                                         struct uetd_error *error);

/* Reads --fault or --variant; *deviation is NULL if there is neither. */
UETD_MUST_USE bool uetd_argument_deviation(const struct uetd_arguments *arguments,
                                           const struct uetd_deviation **deviation,
                                           struct uetd_error *error);

#endif
