/* The parser of profiles. Nothing that a profile names is started or attached. */
#include "profile/profile.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    /* A profile may name a key file, so no path may lead out of a folder that is not there. */
    uint8_t *text = harness_copy(input, length);
    for (size_t i = 0; i < length; i++)
        text[i] = text[i] == '/' ? '_' : text[i];
    struct uetd_error error;
    struct uetd_profile *profile = uetd_profile_parse("/nonexistent/input", text, length, &error);
    free(text);
    REQUIRE(profile || strstr(error.text, "input"));
    if (!profile)
        return 0;
    struct uetd_profile *copy = uetd_profile_copy(profile);
    uetd_profile_free(profile);
    REQUIRE(copy);
    uetd_profile_runnable(copy);
    for (size_t i = 0; i < copy->settings.count; i++) {
        uint64_t value;
        const char *key = copy->settings.items[i].name;
        REQUIRE(uetd_profile_stated(copy, key));
        REQUIRE(uetd_profile_number(copy, key, &value, &error) || *error.text);
    }
    uetd_profile_free(copy);
    return 0;
}
