/* The model at the DUT's end of a real attachment, on real time. */
#ifndef UETD_SERVE_SERVER_H
#define UETD_SERVE_SERVER_H

#include "profile/profile.h"
#include "script/deviation.h"
#include "serve/process_fault.h"

#include <signal.h>

struct uetd_server_config {
    const struct uetd_profile *profile;
    const struct uetd_deviation *deviation; /* may be NULL */
    enum uetd_process_fault process_fault;
    uint64_t seed;
    uetd_time duration; /* may be UETD_NEVER */
    bool agent;         /* answers the agent protocol on the standard streams, until their end */
    const char *ready_file; /* exists while it listens; may be NULL */
    const volatile sig_atomic_t *stopped;
    const volatile sig_atomic_t *blocked; /* a switch: whether port 1 is; may be NULL */
};

enum uetd_server_end {
    UETD_SERVER_STOPPED,
    UETD_SERVER_APPLICATION_ENDED, /* by one of its habits; the error says why */
    UETD_SERVER_ERROR,
};

UETD_MUST_USE enum uetd_server_end uetd_serve(const struct uetd_server_config *config,
                                              struct uetd_error *error);

#endif
