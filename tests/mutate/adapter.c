/* uetdrill/fuzz.h, as an adapter sees it. */
#include "support/unit.h"

#include "base/array.h"
#include "mutate/frame.h"
#include "mutate/stock.h"

#include <string.h>

static const struct uetd_fuzz_key key = {7, "any key will do here", "a mask"};

/* What the parser says, and what happened to it. */
static struct {
    enum uetd_fuzz_answer answer;
    const char *field;
    uint64_t value;
    uint8_t first;
    size_t length;
    unsigned next_hdr, calls, inits, resets;
    uetd_time now;
} parser;

static struct uetd_error error;

static enum uetd_fuzz_answer parse(const uint8_t *bytes, size_t length, struct uetd_fuzz_call *call)
{
    parser.calls++;
    parser.first = length ? bytes[0] : 0;
    parser.length = length;
    parser.next_hdr = uetd_fuzz_next_hdr(call);
    if (parser.field)
        uetd_fuzz_saw(call, parser.field, parser.value);
    return parser.answer;
}

static void init(void)
{
    parser.inits++;
}

static void reset(void)
{
    parser.resets++;
}

static void set_clock(uetd_time now)
{
    parser.now = now;
}

static bool run(const struct uetd_fuzz_format *format, const uint8_t *input, size_t length)
{
    struct uetd_fuzz_adapter adapter = {format, parse, init, reset, set_clock, false};
    struct uetd_fuzz_target *target = uetd_fuzz_target_new(&adapter);
    assert_non_null(target);
    bool agrees = uetd_fuzz_run(target, input, length, &error);
    uetd_fuzz_target_free(target);
    return agrees;
}

static const struct uetd_fuzz_format with_crc = {.wire.protect = UETD_PROTECT_CRC};

/* A write of eight bytes at PSN 1000. */
static struct uetd_packet a_write(const struct uetd_fuzz_format *format)
{
    struct uetd_mutate_setup setup;
    assert_true(uetd_mutate_setup_read(format, &setup));
    uetd_cipher_free(setup.cipher);
    setup.sample.payload_size = setup.sample.ses.request_length = 8;
    return setup.sample;
}

static bool agrees(struct uetd_packet packet, enum uetd_fuzz_answer answer, const char *field,
                   uint64_t value)
{
    uint8_t frame[UETD_MAX_FRAME];
    parser.answer = answer;
    parser.field = field;
    parser.value = value;
    return run(&with_crc, frame, uetd_encode(&packet, frame, sizeof frame));
}

static void each_layer_gets_its_bytes(void **state)
{
    (void)state;
    static const struct {
        uint8_t first;
        size_t with_crc, with_tss;
    } entries[] = {{0x02, 110, 134}, {0x45, 96, 120}, {0x11, 64, 64}, {0x01, 52, 52}};
    for (unsigned i = 0; i < 8; i++) {
        struct uetd_fuzz_format format = {.layer = (enum uetd_fuzz_layer)(i / 2),
                                          .wire.protect =
                                              i % 2 ? UETD_PROTECT_TSS : UETD_PROTECT_CRC,
                                          .key = &key};
        struct uetd_mutate_setup setup;
        struct uetd_packet packet = a_write(&format);
        uint8_t frame[UETD_MAX_FRAME];
        assert_true(uetd_mutate_setup_read(&format, &setup));
        size_t length =
            uetd_cipher_encode(setup.cipher, &packet, UETD_SEAL_ERROR_NONE, frame, sizeof frame);
        uetd_cipher_free(setup.cipher);
        memset(&parser, 0, sizeof parser);
        assert_true(run(&format, frame, length));
        assert_int_equal(parser.first, entries[i / 2].first);
        assert_int_equal(parser.length, i % 2 ? entries[i / 2].with_tss : entries[i / 2].with_crc);
        assert_int_equal(parser.next_hdr, UETD_HDR_REQUEST_STD);
    }
}

static void hooks_follow_a_sequence(void **state)
{
    (void)state;
    uint8_t frame[UETD_MIN_FRAME] = {0};
    uint8_t input[512];
    struct uetd_fuzz_sequence sequence = {
        3, {{0, frame, sizeof frame}, {UETD_MS, frame, sizeof frame}, {UETD_US, frame, 1}}};
    size_t length = uetd_sequence_write(&sequence, input, sizeof input);
    for (unsigned sequences = 0; sequences < 2; sequences++) {
        memset(&parser, 0, sizeof parser);
        assert_true(run(&(struct uetd_fuzz_format){.sequences = sequences}, input, length));
        assert_true(parser.inits == 1 && parser.calls == 3);
        assert_int_equal(parser.resets, sequences ? 1 : 3);
        assert_int_equal(parser.now, sequences ? UETD_MS + UETD_US : 0);
    }
}

static void values_are_compared(void **state)
{
    (void)state;
    struct uetd_packet packet = a_write(&with_crc);
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, "pds.psn", 1000));
    assert_false(agrees(packet, UETD_FUZZ_ACCEPTED, "pds.psn", 1001));
    assert_string_equal(error.text, "frame 1: the parser read pds.psn as 0x3e9, but it is 0x3e8");
    assert_true(agrees(packet, UETD_FUZZ_NO_OPINION, "pds.psn", 1001));
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, "pds.clear_psn_offset", (uint64_t)-1));
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, "bytes", 8));
    assert_false(agrees(packet, UETD_FUZZ_ACCEPTED, "bytes", 12));
    /* One is disputed, and the other is not in a packet with syn. */
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, "pds.pdc_info", 8));
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, "pds.dpdcid", 5));
    assert_false(agrees(packet, UETD_FUZZ_NO_OPINION, "pds.pns", 0));
    assert_non_null(strstr(error.text, "the nearest is 'pds.psn'"));
}

static void accepting_is_compared(void **state)
{
    (void)state;
    struct uetd_packet packet = a_write(&with_crc);
    packet.pinned = UETD_PIN_CRC;
    assert_false(agrees(packet, UETD_FUZZ_ACCEPTED, NULL, 0));
    assert_true(agrees(packet, UETD_FUZZ_REFUSED, NULL, 0));
    packet.pinned = 0;
    packet.pds.type = 16;
    assert_false(agrees(packet, UETD_FUZZ_ACCEPTED, NULL, 0));
    packet.pds.type = 15; /* of UEC 1.1 */
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, NULL, 0));

    /* 32 bytes are too few for an ACK_CCX only by our reading; 12 are for an ACK_CC by any. */
    packet.status = UETD_SEALED;
    packet.payload = (const uint8_t[32]){UETD_PDS_ACK_CCX << 3};
    packet.payload_size = 32;
    assert_true(agrees(packet, UETD_FUZZ_ACCEPTED, NULL, 0));
    packet.payload = (const uint8_t[12]){UETD_PDS_ACK_CC << 3};
    packet.payload_size = 12;
    assert_false(agrees(packet, UETD_FUZZ_ACCEPTED, NULL, 0));
    assert_non_null(strstr(error.text, "PDS ACK_CC header at byte 42: the packet ends inside it"));
}

static void only_a_blameless_packet_must_be_taken(void **state)
{
    (void)state;
    const struct uetd_packet plain = a_write(&with_crc);
    struct uetd_packet must[] = {plain, plain, plain};
    struct uetd_packet may[] = {plain, plain, plain, plain, plain, plain, plain};
    must[1].pds.rsvd.at9 = must[1].ses.rsvd.at64 = 1;
    must[2].udp.checksum = 1;
    may[0].vlan_count = 1;
    may[1].ses.ver = 1;
    may[2].ses.opcode = 0x30;
    may[3].ses.request_length = 9;
    may[4].pinned = UETD_PIN_IP_CHECKSUM;
    may[5].pinned = UETD_PIN_UDP_LENGTH;
    may[6].pds.spdcid = 0;
    for (size_t i = 0; i < UETD_COUNT(must); i++)
        assert_false(agrees(must[i], UETD_FUZZ_REFUSED, NULL, 0));
    for (size_t i = 0; i < UETD_COUNT(may); i++)
        if (!agrees(may[i], UETD_FUZZ_REFUSED, NULL, 0))
            fail_msg("%zu: %s", i, error.text);
}

UNIT_MAIN(cmocka_unit_test(each_layer_gets_its_bytes), cmocka_unit_test(hooks_follow_a_sequence),
          cmocka_unit_test(values_are_compared), cmocka_unit_test(accepting_is_compared),
          cmocka_unit_test(only_a_blameless_packet_must_be_taken))
