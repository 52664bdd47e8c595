/* Fuzzes a live DUT: mutated and misplaced packets, then proof that it lives and kept its memory.
 */
#ifndef UETD_BLACKBOX_BLACKBOX_H
#define UETD_BLACKBOX_BLACKBOX_H

#include "profile/profile.h"
#include "report/report.h"
#include "script/deviation.h"

#include <signal.h>

struct uetd_blackbox_config {
    const struct uetd_profile *profile;
    const struct uetd_deviation *deviation; /* of the model, or NULL */
    struct uetd_report_config report;
    const char *folder; /* for findings, and for the state that `resume` goes on from */
    bool resume;
    bool has_seed;
    uint64_t seed;
    uetd_time duration;
    uint64_t rounds;   /* of this run; 0: no limit */
    uint64_t rate;     /* packets a second, on average */
    uint64_t bad_icvs; /* that may be sent, resumed runs included */
    FILE *progress;    /* a terminal, or NULL */
    const volatile sig_atomic_t *stop;
    /* Writes the command that runs a saved script again. */
    void (*command)(const void *context, const char *path, char *command, size_t size);
    const void *context;
};

/* The error is set with UETD_EXIT_ERROR. */
UETD_MUST_USE enum uetd_exit uetd_blackbox(const struct uetd_blackbox_config *config,
                                           struct uetd_error *error);

#endif
