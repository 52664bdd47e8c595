/* Frames that wait for their time. Those of one time keep the order in which they were added. */
#ifndef UETD_BASE_FRAME_QUEUE_H
#define UETD_BASE_FRAME_QUEUE_H

#include "base/array.h"

#include <uetdrill/base.h>

/* An Ethernet frame, with when and where it arrives. The bytes are borrowed. */
struct uetd_arrival {
    uetd_time time;
    unsigned port;
    const uint8_t *bytes;
    size_t length;
};

struct uetd_queued_frame;

/* Zeroed is empty. */
struct uetd_frame_queue {
    UETD_ARRAY(struct uetd_queued_frame *) heap;
    uint64_t added;
    struct uetd_queued_frame *taken;
};

/* Copies the frame, which may be empty. False if memory runs out. */
UETD_MUST_USE bool uetd_frame_queue_add(struct uetd_frame_queue *queue,
                                        const struct uetd_arrival *frame);

/* How many frames wait. */
static inline size_t uetd_frame_queue_count(const struct uetd_frame_queue *queue)
{
    return queue->heap.count;
}

/* The time of the earliest frame, or UETD_NEVER. */
uetd_time uetd_frame_queue_next_time(const struct uetd_frame_queue *queue);

/* Takes the earliest; false if there is none. Its bytes last until the next take or clear. */
UETD_MUST_USE bool uetd_frame_queue_take(struct uetd_frame_queue *queue,
                                         struct uetd_arrival *frame);

/* Frees all that it holds, and leaves it empty. */
void uetd_frame_queue_clear(struct uetd_frame_queue *queue);

#endif
