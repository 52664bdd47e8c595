/*
 * The two devices as a run knows them: the line between them, and the programs and agents that
 * their profiles name. It keeps watch, and ends the run when a link goes down or a device dies.
 */
#ifndef UETD_INLINE_PAIR_H
#define UETD_INLINE_PAIR_H

#include "dut/processes.h"
#include "inline/line.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

struct uetd_pair_member {
    struct uetd_processes processes;
    struct uetd_agent agent; /* without an exchange if it has none */
    bool program_ended;      /* with status 0 */
    bool finished;           /* and that was after it had sent something, so it sends no more */
};

struct uetd_device_pair {
    struct uetd_line *line;
    struct uetd_pair_member members[UETD_SIDES];
    uetd_time patience;                       /* with a device that sends nothing */
    const volatile sig_atomic_t *interrupted; /* may be NULL */

    uetd_time started;      /* when the programs were; 0 while they are stopped */
    uetd_time next_look;    /* at links and processes */
    bool script_waits;      /* so UET packets are kept for it while a command runs */
    struct uetd_error over; /* why the run cannot go on; empty while it can */

    bool has_minder;
    pthread_t minder;
    atomic_bool minder_relieved;
};

/* Attaches, and starts nothing yet. NULL on an error. */
UETD_MUST_USE struct uetd_device_pair *uetd_pair_open(const struct uetd_medium_config *config,
                                                      uetd_time patience, struct uetd_error *error);

/* Stops what is running. Takes NULL. */
void uetd_pair_close(struct uetd_device_pair *pair);

/* Starts what is not running: the peer's commands first, as it is the usual server. */
UETD_MUST_USE bool uetd_pair_start(struct uetd_device_pair *pair, struct uetd_error *error);

/* Whether a profile has its commands run for each test. */
bool uetd_pair_restarts(const struct uetd_device_pair *pair);

/* Stops those. */
void uetd_pair_stop_for_test(struct uetd_device_pair *pair);

/* Whether both have an agent, through which the bench can make the traffic itself. */
bool uetd_pair_has_agents(const struct uetd_device_pair *pair);

/* As uetd_line_step. It is an error too if `over` is set, by now or by this call. */
UETD_MUST_USE enum uetd_wait uetd_pair_step(struct uetd_device_pair *pair, uetd_time deadline,
                                            struct uetd_sighting *sighting,
                                            struct uetd_error *error);

/*
 * Has a thread forward while the caller does something else, since a device with production timers
 * gives up within the time that a report takes to write. Touch nothing of the pair until relieving
 * it.
 */
void uetd_pair_post_minder(struct uetd_device_pair *pair);
void uetd_pair_relieve_minder(struct uetd_device_pair *pair);

/* What the commands printed since the last call, for the caller to free; NULL if nothing. */
char *uetd_pair_take_output(struct uetd_device_pair *pair);

#endif
