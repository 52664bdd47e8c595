/* Runs generated sequences against a DUT, and hands back the shortest that show something. */
#ifndef UETD_EXPLORE_EXPLORE_H
#define UETD_EXPLORE_EXPLORE_H

#include "runner/session.h"

#include <signal.h>

enum uetd_explore_kind {
    UETD_EXPLORE_BOTH,
    UETD_EXPLORE_EXHAUSTIVE,
    UETD_EXPLORE_RANDOM
};

enum {
    UETD_EXPLORE_MOST_IN_FLIGHT = 32
};

struct uetd_explore_config {
    enum uetd_explore_kind kind;
    uetd_time time;     /* for the search; shrinking what it finds may take as long again */
    uint64_t sequences; /* at most */
    unsigned steps;     /* in a walk, at most */
    unsigned in_flight; /* sequences at a time, at most */
    bool keep_going;    /* after the first failure */
    const char *out;    /* the folder for scripts; NULL prints them on `log` */
    FILE *log;
    FILE *progress; /* a terminal, or NULL */
    const volatile sig_atomic_t *stop;
    /* Writes the command that runs a saved script. */
    void (*command)(const void *context, const char *path, char *command, size_t size);
    const void *context;
};

/* Reports each finding, once for each rule, then the search itself. */
UETD_MUST_USE bool uetd_explore(struct uetd_session *session,
                                const struct uetd_explore_config *config,
                                struct uetd_report *report, struct uetd_error *error);

#endif
