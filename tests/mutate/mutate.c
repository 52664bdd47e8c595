#include "support/unit.h"

#include "mutate/entry.h"
#include "mutate/mutate.h"
#include "mutate/stock.h"

#include <string.h>

enum {
    DRAWS = 4000
};

static const struct uetd_fuzz_key key = {7, "any key will do here", "a mask"};

static struct uetd_bytes bytes_of(const uint8_t *data, size_t length)
{
    return (struct uetd_bytes){data, length, length};
}

struct tally {
    unsigned protected, cut, lying;
    uint64_t types;
};

/* Each input is the mutant of the one before, for a few generations. */
static struct tally draw(struct uetd_fuzz_format format)
{
    static uint8_t input[UETD_MAX_FRAME], plaintext[UETD_MAX_FRAME];
    struct tally tally = {0};
    struct uetd_mutator *mutator = uetd_fuzz_mutator_new(&format, NULL, 0);
    assert_non_null(mutator);
    size_t length = 0;
    for (unsigned i = 0; i < DRAWS; i++) {
        struct uetd_packet packet;
        length = uetd_mutate_into(mutator, i, bytes_of(input, i % 4 ? length : 0),
                                  bytes_of(NULL, 0), input, sizeof input);
        uetd_decode(&mutator->setup.wire, bytes_of(input, length), &packet);
        uetd_cipher_open(mutator->setup.cipher, UETD_SEAL_ERROR_NONE, &packet, plaintext);
        const struct uetd_header *ip = &packet.headers[UETD_LAYER_IP];
        if ((packet.crc_state != UETD_CRC_GOOD && packet.icv_state != UETD_ICV_GOOD) ||
            (!packet.ipv6 && uetd_ip_checksum(input + ip->offset, (size_t)packet.ip.ihl * 4)))
            continue;
        tally.protected ++;
        tally.types |= UETD_BIT(packet.pds.type);
        tally.cut += packet.status == UETD_MALFORMED && !packet.payload;
        tally.lying += packet.ses.opcode == UETD_OP_WRITE && packet.ses.som && packet.ses.eom &&
                       packet.ses.request_length != packet.payload_size;
    }
    uetd_mutator_free(mutator);
    return tally;
}

static void damage_gets_past_the_crc(void **state)
{
    (void)state;
    struct tally tally = draw((struct uetd_fuzz_format){.wire.protect = UETD_PROTECT_CRC});
    assert_in_range(tally.protected, DRAWS * 3 / 4, DRAWS - 1);
    assert_true(tally.cut > 50 && tally.lying > 20);
    assert_int_equal(tally.types & 0x7ffc, 0x7ffc);
    assert_true(tally.types >> 16);
}

static void damage_gets_past_the_icv(void **state)
{
    (void)state;
    struct tally tally = draw((struct uetd_fuzz_format){
        .layer = UETD_FUZZ_PDS, .wire.protect = UETD_PROTECT_TSS, .key = &key});
    assert_in_range(tally.protected, DRAWS * 9 / 10, DRAWS);
    assert_true(tally.cut > 50 && tally.lying > 20);
}

static void stock_packets_are_whole(void **state)
{
    (void)state;
    struct uetd_mutate_setup setup;
    uint8_t frame[UETD_MAX_FRAME];
    bool seen[UETD_LAYOUT_COUNT] = {0};
    assert_true(uetd_mutate_setup_read(&(struct uetd_fuzz_format){0}, &setup));
    for (size_t i = 0; i < uetd_stock_count(); i++) {
        struct uetd_packet packet;
        uetd_stock_packet(&setup.sample, i, &packet);
        size_t length = uetd_encode(&packet, frame, sizeof frame);
        assert_int_equal(uetd_decode(&setup.wire, bytes_of(frame, length), &packet), UETD_DECODED);
        for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
            seen[packet.headers[layer].layout] = true;
    }
    for (size_t id = UETD_LAYOUT_REQUEST; id < UETD_LAYOUT_CRC; id++)
        assert_int_equal(seen[id], id != UETD_LAYOUT_PROLOGUE);
}

static void sequences_grow_and_keep_to_their_room(void **state)
{
    (void)state;
    static uint8_t input[3000], again[sizeof input];
    struct uetd_fuzz_format format = {.sequences = true, .wire.protect = UETD_PROTECT_CRC};
    struct uetd_mutator *mutator = uetd_fuzz_mutator_new(&format, NULL, 0);
    struct uetd_fuzz_sequence sequence;
    size_t length = 0, longest = 0, pauses = 0;
    for (unsigned i = 0; i < DRAWS; i++) {
        struct uetd_bytes now = bytes_of(input, length);
        size_t other = uetd_mutate_into(mutator, i, now, now, again, sizeof again);
        length = uetd_mutate_into(mutator, i, now, now, input, sizeof input);
        assert_true(length == other && length <= sizeof input && memcmp(input, again, length) == 0);
        uetd_sequence_read(bytes_of(input, length), &sequence);
        longest = UETD_MAX(longest, sequence.count);
        pauses += sequence.count > 1 && sequence.frames[1].pause;
    }
    assert_true(longest >= 8 && pauses);
    uetd_mutator_free(mutator);
}

static void a_capture_in_either_byte_order_is_a_sequence(void **state)
{
    (void)state;
    static const uint8_t big[] = {0xa1, 0xb2, 0xc3, 0xd4, [23] = 1,
                                  /* at 1 s, two bytes */[27] = 1, [35] = 2, [40] = 0xaa, 0xbb,
                                  /* 5 us later, nine bytes of which one is there */
                                  [45] = 1, [49] = 5, [53] = 9, [58] = 0xcc};
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read(bytes_of(big, sizeof big), &sequence);
    assert_true(sequence.count == 2 && sequence.frames[0].length == 2);
    assert_true(sequence.frames[1].pause == 5 * UETD_US && sequence.frames[1].length == 1);
    assert_int_equal(sequence.frames[1].bytes[0], 0xcc);
    uetd_sequence_read(bytes_of(big + 1, sizeof big - 1), &sequence);
    assert_true(sequence.count == 1 && sequence.frames[0].length == sizeof big - 1);
}

UNIT_MAIN(cmocka_unit_test(damage_gets_past_the_crc), cmocka_unit_test(damage_gets_past_the_icv),
          cmocka_unit_test(stock_packets_are_whole),
          cmocka_unit_test(sequences_grow_and_keep_to_their_room),
          cmocka_unit_test(a_capture_in_either_byte_order_is_a_sequence))
