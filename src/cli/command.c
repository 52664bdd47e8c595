#include "cli/command.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/options/expected_names.h"
#include "os/counter_store.h"
#include "report/store/folder.h"
#include "report/store/merge.h"
#include "script/dialect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const struct uetd_command *const uetd_commands[] = {
#define COMMAND(name) &uetd_command_##name,
#include "cli/commands.def"
    NULL};

/* Whether the nearest name is near enough to be what was meant. */
static bool is_near(const struct uetd_nearest *nearest)
{
    /* An edit counts 3, so this allows one for every two letters. */
    return *nearest->name && 2 * nearest->distance <= 3 * strlen(nearest->name);
}

const struct uetd_command *uetd_command_find(const char *name, struct uetd_error *error)
{
    struct uetd_nearest nearest = {.typed = name};
    for (const struct uetd_command *const *command = uetd_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
        uetd_nearest_offer(&nearest, (*command)->name);
    }
    if (*name == '-')
        uetd_error_set(error, "a command must come before '%.80s'; `uetdrill --help` lists them",
                       name);
    else if (is_near(&nearest))
        uetd_nearest_error(&nearest, "command", error);
    else
        uetd_error_set(error, "unknown command '%.80s'; `uetdrill --help` lists them", name);
    return NULL;
}

static bool find_option(const struct uetd_command *command, const char *name, size_t *index,
                        struct uetd_error *error)
{
    struct uetd_nearest nearest = {.typed = name};
    for (*index = 0; *index < UETD_OPTION_LIMIT && command->options[*index].name; ++*index) {
        if (strcmp(name, command->options[*index].name) == 0)
            return true;
        uetd_nearest_offer(&nearest, command->options[*index].name);
    }
    if (is_near(&nearest))
        uetd_nearest_error(&nearest, "option", error);
    else
        uetd_error_set(error, "unknown option '%s'; `uetdrill %s --help` shows the usage", name,
                       command->name);
    return false;
}

/* "[=must]" holds "must". */
static bool is_optional_value(const char *wanted, const char *word)
{
    return wanted && *wanted == '[' && strlen(word) + strlen("[=]") == strlen(wanted) &&
           strncmp(word, wanted + strlen("[="), strlen(word)) == 0;
}

/* Reads the option at argv[*next], and its value. */
static bool take_option(struct uetd_arguments *arguments, int argc, char **argv, int *next,
                        struct uetd_error *error)
{
    const char *word = argv[*next] + strspn(argv[*next], "-");
    const char *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    size_t index;
    if (!find_option(arguments->command, name, &index, error))
        return false;
    const char *wanted = arguments->command->options[index].value;
    if (arguments->values[index])
        return UETD_FAIL(error, "--%s is given twice", name);
    if (equals && !wanted)
        return UETD_FAIL(error, "--%s takes no value", name);
    const char *following = *next + 1 < argc ? argv[*next + 1] : NULL;
    if (!equals && following && is_optional_value(wanted, following))
        return UETD_FAIL(error, "write --%s=%s, since --%s also stands alone", name, following,
                         name);
    if (equals)
        arguments->values[index] = equals + 1;
    else if (!wanted || *wanted == '[')
        arguments->values[index] = "";
    else if (following && strncmp(following, "--", 2) != 0)
        arguments->values[index] = argv[++*next];
    const char *value = arguments->values[index];
    return (value && (*value || !wanted || !strstr(wanted, "FILE"))) ||
           UETD_FAIL(error, "--%s needs a value: %s", name, wanted);
}

static bool check_operands(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const struct uetd_command *command = arguments->command;
    struct uetd_error ignored;
    size_t dut;
    bool lacks_profile = find_option(command, "dut", &dut, &ignored) && !arguments->values[dut];
    for (size_t i = 0; lacks_profile && i < arguments->operand_count; i++) {
        const char *ending = strrchr(arguments->operands[i], '.');
        if (ending && strcmp(ending, ".ini") == 0)
            return UETD_FAIL(error, "a profile goes after --dut: `uetdrill %s --dut %.200s`",
                             command->name, arguments->operands[i]);
    }
    return !arguments->operand_count || *command->operands ||
           UETD_FAIL(error,
                     "%s takes only options, and '%.200s' is none; `uetdrill %s --help` "
                     "shows the usage",
                     command->name, arguments->operands[0], command->name);
}

bool uetd_arguments_parse(const struct uetd_command *command, int argc, char **argv,
                          struct uetd_arguments *arguments, struct uetd_error *error)
{
    *arguments = (struct uetd_arguments){.command = command, .operands = argv};
    bool options_ended = false;
    for (int next = 0; next < argc; next++) {
        char *word = argv[next];
        if (options_ended || word[0] != '-' || !word[1])
            argv[arguments->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            arguments->help = true;
        else if (!take_option(arguments, argc, argv, &next, error))
            return false;
    }
    return arguments->help || check_operands(arguments, error);
}

const char *uetd_argument(const struct uetd_arguments *arguments, const char *name)
{
    const struct uetd_cli_option *options = arguments->command->options;
    for (size_t i = 0; i < UETD_OPTION_LIMIT && options[i].name; i++)
        if (strcmp(name, options[i].name) == 0)
            return arguments->values[i];
    return NULL;
}

const char *uetd_argument_first(const struct uetd_arguments *arguments, bool among,
                                const char *words)
{
    const struct uetd_cli_option *options = arguments->command->options;
    for (size_t i = 0; i < UETD_OPTION_LIMIT && options[i].name; i++)
        if (arguments->values[i] && uetd_words_have(words, options[i].name) == among)
            return options[i].name;
    return NULL;
}

bool uetd_argument_number(const struct uetd_arguments *arguments, const char *name, uint64_t least,
                          uint64_t most, uint64_t *value, struct uetd_error *error)
{
    const char *text = uetd_argument(arguments, name);
    if (!text)
        return true;
    if (!uetd_parse_number(text, value, error))
        return UETD_FAIL_PREFIX(error, "--%s: ", name);
    return (*value >= least && *value <= most) ||
           UETD_FAIL(error, "--%s: %s is not from %" PRIu64 " to %" PRIu64, name, text, least,
                     most);
}

bool uetd_argument_count(const struct uetd_arguments *arguments, const char *name, uint32_t least,
                         uint32_t most, uint32_t *value, struct uetd_error *error)
{
    uint64_t number = *value;
    bool read = uetd_argument_number(arguments, name, least, most, &number, error);
    *value = (uint32_t)number;
    return read;
}

bool uetd_argument_time(const struct uetd_arguments *arguments, const char *name, uetd_time *value,
                        struct uetd_error *error)
{
    const char *text = uetd_argument(arguments, name);
    return !text || uetd_parse_time(text, value, error) || UETD_FAIL_PREFIX(error, "--%s: ", name);
}

bool uetd_argument_choice(const struct uetd_arguments *arguments, const char *name,
                          const char *const *choices, unsigned *value, struct uetd_error *error)
{
    const char *text = uetd_argument(arguments, name);
    return !text || uetd_text_choose(text, choices, value, error) ||
           UETD_FAIL_PREFIX(error, "--%s: ", name);
}

bool uetd_arguments_report(const struct uetd_arguments *arguments,
                           struct uetd_report_config *config, struct uetd_error *error)
{
    static const char *const formats[] = {"text", "tap", "json", "junit", NULL};
    *config = (struct uetd_report_config){.command = arguments->command->name,
                                          .out = uetd_argument(arguments, "out"),
                                          .expect = uetd_argument(arguments, "expect"),
                                          .vet_expect = uetd_cli_vet_expect,
                                          .vet_context = arguments,
                                          .keep_commands =
                                              uetd_argument(arguments, "keep-commands") != NULL};
    if (!uetd_argument_choice(arguments, "format", formats, &config->format, error))
        return false;
    const char *strict = uetd_argument(arguments, "strict");
    if (strict && *strict && !uetd_text_same(strict, "must"))
        return UETD_FAIL(error, "--strict takes no value, or =must");
    if (strict)
        config->strict = *strict ? UETD_STRICT_MUST : UETD_STRICT_ALL;
    size_t shard;
    size_t shards;
    const char *part = uetd_argument(arguments, "shard");
    if (part && uetd_shard_parse(part, &shard, &shards))
        uetd_counter_store_shard(shard, shards);
    /* Now, before a device is started. A comparison adds one page to a folder, and checks that. */
    return !config->out || uetd_argument(arguments, "compare") ||
           uetd_folder_check(config->out, error);
}

enum uetd_exit uetd_cli_close_report(struct uetd_report *report, bool done, bool complete,
                                     struct uetd_error *error)
{
    struct uetd_error closing = {""};
    enum uetd_exit status = uetd_report_close(report, done && complete, &closing);
    if (done)
        *error = closing;
    return done ? status : UETD_EXIT_ERROR;
}
