/*
 * Writes the frames around each finding as pcapng, with the finding as a comment. It keeps the
 * latest frames in memory, since a pipe or an interface cannot be read twice.
 */
#ifndef UETD_CHECK_EXCERPT_H
#define UETD_CHECK_EXCERPT_H

#include "capture/detect/traffic.h"
#include "report/report.h"

enum {
    UETD_EXCERPT_AROUND = 5,   /* frames before and after */
    UETD_EXCERPT_MEMORY = 4096 /* frames that a later finding can still refer to */
};

struct uetd_excerpt;

/* The file is made once there is a finding. `overrides` may be NULL. NULL when memory runs out. */
UETD_MUST_USE struct uetd_excerpt *uetd_excerpt_new(struct uetd_report *report,
                                                    const struct uetd_ledger *ledger,
                                                    const uint8_t *overrides);

/* Takes each frame once it was judged. */
void uetd_excerpt_add(struct uetd_excerpt *excerpt, const struct uetd_seen *seen);

/* After the last finding. Frees it; false if anything went wrong, now or before. */
UETD_MUST_USE bool uetd_excerpt_close(struct uetd_excerpt *excerpt, struct uetd_error *error);

#endif
