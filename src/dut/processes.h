/*
 * The processes that a profile names: its start, ready and stop commands, and its agent. Once the
 * device was started, commands.stop runs however uetdrill ends. A command may hold a password, so
 * errors name it by its key; what it printed is quoted only as report/store/secrets.h expects.
 */
#ifndef UETD_DUT_PROCESSES_H
#define UETD_DUT_PROCESSES_H

#include "os/child.h"
#include "os/tail.h"
#include "profile/profile.h"

enum {
    UETD_OUTPUT_LIMIT = UETD_TAIL_SIZE
};

/* Fill in the first three, set `output` to -1 and zero the rest. */
struct uetd_processes {
    const struct uetd_profile *profile;
    /* Spends time until the deadline, or until fd (-1: none) has input. It may return early. */
    void (*idle)(void *context, int fd, uetd_time deadline);
    void *context;

    int output;             /* all of them print to it */
    struct uetd_tail *tail; /* keeps the end of that */
    bool started;
    bool agent_hung;
    struct uetd_child *device, *restarted, *agent;
};

/* Makes `output`, which is otherwise made when the first command starts. */
UETD_MUST_USE bool uetd_processes_open(struct uetd_processes *processes, struct uetd_error *error);

/* Stops what is running. */
void uetd_processes_close(struct uetd_processes *processes);

/* Starts what is not running, or has died: the device, then the agent. */
UETD_MUST_USE bool uetd_processes_start(struct uetd_processes *processes, struct uetd_error *error);
void uetd_processes_stop(struct uetd_processes *processes);
void uetd_processes_stop_agent(struct uetd_processes *processes);

/* Runs a command to its end. False unless that comes in time, with status 0. */
UETD_MUST_USE bool uetd_processes_run(struct uetd_processes *processes, const char *command,
                                      struct uetd_error *error);

/* Runs commands.restart likewise. What it leaves running lasts as what commands.start leaves. */
UETD_MUST_USE bool uetd_processes_restart(struct uetd_processes *processes,
                                          struct uetd_error *error);

/* A uetd_agent_exchange with the agent's process. */
char *uetd_processes_exchange(void *context, char *request, struct uetd_error *error);

/* What was printed since the last forgetting; of too much, the end. */
void uetd_processes_output(const struct uetd_processes *processes, char *text, size_t size);
void uetd_processes_forget_output(struct uetd_processes *processes);

#endif
