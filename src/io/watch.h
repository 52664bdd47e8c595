/* Listens on an interface, and sends nothing. */
#ifndef UETD_IO_WATCH_H
#define UETD_IO_WATCH_H

#include "io/frame.h"

struct uetd_watch;

/* The filter, a BPF expression, may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_watch *uetd_watch_open(const char *interface, const char *filter,
                                                 struct uetd_error *error);

/* Waits a moment at most. If no frame came, frame->bytes.data is NULL. */
UETD_MUST_USE bool uetd_watch_next(struct uetd_watch *watch, struct uetd_frame *frame,
                                   struct uetd_error *error);

/* Frees it, and returns how many frames the kernel and the interface dropped meanwhile. */
uint64_t uetd_watch_close(struct uetd_watch *watch);

#endif
