/* Timers that live inside their owners, in a pairing heap: setting one never allocates. */
#ifndef UETD_REFMODEL_TIMER_H
#define UETD_REFMODEL_TIMER_H

#include <uetdrill/base.h>

struct uetd_model;

typedef void uetd_timer_action(struct uetd_model *model, void *owner);

/* Zeroed is idle. */
struct uetd_timer {
    uetd_time due;
    uint64_t order; /* timers that are due together run in the order of their setting; 0 if idle */
    uetd_timer_action *action;
    void *owner;
    struct uetd_timer *child, *sibling, *before;
};

struct uetd_timers {
    struct uetd_timer *first;
    uint64_t sets;
};

static inline bool uetd_timer_running(const struct uetd_timer *timer)
{
    return timer->order != 0;
}

/* Starts or restarts it. */
void uetd_timer_set(struct uetd_model *model, struct uetd_timer *timer, uetd_time delay,
                    uetd_timer_action *action, void *owner);
void uetd_timer_stop(struct uetd_model *model, struct uetd_timer *timer);

/* Moves the model's clock, never backwards, and runs what is due. */
void uetd_timers_run(struct uetd_model *model, uetd_time now);

#endif
