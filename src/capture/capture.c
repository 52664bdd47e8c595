#include "capture/capture_reader.h"

#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAGIC_SIZE = 4,
    FILE_HEADER = 24,
    RECORD_HEADER = 16,
    MODIFIED_RECORD_HEADER = 24,
    FCS_DECLARED = 1 << 26, /* in the link type's word, whose top four bits then count 2 bytes */
};

bool uetd_capture_damage(struct uetd_capture *capture, const char *format, ...)
{
    UETD_FORMAT(capture->error.text, sizeof capture->error.text, format);
    uetd_error_prefix(&capture->error, "%s: byte %" PRIu64 ", after frame %" PRIu64 ": ",
                      capture->input->name, uetd_input_position(capture->input),
                      capture->end.frames);
    capture->damaged = true;
    return false;
}

bool uetd_capture_ran_out(struct uetd_capture *capture)
{
    const struct uetd_input *input = capture->input;
    if (input->failed)
        return uetd_capture_damage(capture, "%s", input->error.text);
    capture->end.cut = input->cut || uetd_cursor_left(&input->window);
    capture->end.cut_at = uetd_input_position(input);
    return false;
}

static bool is_pcap_magic(uint32_t magic)
{
    return magic == UETD_PCAP_MICROSECONDS || magic == UETD_PCAP_NANOSECONDS ||
           magic == UETD_PCAP_MODIFIED;
}

bool uetd_capture_recognise(struct uetd_input *input)
{
    const uint8_t *bytes = uetd_input_peek(input, MAGIC_SIZE);
    uint32_t magic = bytes ? (uint32_t)uetd_load(bytes, MAGIC_SIZE) : 0;
    return magic == UETD_BLOCK_SECTION || is_pcap_magic(magic) ||
           is_pcap_magic(__builtin_bswap32(magic));
}

static bool read_file_header(struct uetd_capture *capture, struct uetd_error *error)
{
    struct uetd_input *input = capture->input;
    bool known = uetd_capture_recognise(input);
    const uint8_t *header = known ? uetd_input_peek(input, FILE_HEADER) : NULL;
    if (!header && input->failed)
        return UETD_FAIL(error, "%s", input->error.text);
    if (!known && !input->cut)
        return UETD_FAIL(error, uetd_cursor_left(&input->window)
                                    ? "it is neither a pcap nor a pcapng file; editcap converts "
                                      "other capture formats, and text2pcap a hex dump"
                                    : "it is empty");
    if (!header)
        return UETD_FAIL(error, "it ends inside its file header");
    capture->pcapng = uetd_capture_word(capture, header) == UETD_BLOCK_SECTION;
    if (capture->pcapng)
        return true;

    capture->swapped = !is_pcap_magic(uetd_capture_word(capture, header));
    uint32_t magic = uetd_capture_word(capture, header);
    unsigned major = uetd_capture_half(capture, header + 4);
    uint32_t link = uetd_capture_word(capture, header + 20);
    if (major != UETD_PCAP_MAJOR)
        return UETD_FAIL(error, "pcap version %u is not known", major);
    capture->record_size = magic == UETD_PCAP_MODIFIED ? MODIFIED_RECORD_HEADER : RECORD_HEADER;
    capture->single.tick = magic == UETD_PCAP_NANOSECONDS ? 1 : UETD_US;
    capture->single.link_type = (uint16_t)link;
    capture->single.fcs_size = link & FCS_DECLARED ? (uint8_t)((link >> 28) * 2) : 0;
    input->window.offset += FILE_HEADER;
    return true;
}

struct uetd_capture *uetd_capture_from(struct uetd_input *input, struct uetd_error *error)
{
    if (!input)
        return NULL;
    struct uetd_capture *capture = calloc(1, sizeof *capture);
    if (capture)
        capture->input = input;
    if (capture ? read_file_header(capture, error) : UETD_FAIL_MEMORY(error))
        return capture;
    uetd_error_prefix(error, "%s: ", input->name);
    uetd_input_close(input);
    free(capture);
    return NULL;
}

static bool next_record(struct uetd_capture *capture, struct uetd_frame *frame)
{
    const uint8_t *record = uetd_input_peek(capture->input, capture->record_size);
    if (!record)
        return uetd_capture_ran_out(capture);
    uint32_t captured = uetd_capture_word(capture, record + 8);
    if (captured > UETD_CAPTURE_FRAME_LIMIT)
        return uetd_capture_damage(capture, "a frame claims %" PRIu32 " bytes; the limit is %d",
                                   captured, UETD_CAPTURE_FRAME_LIMIT);
    record = uetd_input_peek(capture->input, capture->record_size + captured);
    if (!record)
        return uetd_capture_ran_out(capture);
    *frame = (struct uetd_frame){
        .bytes = {record + capture->record_size, captured, uetd_capture_word(capture, record + 12)},
        .number = ++capture->end.frames,
        .time = uetd_capture_word(capture, record) * UETD_SECOND +
                uetd_capture_word(capture, record + 4) * capture->single.tick,
        .link_type = capture->single.link_type,
        .fcs_size = capture->single.fcs_size};
    capture->input->window.offset += capture->record_size + captured;
    return true;
}

bool uetd_capture_next(struct uetd_capture *capture, struct uetd_frame *frame)
{
    return capture->pcapng ? uetd_capture_next_block(capture, frame) : next_record(capture, frame);
}

bool uetd_capture_close(struct uetd_capture *capture, struct uetd_capture_end *end,
                        struct uetd_error *error)
{
    bool sound = !capture->damaged;
    if (!sound)
        *error = capture->error;
    if (end)
        *end = capture->end;
    uetd_input_close(capture->input);
    free(capture->interfaces.items);
    free(capture);
    return sound;
}
