#include "mutate/input.h"

#include "base/array.h"
#include "base/cursor.h"
#include "capture/pcap_format.h"
#include "codec/envelope.h"
#include "codec/unwrap.h"

struct file_header {
    uint32_t magic;
    uint16_t major, minor;
    uint32_t unused[2];
    uint32_t snap_length, link_type;
};

struct record_header {
    uint32_t seconds, fraction, captured, original;
};

static bool take(struct uetd_cursor *cursor, void *header, size_t size)
{
    const uint8_t *bytes = uetd_cursor_take(cursor, size);
    return bytes && memcpy(header, bytes, size);
}

static uint32_t ordered(uint32_t word, bool swapped)
{
    return swapped ? __builtin_bswap32(word) : word;
}

static bool is_magic(uint32_t word)
{
    return word == UETD_PCAP_MICROSECONDS || word == UETD_PCAP_NANOSECONDS;
}

/* Lenient where the capture reader is strict: an engine's damage must not waste the input. */
static void read_records(struct uetd_cursor *cursor, uint32_t magic,
                         struct uetd_fuzz_sequence *sequence)
{
    bool swapped = !is_magic(magic);
    uetd_time unit = ordered(magic, swapped) == UETD_PCAP_MICROSECONDS ? UETD_US : 1;
    uetd_time last = UETD_NEVER;
    struct record_header record;
    while (sequence->count < UETD_SEQUENCE_LIMIT && take(cursor, &record, sizeof record)) {
        uetd_time time = ordered(record.seconds, swapped) * UETD_SECOND +
                         ordered(record.fraction, swapped) * unit;
        size_t length = UETD_MIN(ordered(record.captured, swapped), uetd_cursor_left(cursor));
        sequence->frames[sequence->count++] = (struct uetd_timed_frame){
            time > last ? UETD_MIN(time - last, UETD_LONGEST_PAUSE) : 0,
            uetd_cursor_take(cursor, length), UETD_MIN(length, UETD_MAX_FRAME)};
        last = time;
    }
}

void uetd_sequence_read(struct uetd_bytes input, struct uetd_fuzz_sequence *sequence)
{
    struct uetd_cursor cursor = {input.data, input.captured, 0};
    struct file_header file;
    sequence->count = 0;
    if (take(&cursor, &file, sizeof file) &&
        (is_magic(file.magic) || is_magic(ordered(file.magic, true))))
        read_records(&cursor, file.magic, sequence);
    else if (input.captured)
        sequence->frames[sequence->count++] =
            (struct uetd_timed_frame){0, input.data, UETD_MIN(input.captured, UETD_MAX_FRAME)};
}

size_t uetd_sequence_write(const struct uetd_fuzz_sequence *sequence, uint8_t *output, size_t room)
{
    static const struct file_header file = {UETD_PCAP_MICROSECONDS, UETD_PCAP_MAJOR,
                                            UETD_PCAP_MINOR,        {0, 0},
                                            UETD_USUAL_SNAP_LENGTH, UETD_LINK_ETHERNET};
    if (room < sizeof file)
        return 0;
    memcpy(output, &file, sizeof file);
    size_t length = sizeof file;
    uetd_time time = 0;
    for (size_t i = 0; i < sequence->count; i++) {
        const struct uetd_timed_frame *frame = &sequence->frames[i];
        time += frame->pause;
        struct record_header record = {(uint32_t)(time / UETD_SECOND),
                                       (uint32_t)(time % UETD_SECOND / UETD_US),
                                       (uint32_t)frame->length, (uint32_t)frame->length};
        if (sizeof record + frame->length > room - length)
            break;
        memcpy(output + length, &record, sizeof record);
        memcpy(output + length + sizeof record, frame->bytes, frame->length);
        length += sizeof record + frame->length;
    }
    return length;
}

void uetd_sequence_guess_wire(const struct uetd_fuzz_sequence *sequence, bool protect_given,
                              struct uetd_wire *wire)
{
    if (!wire->udp_port && !wire->ip_protocol)
        wire->udp_port = UETD_UDP_PORT;
    struct uetd_wire with_crc = *wire;
    with_crc.protect = UETD_PROTECT_CRC;
    for (size_t i = 0; !protect_given && i < sequence->count; i++) {
        const struct uetd_timed_frame *frame = &sequence->frames[i];
        struct uetd_packet packet;
        uetd_decode_whole(&with_crc, frame->bytes, frame->length, &packet);
        if (packet.crc_state == UETD_CRC_GOOD)
            *wire = with_crc;
    }
}

bool uetd_is_fuzzers_name(const char *name)
{
    static const char *const starts[] = {"crash-", "leak-", "timeout-", "oom-", "id:", "id_"};
    for (size_t i = 0; i < UETD_COUNT(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return !strstr(name, ".pcap");
    return false;
}
