#include "cli/options/session.h"

#include <inttypes.h>
#include <string.h>

struct uetd_profile *uetd_arguments_session(const struct uetd_arguments *arguments,
                                            struct uetd_session *session,
                                            struct uetd_report_config *config,
                                            struct uetd_error *error)
{
    session->seed = 1;
    session->opt_in = uetd_argument(arguments, "opt-in") != NULL;
    session->keep_model = uetd_argument(arguments, "keep-model") != NULL;
    if (!uetd_arguments_report(arguments, config, error) ||
        !uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &session->seed, error) ||
        !uetd_argument_deviation(arguments, &session->deviation, error))
        return NULL;
    struct uetd_profile *profile = uetd_cli_profile(arguments, "dut", error);
    if (!profile)
        return NULL;
    session->profile = profile;
    config->dut = profile->name;
    config->seed = session->seed;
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

/* Appends the options that were given: those among the words, or with `among` false the others. */
static void add_options(const struct uetd_arguments *arguments, bool among, const char *words,
                        char *command, size_t size)
{
    const struct uetd_cli_option *options = arguments->command->options;
    for (size_t i = 0; i < UETD_OPTION_LIMIT && options[i].name; i++) {
        const char *value = arguments->values[i];
        if (!value || uetd_words_have(words, options[i].name) != among)
            continue;
        uetd_text_append(command, size, " --%s", options[i].name);
        if (*value && *options[i].value == '[')
            uetd_text_append(command, size, "=%s", value);
        else if (*value)
            uetd_command_add_word(command, size, value);
    }
}

void uetd_session_command(const struct uetd_arguments *arguments,
                          const struct uetd_session *session, const char *id, char *command,
                          size_t size)
{
    snprintf(command, size, "uetdrill %s", session->in_line ? "inline" : "run");
    uetd_command_add_word(command, size, id);
    add_options(arguments, true, "dut fault variant opt-in peer wait", command, size);
    if (session->held_to)
        uetd_text_append(command, size, " --certify %s", session->held_to);
    if (session->effort == UETD_EFFORT_SOAK)
        add_options(arguments, true, "soak", command, size);
    uetd_text_append(command, size, " --seed %" PRIu64, session->seed);
}

void uetd_replay_command(const struct uetd_arguments *arguments, const char *path, char *command,
                         size_t size)
{
    snprintf(command, size, "uetdrill replay");
    uetd_command_add_word(command, size, path);
    add_options(arguments, false, "format strict expect out", command, size);
}

void uetd_arguments_command(const struct uetd_arguments *arguments, char *command, size_t size)
{
    snprintf(command, size, "uetdrill %s", arguments->command->name);
    add_options(arguments, false, "format out", command, size);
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
