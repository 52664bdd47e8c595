#include "capture/recording.h"

#include <stdlib.h>
#include <string.h>

const struct uetd_recorded *uetd_recording_add(struct uetd_recording *recording, uetd_time time,
                                               unsigned port, bool from_dut, const uint8_t *bytes,
                                               size_t length)
{
    uint8_t *copy = uetd_pool_take(&recording->memory, length);
    struct uetd_recorded *frame = copy ? UETD_PUSH(&recording->frames) : NULL;
    if (!frame)
        return NULL;
    *frame =
        (struct uetd_recorded){time, port, from_dut, memcpy(copy, bytes, length), length, NULL};
    return frame;
}

bool uetd_recording_has_dut(const struct uetd_recording *recording)
{
    for (size_t i = 0; i < recording->frames.count; i++)
        if (recording->frames.items[i].from_dut)
            return true;
    return false;
}

void uetd_recording_free(struct uetd_recording *recording)
{
    uetd_pool_free(&recording->memory);
    free(recording->frames.items);
    *recording = (struct uetd_recording){0};
}
