/*
 * What `doctor --write` has learned, and the profile that it makes of it: the user's own file, line
 * for line, followed by the keys that were learned and a comment for each that was not.
 */
#ifndef UETD_DOCTOR_FINDINGS_H
#define UETD_DOCTOR_FINDINGS_H

#include "profile/profile.h"

enum {
    UETD_FINDING_LIMIT = 40,
    UETD_FINDING_TEXT = 400
};

struct uetd_found_key {
    const char *name;              /* "pds.rto" */
    char value[UETD_FINDING_TEXT]; /* empty if it was not learned */
    const char *remark;            /* how it was learned, or why not */
    unsigned old_line;             /* where the user's file says otherwise; else 0 */
};

/* Zeroed is empty. */
struct uetd_found_keys {
    struct uetd_found_key keys[UETD_FINDING_LIMIT];
    size_t count;
};

/* Sets the key in the profile too. The name and the remark must last. */
UETD_MUST_USE bool uetd_found_set(struct uetd_found_keys *found, struct uetd_profile *profile,
                                  const char *name, const char *value, const char *remark,
                                  struct uetd_error *error);

/* Marks a key as not learned, unless the profile states it by now. */
void uetd_found_miss(struct uetd_found_keys *found, const struct uetd_profile *profile,
                     const char *name, const char *remark);

/*
 * Replaces no file, since people edit profiles, and writes nothing that does not read as one.
 * `source` is the text of the user's file.
 */
UETD_MUST_USE bool uetd_found_write(const struct uetd_found_keys *found, const char *source,
                                    const char *path, struct uetd_error *error);

#endif
