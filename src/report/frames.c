#include "report/frames.h"

#include "base/text.h"
#include "capture/pcapng_writer.h"
#include "report/store/secrets.h"

enum {
    COMMENT_TEXT = 8192
};

static struct uetd_bytes bytes_of(const struct uetd_recorded *frame)
{
    return (struct uetd_bytes){frame->bytes, frame->length, frame->length};
}

bool uetd_frames_write(const char *path, const struct uetd_recording *recording,
                       const struct uetd_test_record *test, struct uetd_error *error)
{
    struct uetd_pcapng *file = uetd_pcapng_create(path, error);
    if (!file)
        return false;
    bool written = true;
    for (size_t i = 0; written && i < recording->frames.count; i++) {
        const struct uetd_recorded *frame = &recording->frames.items[i];
        char comment[COMMENT_TEXT];
        *comment = '\0';
        if (frame->remark)
            uetd_text_append(comment, sizeof comment, "%s", frame->remark);
        UETD_EACH (finding, test->findings)
            if (uetd_finding_place(finding) == i + 1)
                uetd_text_append(comment, sizeof comment, "%s%s %s: %s", *comment ? "\n" : "",
                                 uetd_verdict_names[finding->severity], finding->rule,
                                 finding->message);
        uetd_secrets_cut_quote(comment);
        written = uetd_pcapng_write(file, frame->port, frame->time, bytes_of(frame),
                                    *comment ? comment : NULL, error);
    }
    struct uetd_error later;
    return uetd_pcapng_close(file, written ? error : &later) && written;
}
