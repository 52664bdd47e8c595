/*
 * A data path that stops for a while, as one under firmware or an operating system does. While it
 * stands, frames wait on both sides of the model. The choices `pdc_stall_us` and `pause_us` ask for
 * it.
 */
#ifndef UETD_STANDIN_STALL_H
#define UETD_STANDIN_STALL_H

#include "base/random.h"

/* Set the first three members. Zeroed, it never stops. */
struct uetd_stall {
    uetd_time for_new_pdc, pause;
    struct uetd_random random;
    uetd_time until;      /* when frames move again */
    uetd_time next_pause; /* at the earliest */
    bool sends_first; /* it goes on with what it had to send, before it looks at what has come */
};

/* The first packet of a PDC has just passed. */
void uetd_stall_on_new_pdc(struct uetd_stall *stall, uetd_time now);

/* A frame has just passed, in either direction. */
void uetd_stall_on_frame(struct uetd_stall *stall, uetd_time now);

#endif
