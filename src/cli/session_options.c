#include "cli/session_options.h"

#include <inttypes.h>
#include <string.h>

bool uetd_argument_quirk(const struct uetd_arguments *arguments, const struct uetd_library *library,
                         const struct uetd_quirk **quirk, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    const char *variant = uetd_argument(arguments, "variant");
    if (fault && variant)
        return UETD_FAIL(error, "give --fault or --variant, not both");
    *quirk = fault || variant
                 ? uetd_library_quirk(library, fault ? fault : variant, fault != NULL, error)
                 : NULL;
    return *quirk || (!fault && !variant);
}

bool uetd_arguments_session(const struct uetd_arguments *arguments,
                            const struct uetd_library *library, struct uetd_session *session,
                            struct uetd_report_config *config, struct uetd_error *error)
{
    session->seed = 1;
    session->opt_in = uetd_argument(arguments, "opt-in") != NULL;
    session->keep_model = uetd_argument(arguments, "keep-model") != NULL;
    if (!uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &session->seed, error) ||
        !uetd_argument_quirk(arguments, library, &session->quirk, error) ||
        !(session->profile = uetd_profile_load(uetd_argument(arguments, "dut"), error)))
        return false;
    const struct uetd_profile *profile = session->profile;
    config->overrides = profile->overrides;
    config->dut = profile->name;
    config->seed = session->seed;
    config->device = &profile->device;
    config->profile = profile->path;
    return !session->quirk ||
           (profile->has_attachment && profile->attachment == UETD_ATTACH_MODEL) ||
           UETD_FAIL(error, "--fault and --variant change the model; for this DUT, give them to "
                            "`uetdrill serve`");
}

void uetd_command_add_word(char *command, size_t size, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    bool quoted = word[strspn(word, plain)] != '\0';
    uetd_text_append(command, size, quoted ? " '" : " ");
    for (; *word; word++)
        uetd_text_append(command, size, *word == '\'' ? "%c\\''" : "%c", *word);
    if (quoted)
        uetd_text_append(command, size, "'");
}

void uetd_session_command(const struct uetd_arguments *arguments,
                          const struct uetd_session *session, const char *id, char *command,
                          size_t size)
{
    static const char *const repeated[] = {"--dut", "--fault", "--variant", "--opt-in"};
    *command = '\0';
    uetd_text_append(command, size, "uetdrill run");
    uetd_command_add_word(command, size, id);
    for (size_t i = 0; i < UETD_COUNT(repeated); i++) {
        const char *value = uetd_argument(arguments, repeated[i] + strlen("--"));
        if (value)
            uetd_command_add_word(command, size, repeated[i]);
        if (value && *value)
            uetd_command_add_word(command, size, value);
    }
    uetd_text_append(command, size, " --seed %" PRIu64, session->seed);
}
