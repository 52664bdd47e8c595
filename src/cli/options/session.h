/* The options of every command that runs scripts against a DUT. */
#ifndef UETD_CLI_OPTIONS_SESSION_H
#define UETD_CLI_OPTIONS_SESSION_H

#include "cli/options/inputs.h"
#include "runner/session.h"

/* clang-format off */
#define UETD_SESSION_OPTIONS \
    {"dut", "FILE.ini", "the device's profile; without it, the model"}, \
    {"fault", "NAME", "give the model this fault, from `list faults`"}, \
    {"variant", "NAME", "make the model take legal choices, from `list variants`, such as a,b"}, \
    {"seed", "N", "the seed for PSNs, ids and payloads (default: 1)"}
/* clang-format on */

/* Reads those and the verdict options. Returns the session's profile, or NULL on an error. */
UETD_MUST_USE struct uetd_profile *uetd_arguments_session(const struct uetd_arguments *arguments,
                                                          struct uetd_session *session,
                                                          struct uetd_report_config *config,
                                                          struct uetd_error *error);

/* Appends a space and the word, quoted for a shell. */
void uetd_command_add_word(char *command, size_t size, const char *word);

/* The `run` or `inline` command that repeats one test, quoted for a shell. */
void uetd_session_command(const struct uetd_arguments *arguments,
                          const struct uetd_session *session, const char *id, char *command,
                          size_t size);

/* The `replay` command that repeats one capture. */
void uetd_replay_command(const struct uetd_arguments *arguments, const char *path, char *command,
                         size_t size);

/* The command as it was given, less where its output goes. */
void uetd_arguments_command(const struct uetd_arguments *arguments, char *command, size_t size);

#endif
