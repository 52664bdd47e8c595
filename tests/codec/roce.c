#include "codec/roce.h"
#include "base/random.h"
#include "support/unit.h"

#include <openssl/crypto.h>
#include <string.h>

/* An RC WRITE Only of "hello", whose ICRC Scapy agrees with. */
static const char known[] = "0200000000020200000000010800"
                            "456a0044123440004011a407c0000201c0000202"
                            "c00112b700300000"
                            "0a70ffff0000001180abcdef"
                            "00000000000010005566778800000005"
                            "68656c6c6f000000"
                            "e12c99af";

enum {
    LENGTH = 82,
    IP = 14
};

static uint8_t frame[UETD_MAX_FRAME];

static void load_known(void)
{
    assert_true(OPENSSL_hexstr2buf_ex(frame, sizeof frame, NULL, known, 0));
}

static struct uetd_roce decode(size_t captured, size_t original)
{
    struct uetd_packet packet;
    struct uetd_roce roce;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, captured, original}, &packet);
    assert_true(uetd_roce_decode(&packet, &roce));
    return roce;
}

static void decodes_the_known_packet(void **state)
{
    (void)state;
    load_known();
    struct uetd_roce roce = decode(LENGTH + 4, LENGTH + 4); /* as with an FCS */
    char text[UETD_SUMMARY_TEXT];
    uetd_roce_summary(&roce, text);
    assert_string_equal(text,
                        "RoCEv2 RC WRITE_ONLY destqp=17 psn=11259375 ackreq length=5 bytes=5");
    assert_int_equal(roce.icrc_state, UETD_CRC_GOOD);
    assert_int_equal(roce.reth.rkey, 0x55667788);
    assert_memory_equal(roce.payload, "hello", 5);

    uint8_t again[LENGTH];
    roce.icrc = 0;
    assert_int_equal(uetd_roce_encode(&roce, again, sizeof again), LENGTH);
    assert_memory_equal(again + IP, frame + IP, LENGTH - IP);
}

static void the_icrc_leaves_out_what_routers_change(void **state)
{
    (void)state;
    load_known();
    frame[IP + 1] = 0x6b;
    frame[IP + 8] = 1;
    assert_int_equal(decode(LENGTH, LENGTH).icrc_state, UETD_CRC_GOOD);
    frame[IP + 5] = 0x35;
    assert_int_equal(decode(LENGTH, LENGTH).icrc_state, UETD_CRC_BAD);
    memcpy(frame + LENGTH - 4, "\x10\x29\xd5\xc6", 4);
    assert_int_equal(decode(LENGTH, LENGTH).icrc_state, UETD_CRC_GOOD);
    memcpy(frame + LENGTH - 4, "\xc6\xd5\x29\x10", 4);
    assert_int_equal(decode(LENGTH, LENGTH).icrc_state, UETD_CRC_SWAPPED);
}

static void tells_a_short_capture_from_a_short_packet(void **state)
{
    (void)state;
    load_known();
    for (size_t length = 42; length < LENGTH; length++) {
        struct uetd_roce snapped = decode(length, LENGTH);
        assert_int_equal(snapped.status, length < 70 ? UETD_CUT : UETD_DECODED);
        assert_int_equal(snapped.icrc_state, UETD_CRC_UNCHECKED);
        assert_int_equal(decode(length, length).status, UETD_MALFORMED);
    }
}

static void every_opcode_survives_every_carrier(void **state)
{
    (void)state;
    struct uetd_random random = {1};
    for (unsigned form = 0; form < 3 * 256; form++) {
        struct uetd_roce sent = {
            .v1 = form >= 512, .ipv6 = form >= 256, .udp.dport = UETD_ROCE_PORT};
        for (const struct uetd_roce_field *field = uetd_roce_fields; field->name; field++)
            if (field->header != UETD_ROCE_GRH && field->header != UETD_ROCE_ICRC)
                uetd_roce_set(
                    field, &sent,
                    (struct uetd_wide){0, uetd_random_next(&random) >> (64 - field->width)});
        sent.ip.version = sent.ipv6 ? 6 : 4;
        sent.ip.protocol = sent.v1 ? UETD_ROCE_NEXT_HEADER : UETD_PROTOCOL_UDP;
        sent.bth.opcode = (uint8_t)form;
        sent.payload_size = form % 100;
        size_t length = uetd_roce_encode(&sent, frame, sizeof frame);
        struct uetd_roce seen = decode(length, length);
        assert_int_equal(seen.icrc_state, UETD_CRC_GOOD);
        assert_int_equal(seen.payload_size, sent.payload_size);
        for (const struct uetd_roce_field *field = uetd_roce_fields; field->name; field++)
            if (UETD_IN(field->header, seen.headers) && field->header != UETD_ROCE_GRH &&
                field->header != UETD_ROCE_ICRC)
                assert_int_equal(uetd_roce_get(field, &seen).low, uetd_roce_get(field, &sent).low);
    }
}

UNIT_MAIN(cmocka_unit_test(decodes_the_known_packet),
          cmocka_unit_test(the_icrc_leaves_out_what_routers_change),
          cmocka_unit_test(tells_a_short_capture_from_a_short_packet),
          cmocka_unit_test(every_opcode_survives_every_carrier))
