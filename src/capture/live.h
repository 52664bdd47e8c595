/* Listens on an interface, and sends nothing. */
#ifndef UETD_CAPTURE_LIVE_H
#define UETD_CAPTURE_LIVE_H

#include "os/frame.h"

struct uetd_live_capture;

/* The filter, a BPF expression, may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_live_capture *
uetd_live_capture_open(const char *interface, const char *filter, struct uetd_error *error);

/* Waits a moment at most. If no frame came, frame->bytes.data is NULL. */
UETD_MUST_USE bool uetd_live_capture_next(struct uetd_live_capture *watch, struct uetd_frame *frame,
                                          struct uetd_error *error);

/* Frees it, and returns how many frames the kernel and the interface dropped meanwhile. */
uint64_t uetd_live_capture_close(struct uetd_live_capture *watch);

#endif
