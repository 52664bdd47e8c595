/* What a profile says of a port's link layer, in [link], [vc N] and [ue_tlv]. */
#ifndef UETD_PROFILE_LINK_H
#define UETD_PROFILE_LINK_H

#include "codec/link/settings.h"
#include "codec/link/ue_tlv.h"

/* A number is 0 and a text NULL where the profile gives none. */
struct uetd_link_profile {
    uint64_t rate;
    uetd_time allowance, lldp_time, storm_time;
    const char *control; /* a command that manages a port on a cable */
    const char *traces;  /* a folder for the trace of each test */
    struct uetd_link_settings settings;
    struct uetd_ue_layout layout;
    bool practice_layout;
};

#endif
