/*
 * What is only known once a device is attached: the MAC addresses at the ends of each cable, and
 * the key that a model gave its region. Attachments note it here, so that a profile stays as it
 * was loaded.
 */
#ifndef UETD_PROFILE_SITE_H
#define UETD_PROFILE_SITE_H

#include "profile/profile.h"

struct uetd_cable {
    struct uetd_station tester, dut;
};

struct uetd_site {
    struct uetd_cable cables[UETD_PORT_LIMIT];
    struct uetd_region region; /* of length 0, unless a model has registered it */
};

/* What the profile says. Cable 0 is as in [tester] and [dut], where [port 0] is silent. */
struct uetd_site uetd_site_of(const struct uetd_profile *profile);

/* The profile as if it had stated all that. The result borrows from it, and is never freed. */
struct uetd_profile uetd_profile_at(const struct uetd_profile *profile,
                                    const struct uetd_site *site);

#endif
