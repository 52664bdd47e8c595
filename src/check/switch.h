/* Judges a switch from two captures: what entered it, and what left. */
#ifndef UETD_CHECK_SWITCH_H
#define UETD_CHECK_SWITCH_H

#include "check/check.h"

/*
 * As uetd_check. Findings name frames of the egress capture. The two need no common clock, but the
 * ingress capture may not start more than about 100,000 packets before the other.
 */
UETD_MUST_USE enum uetd_exit uetd_check_switch(const struct uetd_check_config *config,
                                               const char *ingress, const char *egress,
                                               struct uetd_error *error);

#endif
