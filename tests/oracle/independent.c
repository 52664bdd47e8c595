/* One finding never hides another, and what spans several packets or PDCs is named. */
#include "oracle/scene.h"

enum {
    START = 1000,
    LENGTH = 2 * MTU + 100,
};

#define SPOIL(change, findings)                               \
    do {                                                      \
        struct scene scene;                                   \
        struct uetd_packet p[3];                              \
        scene_capture(&scene, START);                         \
        for (uint32_t i = 0; i < 3; i++)                      \
            p[i] = scene_write(&scene, 0, 3, LENGTH, i);      \
        struct uetd_packet ack = scene_ack(&scene, &p[2], 3); \
        change;                                               \
        for (size_t i = 0; i < 3; i++)                        \
            scene_show(&scene, p[i]);                         \
        scene_show(&scene, ack);                              \
        scene_expect(&scene, findings);                       \
    } while (0)

static void a_warning_hides_no_failure(void **state)
{
    (void)state;
    SPOIL((p[0].ses.ver = 1, p[1].ses.som = 1), "WIRE-042@1? SES-012@2");
    SPOIL((p[1].ses.ver = 1, p[1].ses.match_bits = 1), "WIRE-042@2? SES-014@2");
    SPOIL((p[2].ses.ver = 1, ack.ses.message_id = 4), "WIRE-042@3? SES-032@4");
    SPOIL((ack.ses.ver = 1, ack.ses.modified_length = 1), "WIRE-042@4? SES-033@4");
    SPOIL((p[1].udp.checksum = 1, p[1].ses.som = 1), "WIRE-003@2? SES-012@2");
}

static void a_failure_hides_no_other(void **state)
{
    (void)state;
    SPOIL((p[0].ses.rsvd.at0 = 1, p[1].ses.som = 1), "WIRE-040@1 SES-012@2");
    SPOIL((p[1].ses.som = 1, p[2].ses.match_bits = 1), "SES-012@2 SES-014@3");
    SPOIL((p[1].ses.match_bits = 1, p[2].ses.message_offset++), "SES-014@2 SES-012@3");
    SPOIL((p[1].ses.som = 1, ack.ses.message_id = 4), "SES-012@2 SES-032@4");
    SPOIL((ack.ses.JobID++, ack.ses.modified_length = 1), "SES-032@4 SES-033@4");
}

static void a_bad_ses_header_hides_no_pds_fault(void **state)
{
    static const char *const findings[] = {"WIRE-043@1? WIRE-043@2? PDS-070@2",
                                           "SES-012@1 PDS-070@2"};
    (void)state;
    for (size_t i = 0; i < UETD_COUNT(findings); i++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0);
        if (i)
            write.ses.request_length++;
        else
            write.ses.opcode = 0x20;
        scene_show(&scene, write);
        write.udp.sport++;
        scene_show(&scene, write);
        scene_expect(&scene, findings[i]);
    }
}

static void late_copies_without_retx_are_named(void **state)
{
    (void)state;
    for (int mirror = 0; mirror < 2; mirror++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet first = scene_write(&scene, 0, 3, 64, 0);
        struct uetd_packet second = scene_established(&scene, scene_write(&scene, 1, 4, 64, 0), 1);
        scene_show(&scene, first);
        scene_show(&scene, scene_ack(&scene, &first, 1));
        scene_show(&scene, second);
        scene.now += 30 * UETD_MS;
        scene_show(&scene, second);
        /* No source sends again what it has cleared. */
        if (mirror)
            scene_show(&scene, first);
        scene_expect(&scene, mirror ? "" : "PDS-070@4?");
    }
}

static void a_gap_inside_the_window_is_not_out_of_it(void **state)
{
    (void)state;
    for (uint32_t at = 127; at <= 128; at++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet write = scene_write(&scene, at, 3, 64, 0);
        scene_show(&scene, write);
        scene_show(&scene, scene_nack(&scene, &write, UETD_NACK_PSN_OOR_WINDOW));
        scene_expect(&scene, at == 127 ? "PDS-130@2" : "");
    }
}

static void an_ack_with_the_wrong_ids_is_still_judged(void **state)
{
    (void)state;
    SPOIL((ack.pds.spdcid = ID_A, ack.pds.dpdcid = ID_B, ack.ses.message_id = 4),
          "PDS-004@4? SES-032@4");
    SPOIL(ack.pds.dpdcid = ID_B, "PDS-004@4?");
}

static void several_packets_need_an_id(void **state)
{
    (void)state;
    SPOIL(p[0].ses.message_id = p[1].ses.message_id = p[2].ses.message_id = ack.ses.message_id = 0,
          "SES-018@1");
}

/* One write from a host, under the target's id ID_B, and its ACK. */
static void serve(struct scene *scene, uint64_t host, uint32_t at)
{
    struct uetd_packet write =
        scene_established(scene, scene_write(scene, at, (uint16_t)(at + 1), 64, 0), at);
    struct uetd_packet ack = scene_ack(scene, &write, at + 1);
    write.ip.src.low = ack.ip.dst.low = host;
    scene_show(scene, write);
    scene_show(scene, ack);
}

static void an_id_serves_one_host_at_a_time(void **state)
{
    (void)state;
    for (int at_once = 0; at_once < 2; at_once++) {
        struct scene scene;
        scene_capture(&scene, START);
        serve(&scene, 10, 1);
        serve(&scene, 11, 1);
        serve(&scene, 12, 1);
        serve(&scene, at_once ? 11 : 12, 2);
        scene_expect(&scene, at_once ? "PDS-023@8?" : "");
    }
}

static void an_ordered_flow_keeps_to_one_pdc(void **state)
{
    (void)state;
    for (uint16_t index = 0; index < 2; index++) {
        struct scene scene;
        scene_capture(&scene, START);
        struct uetd_packet write = scene_write(&scene, 0, 3, 64, 0);
        write.pds.type = UETD_PDS_ROD_REQ;
        scene_show(&scene, write);
        write.pds.spdcid++;
        write.ses.resource_index = index;
        scene_show(&scene, write);
        scene_expect(&scene, index ? "" : "PDS-197@2?");
    }
}

UNIT_MAIN(cmocka_unit_test(a_warning_hides_no_failure), cmocka_unit_test(a_failure_hides_no_other),
          cmocka_unit_test(a_bad_ses_header_hides_no_pds_fault),
          cmocka_unit_test(late_copies_without_retx_are_named),
          cmocka_unit_test(a_gap_inside_the_window_is_not_out_of_it),
          cmocka_unit_test(an_ack_with_the_wrong_ids_is_still_judged),
          cmocka_unit_test(several_packets_need_an_id),
          cmocka_unit_test(an_id_serves_one_host_at_a_time),
          cmocka_unit_test(an_ordered_flow_keeps_to_one_pdc))
