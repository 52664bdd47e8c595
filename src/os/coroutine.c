#include "os/coroutine.h"

#include "base/error.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    STACK_SIZE = 8 << 20, /* as a thread's; only what is touched takes memory */
    GUARD_SIZE = 1 << 20
};

struct uetd_coroutine {
    void (*body)(void *context);
    void *context;
    void *stack;
    ucontext_t own, caller;
    bool has_returned;
};

/* makecontext cannot pass a pointer. */
static _Thread_local struct uetd_coroutine *resumed;

static void enter(void)
{
    struct uetd_coroutine *coroutine = resumed;
    coroutine->body(coroutine->context);
    coroutine->has_returned = true;
}

static bool prepare(struct uetd_coroutine *coroutine)
{
    if (coroutine->stack == MAP_FAILED || mprotect(coroutine->stack, GUARD_SIZE, PROT_NONE) != 0 ||
        getcontext(&coroutine->own) != 0)
        return false;
    coroutine->own.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_SIZE};
    coroutine->own.uc_link = &coroutine->caller;
    makecontext(&coroutine->own, enter, 0);
    return true;
}

struct uetd_coroutine *uetd_coroutine_new(void (*body)(void *context), void *context,
                                          struct uetd_error *error)
{
    struct uetd_coroutine *coroutine = uetd_allocate(sizeof *coroutine, error);
    if (!coroutine)
        return NULL;
    coroutine->body = body;
    coroutine->context = context;
    coroutine->stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (prepare(coroutine))
        return coroutine;
    uetd_coroutine_free(coroutine);
    uetd_error_set(error, "out of memory");
    return NULL;
}

void uetd_coroutine_free(struct uetd_coroutine *coroutine)
{
    if (coroutine && coroutine->stack != MAP_FAILED)
        munmap(coroutine->stack, STACK_SIZE);
    free(coroutine);
}

bool uetd_coroutine_resume(struct uetd_coroutine *coroutine)
{
    resumed = coroutine;
    swapcontext(&coroutine->caller, &coroutine->own);
    return !coroutine->has_returned;
}

void uetd_coroutine_yield(struct uetd_coroutine *coroutine)
{
    swapcontext(&coroutine->own, &coroutine->caller);
}
