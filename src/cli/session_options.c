#include "cli/session_options.h"

#include <inttypes.h>
#include <string.h>

bool uetd_argument_deviation(const struct uetd_arguments *arguments,
                             const struct uetd_library *library,
                             const struct uetd_deviation **deviation, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    const char *variant = uetd_argument(arguments, "variant");
    if (fault && variant)
        return UETD_FAIL(error, "give --fault or --variant, not both");
    *deviation = fault || variant ? uetd_library_deviation(library, fault ? fault : variant,
                                                           fault != NULL, error)
                                  : NULL;
    return *deviation || (!fault && !variant);
}

struct uetd_profile *uetd_arguments_session(const struct uetd_arguments *arguments,
                                            const struct uetd_library *library,
                                            struct uetd_session *session,
                                            struct uetd_report_config *config,
                                            struct uetd_error *error)
{
    session->seed = 1;
    session->opt_in = uetd_argument(arguments, "opt-in") != NULL;
    session->keep_model = uetd_argument(arguments, "keep-model") != NULL;
    if (!uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &session->seed, error) ||
        !uetd_argument_deviation(arguments, library, &session->deviation, error))
        return NULL;
    struct uetd_profile *profile = uetd_profile_load(uetd_argument(arguments, "dut"), error);
    if (!profile)
        return NULL;
    session->profile = profile;
    config->overrides = profile->overrides;
    config->dut = profile->name;
    config->seed = session->seed;
    config->device = &profile->device;
    config->declared = profile;
    config->profile = profile->path;
    config->setup_script = profile->habits.setup_script;
    config->fault = uetd_argument(arguments, "fault");
    config->variant = uetd_argument(arguments, "variant");
    if (profile->path)
        config->kind = profile->is_switch ? "switch" : "endpoint";
    /* The model runs on virtual time, and its results repeat to the byte. */
    bool is_model = profile->attachment == UETD_ATTACH_MODEL;
    config->dated = !is_model;
    if (!session->deviation || is_model)
        return profile;
    uetd_error_set(error, "--fault and --variant change the model; for this DUT, give them to "
                          "`uetdrill serve`");
    return NULL;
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
    if (session->held_to)
        uetd_text_append(command, size, " --certify %s", session->held_to);
    if (session->effort == UETD_EFFORT_SOAK) {
        uetd_command_add_word(command, size, "--soak");
        uetd_command_add_word(command, size, uetd_argument(arguments, "soak"));
    }
    uetd_text_append(command, size, " --seed %" PRIu64, session->seed);
}

void uetd_arguments_command(const struct uetd_arguments *arguments, char *command, size_t size)
{
    const struct uetd_cli_option *options = arguments->command->options;
    snprintf(command, size, "uetdrill %s", arguments->command->name);
    for (size_t i = 0; i < UETD_OPTION_LIMIT && options[i].name; i++) {
        const char *value = arguments->values[i];
        if (!value || strcmp(options[i].name, "out") == 0 || strcmp(options[i].name, "format") == 0)
            continue;
        uetd_text_append(command, size, " --%s", options[i].name);
        if (*value && *options[i].value == '[')
            uetd_text_append(command, size, "=%s", value);
        else if (*value)
            uetd_command_add_word(command, size, value);
    }
    bool options_ended = false;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        const char *operand = arguments->operands[i];
        if (operand[0] == '-' && operand[1] && !options_ended) {
            uetd_command_add_word(command, size, "--");
            options_ended = true;
        }
        uetd_command_add_word(command, size, operand);
    }
}
