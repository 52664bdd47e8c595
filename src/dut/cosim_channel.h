/*
 * The way to a simulation: the pipes of a command that we start, or a socket or a pair of FIFOs of
 * one that is already running. It carries lines, and knows nothing of what they say.
 */
#ifndef UETD_DUT_COSIM_CHANNEL_H
#define UETD_DUT_COSIM_CHANNEL_H

#include "os/lines.h"
#include "profile/profile.h"

struct uetd_cosim_channel;

/* The profile's command, socket or FIFO, as typed; NULL if it names none. */
const char *uetd_cosim_place(const struct uetd_profile *profile);

/*
 * Starts `command`, whose standard error goes to `output`. If it is NULL, attaches where the
 * profile says, and waits up to cosim.timeout for the simulation to listen. NULL on an error.
 */
UETD_MUST_USE struct uetd_cosim_channel *uetd_cosim_channel_open(const struct uetd_profile *profile,
                                                                 const char *command, int output,
                                                                 struct uetd_error *error);

/* The simulation sees the end of its input. One that we started is ended. Takes NULL. */
void uetd_cosim_channel_close(struct uetd_cosim_channel *channel);

/* What the simulation says. */
struct uetd_lines *uetd_cosim_channel_lines(struct uetd_cosim_channel *channel);

/* False if it has gone, or has not read the bytes by the deadline. */
UETD_MUST_USE bool uetd_cosim_channel_write(struct uetd_cosim_channel *channel, const char *text,
                                            size_t length, uetd_time deadline);

/* Once its lines have ended: says why. */
void uetd_cosim_channel_explain_end(struct uetd_cosim_channel *channel, struct uetd_error *error);

#endif
