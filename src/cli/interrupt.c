#include "cli/interrupt.h"

#include <stddef.h>

static volatile sig_atomic_t stopped;

static void on_interrupt(int number)
{
    (void)number;
    stopped = 1;
}

const volatile sig_atomic_t *uetd_catch_interrupt(bool resume)
{
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)(SA_RESETHAND | (resume ? SA_RESTART : 0))};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &stopped;
}
