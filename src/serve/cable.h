/* The link model at the DUT's end of a raw socket: its words become frames, on real time. */
#ifndef UETD_SERVE_CABLE_H
#define UETD_SERVE_CABLE_H

#include "dut/link/device.h"
#include "profile/site.h"

struct uetd_link_cable;

/* Opens the profile's interface, and notes its MAC address at the site. NULL on an error. */
UETD_MUST_USE struct uetd_link_cable *uetd_link_cable_open(const struct uetd_profile *profile,
                                                           struct uetd_site *site,
                                                           struct uetd_error *error);
void uetd_link_cable_close(struct uetd_link_cable *cable);

/* Runs the device, which has been reset, up to the present; then waits briefly, or for input. */
UETD_MUST_USE bool uetd_link_cable_run(struct uetd_link_cable *cable,
                                       struct uetd_link_device *device, int wake_fd,
                                       struct uetd_error *error);

#endif
