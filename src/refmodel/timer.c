/*
 * The heap of timers, and the clock that runs them.
 */
#include "refmodel/state.h"

/* Joins two heaps, of which either may be empty. */
static struct uetd_timer *meld(struct uetd_timer *a, struct uetd_timer *b)
{
    if (!a || !b)
        return a ? a : b;
    bool a_first = a->due < b->due || (a->due == b->due && a->order < b->order);
    struct uetd_timer *parent = a_first ? a : b;
    struct uetd_timer *child = a_first ? b : a;
    child->before = parent;
    child->sibling = parent->child;
    if (child->sibling)
        child->sibling->before = child;
    parent->child = child;
    return parent;
}

static struct uetd_timer *pop_sibling(struct uetd_timer **list)
{
    struct uetd_timer *timer = *list;
    if (timer) {
        *list = timer->sibling;
        timer->sibling = timer->before = NULL;
    }
    return timer;
}

/* In pairs first, then backwards: this keeps the heap shallow. */
static struct uetd_timer *meld_siblings(struct uetd_timer *list)
{
    struct uetd_timer *pairs = NULL;
    while (list) {
        struct uetd_timer *first = pop_sibling(&list);
        struct uetd_timer *pair = meld(first, pop_sibling(&list));
        pair->sibling = pairs;
        pairs = pair;
    }
    struct uetd_timer *heap = NULL;
    while (pairs)
        heap = meld(heap, pop_sibling(&pairs));
    return heap;
}

void uetd_timer_stop(struct uetd_model *model, struct uetd_timer *timer)
{
    if (!uetd_timer_running(timer))
        return;
    if (!timer->before)
        model->timers.first = NULL;
    else if (timer->before->child == timer)
        timer->before->child = timer->sibling;
    else
        timer->before->sibling = timer->sibling;
    if (timer->sibling)
        timer->sibling->before = timer->before;
    model->timers.first = meld(model->timers.first, meld_siblings(timer->child));
    *timer = (struct uetd_timer){0};
}

void uetd_timer_set(struct uetd_model *model, struct uetd_timer *timer, uetd_time delay,
                    uetd_timer_action *action, void *owner)
{
    uetd_timer_stop(model, timer);
    timer->due = delay < UETD_NEVER - model->now ? model->now + delay : UETD_NEVER;
    timer->order = ++model->timers.sets;
    timer->action = action;
    timer->owner = owner;
    model->timers.first = meld(model->timers.first, timer);
}

void uetd_timers_run(struct uetd_model *model, uetd_time now)
{
    model->now = UETD_MAX(model->now, UETD_MIN(now, UETD_NEVER - 1));
    while (model->timers.first && model->timers.first->due <= model->now) {
        struct uetd_timer due = *model->timers.first;
        uetd_timer_stop(model, model->timers.first);
        due.action(model, due.owner);
    }
}
