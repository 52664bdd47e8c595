/* The model switch as the device that a profile describes. */
#ifndef UETD_STANDIN_MODEL_SWITCH_H
#define UETD_STANDIN_MODEL_SWITCH_H

#include "profile/profile.h"
#include "refmodel/switch/switch.h"
#include "script/deviation.h"

enum {
    UETD_SWITCH_INGRESS,  /* the port where test traffic enters */
    UETD_SWITCH_CONGESTED /* the one that tests congest */
};

/* The deviation may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_switch *uetd_model_switch_new(const struct uetd_profile *profile,
                                                        const struct uetd_deviation *deviation,
                                                        uint64_t seed, struct uetd_error *error);

#endif
