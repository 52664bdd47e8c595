#include "dut/processes.h"

#include "agent/agent.h"
#include "agent/protocol.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/stop.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define READY_INTERVAL (20 * UETD_MS)
#define TIME_TO_LEAVE (500 * UETD_MS)

enum {
    EXIT_REASON = 200
};

bool uetd_processes_open(struct uetd_processes *processes, struct uetd_error *error)
{
    if (processes->output >= 0)
        return true;
    processes->tail = uetd_tail_open(error);
    if (!processes->tail)
        return false;
    processes->output = uetd_tail_fd(processes->tail);
    return true;
}

void uetd_processes_close(struct uetd_processes *processes)
{
    uetd_processes_stop(processes);
    uetd_tail_close(processes->tail);
}

void uetd_processes_output(const struct uetd_processes *processes, char *text, size_t size)
{
    size_t length = processes->tail ? uetd_tail_read(processes->tail, text, size - 1) : 0;
    text[length] = '\0';
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\n' && text[i] != '\t' && (text[i] < ' ' || text[i] > '~'))
            text[i] = text[i] == '\r' ? ' ' : '?';
}

void uetd_processes_forget_output(struct uetd_processes *processes)
{
    if (processes->tail)
        uetd_tail_forget(processes->tail);
}

/* The last line that was printed usually holds the cause. Returns false. */
static bool add_exit_reason(const struct uetd_processes *processes, struct uetd_error *error)
{
    char tail[EXIT_REASON];
    uetd_processes_output(processes, tail, sizeof tail);
    char *text = uetd_text_trim(tail);
    char *last = strrchr(text, '\n');
    if (*text)
        uetd_text_append(error->text, sizeof error->text, "; the last output was '%s'",
                         last ? last + 1 : text);
    return false;
}

static struct uetd_child *spawn(struct uetd_processes *processes, const char *command, bool talks,
                                struct uetd_error *error)
{
    if (!uetd_processes_open(processes, error))
        return NULL;
    struct uetd_child_config config = {.command = command,
                                       .profile = processes->profile->path,
                                       .talks = talks,
                                       .output = processes->output};
    return uetd_child_start(&config, error);
}

static const char *key_of(const struct uetd_processes *processes, const char *command)
{
    const struct uetd_profile *profile = processes->profile;
    for (size_t i = 0; i < profile->settings.count; i++)
        if (profile->settings.items[i].value == command)
            return profile->settings.items[i].name;
    return "the command";
}

static bool await_end(struct uetd_processes *processes, struct uetd_child *child,
                      const char *command, uetd_time deadline, struct uetd_error *error)
{
    int status;
    bool ended;
    while (!(ended = uetd_child_wait(child, 0, &status)) && uetd_clock_now() < deadline)
        processes->idle(processes->context, -1, uetd_clock_now() + UETD_MS);
    if (!ended)
        return UETD_FAIL(error, "%s did not end within commands.timeout",
                         key_of(processes, command));
    return !status ||
           UETD_FAIL(error, "%s ended with status %d", key_of(processes, command), status);
}

static bool run_until(struct uetd_processes *processes, const char *command, uetd_time deadline,
                      struct uetd_error *error)
{
    struct uetd_child *child = spawn(processes, command, false, error);
    bool succeeded = child && await_end(processes, child, command, deadline, error);
    uetd_child_end(child, 0);
    return succeeded;
}

bool uetd_processes_run(struct uetd_processes *processes, const char *command,
                        struct uetd_error *error)
{
    return run_until(processes, command, uetd_clock_now() + processes->profile->commands.timeout,
                     error) ||
           add_exit_reason(processes, error);
}

bool uetd_processes_restart(struct uetd_processes *processes, struct uetd_error *error)
{
    const struct uetd_profile_commands *commands = &processes->profile->commands;
    uetd_processes_stop_agent(processes);
    uetd_processes_forget_output(processes);
    struct uetd_child *child = spawn(processes, commands->restart, false, error);
    bool succeeded = child && await_end(processes, child, commands->restart,
                                        uetd_clock_now() + commands->timeout, error);
    uetd_child_end(processes->restarted, 0);
    processes->restarted = child;
    return succeeded || add_exit_reason(processes, error);
}

/* A start command may be the device itself, or may end with status 0 once that is running. */
static bool device_failed(struct uetd_processes *processes, struct uetd_error *error)
{
    int status;
    if (!processes->device || !uetd_child_wait(processes->device, 0, &status) || !status)
        return false;
    uetd_error_set(error, "commands.start ended with status %d", status);
    return true;
}

static bool await_ready(struct uetd_processes *processes, struct uetd_error *error)
{
    const struct uetd_profile_commands *commands = &processes->profile->commands;
    uetd_time deadline = uetd_clock_now() + commands->timeout;
    while (commands->ready && !run_until(processes, commands->ready, deadline, error)) {
        uetd_time again = uetd_clock_now() + READY_INTERVAL;
        if (device_failed(processes, error))
            return false;
        char time[UETD_TIME_TEXT];
        if (again >= deadline)
            return UETD_FAIL(error, "the DUT was not ready within %s, going by commands.ready",
                             uetd_format_time(commands->timeout, time));
        while (uetd_clock_now() < again)
            processes->idle(processes->context, -1, again);
    }
    return true;
}

/* The child is there even without a start command, since its guard is what runs stop if we die. */
static bool spawn_device(struct uetd_processes *processes, struct uetd_error *error)
{
    const struct uetd_profile_commands *commands = &processes->profile->commands;
    if (!commands->start && !commands->stop)
        return true;
    if (!uetd_processes_open(processes, error))
        return false;
    uetd_survive_closed_pipes();
    struct uetd_child_config config = {.command = commands->start ? commands->start : ":",
                                       .profile = processes->profile->path,
                                       .output = processes->output,
                                       .if_we_die = commands->stop,
                                       .time_after_death = commands->timeout};
    processes->device = uetd_child_start(&config, error);
    return processes->device != NULL;
}

static bool start_device(struct uetd_processes *processes, struct uetd_error *error)
{
    processes->started = true;
    if (!spawn_device(processes, error))
        return false;
    if (await_ready(processes, error))
        return true;
    add_exit_reason(processes, error);
    uetd_processes_stop(processes);
    return false;
}

/* Says what became of the agent, as the rest of a sentence about it. */
static void explain_silence(struct uetd_processes *processes, enum uetd_line_status why,
                            const char *unfinished, struct uetd_error *error)
{
    char time[UETD_TIME_TEXT];
    int status;
    processes->agent_hung |= why == UETD_LINE_TIMEOUT;
    if (why == UETD_LINE_TIMEOUT)
        uetd_error_set(error, "gave no answer within %s",
                       uetd_format_time(processes->profile->agent.timeout, time));
    else if (why == UETD_LINE_TOO_LONG)
        uetd_error_set(error, "sent more than %d bytes in a line", UETD_LINE_LIMIT);
    else if (uetd_child_wait(processes->agent, uetd_clock_now() + TIME_TO_LEAVE, &status))
        uetd_error_set(error, "ended with status %d", status);
    else
        uetd_error_set(error, "closed its output");
    if (*unfinished)
        uetd_text_append(error->text, sizeof error->text, ", after '%.100s' with no line end",
                         unfinished);
    add_exit_reason(processes, error);
}

/* Passes over comments and empty lines. */
static char *agent_line(struct uetd_processes *processes, uetd_time deadline,
                        struct uetd_error *error)
{
    struct uetd_lines *lines = uetd_child_lines(processes->agent);
    for (;;) {
        bool late = uetd_clock_now() >= deadline;
        char *line;
        enum uetd_line_status status = uetd_lines_next(lines, 0, &line);
        if (status == UETD_LINE_READ && *line && *line != '#')
            return line;
        if (late || status == UETD_LINE_END || status == UETD_LINE_TOO_LONG) {
            bool comment = status == UETD_LINE_READ;
            explain_silence(processes, comment ? UETD_LINE_TIMEOUT : status, comment ? "" : line,
                            error);
            return NULL;
        }
        if (status == UETD_LINE_TIMEOUT)
            processes->idle(processes->context, lines->fd, deadline);
    }
}

char *uetd_processes_exchange(void *context, char *request, struct uetd_error *error)
{
    struct uetd_processes *processes = context;
    if (!processes->agent) {
        uetd_error_set(error, "is not running");
        return NULL;
    }
    uetd_time deadline = uetd_clock_now() + processes->profile->agent.timeout;
    size_t length = strlen(request);
    request[length] = '\n';
    /* If it no longer reads, what it last sent tells more than the failed write. */
    bool written = uetd_child_write(processes->agent, request, length + 1, deadline);
    request[length] = '\0';
    char *line = agent_line(processes, deadline, error);
    if (written || !line)
        return line;
    uetd_error_set(error, "no longer reads; it sent '%.200s'", line);
    return NULL;
}

static bool check_greeting(const char *line, struct uetd_error *error)
{
    static const char start[] = UETD_AGENT_GREETING " version=";
    if (!uetd_text_starts(line, start))
        return UETD_FAIL(error, "sent '%.200s' in place of '%s%d'", line, start,
                         UETD_AGENT_VERSION);
    char *rest;
    return (strtol(line + strlen(start), &rest, 10) == UETD_AGENT_VERSION &&
            (!*rest || *rest == ' ')) ||
           UETD_FAIL(error, "sent '%.200s', but this uetdrill speaks version %d", line,
                     UETD_AGENT_VERSION);
}

static bool start_agent(struct uetd_processes *processes, struct uetd_error *error)
{
    const struct uetd_profile *profile = processes->profile;
    if (!(processes->agent = spawn(processes, profile->agent.command, true, error)))
        return false;
    const char *line = agent_line(processes, uetd_clock_now() + profile->agent.timeout, error);
    if (line && check_greeting(line, error))
        return true;
    uetd_error_prefix(error, "on starting, the agent ");
    uetd_agent_printable(error->text);
    uetd_processes_stop_agent(processes);
    return false;
}

bool uetd_processes_start(struct uetd_processes *processes, struct uetd_error *error)
{
    const struct uetd_profile *profile = processes->profile;
    int status;
    if (device_failed(processes, error))
        uetd_processes_stop(processes);
    if (processes->agent && uetd_child_wait(processes->agent, 0, &status))
        uetd_processes_stop_agent(processes);
    if (!processes->started && !start_device(processes, error))
        return false;
    return !profile->agent.enabled || !profile->agent.command || processes->agent ||
           start_agent(processes, error);
}

void uetd_processes_stop_agent(struct uetd_processes *processes)
{
    uetd_child_end(processes->agent, processes->agent_hung ? 0 : TIME_TO_LEAVE);
    processes->agent = NULL;
}

void uetd_processes_stop(struct uetd_processes *processes)
{
    const char *command = processes->profile->commands.stop;
    struct uetd_error error;
    uetd_processes_stop_agent(processes);
    if (processes->started && command && !uetd_processes_run(processes, command, &error))
        dprintf(processes->output, "%s\n", error.text);
    uetd_child_end(processes->device, 0);
    uetd_child_end(processes->restarted, 0);
    processes->device = processes->restarted = NULL;
    processes->started = false;
}
