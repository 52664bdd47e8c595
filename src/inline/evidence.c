#include "inline/evidence.h"

#include "base/text.h"

#include <uetdrill/wire.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECENT_FRAMES = 64
};

static const struct {
    size_t following; /* frames that are kept from now on */
    size_t limit;     /* of all that a scenario keeps */
} wants[] = {
    [UETD_WINDOW_BEGINNING] = {256, 512},
    [UETD_WINDOW_EVENT] = {128, 2048},
    [UETD_WINDOW_FINDING] = {32, 3072},
};

struct recent_frame {
    struct uetd_recorded frame;
    uint8_t bytes[UETD_MAX_FRAME];
};

struct uetd_capture_window {
    uint64_t latest;  /* the number of the latest frame */
    uint64_t settled; /* no frame up to this one is still among the recent ones */
    size_t wanted;
    struct uetd_recording kept;
    UETD_ARRAY(uint64_t) numbers; /* of the kept frames */
    bool out_of_memory;
    struct recent_frame recent[RECENT_FRAMES]; /* a ring, by number */
};

struct uetd_capture_window *uetd_window_new(void)
{
    return calloc(1, sizeof(struct uetd_capture_window));
}

void uetd_window_free(struct uetd_capture_window *window)
{
    if (!window)
        return;
    uetd_recording_free(&window->kept);
    free(window->numbers.items);
    free(window);
}

static bool record(struct uetd_recording *recording, const struct uetd_recorded *frame)
{
    if (!uetd_recording_add(recording, frame->time, frame->port, frame->from_dut, frame->bytes,
                            frame->length))
        return false;
    recording->frames.items[recording->frames.count - 1].remark = frame->remark;
    return true;
}

static void keep_frame(struct uetd_capture_window *window, uint64_t number,
                       const struct uetd_recorded *frame)
{
    window->settled = number;
    if (window->out_of_memory || !UETD_ADD(&window->numbers, number) ||
        !record(&window->kept, frame))
        window->out_of_memory = true;
}

uint64_t uetd_window_add(struct uetd_capture_window *window, const struct uetd_recorded *frame)
{
    uint64_t number = ++window->latest;
    if (window->wanted) {
        window->wanted--;
        keep_frame(window, number, frame);
        return number;
    }
    struct recent_frame *recent = &window->recent[number % RECENT_FRAMES];
    recent->frame = *frame;
    recent->frame.length = UETD_MIN(frame->length, sizeof recent->bytes);
    recent->frame.bytes = memcpy(recent->bytes, frame->bytes, recent->frame.length);
    return number;
}

void uetd_window_remark(struct uetd_capture_window *window, const char *remark)
{
    if (window->settled != window->latest)
        window->recent[window->latest % RECENT_FRAMES].frame.remark = remark;
    else if (window->kept.frames.count)
        window->kept.frames.items[window->kept.frames.count - 1].remark = remark;
}

void uetd_window_keep(struct uetd_capture_window *window, enum uetd_window_reason reason)
{
    if (window->kept.frames.count >= wants[reason].limit)
        return;
    if (window->latest - window->settled > RECENT_FRAMES)
        window->settled = window->latest - RECENT_FRAMES;
    for (uint64_t number = window->settled + 1; number <= window->latest; number++)
        keep_frame(window, number, &window->recent[number % RECENT_FRAMES].frame);
    window->wanted = UETD_MAX(window->wanted, wants[reason].following);
}

/* A frame's number in a capture that has `before` other frames first; 0 if it was not kept. */
static uint64_t renumber(const struct uetd_capture_window *window, uint64_t before, uint64_t number)
{
    for (size_t i = 0; i < window->numbers.count; i++)
        if (window->numbers.items[i] == number)
            return before + i + 1;
    return 0;
}

/* A message names other frames as "frame 12". */
static void renumber_message(const struct uetd_capture_window *window, uint64_t before,
                             char message[UETD_MESSAGE_TEXT])
{
    static const char word[] = "frame ";
    char text[UETD_MESSAGE_TEXT] = "";
    char *rest = message;
    for (char *found = strstr(rest, word); found; found = strstr(found + 1, word)) {
        if (!isdigit((unsigned char)found[strlen(word)]))
            continue;
        uetd_text_append(text, sizeof text, "%.*s", (int)(found - rest), rest);
        uint64_t number = renumber(window, before, strtoull(found + strlen(word), &rest, 10));
        if (number)
            uetd_text_append(text, sizeof text, "frame %" PRIu64, number);
        else
            uetd_text_append(text, sizeof text, "a frame that the capture lacks");
    }
    uetd_text_append(text, sizeof text, "%s", rest);
    memcpy(message, text, sizeof text);
}

void uetd_window_hand_over(struct uetd_capture_window *window, struct uetd_recording *recording,
                           struct uetd_ledger *ledger)
{
    uint64_t before = recording->frames.count;
    for (size_t i = 0; i < window->kept.frames.count; i++)
        window->out_of_memory |= !record(recording, &window->kept.frames.items[i]);
    UETD_EACH (finding, ledger->findings) {
        finding->frame = renumber(window, before, finding->frame);
        renumber_message(window, before, finding->message);
    }
    ledger->out_of_memory |= window->out_of_memory;
    uetd_recording_free(&window->kept);
    window->numbers.count = 0;
    window->wanted = 0;
}
