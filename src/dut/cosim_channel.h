/*
 * The way to a simulation that is already running: a socket, or a pair of FIFOs. It carries lines,
 * and knows nothing of what they say.
 */
#ifndef UETD_DUT_COSIM_CHANNEL_H
#define UETD_DUT_COSIM_CHANNEL_H

#include "os/lines.h"
#include "profile/profile.h"

/* How long a simulation may take to end, once its input has. */
#define UETD_COSIM_PATIENCE UETD_SECOND

/* Both descriptors are -1 until it is attached. */
struct uetd_cosim_channel {
    int requests; /* the same descriptor as answers.fd, if it is a socket */
    struct uetd_lines answers;
};

/* Attaches where the profile says, and waits up to cosim.timeout for the simulation to listen. */
UETD_MUST_USE bool uetd_cosim_channel_attach(struct uetd_cosim_channel *channel,
                                             const struct uetd_profile *profile,
                                             struct uetd_error *error);

/* The simulation sees the end of its input. It also follows an attempt that failed. */
void uetd_cosim_channel_close(struct uetd_cosim_channel *channel);

#endif
