#include "cli/interrupt.h"

#include "os/stop.h"

#include <stddef.h>
#include <time.h>

static volatile sig_atomic_t toggled;

/* timeout(1) signals both the process and its group, so a prompt repeat is the same request. */
static void on_interrupt(int number)
{
    static volatile time_t first;
    time_t now = time(NULL);
    if (!uetd_stop_requested) {
        first = now;
        uetd_stop_requested = 1;
    } else if (now - first > 1 && number != SIGHUP) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

const volatile sig_atomic_t *uetd_catch_interrupt(bool resume)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = resume ? SA_RESTART : 0};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it stays ignored. */
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    return &uetd_stop_requested;
}

static void on_toggle(int number)
{
    toggled = number == SIGUSR1;
}

const volatile sig_atomic_t *uetd_catch_toggle(void)
{
    struct sigaction action = {.sa_handler = on_toggle};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    return &toggled;
}
