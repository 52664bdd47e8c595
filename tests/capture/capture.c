/* The capture reader and writer, against libpcap and against files written out by hand. */
#include "capture/capture.h"
#include "base/array.h"
#include "base/random.h"
#include "capture/pcapng_writer.h"
#include "codec/unwrap.h"
#include "support/unit.h"

#include <pcap/pcap.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    FRAMES = 700, /* over 2 MiB, so that the map and the buffer both slide */
    SMALL_FILE = 1024,
};

static char path[] = "/tmp/uetdrill-capture-XXXXXX";

static void fresh_path(void)
{
    strcpy(path + strlen(path) - 6, "XXXXXX");
    close(mkstemp(path));
}

static struct uetd_frame random_frame(struct uetd_random *random, uint8_t bytes[UETD_MAX_FRAME])
{
    size_t length = uetd_random_below(random, UETD_MAX_FRAME);
    uetd_random_fill(random, bytes, length);
    return (struct uetd_frame){.bytes = {bytes, length, length + uetd_random_below(random, 2)},
                               .time = uetd_random_below(random, UINT64_C(1) << 50) * UETD_US};
}

static void assert_same(const struct uetd_frame *a, const struct uetd_frame *b)
{
    assert_int_equal(a->time, b->time);
    assert_int_equal(a->bytes.captured, b->bytes.captured);
    assert_int_equal(a->bytes.original, b->bytes.original);
    assert_int_equal(memcmp(a->bytes.data, b->bytes.data, a->bytes.captured), 0);
}

static void assert_holds_random_frames(struct uetd_capture *capture)
{
    assert_non_null(capture);
    struct uetd_random random = {1};
    uint8_t bytes[UETD_MAX_FRAME];
    struct uetd_frame read;
    while (uetd_capture_next(capture, &read)) {
        struct uetd_frame written = random_frame(&random, bytes);
        assert_same(&read, &written);
        assert_int_equal(read.link_type, UETD_LINK_ETHERNET);
    }
    struct uetd_error error;
    struct uetd_capture_end end;
    assert_true(uetd_capture_close(capture, &end, &error));
    assert_int_equal(end.frames, FRAMES);
    assert_false(end.cut);
}

static void write_random_frames(struct uetd_pcapng *(*create)(const char *, struct uetd_error *))
{
    struct uetd_error error;
    struct uetd_random random = {1};
    uint8_t bytes[UETD_MAX_FRAME];
    fresh_path();
    struct uetd_pcapng *file = create(path, &error);
    for (unsigned i = 0; i < FRAMES; i++) {
        struct uetd_frame frame = random_frame(&random, bytes);
        assert_true(
            uetd_pcapng_write(file, i % 3, frame.time, frame.bytes, &"comment"[i % 8], &error));
    }
    assert_true(uetd_pcapng_close(file, &error));
}

static void assert_libpcap_agrees(void)
{
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *theirs =
        pcap_open_offline_with_tstamp_precision(path, PCAP_TSTAMP_PRECISION_NANO, problem);
    assert_non_null(theirs);
    struct uetd_random random = {1};
    uint8_t bytes[UETD_MAX_FRAME];
    struct pcap_pkthdr *header;
    const uint8_t *data;
    for (unsigned i = 0; i < FRAMES; i++) {
        assert_int_equal(pcap_next_ex(theirs, &header, &data), 1);
        struct uetd_frame written = random_frame(&random, bytes);
        uetd_time time = (uetd_time)header->ts.tv_sec * UETD_SECOND + (uetd_time)header->ts.tv_usec;
        assert_same(
            &(struct uetd_frame){.bytes = {data, header->caplen, header->len}, .time = time},
            &written);
    }
    assert_int_equal(pcap_next_ex(theirs, &header, &data), PCAP_ERROR_BREAK);
    pcap_close(theirs);
}

static void both_readers_read_what_we_write(void **state)
{
    (void)state;
    struct uetd_error error;
    for (int classic = 0; classic < 2; classic++) {
        write_random_frames(classic ? uetd_pcapng_create_classic : uetd_pcapng_create);
        assert_libpcap_agrees();
        assert_holds_random_frames(uetd_capture_from(uetd_input_open(path, &error), &error));
        unlink(path);
    }
}

static void we_read_what_libpcap_writes(void **state)
{
    (void)state;
    fresh_path();
    pcap_t *dead = pcap_open_dead_with_tstamp_precision(DLT_EN10MB, UETD_MAX_FRAME,
                                                        PCAP_TSTAMP_PRECISION_NANO);
    pcap_dumper_t *dumper = pcap_dump_open(dead, path);
    struct uetd_random random = {1};
    uint8_t bytes[UETD_MAX_FRAME];
    for (unsigned i = 0; i < FRAMES; i++) {
        struct uetd_frame frame = random_frame(&random, bytes);
        struct pcap_pkthdr header = {
            {(time_t)(frame.time / UETD_SECOND), (suseconds_t)(frame.time % UETD_SECOND)},
            (uint32_t)frame.bytes.captured,
            (uint32_t)frame.bytes.original};
        pcap_dump((uint8_t *)dumper, &header, bytes);
    }
    pcap_dump_close(dumper);
    pcap_close(dead);
    struct uetd_error error;
    assert_holds_random_frames(uetd_capture_from(uetd_input_open(path, &error), &error));
    unlink(path);
}

static struct uetd_capture *open_bytes(const uint8_t *bytes, size_t length,
                                       struct uetd_error *error)
{
    return uetd_capture_from(uetd_input_from_memory("memory", bytes, length, error), error);
}

static void compressed_streams_may_come_in_parts(void **state)
{
    (void)state;
    struct uetd_error error;
    write_random_frames(uetd_pcapng_create);
    struct uetd_input *input = uetd_input_open(path, &error);
    size_t size = (size_t)input->size, half = size / 2;
    const uint8_t *plain = uetd_input_peek(input, size);
    unlink(path);
    for (int part = 0; part < 2; part++) {
        gzFile file = gzopen(path, "ab1");
        gzfwrite(part ? plain + half : plain, part ? size - half : half, 1, file);
        gzclose(file);
    }
    assert_holds_random_frames(uetd_capture_from(uetd_input_open(path, &error), &error));
    unlink(path);

    uint8_t *packed = malloc(2 * size);
    size_t length = ZSTD_compress(packed, size, plain, half, 1);
    length += ZSTD_compress(packed + length, size, plain + half, size - half, 1);
    assert_holds_random_frames(open_bytes(packed, length, &error));
    free(packed);
    uetd_input_close(input);
}

static size_t from_hex(const char *text, uint8_t *bytes)
{
    size_t length = 0;
    for (; *(text += strspn(text, " ")); text += 2)
        bytes[length++] = (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    return length;
}

/* A big-endian section, then a little-endian one. */
static const char sections[] =
    "0a0d0d0a 0000001c 1a2b3c4d 00010000 ffffffffffffffff 0000001c"
    /* Ethernet, snap length 2, ticks of 2^-10 s, 100 s later, with a 32-bit FCS */
    "00000001 00000034 00010000 00000002 00090001 8a000000 000e0008 0000000000000064"
    "000d0001 20000000 00000000 00000034"
    "00000001 00000014 00710000 00000000 00000014"                                     /* SLL */
    "00000006 00000024 00000000 00000000 00000600 00000002 0000003c a1a20000 00000024" /* 1.5 s */
    "00000bbb 00000010 deadbeef 00000010"                                              /* unknown */
    "00000003 00000014 00000009 b1b20000 00000014"                                     /* simple */
    "00000002 00000024 00010000 00000000 00000007 00000001 00000001 c1000000 00000024" /* old */
    "00000005 00000028 00000000 0000000000000000 00050008 0000000000000011 00000000 00000028"
    "0a0d0d0a 1c000000 4d3c2b1a 01000000 ffffffffffffffff 1c000000"
    "01000000 1c000000 65000000 00000000 09000100 0c000000 1c000000" /* raw IP, picoseconds */
    "06000000 24000000 00000000 00000000 88130000 03000000 03000000 d1d2d300 24000000";

static void every_kind_of_block_is_read(void **state)
{
    (void)state;
    const struct uetd_frame wanted[] = {
        {{(const uint8_t *)"\xa1\xa2", 2, 60}, 1, 101500 * UETD_MS, 0, UETD_LINK_ETHERNET, 4},
        {{(const uint8_t *)"\xb1\xb2", 2, 9}, 2, 101500 * UETD_MS, 0, UETD_LINK_ETHERNET, 4},
        {{(const uint8_t *)"\xc1", 1, 1}, 3, 7 * UETD_US, 1, UETD_LINK_SLL, 0},
        {{(const uint8_t *)"\xd1\xd2\xd3", 3, 3}, 4, 5, 0, UETD_LINK_RAW, 0},
    };
    uint8_t bytes[SMALL_FILE];
    struct uetd_error error;
    struct uetd_capture *capture = open_bytes(bytes, from_hex(sections, bytes), &error);
    struct uetd_frame frame;
    for (size_t i = 0; i < UETD_COUNT(wanted); i++) {
        assert_true(uetd_capture_next(capture, &frame));
        assert_same(&frame, &wanted[i]);
        assert_int_equal(frame.number, wanted[i].number);
        assert_int_equal(frame.interface, wanted[i].interface);
        assert_int_equal(frame.link_type, wanted[i].link_type);
        assert_int_equal(frame.fcs_size, wanted[i].fcs_size);
    }
    assert_false(uetd_capture_next(capture, &frame));
    struct uetd_capture_end end;
    assert_true(uetd_capture_close(capture, &end, &error));
    assert_int_equal(end.dropped, 17);
}

/* Reads an exact copy to its end, so that a sanitizer sees any overrun. */
static bool read_through(const uint8_t *bytes, size_t length, struct uetd_capture_end *end,
                         struct uetd_error *error)
{
    uint8_t *copy = memcpy(malloc(length + !length), bytes, length);
    struct uetd_capture *capture = open_bytes(copy, length, error);
    for (struct uetd_frame frame; capture && uetd_capture_next(capture, &frame);)
        assert_true(frame.bytes.data + frame.bytes.captured <= copy + length);
    bool sound = capture && uetd_capture_close(capture, end, error);
    free(copy);
    return sound;
}

static void a_cut_file_is_read_as_far_as_it_is_whole(void **state)
{
    (void)state;
    uint8_t bytes[SMALL_FILE];
    size_t size = from_hex(sections, bytes), whole = 0;
    struct uetd_error error;
    struct uetd_capture_end end = {0};
    for (size_t length = 0; length <= size; length++) {
        assert_int_equal(read_through(bytes, length, &end, &error), length >= 24);
        whole += length >= 24 && !end.cut;
        assert_true(end.cut ? end.cut_at < length : length < 24 || end.cut_at == length);
    }
    assert_int_equal(whole, 11);
}

static void damage_is_named_with_its_place(void **state)
{
    (void)state;
    static const struct {
        size_t offset;
        uint8_t value;
        const char *message;
    } cases[] = {
        {0, 0, "memory: it is neither a pcap nor a pcapng file"},
        {8, 0, "byte 0, after frame 0: a section header shows no byte order"},
        {13, 2, "pcapng version 2 is not known"},
        {32, 0x7f, "byte 28, after frame 0: a block claims 2130706484 bytes"},
        {48, 0x7f, "time resolution 0x7f is too fine"},
        {111, 2, "byte 100, after frame 0: no block describes interface 2"},
        {123, 5, "a block is too short"},
        {151, 0, "byte 136, after frame 1: a block's two lengths differ"},
    };
    uint8_t bytes[SMALL_FILE];
    struct uetd_error error;
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        size_t size = from_hex(sections, bytes);
        bytes[cases[i].offset] = cases[i].value;
        assert_false(read_through(bytes, size, NULL, &error));
        if (!strstr(error.text, cases[i].message))
            fail_msg("%s", error.text);
    }
    struct uetd_random random = {2};
    for (unsigned round = 0; round < 4000; round++) {
        size_t size = from_hex(sections, bytes);
        bytes[uetd_random_below(&random, size)] = (uint8_t)uetd_random_next(&random);
        assert_true(read_through(bytes, size, NULL, &error) || strstr(error.text, "memory: "));
    }
}

static void a_file_appears_only_when_it_is_whole(void **state)
{
    (void)state;
    struct uetd_error error;
    fresh_path();
    unlink(path);
    struct uetd_pcapng *file = uetd_pcapng_create(path, &error);
    assert_int_not_equal(access(path, F_OK), 0);
    uetd_pcapng_discard(file);
    assert_int_not_equal(access(path, F_OK), 0);
    assert_false(uetd_pcapng_close(uetd_pcapng_create("/dev/full", &error), &error));
    assert_string_equal(error.text, "/dev/full: No space left on device");
}

UNIT_MAIN(cmocka_unit_test(both_readers_read_what_we_write),
          cmocka_unit_test(we_read_what_libpcap_writes),
          cmocka_unit_test(compressed_streams_may_come_in_parts),
          cmocka_unit_test(every_kind_of_block_is_read),
          cmocka_unit_test(a_cut_file_is_read_as_far_as_it_is_whole),
          cmocka_unit_test(damage_is_named_with_its_place),
          cmocka_unit_test(a_file_appears_only_when_it_is_whole))
