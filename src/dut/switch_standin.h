/* The model switch as the device that a profile describes. */
#ifndef UETD_DUT_SWITCH_STANDIN_H
#define UETD_DUT_SWITCH_STANDIN_H

#include "dut/attachment.h"
#include "refmodel/switch/switch.h"

enum {
    UETD_SWITCH_INGRESS,  /* the port where test traffic enters */
    UETD_SWITCH_CONGESTED /* the one that tests congest */
};

/* The quirk may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_switch *uetd_switch_standin(const struct uetd_profile *profile,
                                                      const struct uetd_quirk *quirk, uint64_t seed,
                                                      struct uetd_error *error);

/* In process, on virtual time. */
extern const struct uetd_attachment uetd_attachment_switch;

#endif
