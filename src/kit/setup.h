/* What the parts of the kit share: the setup, and the guards on their arguments. */
#ifndef UETD_KIT_SETUP_H
#define UETD_KIT_SETUP_H

#include "base/error.h"
#include "profile/profile.h"

#include <uetdrill/kit.h>

struct uetd_setup {
    struct uetd_profile *declared; /* what a device is held to */
    struct uetd_profile *runnable; /* what the model runs on: the same, with no gaps */
    char *decoded;
};

/* A caller need not ask why. */
#define UETD_KIT_ERROR(error) ((error) ? (error) : &(struct uetd_error){""})

/* For guards: fails with the argument's name if it is NULL. */
#define UETD_KIT_GIVEN(argument, error) ((argument) || UETD_FAIL(error, #argument " is NULL"))

/* Fails unless it is a value of the enumeration. */
UETD_MUST_USE bool uetd_kit_is_end(enum uetd_end end, struct uetd_error *error);

/* Moves a handle's clock on, and fails if the time goes back or is beyond all reason. */
UETD_MUST_USE bool uetd_kit_advance(uetd_time *clock, uetd_time now, struct uetd_error *error);

/* Fails unless the setup has both IP addresses, as sending needs. */
UETD_MUST_USE bool uetd_setup_has_addresses(const struct uetd_setup *setup,
                                            struct uetd_error *error);

/* How long a store may trail its ACK. Writes that overlap within this time go unjudged. */
uetd_time uetd_kit_store_grace(const struct uetd_profile *profile);

/* An end's MAC and IP address. */
struct uetd_station uetd_kit_station(const struct uetd_profile *profile, enum uetd_end end);

static inline enum uetd_end uetd_kit_other_end(enum uetd_end end)
{
    return end == UETD_END_DEVICE ? UETD_END_TESTER : UETD_END_DEVICE;
}

#endif
