/* Captures: what their packets prove, and what their gaps do not. */
#include "oracle/scene.h"

#include <string.h>

enum {
    START = 1000,
    LENGTH = 2 * MTU + 100,
};

static bool has_note(const struct scene *scene, const char *word)
{
    for (size_t i = 0; i < scene->ledger->notes.count; i++)
        if (strstr(scene->ledger->notes.items[i].text, word))
            return true;
    return false;
}

/* A three-packet write, whose packets the test may spoil first. */
static void begin_write(struct scene *scene, struct uetd_packet packets[3])
{
    scene_capture(scene, START);
    for (uint32_t i = 0; i < 3; i++)
        packets[i] = scene_write(scene, 0, 3, LENGTH, i);
}

static void end_write(struct scene *scene, const struct uetd_packet packets[3],
                      const char *findings)
{
    for (size_t i = 0; i < 3; i++)
        scene_show(scene, packets[i]);
    scene_show(scene, scene_ack(scene, &packets[2], 3));
    scene_expect(scene, findings);
}

#define SPOIL(change, findings)         \
    do {                                \
        struct scene scene;             \
        struct uetd_packet p[3];        \
        begin_write(&scene, p);         \
        change;                         \
        end_write(&scene, p, findings); \
    } while (0)

static void a_faulty_message_is_reported_once(void **state)
{
    (void)state;
    SPOIL((void)0, "");
    SPOIL(p[1].ses.som = p[2].ses.som = 1, "SES-012@2");
    SPOIL(p[0].ses.eom = 1, "SES-012@1");
    SPOIL((p[0].ses.som = 0), "SES-012@1");
    SPOIL(p[1].ses.message_id = 4, "SES-014@2");
    SPOIL((p[1].ses.buffer_offset = MTU, p[2].ses.buffer_offset = 2 * MTU), "SES-014@2");
    SPOIL(p[2].ses.match_bits = 1, "SES-014@3");
    SPOIL(p[1].ses.message_offset -= 1, "SES-012@2");
    SPOIL(p[1].ses.payload_length = p[2].ses.payload_length = 0, "WIRE-050@2");
    SPOIL(p[1].pds.psn_offset = 0, "PDS-020@2");
    SPOIL(p[0].pds.clear_psn_offset = 0, "PDS-061@1");
    SPOIL(p[1].pds.type = UETD_PDS_ROD_REQ, "PDS-001@2");
}

static void the_message_names_field_values_and_frame(void **state)
{
    struct scene scene;
    struct uetd_packet packets[3];
    (void)state;
    begin_write(&scene, packets);
    packets[1].ses.buffer_offset = 0x1000;
    scene_show(&scene, packets[1]);
    scene_show(&scene, packets[0]);
    assert_string_equal(scene.ledger->findings.items[0].message,
                        "PDC 0x7, message 3, PSN 1001: buffer_offset is 0x1000, but 0 in frame 2");
    scene_expect(&scene, "SES-014@1");
}

static void an_empty_eom_may_follow_the_data(void **state)
{
    struct scene scene;
    struct uetd_packet packets[3];
    (void)state;
    begin_write(&scene, packets);
    struct uetd_packet last = scene_write(&scene, 1, 3, LENGTH, 2);
    last.payload_size = last.ses.payload_length = 0;
    last.ses.message_offset = LENGTH;
    packets[2].ses.eom = 0;
    scene_show(&scene, last);
    end_write(&scene, packets, "");
}

#define ANSWER(change, findings)                                     \
    do {                                                             \
        struct scene scene;                                          \
        scene_capture(&scene, UINT32_MAX);                           \
        struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0); \
        struct uetd_packet ack = scene_ack(&scene, &write, 1);       \
        change;                                                      \
        scene_show(&scene, write);                                   \
        scene_show(&scene, ack);                                     \
        scene_expect(&scene, findings);                              \
    } while (0)

static void guarantee(struct uetd_packet *ack)
{
    ack->pds.cack_psn--;
    ack->pds.ack_psn_offset++;
    ack->pds.flags.req = UETD_REQ_CLEAR;
}

static void an_answer_is_held_to_its_request(void **state)
{
    (void)state;
    ANSWER(ack.ses.modified_length = 63, "SES-033@2");
    ANSWER(ack.ses.message_id = 4, "SES-032@2");
    ANSWER(ack.udp.sport++, "PDS-089@2");
    ANSWER(ack.pds.flags.m = 1, "PDS-087@2");
    ANSWER((ack.pds.flags.m = 1, write.ip.ecn = UETD_ECN_ECT0), "");
    ANSWER(write.ip.ecn = UETD_ECN_CE, "PDS-087@2");
    ANSWER(ack.pds.flags.retx = 1, ""); /* the capture may lack the resend */
    ANSWER(ack.pds.ack_psn_offset = -5, "PDS-065@2");
    ANSWER(ack.ses.return_code = UETD_RC_BAD_MKEY, "SES-031@2");
    ANSWER((ack.ses.opcode = UETD_OP_RESPONSE, ack.ses.return_code = UETD_RC_BAD_MKEY),
           "SES-034@2");
    ANSWER((ack.ses.opcode = UETD_OP_RESPONSE, ack.ses.return_code = UETD_RC_BAD_MKEY,
            ack.ses.modified_length = 0, guarantee(&ack)),
           "");
    ANSWER((ack.pds.cack_psn += 100, ack.pds.ack_psn_offset = -100), "PDS-064@2?");
    ANSWER(ack.pds.next_hdr = 9, "WIRE-025@2?");
    ANSWER(ack.pds.next_hdr = 12, "WIRE-025@2");
}

static void show_ack_then_its_request(struct scene *scene, uetd_time gap)
{
    scene_capture(scene, START);
    struct uetd_packet second = scene_write(scene, 1, 4, 64, 0);
    scene_show(scene, scene_write(scene, 0, 3, 64, 0));
    scene_show(scene, scene_ack(scene, &second, 2));
    scene->now += gap;
    scene_show(scene, second);
}

static void an_early_ack_passes_within_the_skew_only(void **state)
{
    struct scene scene;
    (void)state;
    show_ack_then_its_request(&scene, UETD_MS / 2);
    scene_expect(&scene, "");
    show_ack_then_its_request(&scene, 2 * UETD_MS);
    scene_expect(&scene, "PDS-064@2");
}

static void a_sack_beyond_the_close_is_false(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0);
    struct uetd_packet ack = scene_ack(&scene, &write, 1);
    ack.pds.sack_bitmap = __builtin_bswap64(1);
    scene_show(&scene, write);
    scene_show(&scene, ack);
    scene_show(&scene, scene_control(&scene, 1, UETD_CTL_CLOSE_COMMAND));
    scene_expect(&scene, "PDS-075@2");
}

static void a_pdcid_is_reused_only_with_distant_psns(void **state)
{
    static const struct {
        uint32_t start;
        const char *findings;
    } cases[] = {{START + 1 + 65535, "PDS-022@4"}, {START + 1 + 65536, ""}};
    (void)state;
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet close = scene_control(&scene, 1, UETD_CTL_CLOSE_COMMAND);
        scene_show(&scene, scene_write(&scene, 0, 3, 64, 0));
        scene_show(&scene, close);
        scene_show(&scene, scene_ack(&scene, &close, 2));
        scene.start = cases[i].start;
        scene_show(&scene, scene_write(&scene, 0, 3, 64, 0));
        scene_expect(&scene, cases[i].findings);
    }
}

static void read_data_names_its_read(void **state)
{
    static const char *const findings[] = {"SES-044@2", "", ""};
    (void)state;
    for (size_t id = 0; id < UETD_COUNT(findings); id++) {
        struct scene scene; /* id 2 may be a read that the capture dropped */
        scene_capture(&scene, START);
        scene_show(&scene, scene_read(&scene, 0, 1, 500));
        scene_show(&scene, scene_data(&scene, 0, (uint16_t)id, 500));
        scene_expect(&scene, findings[id]);
    }
}

static void control_packets_follow_their_table(void **state)
{
    static const char *const wrong_ar[] = {"PDS-150@1", "PDS-151@1", "PDS-152@1", "PDS-153@1",
                                           "PDS-154@1", "PDS-155@1", "PDS-156@1", "PDS-157@1",
                                           "PDS-158@1", "PDS-159@1"};
    static const uint8_t right_ar[] = {1, 1, 0, 0, 1, 1, 1, 0, 0, 1};
    (void)state;
    for (unsigned i = 0; i < 2 * UETD_COUNT(right_ar); i++) {
        struct scene scene;
        scene_capture(&scene, 0);
        struct uetd_packet control = scene_control(&scene, 0, i / 2);
        control.pds.flags.ar = right_ar[i / 2] ^ (i & 1);
        scene_show(&scene, control);
        scene_expect(&scene, i & 1 ? wrong_ar[i / 2] : "");
    }
}

static void snapped_packets_skip_what_they_lack(void **state)
{
    struct scene scene;
    struct uetd_packet packets[3];
    (void)state;
    begin_write(&scene, packets);
    scene.snap = 64;
    scene_show(&scene, packets[0]);
    assert_non_null(scene.ledger->skipped[RULE_WIRE_010]);
    assert_non_null(scene.ledger->skipped[RULE_SES_014]);
    assert_int_equal(scene.ledger->occasions[RULE_WIRE_010], 0);
    assert_int_equal(scene.ledger->occasions[RULE_WIRE_020], 1);
    end_write(&scene, packets, "");
}

static void an_unfinished_checksum_is_named_as_offload(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0);
    write.udp.checksum = ADDRESS_A + ADDRESS_B + UETD_PROTOCOL_UDP + 8 + 12 + 44 + 64 + 4;
    scene_show(&scene, write);
    assert_true(has_note(&scene, "offload"));
    write.udp.checksum++;
    scene_show(&scene, write);
    scene_expect(&scene, "WIRE-003@2?");
}

static void a_full_table_evicts_without_failing(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    struct uetd_packet first = scene_write(&scene, 0, 3, LENGTH, 0);
    struct uetd_packet other = scene_write(&scene, 0, 1, 0, 0);
    scene_show(&scene, first);
    for (other.ip.src.low = 10; other.ip.src.low < 10 + (1 << 18); other.ip.src.low++)
        scene_show(&scene, other);
    assert_true(has_note(&scene, "forgotten"));
    struct uetd_packet last = scene_established(&scene, scene_write(&scene, 0, 3, LENGTH, 2), 1);
    scene_show(&scene, scene_ack(&scene, &first, 1));
    scene_show(&scene, last);
    scene_show(&scene, scene_ack(&scene, &last, 3));
    scene_expect(&scene, "");
}

static void a_late_answer_may_be_to_a_query_that_was_not_captured(void **state)
{
    (void)state;
    for (int late = 0; late < 2; late++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0);
        struct uetd_packet ack = scene_ack(&scene, &write, 1);
        ack.udp.sport++;
        guarantee(&ack);
        scene_show(&scene, write);
        scene.now += late ? 2 * UETD_MS : 0;
        scene_show(&scene, ack);
        scene_expect(&scene, late ? "" : "PDS-089@2");
    }
}

static void forgotten_reads_fail_nothing(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    for (uint16_t at = 0; at <= 1024; at++)
        scene_show(&scene, scene_read(&scene, at, at + 1, 64));
    assert_true(has_note(&scene, "1024 reads"));
    scene_show(&scene, scene_data(&scene, 0, 1, 64));
    scene_expect(&scene, "");
}

/* An empty NO_OP over RUDI, or its response. */
static struct uetd_packet rudi(const struct scene *scene, uint32_t pkt_id, uint16_t message_id,
                               bool response)
{
    struct uetd_packet packet = scene_write(scene, 0, message_id, 0, 0);
    packet.ses.opcode = UETD_OP_NO_OP;
    if (response)
        packet = scene_ack(scene, &packet, 0);
    packet.pds.type = response ? UETD_PDS_RUDI_RESP : UETD_PDS_RUDI_REQ;
    packet.pds.pkt_id = pkt_id;
    return packet;
}

static void a_gap_may_hide_the_reuse_of_a_rudi_id(void **state)
{
    (void)state;
    for (int reuses = 0; reuses < 2; reuses++) {
        struct scene scene;
        scene_capture(&scene, START);
        scene_show(&scene, rudi(&scene, 0, 1, false));
        scene_show(&scene, rudi(&scene, 0, 2, true));
        scene_show(&scene, rudi(&scene, reuses ? 0 : 1, 3, false));
        scene_expect(&scene, reuses ? "" : "SES-032@2");
    }
}

static void a_displaced_rudi_request_is_noted(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    scene_show(&scene, rudi(&scene, 0, 1, false));
    scene_show(&scene, rudi(&scene, 4096, 2, false));
    scene_show(&scene, rudi(&scene, 0, 1, true));
    assert_true(has_note(&scene, "RUDI requests made way"));
    scene_expect(&scene, "");
}

static void many_tss_senders_are_forgotten(void **state)
{
    struct scene scene;
    (void)state;
    scene_capture(&scene, START);
    struct uetd_packet packet = scene_write(&scene, 0, 1, 0, 0);
    packet.protect = UETD_PROTECT_TSS;
    packet.tss = (struct uetd_tss){.type = UETD_PDS_TSS, .sdi = 1};
    for (packet.ip.src.low = 10; packet.ip.src.low < 10000; packet.ip.src.low++)
        scene_show(&scene, packet);
    assert_true(has_note(&scene, "too many senders"));
    scene_expect(&scene, "");
}

UNIT_MAIN(cmocka_unit_test(a_faulty_message_is_reported_once),
          cmocka_unit_test(the_message_names_field_values_and_frame),
          cmocka_unit_test(an_empty_eom_may_follow_the_data),
          cmocka_unit_test(an_answer_is_held_to_its_request),
          cmocka_unit_test(an_early_ack_passes_within_the_skew_only),
          cmocka_unit_test(a_sack_beyond_the_close_is_false),
          cmocka_unit_test(a_pdcid_is_reused_only_with_distant_psns),
          cmocka_unit_test(read_data_names_its_read),
          cmocka_unit_test(control_packets_follow_their_table),
          cmocka_unit_test(snapped_packets_skip_what_they_lack),
          cmocka_unit_test(an_unfinished_checksum_is_named_as_offload),
          cmocka_unit_test(a_full_table_evicts_without_failing),
          cmocka_unit_test(a_late_answer_may_be_to_a_query_that_was_not_captured),
          cmocka_unit_test(forgotten_reads_fail_nothing),
          cmocka_unit_test(a_gap_may_hide_the_reuse_of_a_rudi_id),
          cmocka_unit_test(a_displaced_rudi_request_is_noted),
          cmocka_unit_test(many_tss_senders_are_forgotten))
