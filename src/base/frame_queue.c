/* A binary heap of copies, by time and then by the order of adding. */
#include "base/frame_queue.h"

#include <stdlib.h>
#include <string.h>

struct uetd_queued_frame {
    struct uetd_arrival frame;
    uint64_t order;
    uint8_t bytes[];
};

static bool is_earlier(const struct uetd_queued_frame *a, const struct uetd_queued_frame *b)
{
    if (a->frame.time != b->frame.time)
        return a->frame.time < b->frame.time;
    return a->order < b->order;
}

bool uetd_frame_queue_add(struct uetd_frame_queue *queue, const struct uetd_arrival *frame)
{
    struct uetd_queued_frame *item = malloc(sizeof *item + frame->length);
    if (!item || !UETD_PUSH(&queue->heap)) {
        free(item);
        return false;
    }
    item->frame = *frame;
    item->frame.bytes = item->bytes;
    item->order = queue->added++;
    if (frame->length)
        memcpy(item->bytes, frame->bytes, frame->length);

    struct uetd_queued_frame **heap = queue->heap.items;
    size_t hole = queue->heap.count - 1;
    for (; hole && is_earlier(item, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = item;
    return true;
}

uetd_time uetd_frame_queue_next_time(const struct uetd_frame_queue *queue)
{
    return queue->heap.count ? queue->heap.items[0]->frame.time : UETD_NEVER;
}

bool uetd_frame_queue_take(struct uetd_frame_queue *queue, struct uetd_arrival *frame)
{
    struct uetd_queued_frame **heap = queue->heap.items;
    free(queue->taken);
    queue->taken = NULL;
    if (!queue->heap.count)
        return false;
    queue->taken = heap[0];
    *frame = heap[0]->frame;

    queue->heap.count--;
    size_t count = queue->heap.count;
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && is_earlier(heap[child + 1], heap[child]))
            child++;
        if (!is_earlier(heap[child], heap[count]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = heap[count];
    return true;
}

void uetd_frame_queue_clear(struct uetd_frame_queue *queue)
{
    for (size_t i = 0; i < queue->heap.count; i++)
        free(queue->heap.items[i]);
    free(queue->heap.items);
    free(queue->taken);
    *queue = (struct uetd_frame_queue){0};
}
