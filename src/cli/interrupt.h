#ifndef UETD_CLI_INTERRUPT_H
#define UETD_CLI_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>

/*
 * From now on Ctrl-C, SIGTERM and SIGHUP set the flag that this returns; another, seconds later,
 * ends the process. Unless `resume` is set, they also end a read that waits.
 */
const volatile sig_atomic_t *uetd_catch_interrupt(bool resume);

/* From now on SIGUSR1 sets the flag that this returns, and SIGUSR2 clears it. Both end a wait. */
const volatile sig_atomic_t *uetd_catch_toggle(void);

#endif
