#include "support/unit.h"

#include "script/pattern.h"

#include <stdlib.h>

struct rig {
    struct uetd_device device;
    struct uetd_error error;
    struct uetd_scope scope;
    struct uetd_tree *tree;
    struct uetd_tamper tamper;
    struct uetd_arrival frame;
    struct uetd_packet out;
};

static bool match(void *context, const void *source, const struct uetd_packet *packet,
                  bool *matches)
{
    return uetd_pattern_match(context, source, packet, matches);
}

static bool rewrite(void *context, const void *source, struct uetd_draft *draft)
{
    return uetd_pattern_rewrite(context, source, draft);
}

static size_t encode(void *context, const struct uetd_packet *packet, uint8_t *frame, size_t size)
{
    (void)context;
    return uetd_encode(packet, frame, size);
}

static const struct uetd_tamper_hooks hooks = {match, rewrite, NULL, {encode, encode}};

/* Passes writes of 100 bytes with PSN 0 to count - 1 through the lines, at time 0. */
static void pass(struct rig *rig, const char *lines, uint32_t count)
{
    *rig = (struct rig){.tamper = {.hooks = &hooks, .context = &rig->scope, .device = &rig->device},
                        .scope.error = &rig->error};
    uetd_device_defaults(&rig->device);
    rig->tree = uetd_tree_parse("t", lines, &rig->error);
    assert_non_null(rig->tree);
    for (const struct uetd_statement *line = rig->tree->statements; line; line = line->next)
        assert_true(uetd_pattern_tamper(&rig->scope, line, &rig->tamper));
    for (uint32_t psn = 0; psn < count; psn++) {
        struct uetd_packet packet;
        uetd_device_envelope(&rig->device, &(struct uetd_station){1, {0, 1}},
                             &(struct uetd_station){2, {0, 2}}, &packet);
        packet.pds = (struct uetd_pds){.type = UETD_PDS_RUD_REQ,
                                       .next_hdr = UETD_HDR_REQUEST_STD,
                                       .psn = psn,
                                       .spdcid = 5,
                                       .dpdcid = 6};
        packet.ses.opcode = UETD_OP_WRITE;
        packet.payload_size = 100;
        uetd_packet_plan(&packet);
        assert_true(uetd_tamper_pass(&rig->tamper, UETD_OUT, 0, &packet, NULL, 0));
    }
}

static bool next(struct rig *rig, uetd_time now)
{
    if (!uetd_tamper_next(&rig->tamper, UETD_OUT, now, &rig->frame))
        return false;
    struct uetd_wire wire = uetd_device_wire(&rig->device);
    uetd_decode(&wire, (struct uetd_bytes){rig->frame.bytes, rig->frame.length, rig->frame.length},
                &rig->out);
    return true;
}

static void finish(struct rig *rig)
{
    assert_false(next(rig, UETD_NEVER));
    uetd_tamper_free(&rig->tamper);
    uetd_tree_free(rig->tree);
}

static void drops_repeats_and_delays_keep_their_order(void **state)
{
    (void)state;
    static const uint32_t at_once[] = {1, 3, 3, 5, 6};
    struct rig rig;
    pass(&rig,
         "tamper out request drop skip=1 every=2 count=2\ntamper out psn=0 delay time=5\ntamper "
         "out psn=3 repeat\ntamper in any drop",
         7);
    for (size_t i = 0; i < UETD_COUNT(at_once); i++) {
        assert_true(next(&rig, 0));
        assert_int_equal(rig.out.pds.psn, at_once[i]);
    }
    assert_false(next(&rig, 4));
    assert_int_equal(uetd_tamper_deadline(&rig.tamper), 5);
    assert_true(next(&rig, 5));
    assert_int_equal(rig.out.pds.psn, 0);
    finish(&rig);
}

static void rewrites_stay_inside_the_crc(void **state)
{
    (void)state;
    struct rig rig;
    pass(&rig,
         "tamper out psn=0 set spdcid=dpdcid dpdcid=spdcid pds.rsvd=1 data_xor=3\ntamper out psn=1 "
         "set cut=5",
         2);
    assert_true(next(&rig, 0));
    assert_int_equal(rig.out.crc_state, UETD_CRC_GOOD);
    assert_int_equal(rig.out.pds.spdcid, 6);
    assert_int_equal(rig.out.pds.dpdcid, 5);
    assert_int_equal(rig.frame.bytes[43] & 0x63, 0x63);
    assert_int_equal(rig.out.payload[99], 3);
    assert_true(next(&rig, 0));
    assert_int_equal(rig.out.crc_state, UETD_CRC_GOOD);
    assert_int_equal(rig.out.status, UETD_MALFORMED);
    assert_int_equal(rig.out.udp.length, 8 + 5 + 4);
    finish(&rig);
}

static void trailers_and_trims_are_outside_it(void **state)
{
    (void)state;
    struct rig rig;
    pass(&rig,
         "tamper out psn=0 set crc_swap=1\ntamper out psn=1 set flip=60\ntamper out psn=2 trim", 3);
    assert_true(next(&rig, 0));
    assert_int_equal(rig.out.crc_state, UETD_CRC_SWAPPED);
    assert_true(next(&rig, 0));
    assert_int_equal(rig.out.crc_state, UETD_CRC_BAD);
    assert_int_equal(rig.out.payload[3], 0xff);
    assert_true(next(&rig, 0));
    assert_true(rig.out.trimmed);
    assert_int_equal(rig.out.ip.length, 20 + 24);
    assert_int_equal(rig.out.udp.length, 8 + 12 + 44 + 100 + 4);
    assert_int_equal(uetd_ip_checksum(rig.frame.bytes + 14, 20), 0);
    finish(&rig);
}

UNIT_MAIN(cmocka_unit_test(drops_repeats_and_delays_keep_their_order),
          cmocka_unit_test(rewrites_stay_inside_the_crc),
          cmocka_unit_test(trailers_and_trims_are_outside_it))
