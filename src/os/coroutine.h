/*
 * A function that runs on a stack of its own, and takes turns with its caller on one thread. Code
 * that waits can so run side by side, and share state without a lock.
 */
#ifndef UETD_OS_COROUTINE_H
#define UETD_OS_COROUTINE_H

#include <uetdrill/base.h>

struct uetd_coroutine;

/* The body does not run yet. NULL on an error. */
UETD_MUST_USE struct uetd_coroutine *uetd_coroutine_new(void (*body)(void *context), void *context,
                                                        struct uetd_error *error);

/* Its body must have returned, or never have run. */
void uetd_coroutine_free(struct uetd_coroutine *coroutine);

/* Runs the body until it yields. False once it has returned, after which it is not resumed. */
bool uetd_coroutine_resume(struct uetd_coroutine *coroutine);

/* For the body: returns when it is resumed. */
void uetd_coroutine_yield(struct uetd_coroutine *coroutine);

#endif
