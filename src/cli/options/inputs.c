#include "cli/options/inputs.h"

#include <assert.h>

void uetd_cli_inputs_free(struct uetd_cli_inputs *inputs)
{
    for (size_t i = 0; i < inputs->profile_count; i++)
        uetd_profile_free(inputs->profiles[i]);
    uetd_library_free(inputs->library);
}

const struct uetd_library *uetd_cli_library(const struct uetd_arguments *arguments,
                                            struct uetd_error *error)
{
    if (!arguments->inputs->library)
        arguments->inputs->library = uetd_library_load(error);
    return arguments->inputs->library;
}

struct uetd_profile *uetd_cli_profile(const struct uetd_arguments *arguments, const char *option,
                                      struct uetd_error *error)
{
    struct uetd_cli_inputs *inputs = arguments->inputs;
    assert(inputs->profile_count < UETD_COUNT(inputs->profiles));
    struct uetd_profile *profile = uetd_profile_load(uetd_argument(arguments, option), error);
    inputs->profiles[inputs->profile_count++] = profile;
    return profile;
}

bool uetd_argument_profile(const struct uetd_arguments *arguments, const char *option,
                           const struct uetd_profile **profile, struct uetd_error *error)
{
    bool is_given = uetd_argument(arguments, option) != NULL;
    *profile = is_given ? uetd_cli_profile(arguments, option, error) : NULL;
    return !is_given || *profile;
}

bool uetd_argument_deviation(const struct uetd_arguments *arguments,
                             const struct uetd_deviation **deviation, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    const char *variant = uetd_argument(arguments, "variant");
    *deviation = NULL;
    if (fault && variant)
        return UETD_FAIL(error, "give --fault or --variant, not both");
    if (!fault && !variant)
        return true;
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    if (library)
        *deviation = uetd_library_deviation(library, fault ? fault : variant, fault != NULL, error);
    return *deviation != NULL;
}
