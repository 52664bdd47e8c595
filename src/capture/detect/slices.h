/*
 * Knows a mirror that cuts frames without saying so.
 *
 * The capturing host then records a short frame as whole, and the IP length seems to lie. A sender
 * whose length is wrong looks the same in one frame. But a mirror cuts at one size, lets no longer
 * frame through, and leaves lengths that agree with each other.
 */
#ifndef UETD_CAPTURE_DETECT_SLICES_H
#define UETD_CAPTURE_DETECT_SLICES_H

#include "capture/detect/batch.h"

enum {
    UETD_SLICED_INTERFACES = 16 /* further ones share with these */
};

/* Zeroed is empty. Sizes are those of the innermost frame. */
struct uetd_slices {
    struct uetd_slicing {
        size_t largest;
        size_t cut_at; /* 0 until a frame has shown it */
    } interfaces[UETD_SLICED_INTERFACES];
};

/* Takes the size of a UET or RoCE frame. The earlier it knows of long frames, the better. */
void uetd_slices_measure(struct uetd_slices *slices, const struct uetd_seen *seen);

/* Whether the IP length goes beyond the frame. */
static inline bool uetd_seen_is_overlong(const struct uetd_seen *seen)
{
    size_t end = seen->packet.headers[UETD_LAYER_IP].offset + (size_t)seen->packet.ip_size;
    return end > seen->inner.bytes.original && end > seen->inner.bytes.captured;
}

/* Decodes an overlong frame again, as if a snap length had cut it. */
void uetd_seen_take_as_snapped(struct uetd_seen *seen, const struct uetd_wire *wire);

/* Does that if a mirror cut this overlong frame, and returns the size that it cuts at. Else 0. */
size_t uetd_slices_mend(struct uetd_slices *slices, const struct uetd_wire *wire,
                        struct uetd_seen *seen);

#endif
