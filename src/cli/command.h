/* A command as data: parsing, --help, the man pages and completion all read the same table. */
#ifndef UETD_CLI_COMMAND_H
#define UETD_CLI_COMMAND_H

#include "base/error.h"
#include "report/report.h"

enum {
    UETD_OPTION_LIMIT = 32
};

struct uetd_cli_option {
    const char *name; /* without the dashes; NULL ends a list */
    /* "FILE" or "a|b"; "[=must]" for an optional one; NULL for a flag. completion.sh has the words
     * that it can complete. */
    const char *value;
    const char *help;
};

struct uetd_arguments;
struct uetd_cli_inputs;

struct uetd_command {
    const char *name;
    const char *operands; /* "CAPTURE..."; "" if it takes none */
    const char *summary;
    const char *details; /* a paragraph for --help and the man page; may be NULL */
    const char *example; /* a command, or several on a line each */
    const struct uetd_cli_option *options;
    /* With an exit status of 2 or 3, main prints the error as one line, if its text is set. */
    enum uetd_exit (*run)(const struct uetd_arguments *arguments, struct uetd_error *error);
};

struct uetd_arguments {
    const struct uetd_command *command;
    const char *values[UETD_OPTION_LIMIT];
    char **operands;
    size_t operand_count;
    bool help;
    struct uetd_cli_inputs *inputs; /* what has been loaded for the command: options/inputs.h */
};

/* For a command's guards: `return UETD_REFUSE(error, "...")`. */
#define UETD_REFUSE(error, ...) (uetd_error_set(error, __VA_ARGS__), UETD_EXIT_ERROR)

static inline enum uetd_exit uetd_exit_unless(bool done)
{
    return done ? UETD_EXIT_OK : UETD_EXIT_ERROR;
}

#define COMMAND(name) extern const struct uetd_command uetd_command_##name;
#include "cli/commands.def"
#undef COMMAND

/* Ended by NULL. */
extern const struct uetd_command *const uetd_commands[];

/* NULL if there is none; the error names one that is near. */
UETD_MUST_USE const struct uetd_command *uetd_command_find(const char *name,
                                                           struct uetd_error *error);

/* argv starts after the command's name, and is reordered. */
UETD_MUST_USE bool uetd_arguments_parse(const struct uetd_command *command, int argc, char **argv,
                                        struct uetd_arguments *arguments, struct uetd_error *error);

/* NULL if it was not given; "" for a flag that was. */
const char *uetd_argument(const struct uetd_arguments *arguments, const char *name);

/* The first option given that is among the words, or with `among` false that is not; else NULL. */
const char *uetd_argument_first(const struct uetd_arguments *arguments, bool among,
                                const char *words);

/* These leave *value alone if the option was not given. */
UETD_MUST_USE bool uetd_argument_number(const struct uetd_arguments *arguments, const char *name,
                                        uint64_t least, uint64_t most, uint64_t *value,
                                        struct uetd_error *error);
UETD_MUST_USE bool uetd_argument_count(const struct uetd_arguments *arguments, const char *name,
                                       uint32_t least, uint32_t most, uint32_t *value,
                                       struct uetd_error *error);
UETD_MUST_USE bool uetd_argument_time(const struct uetd_arguments *arguments, const char *name,
                                      uetd_time *value, struct uetd_error *error);
UETD_MUST_USE bool uetd_argument_choice(const struct uetd_arguments *arguments, const char *name,
                                        const char *const *choices, unsigned *value,
                                        struct uetd_error *error);

/* The options of every command that gives verdicts, and their reader. */
/* clang-format off */
#define UETD_VERDICT_OPTIONS \
    {"format", "text|tap|json|junit", "what to print on standard output"}, \
    {"strict", "[=must]", "fail on every warning, or on those of MUST rules"}, \
    {"expect", "FILE", "a file of known failures, each with its reason"}, \
    {"keep-commands", NULL, "put the profile's commands and their output into the results"}, \
    {"out", "DIR", "write results, reports and captures there"}
/* clang-format on */
UETD_MUST_USE bool uetd_arguments_report(const struct uetd_arguments *arguments,
                                         struct uetd_report_config *config,
                                         struct uetd_error *error);

/* Closes the report. If the work was not `done`, its error stands; else that of closing, if any. */
enum uetd_exit uetd_cli_close_report(struct uetd_report *report, bool done, bool complete,
                                     struct uetd_error *error);

#endif
