#include "report/frames.h"

#include "base/text.h"
#include "codec/print.h"
#include "io/pcapng_writer.h"

enum {
    COMMENT_TEXT = 8192,
    LADDER_BEFORE = 12,
    LADDER_AFTER = 4,
    LADDER_LIMIT = 100,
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

static bool is_near_finding(const json_t *test, const struct uetd_recording *recording,
                            uint64_t number)
{
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        uint64_t frame = frame_of(finding, recording);
        if (number + LADDER_BEFORE >= frame && number <= frame + LADDER_AFTER)
            return true;
    }
    return false;
}

static json_t *describe_frame(const struct uetd_recording *recording, size_t index,
                              const struct uetd_wire *wire)
{
    const struct uetd_recorded *frame = &recording->frames.items[index];
    json_t *rung = json_pack("{sI sI sI ss sI}", "frame", (json_int_t)index + 1, "time_ns",
                             (json_int_t)(frame->time - recording->frames.items[0].time), "port",
                             (json_int_t)frame->port, "from", frame->from_dut ? "dut" : "tester",
                             "length", (json_int_t)frame->length);
    if (!wire)
        return rung;
    struct uetd_packet packet;
    char summary[UETD_SUMMARY_TEXT];
    uetd_decode(wire, bytes_of(frame), &packet);
    uetd_packet_summary(&packet, summary);
    return uetd_json_whole(rung, uetd_json_put_text(rung, "summary", summary));
}

bool uetd_frames_ladder(json_t *test, const struct uetd_recording *recording,
                        const struct uetd_wire *wire)
{
    if (!json_array_size(json_object_get(test, "findings")))
        return true;
    json_t *ladder = json_array();
    bool whole = uetd_json_put(test, "ladder", ladder);
    for (size_t i = 0; whole && i < recording->frames.count; i++)
        if (json_array_size(ladder) < LADDER_LIMIT && is_near_finding(test, recording, i + 1))
            whole = json_array_append_new(ladder, describe_frame(recording, i, wire)) == 0;
    return whole;
}
