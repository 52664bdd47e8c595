/* A BPF expression over stored frames, compiled for each link type that turns up. */
#ifndef UETD_CAPTURE_FILTER_H
#define UETD_CAPTURE_FILTER_H

#include "os/frame.h"

struct uetd_filter;

/* The expression must outlive it. NULL on an error. */
UETD_MUST_USE struct uetd_filter *uetd_filter_new(const char *expression, struct uetd_error *error);
void uetd_filter_free(struct uetd_filter *filter);

/* Fails if the expression means nothing for the frame's link type. */
UETD_MUST_USE bool uetd_filter_apply(struct uetd_filter *filter, const struct uetd_frame *frame,
                                     bool *matches, struct uetd_error *error);

#endif
