/* Seeded properties of the codec, over random packets of every form. */
#include "base/random.h"
#include "codec/bytes.h"
#include "codec/field.h"
#include "codec/print.h"

enum {
    ROUND_TRIPS = 20000,
    CUT_PACKETS = 600,
    PAYLOAD_LIMIT = 24,
    FRAME_LIMIT = 320,
};

struct sample {
    struct uetd_packet packet;
    uint8_t payload[PAYLOAD_LIMIT];
    uint8_t frame[FRAME_LIMIT];
    size_t length;
};

static uint8_t below(struct uetd_random *random, unsigned limit)
{
    return (uint8_t)uetd_random_below(random, limit);
}

static void choose_form(struct uetd_random *random, struct uetd_packet *packet)
{
    packet->vlan_count = below(random, 3);
    packet->ipv6 = below(random, 2);
    packet->native = below(random, 2);
    packet->protect = below(random, 3);
    packet->tss.sp = below(random, 2);
    packet->pds.type = (uint8_t)(UETD_PDS_RUD_REQ + below(random, 13));
    packet->pds.next_hdr = below(random, 7);
    packet->pds.cc_type = below(random, 3);
    packet->ses.opcode = below(random, 16);
    packet->ses.atomic_opcode = below(random, 24);
}

/* Random bits in every field, but for those that say what follows or that it is UET. */
static void draw(struct uetd_random *random, struct sample *sample)
{
    struct uetd_packet *packet = &sample->packet;
    struct uetd_random form = {uetd_random_next(random)};
    *packet = (struct uetd_packet){0};
    struct uetd_random again = form;
    choose_form(&again, packet);
    uetd_packet_plan(packet);
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));) {
        struct uetd_wide value;
        value.high = uetd_random_next(random);
        value.low = uetd_random_next(random);
        uetd_field_set(field, packet, value);
        again = form;
        choose_form(&again, packet);
    }
    packet->pinned = 0;
    packet->ip.version = packet->ipv6 ? 6 : 4;
    packet->ip.protocol = packet->native ? 253 : 17;
    packet->ip.fragment_offset = 0;
    packet->udp.dport = 4793;
    packet->tss.type = UETD_PDS_TSS;
    packet->payload = sample->payload;
    packet->payload_size = below(random, PAYLOAD_LIMIT);
    uetd_random_fill(random, sample->payload, PAYLOAD_LIMIT);
    uetd_packet_plan(packet);
    sample->length = uetd_encode(packet, sample->frame, FRAME_LIMIT);
    assert_int_not_equal(sample->length, 0);
}

/* The encoder leaves the plaintext under a TSS header as it is, so opening needs no key. */
static enum uetd_status decode(const struct sample *sample, struct uetd_bytes bytes,
                               struct uetd_packet *packet)
{
    struct uetd_wire wire = wire_with((enum uetd_protect)sample->packet.protect);
    enum uetd_status status = uetd_decode(&wire, bytes, packet);
    if (status != UETD_SEALED)
        return status;
    return uetd_decode_opened(
        (struct uetd_bytes){packet->payload, packet->payload_captured, packet->payload_size},
        packet);
}

static bool is_computed(const struct uetd_field *field)
{
    struct uetd_packet scratch = {0};
    uetd_field_set(field, &scratch, (struct uetd_wide){0, 0});
    return scratch.pinned != 0;
}

/* Every field that `some` has is also in `all`, with the same value. */
static void assert_fields_in(const struct uetd_packet *some, const struct uetd_packet *all)
{
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(some, &walk));)
        if (!is_computed(field) &&
            !uetd_wide_equal(uetd_field_get(field, some), uetd_field_get(field, all)))
            fail_msg("%s differs, under pds.type %u", field->name, all->pds.type);
}

static void decoding_undoes_encoding(void **state)
{
    (void)state;
    struct uetd_random random = {1};
    bool seen[UETD_LAYOUT_COUNT] = {[UETD_LAYOUT_PROLOGUE] = true};
    for (int round = 0; round < ROUND_TRIPS; round++) {
        struct sample sample;
        struct uetd_packet packet;
        draw(&random, &sample);
        struct uetd_bytes bytes = {sample.frame, sample.length, sample.length};
        assert_int_equal(decode(&sample, bytes, &packet), UETD_DECODED);
        assert_memory_equal(packet.headers, sample.packet.headers, sizeof packet.headers);
        assert_fields_in(&sample.packet, &packet);
        assert_int_equal(packet.payload_size, sample.packet.payload_size);
        assert_memory_equal(packet.payload, sample.payload, packet.payload_size);
        assert_int_equal(packet.crc_state,
                         packet.protect == UETD_PROTECT_CRC ? UETD_CRC_GOOD : UETD_CRC_UNCHECKED);
        if (!packet.ipv6)
            assert_int_equal(
                uetd_ip_checksum(sample.frame + packet.headers[UETD_LAYER_IP].offset, 20), 0);
        uint8_t again[FRAME_LIMIT];
        assert_int_equal(uetd_encode(&packet, again, sizeof again), sample.length);
        assert_memory_equal(again, sample.frame, sample.length);
        for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
            seen[packet.headers[layer].layout] = true;
    }
    assert_null(memchr(seen, false, sizeof seen));
}

static void assert_prefix(const struct sample *sample, size_t length, bool snapped)
{
    uint8_t *copy = exact_copy(sample->frame, length);
    struct uetd_packet packet;
    char summary[UETD_SUMMARY_TEXT];
    enum uetd_status status = decode(
        sample, (struct uetd_bytes){copy, length, snapped ? sample->length : length}, &packet);
    if (snapped) {
        assert_true(status == UETD_CUT || status == UETD_DECODED);
        assert_true(packet.snapped);
    } else {
        assert_int_equal(status, UETD_MALFORMED);
    }
    assert_int_equal(packet.crc_state, UETD_CRC_UNCHECKED);
    assert_true(packet.problem_offset <= length);
    assert_true(!packet.payload || packet.payload + packet.payload_captured <= copy + length);
    assert_fields_in(&packet, &sample->packet);
    assert_int_not_equal(uetd_packet_summary(&packet, summary), 0);
    free(copy);
}

/* A short snap length is never malformed, a short frame always is, and neither has a bad CRC. */
static void no_prefix_is_read_past_its_end(void **state)
{
    (void)state;
    struct uetd_random random = {2};
    for (int round = 0; round < CUT_PACKETS; round++) {
        struct sample sample;
        draw(&random, &sample);
        for (size_t length = 0; length < sample.length; length++) {
            assert_prefix(&sample, length, true);
            assert_prefix(&sample, length, false);
        }
    }
}

/* Whatever the conditions, each bit of a header belongs to exactly one field. */
static void fields_tile_their_header(void **state)
{
    (void)state;
    struct uetd_random random = {3};
    for (int round = 0; round < ROUND_TRIPS / 4; round++) {
        struct sample sample;
        draw(&random, &sample);
        unsigned next[UETD_LAYER_COUNT] = {0};
        struct uetd_field_walk walk = {0};
        for (const struct uetd_field *field; (field = uetd_field_next(&sample.packet, &walk));) {
            assert_int_equal(field->offset, next[walk.layer]);
            assert_true(field->width <= field->member_size * 8);
            next[walk.layer] += field->width;
        }
        for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
            assert_int_equal(next[layer], sample.packet.headers[layer].length * 8);
    }
}

static void pinned_fields_are_written_as_given(void **state)
{
    (void)state;
    struct uetd_packet packet = {.ip = {.version = 4, .protocol = 17},
                                 .pds.type = UETD_PDS_ACK,
                                 .protect = UETD_PROTECT_CRC};
    uetd_field_set(uetd_field_find("IP.Length"), &packet, (struct uetd_wide){1, 0x31234});
    uetd_field_set(uetd_field_find("crc"), &packet, (struct uetd_wide){0, 0xdeadbeef});
    uint8_t frame[64];
    assert_int_equal(uetd_encode(&packet, frame, sizeof frame), 58);
    assert_memory_equal(frame + 16, "\x12\x34", 2);
    assert_memory_equal(frame + 54, "\xde\xad\xbe\xef", 4);
    assert_null(uetd_field_find("ip.size"));
}

UNIT_MAIN(cmocka_unit_test(decoding_undoes_encoding),
          cmocka_unit_test(no_prefix_is_read_past_its_end),
          cmocka_unit_test(fields_tile_their_header),
          cmocka_unit_test(pinned_fields_are_written_as_given))
