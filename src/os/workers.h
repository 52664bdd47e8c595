/*
 * A pool of threads that run jobs for one owner.
 *
 * Jobs of one lane run one at a time, in the order in which they were added, so they may share
 * state without a lock of their own. The owner works too while it waits: a pool without threads
 * runs everything, on the owner's thread.
 */
#ifndef UETD_OS_WORKERS_H
#define UETD_OS_WORKERS_H

#include <uetdrill/base.h>

enum {
    UETD_WORKER_LIMIT = 15,
    UETD_LANE_LIMIT = 63,
};

/* The owner sets the first three, and leaves the job alone from adding it until it was awaited. */
struct uetd_job {
    void (*run)(void *context);
    void *context;
    unsigned lane; /* from 1; 0 if it may run at any time */

    bool unfinished;
    struct uetd_job *next;
};

struct uetd_workers;

/* How many cores this process may use. */
unsigned uetd_workers_cores(void);

/*
 * With so many threads beside the owner's, or as many as can be had. Until it is freed, they and
 * the owner run on separate cores. NULL if memory runs out.
 */
UETD_MUST_USE struct uetd_workers *uetd_workers_new(unsigned threads);

/* Every job must have been awaited. */
void uetd_workers_free(struct uetd_workers *workers);

void uetd_workers_add(struct uetd_workers *workers, struct uetd_job *job);

/* Whether the threads have so few jobs that the owner had better not do the next one itself. */
bool uetd_workers_want_work(struct uetd_workers *workers);

/* Returns once the job has run. */
void uetd_workers_await(struct uetd_workers *workers, struct uetd_job *job);

#endif
