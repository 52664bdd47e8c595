/*
 * The frames that are worth keeping of a stream that may have no end: the first few hundred of a
 * scenario, and those around each event and each finding. Frames are numbered through the whole
 * run; a capture numbers them anew, and so do the findings that come with it.
 */
#ifndef UETD_INLINE_EVIDENCE_H
#define UETD_INLINE_EVIDENCE_H

#include "capture/recording.h"
#include "ledger/ledger.h"

struct uetd_capture_window;

/* Why frames are wanted. A later reason still finds room when an earlier one has used up its own.
 */
enum uetd_window_reason {
    UETD_WINDOW_BEGINNING,
    UETD_WINDOW_EVENT,
    UETD_WINDOW_FINDING
};

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_capture_window *uetd_window_new(void);
void uetd_window_free(struct uetd_capture_window *window);

/* Offers the next frame, whose bytes are copied if need be, and returns its number. */
uint64_t uetd_window_add(struct uetd_capture_window *window, const struct uetd_recorded *frame);

/* Says what became of the latest frame. The text is static. */
void uetd_window_remark(struct uetd_capture_window *window, const char *remark);

/* Keeps the latest frames, and those that come next. */
void uetd_window_keep(struct uetd_capture_window *window, enum uetd_window_reason reason);

/*
 * Moves the kept frames to the end of a recording, and gives the ledger's findings
 * the numbers that their frames have there. A shortage of memory is left in the ledger.
 */
void uetd_window_hand_over(struct uetd_capture_window *window, struct uetd_recording *recording,
                           struct uetd_ledger *ledger);

#endif
