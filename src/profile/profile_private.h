/* What the reader of profile files needs from profile.c. */
#ifndef UETD_PROFILE_PROFILE_PRIVATE_H
#define UETD_PROFILE_PROFILE_PRIVATE_H

#include "profile/option.h"

void uetd_profile_defaults(struct uetd_profile *profile, bool real);
UETD_MUST_USE bool uetd_profile_finish(struct uetd_profile *profile, struct uetd_error *error);

/* A value as it was typed, without comment and quotes, for the caller to free. NULL on an error. */
UETD_MUST_USE char *uetd_profile_value(const struct uetd_profile *profile,
                                       const struct uetd_setting *key, const char *typed,
                                       struct uetd_error *error);

#endif
