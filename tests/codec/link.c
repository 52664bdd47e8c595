/* The link codec against bytes that were written from the format's description, not by it. */
#include "base/array.h"
#include "base/cursor.h"
#include "base/random.h"
#include "codec/link/print.h"
#include "codec/link/settings.h"
#include "support/unit.h"

#include <stdlib.h>

static void preambles(void **state)
{
    (void)state;
    assert_int_equal(uetd_preamble_encode(true, 0x12345).data, 0xfb172345555555d5);
    assert_int_equal(uetd_preamble_encode(false, 0x12345).data, 0xfb555555555555d5);
    struct uetd_preamble read = uetd_preamble_decode(0x55d7d5d5555555d5);
    assert_true(read.eligible && read.known_mark && read.has_delimiter && read.plain_filler);
    assert_int_equal(read.seq, 0xdd5d5);
    assert_false(uetd_preamble_decode(0xfb555555555555d5).eligible);
    assert_false(uetd_preamble_decode(0xfb565555555555d5).known_mark);
    assert_false(uetd_preamble_decode(0xfb172345555555dd).has_delimiter);
    assert_false(uetd_preamble_decode(0xfb172345555554d5).plain_filler);
}

static void ordered_sets(void **state)
{
    (void)state;
    static const struct {
        uint64_t word;
        struct uetd_ctlos ctlos;
    } vectors[] = {
        {0x5c01123456000000, {.type = UETD_LLR_ACK, .seq = 0x12345}},
        {0x5c02fffff6000000, {.type = UETD_LLR_NACK, .seq = 0xfffff}},
        {0x5c03000016beef00, {.type = UETD_LLR_INIT, .seq = 1, .init_data = 0xbeef}},
        {0x5c04abcde6010200, {.type = UETD_LLR_INIT_ECHO, .seq = 0xabcde, .init_data = 0x102}},
        {0x5c10192346fffff0, {.type = UETD_CF_UPDATE, .freed = {{3, 0x1234}, {31, 0x7fff}}}},
    };
    for (size_t i = 0; i < UETD_COUNT(vectors); i++) {
        struct uetd_ctlos wanted = vectors[i].ctlos;
        struct uetd_word word = {vectors[i].word, 1};
        wanted.o_code = UETD_CTLOS_O_CODE;
        assert_true(uetd_word_equal(uetd_ctlos_encode(&wanted), word));
        struct uetd_ctlos read = uetd_ctlos_decode(word);
        assert_int_equal(read.filler, 0);
        assert_true(uetd_word_equal(uetd_ctlos_encode(&read), word));
        struct uetd_block block = uetd_block_encode(word);
        assert_true(block.is_control);
        assert_int_equal(block.payload, vectors[i].word ^ (uint64_t)(0x5c ^ 0x4b) << 56);
        assert_true(uetd_word_equal(uetd_block_decode(block), word));
    }
}

static void blocks(void **state)
{
    (void)state;
    static const struct {
        struct uetd_word word;
        uint64_t payload;
    } vectors[] = {
        {{0x0707070707070707, 0xff}, 0x1e00000000000000},
        {{0xfefefefefefefefe, 0xff}, 0x1e1e8fc7e3f1783c},
        {{0xfb172345555555d5, 0x01}, 0x78172345555555d5},
        {{0x9c00000100000000, 0x01}, 0x4b00000100000000},
        {{0xfd07070707070707, 0xff}, 0x8700000000000000},
        {{0x112233fd07070707, 0xf8}, 0xb411223300000000},
        {{0x11223344556677fd, 0x80}, 0xff11223344556677},
    };
    for (size_t i = 0; i < UETD_COUNT(vectors); i++) {
        struct uetd_block block = {vectors[i].payload, true};
        assert_int_equal(uetd_block_encode(vectors[i].word).payload, block.payload);
        assert_true(uetd_word_equal(uetd_block_decode(block), vectors[i].word));
    }
    assert_true(
        uetd_word_equal(uetd_block_decode((struct uetd_block){0x33, true}), UETD_WORD_ERROR));
}

static void frames_of_every_length_cross_the_pcs(void **state)
{
    (void)state;
    static struct uetd_framer framer;
    static struct uetd_deframer deframer;
    static uint8_t bytes[UETD_LINK_MOST_FRAME];
    struct uetd_random random = {1};
    assert_int_equal(uetd_fcs((const uint8_t *)"123456789", 9), 0xcbf43926);
    uetd_random_fill(&random, bytes, sizeof bytes);
    for (size_t length = 60; length <= sizeof bytes; length += length < 80 ? 1 : 1630) {
        struct uetd_link_frame frame = {.bytes = bytes,
                                        .length = length,
                                        .preamble = {.eligible = true, .seq = (uint32_t)length},
                                        .fcs_error = length % 2 ? UETD_POISON_USUAL : 0};
        unsigned ends = 0;
        uetd_framer_load(&framer, &frame);
        while (framer.state != UETD_FRAMER_FREE) {
            struct uetd_word word = uetd_block_decode(uetd_block_encode(uetd_framer_next(&framer)));
            ends += uetd_deframer_take(&deframer, word) & UETD_SAW_END;
            assert_int_equal(
                uetd_deframer_take(&deframer, (struct uetd_word){0x5c01000006000000, 1}),
                UETD_SAW_CTLOS);
        }
        assert_int_equal(ends, 1);
        assert_false(deframer.ended.broken);
        assert_int_equal(deframer.ended.length, length);
        assert_int_equal(deframer.ended.preamble.seq, length);
        assert_int_equal(deframer.ended.fcs_error, frame.fcs_error);
        assert_memory_equal(deframer.ended.bytes, bytes, length);
    }
}

static void check_control(const uint8_t wanted[60], const struct uetd_mac_control *control)
{
    struct uetd_link_header header = {.destination = UETD_MAC_CONTROL_ADDRESS,
                                      .source = 0x020000000001};
    struct uetd_mac_control read;
    uint8_t bytes[64];
    assert_int_equal(uetd_mac_control_encode(&header, control, bytes), 60);
    assert_memory_equal(bytes, wanted, 60);
    assert_true(uetd_link_header_decode(wanted, 60, &header));
    uetd_mac_control_decode(&header, &read);
    assert_true(read.kind == control->kind && !read.cut && read.zero_padding);
    assert_int_equal(read.enable, control->enable);
    assert_memory_equal(read.quanta, control->quanta, sizeof read.quanta);
    assert_memory_equal(read.consumed, control->consumed, sizeof read.consumed);
}

#define CONTROL_HEADER 1, 0x80, 0xc2, 0, 0, 1, 2, 0, 0, 0, 0, 1, 0x88, 0x08

static void control_frames(void **state)
{
    (void)state;
    check_control(
        (uint8_t[60]){CONTROL_HEADER, 0xff, 0xfe, 0xfa, 0x7a, 0xcb, 1, 0, 0, 0x3a, 0xbc, 0xde},
        &(struct uetd_mac_control){
            .kind = UETD_MAC_CC_UPDATE, .cid = UETD_UEC_CID, .type = 1, .consumed = {3, 0xabcde}});
    check_control((uint8_t[60]){CONTROL_HEADER, 0, 1, 0x12, 0x34},
                  &(struct uetd_mac_control){.kind = UETD_MAC_PAUSE, .quanta = {0x1234}});
    check_control((uint8_t[60]){CONTROL_HEADER, 1, 1, 0, 0x82, 0, 0, 0xff, 0xfe, [33] = 9},
                  &(struct uetd_mac_control){
                      .kind = UETD_MAC_PFC, .enable = 0x82, .quanta = {0, 0xfffe, [7] = 9}});
    assert_int_equal(uetd_link_credits(1514, 256, 20), 7);
    assert_int_equal(uetd_line_time(UETD_QUANTUM_BYTES, 400000000000), 1280);
}

static void ue_tlvs_follow_the_users_layout(void **state)
{
    (void)state;
    static const char *const places[][2] = {{"subtype", "27"},
                                            {"version", "24"},
                                            {"llr_w", "38"},
                                            {"llr_e", "40:1"},
                                            {"options_subtype", "2"}};
    static const uint8_t value[] = {0xfa, 0x7a, 0xcb, 0x02, 0x03, 0x80};
    struct uetd_lldp lldp = {.ue = {{value, sizeof value}}, .ue_count = 1};
    struct uetd_ue_layout layout = {0};
    struct uetd_error error;
    struct uetd_ue ue;
    uetd_ue_decode(&layout, &lldp, &ue);
    assert_false(ue.has_options);
    for (size_t i = 0; i < UETD_COUNT(places); i++)
        assert_true(uetd_ue_layout_set(&layout, places[i][0], places[i][1], &error));
    uetd_ue_decode(&layout, &lldp, &ue);
    assert_true(ue.has_options && ue.value[UETD_UE_LLR_W] == 3 && ue.value[UETD_UE_LLR_E] == 1);
    struct uetd_ue_bytes bytes;
    uetd_ue_encode(&layout, &ue, &bytes, &lldp);
    assert_int_equal(lldp.ue[0].length, sizeof value);
    assert_memory_equal(lldp.ue[0].value, value, sizeof value);
    assert_false(uetd_ue_layout_set(&layout, "llr_e", "39", &error));
    assert_string_equal(error.text, "llr_e overlaps llr_w");
    assert_false(uetd_ue_layout_set(&layout, "s_vc_rts", "130", &error));
    assert_false(uetd_ue_layout_set(&layout, "r_vc_credit_limit", "20", &error));
}

/* Each copy has just its own bytes, so that a sanitizer sees any read past them. */
static void damaged_lldp_is_read_within_its_bytes(void **state)
{
    (void)state;
    struct uetd_ue_layout layout;
    struct uetd_ue ue = {.has_options = true, .has_cbfc = true, .listed = 0x28, .want = 8};
    struct uetd_lldp lldp = {.ttl = 120, .ets.present = true, .pfc.present = true};
    struct uetd_ue_bytes tlvs;
    uint8_t whole[UETD_LLDP_ROOM];
    struct uetd_random random = {2};
    uetd_ue_layout_practice(&layout);
    uetd_ue_encode(&layout, &ue, &tlvs, &lldp);
    size_t length = uetd_lldp_encode(&(struct uetd_link_header){0}, &lldp, whole);
    struct uetd_link_printer printer = {.layout = &layout};
    assert_true(uetd_link_print_frame(&printer, whole, length));
    assert_non_null(strstr(printer.text, "ue.vc.3.want=1 ue.vc.3.rtr=0"));
    for (unsigned round = 0; round < 5000; round++) {
        size_t kept = 15 + uetd_random_below(&random, length - 14);
        uint8_t *copy = malloc(kept);
        assert_non_null(copy);
        memcpy(copy, whole, kept);
        copy[14 + uetd_random_below(&random, kept - 14)] = (uint8_t)uetd_random_next(&random);
        *printer.text = '\0';
        assert_true(uetd_link_print_frame(&printer, copy, kept));
        free(copy);
    }
}

UNIT_MAIN(cmocka_unit_test(preambles), cmocka_unit_test(ordered_sets), cmocka_unit_test(blocks),
          cmocka_unit_test(frames_of_every_length_cross_the_pcs), cmocka_unit_test(control_frames),
          cmocka_unit_test(ue_tlvs_follow_the_users_layout),
          cmocka_unit_test(damaged_lldp_is_read_within_its_bytes))
