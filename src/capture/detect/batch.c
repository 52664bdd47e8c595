#include "capture/detect/batch.h"

#include <stdlib.h>
#include <string.h>

struct uetd_seen *uetd_batch_add(struct uetd_batch *batch, const struct uetd_frame *frame,
                                 bool last)
{
    const uint8_t *bytes = frame->bytes.data;
    if (!last) {
        uint8_t *copy = uetd_pool_take(&batch->pool, frame->bytes.captured);
        if (!copy)
            return NULL;
        bytes = memcpy(copy, bytes, frame->bytes.captured);
    }
    /* A place that was used before needs no clearing, since decoding sets all of it. */
    if (batch->frames.count < batch->frames.capacity)
        batch->frames.count++;
    else if (!UETD_PUSH(&batch->frames))
        return NULL;
    struct uetd_seen *seen = &batch->frames.items[batch->frames.count - 1];
    seen->frame = *frame;
    seen->frame.bytes.data = bytes;
    batch->bytes += frame->bytes.captured;
    return seen;
}

void uetd_seen_decode(struct uetd_seen *seen, const struct uetd_wire *wire)
{
    uetd_unwrap(wire, seen->frame.link_type, &seen->frame.bytes, &seen->inner, &seen->packet);
    seen->is_uet = uetd_packet_is_uet(&seen->packet);
    seen->is_stray = seen->is_segment = seen->afresh = false;
    seen->next_segment = NULL;
}

void uetd_batch_decode(struct uetd_batch *batch)
{
    for (size_t i = 0; i < batch->frames.count; i++)
        uetd_seen_decode(&batch->frames.items[i], &batch->wire);
}

void uetd_batch_clear(struct uetd_batch *batch)
{
    uetd_pool_free(&batch->pool);
    batch->frames.count = 0;
    *batch = (struct uetd_batch){.frames = batch->frames};
}

void uetd_batch_free(struct uetd_batch *batch)
{
    uetd_pool_free(&batch->pool);
    free(batch->frames.items);
}

void uetd_seen_leave_size_open(struct uetd_seen *seen, const char *why)
{
    struct uetd_packet *packet = &seen->packet;
    if (packet->status != UETD_DECODED)
        return;
    packet->status = UETD_CUT;
    packet->problem_layer = UETD_LAYER_CRC;
    packet->problem_offset =
        (uint16_t)(packet->headers[UETD_LAYER_IP].offset + packet->ip_size - UETD_CRC_SIZE);
    packet->problem = why;
}
