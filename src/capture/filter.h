/* A BPF expression over stored frames, compiled for each link type that turns up. */
#ifndef UETD_CAPTURE_FILTER_H
#define UETD_CAPTURE_FILTER_H

#include "base/array.h"
#include "os/frame.h"

/* Zero it, and set the expression, which must outlive it. */
struct uetd_filter {
    const char *expression;
    UETD_ARRAY(struct uetd_filter_program) programs;
};

void uetd_filter_free(struct uetd_filter *filter);

/* Fails if the expression means nothing for the frame's link type. */
UETD_MUST_USE bool uetd_filter_apply(struct uetd_filter *filter, const struct uetd_frame *frame,
                                     bool *matches, struct uetd_error *error);

#endif
