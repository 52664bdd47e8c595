/* The model as a simulation: it answers the cosim protocol on the standard streams. */
#ifndef UETD_DUT_SIMULATE_H
#define UETD_DUT_SIMULATE_H

#include "dut/profile.h"
#include "script/quirk.h"

/*
 * Runs until its input ends. Under a profile with the raw attachment, the link model is on that
 * interface and only managed through the protocol. The quirk may be NULL.
 */
UETD_MUST_USE bool uetd_simulate(struct uetd_profile *profile, const struct uetd_quirk *quirk,
                                 uint64_t seed, struct uetd_error *error);

#endif
