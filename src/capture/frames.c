#include "capture/frames.h"

#include "base/error.h"
#include "capture/capture.h"
#include "capture/filter.h"
#include "capture/live.h"
#include "capture/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FILES_NOTED = 10 /* a ring of rotated files must not crowd out the other notes */
};

struct uetd_frames {
    struct uetd_frames_config config;
    struct uetd_ledger *ledger;
    struct uetd_frames_totals totals;
    bool failed;
    struct uetd_error error;

    struct uetd_filter filter;
    uint64_t filtered;
    size_t next_path;
    struct uetd_input *first; /* opened early, until its turn comes */
    struct uetd_capture *capture;
    const struct uetd_input *input; /* the capture's */
    uint64_t before;                /* frames of earlier files */
    bool at_break;                  /* the capture has no more frames */

    struct uetd_live_capture *watch;
    uetd_time ends; /* by the clock that stamps live frames */

    uint64_t counts[]; /* of each file's frames */
};

static uetd_time wall_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uetd_time)now.tv_sec * UETD_SECOND + (uetd_time)now.tv_nsec;
}

static bool is_stopped(const struct uetd_frames *frames)
{
    return frames->config.stop && *frames->config.stop;
}

static void close_file(struct uetd_frames *frames)
{
    const char *name = frames->input->name;
    struct uetd_capture_end end;
    frames->failed |= !uetd_capture_close(frames->capture, &end, &frames->error);
    frames->capture = NULL;
    frames->at_break = false;
    frames->before += end.frames;
    frames->counts[frames->next_path - 1] = end.frames;
    if (end.cut)
        uetd_ledger_note(frames->ledger,
                         "%s is cut off: what is whole ends at byte %" PRIu64
                         ", after frame %" PRIu64,
                         name, end.cut_at, frames->before);
    if (end.dropped)
        uetd_ledger_note(frames->ledger, "%s records that the capture dropped %" PRIu64 " frames",
                         name, end.dropped);
    frames->totals.dropped += end.dropped;
}

static bool is_other_file(const struct uetd_frames *frames, struct uetd_input *input)
{
    return frames->config.other_file && !uetd_capture_recognise(input) &&
           uetd_trace_recognise(input);
}

static bool open_file(struct uetd_frames *frames)
{
    const struct uetd_frames_config *config = &frames->config;
    const char *path = config->paths[frames->next_path++];
    struct uetd_input *input =
        frames->first ? frames->first : uetd_input_open(path, &frames->error);
    frames->first = NULL;
    if (input && is_other_file(frames, input)) {
        bool taken = config->other_file(config->context, input, &frames->error);
        uetd_input_close(input);
        return taken;
    }
    frames->input = input;
    frames->capture = uetd_capture_from(input, &frames->error);
    return frames->capture != NULL;
}

static enum uetd_frames_step next_stored(struct uetd_frames *frames, struct uetd_frame *frame)
{
    if (frames->at_break)
        close_file(frames);
    while (!frames->capture && !frames->failed && !is_stopped(frames) &&
           frames->next_path < frames->config.path_count)
        frames->failed = !open_file(frames);
    if (!frames->capture || is_stopped(frames))
        return UETD_FRAMES_END;
    frames->at_break = !uetd_capture_next(frames->capture, frame);
    if (frames->at_break)
        return UETD_FRAMES_BREAK;
    frame->number += frames->before;
    return UETD_FRAMES_FRAME;
}

static enum uetd_frames_step next_matching(struct uetd_frames *frames, struct uetd_frame *frame)
{
    enum uetd_frames_step step;
    for (; (step = next_stored(frames, frame)) == UETD_FRAMES_FRAME; frames->filtered++) {
        if (!frames->filter.expression)
            break;
        bool matches = false;
        frames->failed = !uetd_filter_apply(&frames->filter, frame, &matches, &frames->error);
        if (frames->failed || matches)
            return matches ? UETD_FRAMES_FRAME : UETD_FRAMES_END;
    }
    return step;
}

/* Frames that came before the end are still read, though they may wait in the kernel. */
static enum uetd_frames_step next_live(struct uetd_frames *frames, struct uetd_frame *frame)
{
    uetd_time asked = wall_time();
    if (is_stopped(frames))
        frames->ends = UETD_MIN(frames->ends, asked);
    frames->failed = !uetd_live_capture_next(frames->watch, frame, &frames->error);
    if (frames->failed || (frame->bytes.data ? frame->time : asked) >= frames->ends)
        return UETD_FRAMES_END;
    return frame->bytes.data ? UETD_FRAMES_FRAME : UETD_FRAMES_IDLE;
}

enum uetd_frames_step uetd_frames_next(struct uetd_frames *frames, struct uetd_frame *frame)
{
    if (frames->config.count && frames->totals.frames == frames->config.count)
        return UETD_FRAMES_END;
    enum uetd_frames_step step =
        frames->watch ? next_live(frames, frame) : next_matching(frames, frame);
    frames->totals.frames += step == UETD_FRAMES_FRAME;
    return step;
}

/* What is no capture at all is refused before any results are begun. */
static bool open_first(struct uetd_frames *frames, struct uetd_error *error)
{
    struct uetd_input *input = uetd_input_open(frames->config.paths[0], error);
    if (input && (uetd_capture_recognise(input) || is_other_file(frames, input)))
        frames->first = input;
    else /* which fails, and says why */
        frames->capture = uetd_capture_from(input, error);
    return frames->first != NULL;
}

static bool start(struct uetd_frames *frames, struct uetd_error *error)
{
    const struct uetd_frames_config *config = &frames->config;
    if (config->interface) {
        frames->watch = uetd_live_capture_open(config->interface, config->filter, error);
        if (!config->duration ||
            __builtin_add_overflow(wall_time(), config->duration, &frames->ends))
            frames->ends = UETD_NEVER;
        return frames->watch != NULL;
    }
    /* A mistyped last name is better known now than after an hour. */
    for (size_t i = 0; i < config->path_count; i++)
        if (strcmp(config->paths[i], "-") != 0 && access(config->paths[i], R_OK) != 0)
            return UETD_FAIL(error, "%s: %s", config->paths[i], strerror(errno));
    frames->filter.expression = config->filter;
    return !config->path_count || open_first(frames, error);
}

struct uetd_frames *uetd_frames_open(const struct uetd_frames_config *config,
                                     struct uetd_ledger *ledger, struct uetd_error *error)
{
    struct uetd_frames *frames =
        uetd_allocate(sizeof *frames + config->path_count * sizeof *frames->counts, error);
    if (!frames)
        return NULL;
    frames->config = *config;
    frames->ledger = ledger;
    if (start(frames, error))
        return frames;
    free(frames);
    return NULL;
}

bool uetd_frames_last(const struct uetd_frames *frames)
{
    return frames->capture && frames->input->map;
}

const char *uetd_frames_source(const struct uetd_frames *frames)
{
    return frames->watch ? frames->config.interface : frames->config.paths[frames->next_path - 1];
}

double uetd_frames_share(const struct uetd_frames *frames)
{
    double share = frames->capture ? uetd_input_share(frames->input) : -1;
    return share < 0 ? share
                     : ((double)frames->next_path - 1 + share) / (double)frames->config.path_count;
}

static bool has_finding(const struct uetd_ledger *ledger, uint64_t first, uint64_t last)
{
    for (size_t i = 0; i < ledger->findings.count; i++)
        if (ledger->findings.items[i].frame >= first && ledger->findings.items[i].frame <= last)
            return true;
    return false;
}

static void note_numbering(const struct uetd_frames *frames)
{
    size_t files = frames->config.path_count;
    for (uint64_t i = 0, last = 0; files > 1 && i < files; i++) {
        uint64_t first = last + 1;
        last += frames->counts[i];
        if (first <= last && (files <= FILES_NOTED || has_finding(frames->ledger, first, last)))
            uetd_ledger_note(frames->ledger, "frames %" PRIu64 " to %" PRIu64 " are those of %s",
                             first, last, frames->config.paths[i]);
    }
}

bool uetd_frames_close(struct uetd_frames *frames, struct uetd_frames_totals *totals,
                       struct uetd_error *error)
{
    if (frames->capture)
        close_file(frames);
    if (frames->watch) {
        frames->totals.dropped = uetd_live_capture_close(frames->watch);
        uetd_ledger_note(frames->ledger,
                         "%s: %" PRIu64 " frames captured, %" PRIu64 " dropped by the kernel",
                         frames->config.interface, frames->totals.frames, frames->totals.dropped);
    }
    if (frames->filter.expression)
        uetd_ledger_note(frames->ledger, "the filter left out %" PRIu64 " frames",
                         frames->filtered);
    note_numbering(frames);
    *totals = frames->totals;
    totals->interrupted = !frames->watch && is_stopped(frames);
    bool sound = !frames->failed;
    if (!sound)
        *error = frames->error;
    uetd_input_close(frames->first);
    uetd_filter_free(&frames->filter);
    free(frames);
    return sound;
}
