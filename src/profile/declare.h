/* Profile keys as tests and deviations set them: `declare`, `prefer`, `tester` and `actually`
 * lines. */
#ifndef UETD_PROFILE_DECLARE_H
#define UETD_PROFILE_DECLARE_H

#include "profile/profile.h"
#include "script/tree.h"

/* Applies one line, "VERB section.key value". */
UETD_MUST_USE bool uetd_declare_line(struct uetd_profile *profile,
                                     const struct uetd_statement *line, struct uetd_error *error);

/* Applies every line with that verb, from `first` on. */
UETD_MUST_USE bool uetd_declare(struct uetd_profile *profile, const struct uetd_statement *first,
                                const char *verb, struct uetd_error *error);

/* The same for a declaration alone. */
UETD_MUST_USE bool uetd_declare_device(struct uetd_device *device,
                                       const struct uetd_statement *first, const char *verb,
                                       struct uetd_error *error);

#endif
