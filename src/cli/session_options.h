/* The options of every command that runs scripts against a DUT. */
#ifndef UETD_CLI_SESSION_OPTIONS_H
#define UETD_CLI_SESSION_OPTIONS_H

#include "cli/command.h"
#include "runner/session.h"
#include "script/library.h"

/* clang-format off */
#define UETD_SESSION_OPTIONS \
    {"dut", "FILE.ini", "the device's profile; without it, the model"}, \
    {"fault", "NAME", "give the model this fault, from `list faults`"}, \
    {"variant", "NAME", "make the model take legal choices, from `list variants`, such as a,b"}, \
    {"seed", "N", "the seed for PSNs, ids and payloads (default: 1)"}
/* clang-format on */

/* Reads --fault or --variant; NULL if there is neither. */
UETD_MUST_USE bool uetd_argument_deviation(const struct uetd_arguments *arguments,
                                           const struct uetd_library *library,
                                           const struct uetd_deviation **deviation,
                                           struct uetd_error *error);

/*
 * Also tells the report of the DUT. Returns the session's profile, or NULL on an error. The caller
 * frees session->profile either way.
 */
UETD_MUST_USE struct uetd_profile *uetd_arguments_session(const struct uetd_arguments *arguments,
                                                          const struct uetd_library *library,
                                                          struct uetd_session *session,
                                                          struct uetd_report_config *config,
                                                          struct uetd_error *error);

/* Appends a space and the word, quoted for a shell. */
void uetd_command_add_word(char *command, size_t size, const char *word);

/* The `run` command that repeats one test, quoted for a shell. */
void uetd_session_command(const struct uetd_arguments *arguments,
                          const struct uetd_session *session, const char *id, char *command,
                          size_t size);

/* The command as it was given, less where its output goes. */
void uetd_arguments_command(const struct uetd_arguments *arguments, char *command, size_t size);

#endif
