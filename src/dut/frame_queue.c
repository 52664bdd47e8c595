#include "dut/frame_queue.h"

#include <stdlib.h>
#include <string.h>

struct uetd_queued_frame {
    struct uetd_queued_frame *next;
    struct uetd_arrival frame;
    uint8_t bytes[];
};

bool uetd_frame_queue_add(struct uetd_frame_queue *queue, const struct uetd_arrival *frame)
{
    size_t length = UETD_MAX(frame->length, (size_t)UETD_MIN_FRAME);
    struct uetd_queued_frame *item =
        queue->count < UETD_FRAME_QUEUE_LIMIT ? malloc(sizeof *item + length) : NULL;
    if (!item)
        return false;
    item->next = NULL;
    item->frame = (struct uetd_arrival){frame->time, frame->port, item->bytes, length};
    memcpy(item->bytes, frame->bytes, frame->length);
    memset(item->bytes + frame->length, 0, length - frame->length);
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
    queue->count++;
    return true;
}

uetd_time uetd_frame_queue_next_time(const struct uetd_frame_queue *queue)
{
    return queue->first ? queue->first->frame.time : UETD_NEVER;
}

bool uetd_frame_queue_take(struct uetd_frame_queue *queue, struct uetd_arrival *frame)
{
    free(queue->taken);
    queue->taken = queue->first;
    if (!queue->taken)
        return false;
    queue->first = queue->taken->next;
    queue->count--;
    *frame = queue->taken->frame;
    return true;
}

void uetd_frame_queue_clear(struct uetd_frame_queue *queue)
{
    struct uetd_arrival unused;
    while (uetd_frame_queue_take(queue, &unused))
        continue;
}
