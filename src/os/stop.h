/* Whether the user has asked the process to stop, for readers that would otherwise read for ever.
 */
#ifndef UETD_OS_STOP_H
#define UETD_OS_STOP_H

#include <signal.h>

/* Only the program's signal handler sets it. */
extern volatile sig_atomic_t uetd_stop_requested;

/*
 * From now on a write to a closed pipe fails and no longer ends the process, which has something to
 * put in order first. Child processes keep the usual behaviour.
 */
void uetd_survive_closed_pipes(void);

#endif
