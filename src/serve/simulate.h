/* The model as a simulation: it answers the cosim protocol on the standard streams. */
#ifndef UETD_SERVE_SIMULATE_H
#define UETD_SERVE_SIMULATE_H

#include "profile/profile.h"
#include "script/deviation.h"

/*
 * Runs until its input ends. Under a profile with the raw attachment, the link model is on that
 * interface and only managed through the protocol. The deviation may be NULL.
 */
UETD_MUST_USE bool uetd_simulate(const struct uetd_profile *profile,
                                 const struct uetd_deviation *deviation, uint64_t seed,
                                 struct uetd_error *error);

#endif
