/*
 * A live device is mostly waited for. So a sequence first runs with brief waits, which end soon
 * after the device has answered a probe, and runs again with the profile's if it shows anything.
 * The pace learns how brief a wait this device and this host can bear.
 */
#ifndef UETD_EXPLORE_PACE_H
#define UETD_EXPLORE_PACE_H

#include <uetdrill/base.h>

/* Set `grace`, and zero the rest. With a grace of 0 no wait is ever brief. */
struct uetd_explore_pace {
    uetd_time grace; /* the profile's */
    unsigned doublings;
    unsigned clean_runs; /* brief ones, since the last change */
};

/* For session->brief_wait; 0 if it would be no shorter than the profile's. */
uetd_time uetd_pace_wait(const struct uetd_explore_pace *pace);

/* A sequence showed nothing. */
void uetd_pace_was_fine(struct uetd_explore_pace *pace);

/* It showed something with brief waits, and nothing with the profile's. */
void uetd_pace_was_too_fast(struct uetd_explore_pace *pace);

#endif
