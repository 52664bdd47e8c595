/* The link layer's part of `check`: traces, and the link frames of captures. */
#ifndef UETD_CHECK_LINK_H
#define UETD_CHECK_LINK_H

#include "capture/detect/traffic.h"
#include "oracle/link/watch.h"
#include "profile/profile.h"

/* Set the first three, and zero the rest. */
struct uetd_link_check {
    const struct uetd_profile *profile; /* may be NULL */
    uint64_t rate;                      /* 0: as the profile or the trace says */
    struct uetd_ledger *ledger;

    struct uetd_link_watch *watch;
    uetd_time latest; /* of all frames so far */
    uint64_t traces, trace_frames;
};

/* How to judge the port that a profile (or NULL) describes. A rate of 0 is the profile's. */
struct uetd_link_oracle_config uetd_link_check_config(const struct uetd_profile *profile,
                                                      uint64_t rate);

/* Judges a whole trace. */
bool uetd_link_check_trace(struct uetd_link_check *check, struct uetd_input *input,
                           struct uetd_error *error);

/* Every frame comes here first. True if the layers above have nothing to do with it. */
bool uetd_link_check_frame(struct uetd_link_check *check, const struct uetd_seen *seen);

/* The frames have ended, or the next one does not continue them. */
void uetd_link_check_finish(struct uetd_link_check *check);

#endif
