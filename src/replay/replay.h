/* Plays one side of a recording at a DUT, and reports that as a test. */
#ifndef UETD_REPLAY_REPLAY_H
#define UETD_REPLAY_REPLAY_H

#include "replay/plan.h"
#include "runner/session.h"

struct uetd_replay_config {
    struct uetd_traffic_config traffic; /* with the recording as its one path */
    struct uetd_plan_sides sides;
    uetd_time patience; /* for what the DUT has to send of its own accord */
    const char *again;  /* the command that repeats it */
    FILE *progress;     /* a terminal, or NULL */
    FILE *notes;        /* for those that the report will not show; may be NULL */
};

/* The session is open. False on an error of ours or unreadable input. */
UETD_MUST_USE bool uetd_replay(const struct uetd_replay_config *config,
                               struct uetd_session *session, struct uetd_report *report,
                               struct uetd_error *error);

#endif
