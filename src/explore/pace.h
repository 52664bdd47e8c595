/*
 * A live device is mostly waited for. So a sequence first runs with brief waits, which end soon
 * after the device has answered a probe, and runs again with the profile's if it shows anything.
 * The pace learns how brief a wait this device and this host can bear, and how many sequences at a
 * time.
 */
#ifndef UETD_EXPLORE_PACE_H
#define UETD_EXPLORE_PACE_H

#include <uetdrill/base.h>

/* Set the first two, and zero the rest. With a grace of 0 no wait is ever brief. */
struct uetd_explore_pace {
    uetd_time grace; /* the profile's */
    unsigned most_width;

    unsigned doublings;
    unsigned clean_runs; /* brief ones, since the last change */
    unsigned width;      /* sequences in flight; 0 until the DUT has answered one alone */
    unsigned setbacks;   /* times that it was too much */
    uint64_t calm_runs;  /* that showed nothing, since it last changed or was crowded */
    bool was_crowded;
};

/* For session->brief_wait; 0 if it would be no shorter than the profile's. */
uetd_time uetd_pace_wait(const struct uetd_explore_pace *pace);

/* The same for sequences that also wait for each other. */
uetd_time uetd_pace_wait_in_company(const struct uetd_explore_pace *pace);

/* How many sequences a batch has at most; 1 if each runs alone. */
size_t uetd_pace_batch(const struct uetd_explore_pace *pace);

/* A sequence showed nothing. */
void uetd_pace_was_fine(struct uetd_explore_pace *pace);

/* It showed something with brief waits, and nothing with the profile's. */
void uetd_pace_was_too_fast(struct uetd_explore_pace *pace);

/* A batch showed something that none of its sequences shows alone. */
void uetd_pace_was_crowded(struct uetd_explore_pace *pace);

/* Between batches: doubles the width, if this one has gone well for long enough. */
void uetd_pace_widen(struct uetd_explore_pace *pace);

#endif
