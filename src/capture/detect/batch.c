#include "capture/detect/batch.h"

#include <stdlib.h>
#include <string.h>

/* Puts a copy in place of the frame's bytes. False when memory runs out. */
static bool keep_bytes(struct uetd_batch *batch, struct uetd_bytes *bytes)
{
    uint8_t *copy = uetd_pool_take(&batch->pool, bytes->captured);
    if (copy)
        bytes->data = memcpy(copy, bytes->data, bytes->captured);
    return copy != NULL;
}

bool uetd_batch_read(struct uetd_batch *batch, struct uetd_frames *frames, size_t most_frames,
                     size_t most_bytes, enum uetd_frames_step *step)
{
    *step = UETD_FRAMES_FRAME;
    for (size_t i = batch->frames.count; i < most_frames && batch->bytes < most_bytes; i++) {
        /* A place that was used before needs no clearing, since decoding sets all of it. */
        if (i == batch->frames.capacity && !UETD_PUSH(&batch->frames))
            return false;
        batch->frames.count = i; /* it counts once it holds a frame */
        struct uetd_seen *seen = &batch->frames.items[i];
        struct uetd_frame *frame = &seen->frame;
        *step = uetd_frames_next(frames, frame);
        if (*step != UETD_FRAMES_FRAME)
            break;
        if (!uetd_frames_last(frames) && !keep_bytes(batch, &frame->bytes))
            return false;
        if (batch->decoded)
            uetd_seen_decode(seen, &batch->wire);
        batch->frames.count++;
        batch->bytes += frame->bytes.captured;
    }
    return true;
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
    for (size_t i = 0; i < batch->frames.count && !batch->decoded; i++)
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
