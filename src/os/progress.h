/* One line on a terminal that a long run keeps up to date. A short run shows nothing. */
#ifndef UETD_OS_PROGRESS_H
#define UETD_OS_PROGRESS_H

#include <uetdrill/base.h>

#include <stdio.h>

/* Zero it, and set the stream; with NULL nothing is shown. */
struct uetd_progress {
    FILE *stream;
    uetd_time next;
    bool shown;
    const char *unit; /* what is counted, if not frames */
};

/* Whether it is a terminal that understands escape sequences. */
bool uetd_is_capable_terminal(FILE *stream);

/* Standard error if it is such a terminal, else NULL. */
FILE *uetd_progress_terminal(void);

/* Call it as often as a clock may be read. `share` is from 0 to 1, or negative if unknown. */
void uetd_progress_show(struct uetd_progress *progress, uint64_t frames, double share);

void uetd_progress_erase(struct uetd_progress *progress);

#endif
