/* The frames of several files in a row, or of a live interface, numbered throughout. */
#ifndef UETD_CAPTURE_FRAMES_H
#define UETD_CAPTURE_FRAMES_H

#include "capture/input.h"
#include "ledger/ledger.h"
#include "os/frame.h"

#include <signal.h>

/* How far the clocks of two taps are taken to differ, unless the user says. */
#define UETD_USUAL_SKEW UETD_MS

struct uetd_frames_config {
    char *const *paths;
    size_t path_count;
    const char *interface; /* in place of paths */
    const char *filter;    /* a BPF expression, or NULL */
    uint64_t count;        /* end after this many frames; 0: no limit */
    uetd_time duration;    /* end a live capture after this long; 0: no limit */
    uetd_time skew;        /* a file that starts this much before the last one's end continues it */
    const volatile sig_atomic_t *stop; /* end once it is set; may be NULL */

    /* Gets each file that is a link trace. NULL: such a file is an error. */
    bool (*other_file)(void *context, struct uetd_input *input, struct uetd_error *error);
    void *context;
};

enum uetd_frames_step {
    UETD_FRAMES_FRAME,
    UETD_FRAMES_IDLE,  /* a live interface is quiet */
    UETD_FRAMES_BREAK, /* a file has ended; there may be another */
    UETD_FRAMES_END,
};

struct uetd_frames_totals {
    uint64_t frames;  /* that passed the filter */
    uint64_t dropped; /* by the kernel, live or as the files record it */
    bool interrupted; /* `stop` left files unread */
};

struct uetd_frames;

/* What a user should know about the input goes to the ledger, as notes. NULL on an error. */
UETD_MUST_USE struct uetd_frames *uetd_frames_open(const struct uetd_frames_config *config,
                                                   struct uetd_ledger *ledger,
                                                   struct uetd_error *error);

/* Not to be called again after UETD_FRAMES_END. */
enum uetd_frames_step uetd_frames_next(struct uetd_frames *frames, struct uetd_frame *frame);

/* Whether the latest frame's bytes last until the call after a break, not just the next one. */
bool uetd_frames_last(const struct uetd_frames *frames);

/* The path or interface that the latest frame came from. */
const char *uetd_frames_source(const struct uetd_frames *frames);

/* How much of the input was read, from 0 to 1; negative if that is not known. */
double uetd_frames_share(const struct uetd_frames *frames);

/* Frees it. False if an error ended the frames early. */
UETD_MUST_USE bool uetd_frames_close(struct uetd_frames *frames, struct uetd_frames_totals *totals,
                                     struct uetd_error *error);

#endif
