#include "report/frames.h"

#include "base/text.h"
#include "capture/pcapng_writer.h"

enum {
    COMMENT_TEXT = 8192
};

static struct uetd_bytes bytes_of(const struct uetd_recorded *frame)
{
    return (struct uetd_bytes){frame->bytes, frame->length, frame->length};
}

/* A finding that no single frame shows, such as a missing answer, belongs to the last one. */
static uint64_t frame_of(const json_t *finding, const struct uetd_recording *recording)
{
    uint64_t frame = uetd_json_count(finding, "frame");
    return frame && frame <= recording->frames.count ? frame : recording->frames.count;
}

bool uetd_frames_write(const char *path, const struct uetd_recording *recording, const json_t *test,
                       struct uetd_error *error)
{
    struct uetd_pcapng *file = uetd_pcapng_create(path, error);
    if (!file)
        return false;
    const json_t *findings = json_object_get(test, "findings");
    bool written = true;
    for (size_t i = 0; written && i < recording->frames.count; i++) {
        const struct uetd_recorded *frame = &recording->frames.items[i];
        const json_t *finding;
        char comment[COMMENT_TEXT];
        *comment = '\0';
        if (frame->remark)
            uetd_text_append(comment, sizeof comment, "%s", frame->remark);
        UETD_JSON_EACH (finding, findings)
            if (frame_of(finding, recording) == i + 1)
                uetd_text_append(comment, sizeof comment, "%s%s %s: %s", *comment ? "\n" : "",
                                 uetd_json_text(finding, "severity"),
                                 uetd_json_text(finding, "rule"),
                                 uetd_json_text(finding, "message"));
        written = uetd_pcapng_write(file, frame->port, frame->time, bytes_of(frame),
                                    *comment ? comment : NULL, error);
    }
    struct uetd_error later;
    return uetd_pcapng_close(file, written ? error : &later) && written;
}
