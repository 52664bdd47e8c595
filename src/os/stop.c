#include "os/stop.h"

#include <stddef.h>

volatile sig_atomic_t uetd_stop_requested;

/* Children would inherit SIG_IGN, but not a handler. */
static void do_nothing(int number)
{
    (void)number;
}

void uetd_survive_closed_pipes(void)
{
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
}
