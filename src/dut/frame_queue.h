/* Frames that wait their turn, first in, first out. Zeroed is empty. */
#ifndef UETD_DUT_FRAME_QUEUE_H
#define UETD_DUT_FRAME_QUEUE_H

#include "dut/dut.h"

enum {
    UETD_FRAME_QUEUE_LIMIT = 1 << 16
};

struct uetd_queued_frame;

struct uetd_frame_queue {
    struct uetd_queued_frame *first, *last, *taken;
    size_t count;
};

/* Copies the frame, padded as Ethernet pads. False if the queue is full or memory runs out. */
UETD_MUST_USE bool uetd_frame_queue_add(struct uetd_frame_queue *queue,
                                        const struct uetd_arrival *frame);

/* The time of the first frame, or UETD_NEVER. */
uetd_time uetd_frame_queue_next_time(const struct uetd_frame_queue *queue);

/* False if it is empty. The bytes last until the next take or clear. */
UETD_MUST_USE bool uetd_frame_queue_take(struct uetd_frame_queue *queue,
                                         struct uetd_arrival *frame);

void uetd_frame_queue_clear(struct uetd_frame_queue *queue);

#endif
