/* The model's receive path. The input is the frames that reach an endpoint in one of the scenes. */
#include "base/array.h"
#include "harness.h"
#include "scene.h"

enum {
    BURST_LIMIT = 100000, /* packets at one instant: more is a loop */
    TIMER_LIMIT = 8,      /* that are served in one pause; the rest are then overdue */
};

/* Whatever it was sent, it must answer with sound packets. */
static void drain(struct uetd_model *model, uetd_time now)
{
    static uint8_t frame[UETD_MAX_FRAME];
    struct uetd_packet packet;
    struct uetd_completion completion;
    for (unsigned count = 0; uetd_model_next(model, now, &packet); count++) {
        size_t length = uetd_model_frame(model, &packet, frame, sizeof frame);
        REQUIRE(count < BURST_LIMIT);
        if (!length)
            continue;
        uetd_decode(&harness_format.wire, (struct uetd_bytes){frame, length, length}, &packet);
        REQUIRE(packet.crc_state == UETD_CRC_GOOD ? packet.status == UETD_DECODED
                                                  : packet.status == UETD_SEALED);
    }
    while (uetd_model_poll(model, now, &completion))
        continue;
}

static void wait_until(struct uetd_model *model, uetd_time now, uetd_time end)
{
    for (unsigned i = 0; i < TIMER_LIMIT && uetd_model_deadline(model) < end; i++)
        drain(model, now = UETD_MAX(now, uetd_model_deadline(model)));
    drain(model, end);
}

static void pause_for(struct uetd_model *model, uetd_time *now, uetd_time pause)
{
    uetd_time end = *now + pause;
    if (*now < SCENE_POSTING_TIME && end >= SCENE_POSTING_TIME) {
        wait_until(model, *now, SCENE_POSTING_TIME);
        scene_post(model, *now = SCENE_POSTING_TIME);
    }
    wait_until(model, *now, end);
    *now = end;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read((struct uetd_bytes){input, length, length}, &sequence);
    struct uetd_model *model = scene_model(scene_of(&sequence), false);
    uetd_time now = 0;
    for (size_t i = 0; i < sequence.count; i++) {
        const struct uetd_timed_frame *frame = &sequence.frames[i];
        uint8_t *bytes = harness_copy(frame->bytes, frame->length);
        pause_for(model, &now, frame->pause);
        uetd_model_receive(model, now, bytes, frame->length);
        free(bytes);
    }
    pause_for(model, &now, UETD_MS);
    uetd_model_free(model);
    return 0;
}
