/* The switch model against bytes written by hand, and model and oracle against any bytes. */
#include "support/unit.h"

#include "base/random.h"
#include "oracle/switch/pairs.h"
#include "refmodel/switch/switch.h"

#include <string.h>

enum {
    FRAME_SIZE = 114,
    IP = 14,
    IP_PAYLOAD = 34,
};

/* clang-format off */
/* 192.0.2.1 to 192.0.2.2 with DSCP 10 and ECT(0); 80 bytes of IP payload, the rest of them zero. */
static const uint8_t request[FRAME_SIZE] = {
    0x02, 0, 0, 0, 0, 0x01, 0x02, 0, 0, 0, 0, 0x02, 0x08, 0x00, /* Ethernet */
    0x45, 0x2a, 0, 100, 0, 0, 0x40, 0, 64, 17, 0xb6, 0x5b, /* IPv4 */
    192, 0, 2, 1, 192, 0, 2, 2, /* addresses */
    0xc0, 0x01, 0x12, 0xb9, 0, 80, 0, 0, /* UDP */
    0x11, 0x80, 0xff, 0xff, 0, 0, 0x03, 0xe8, 0, 1, 0, 2, /* RUD_REQ */
};
/* clang-format on */

static const struct uetd_switch_port ports[] = {
    {.self.mac = 0x020000000001, .host = {0x020000000002, {0, 0xc0000201}}, .speed = 1000000000},
    {.self.mac = 0x020000000003, .host = {0x020000000004, {0, 0xc0000202}}, .speed = 1000000000},
};

static struct uetd_switch_config configure(uint32_t queue_limit)
{
    struct uetd_switch_config config = {.ports = ports, .port_count = 2};
    uetd_device_defaults(&config.device);
    uetd_switch_defaults(&config.settings, queue_limit);
    config.settings.trim_size = 24;
    return config;
}

static void a_trimmed_packet_is_valid_ip_and_goes_first(void **state)
{
    (void)state;
    static const uint8_t header[] = {0x45, 0x32, 0, 44, 0, 0, 0x40, 0, 63, 17, 0xb7, 0x8b};
    struct uetd_switch_config config = configure(FRAME_SIZE);
    struct uetd_switch *model = uetd_switch_new(&config);
    uint8_t frame[UETD_MAX_FRAME];
    unsigned port;
    uetd_switch_receive(model, 0, 0, request, sizeof request);
    uetd_switch_receive(model, 0, 0, request, sizeof request);

    assert_int_equal(uetd_switch_next(model, 0, &port, frame), UETD_MIN_FRAME);
    assert_int_equal(port, 1);
    assert_int_equal(frame[5], 0x04);
    assert_memory_equal(frame + IP, header, sizeof header);
    assert_memory_equal(frame + IP_PAYLOAD, request + IP_PAYLOAD, 24);

    /* 60 bytes and their 24 of overhead take 672 ns at 1 Gb/s. */
    assert_int_equal(uetd_switch_next(model, 671, &port, frame), 0);
    assert_int_equal(uetd_switch_deadline(model), 672);
    assert_int_equal(uetd_switch_next(model, 672, &port, frame), FRAME_SIZE);
    assert_int_equal(uetd_switch_deadline(model), UETD_NEVER);
    uetd_switch_free(model);
}

static void the_head_of_a_queue_is_marked_and_its_tail_is_not(void **state)
{
    (void)state;
    struct uetd_switch_config config = configure(100 * FRAME_SIZE);
    struct uetd_switch *model = uetd_switch_new(&config);
    uint8_t frame[UETD_MAX_FRAME];
    unsigned port;
    uetd_switch_block(model, 0, 1, true);
    for (int i = 0; i < 100; i++)
        uetd_switch_receive(model, 0, 0, request, sizeof request);
    assert_int_equal(uetd_switch_deadline(model), UETD_NEVER);
    uetd_switch_block(model, 0, 1, false);
    for (int behind = 99; behind >= 0; behind--) {
        assert_int_equal(uetd_switch_next(model, UETD_SECOND, &port, frame), FRAME_SIZE);
        if (behind > 80 || behind <= 20)
            assert_int_equal(frame[IP + 1] & 3, behind > 80 ? UETD_ECN_CE : UETD_ECN_ECT0);
    }
    uetd_switch_free(model);
}

/* A VXLAN packet to the switch, with `request` inside. */
static size_t tunnel(uint8_t *frame)
{
    static const uint8_t outer[] = {0x12, 0xb5, 0, 130, 0, 0, 0x08, 0, 0, 0, 0, 0, 0, 0};
    memcpy(frame, request, IP_PAYLOAD + 2);
    memcpy(frame + IP_PAYLOAD + 2, outer, sizeof outer);
    memcpy(frame + IP_PAYLOAD + 16, request, sizeof request);
    frame[IP + 3] = 150;
    frame[IP + 19] = 9;
    return IP_PAYLOAD + 16 + sizeof request;
}

static size_t spoil(struct uetd_random *random, uint32_t psn, uint8_t *frame)
{
    size_t length = uetd_random_below(random, 2) ? tunnel(frame) : sizeof request;
    if (length == sizeof request)
        memcpy(frame, request, length);
    memcpy(frame + length - FRAME_SIZE + IP_PAYLOAD + 12, &psn, sizeof psn);
    for (uint64_t changes = uetd_random_below(random, 4); changes > 0; changes--)
        frame[uetd_random_below(random, length)] = (uint8_t)uetd_random_next(random);
    frame[IP + 10] = frame[IP + 11] = 0;
    uint16_t checksum = uetd_ip_checksum(frame + IP, 20);
    frame[IP + 10] = (uint8_t)(checksum >> 8);
    frame[IP + 11] = (uint8_t)checksum;
    return uetd_random_below(random, 4) ? length : uetd_random_below(random, length);
}

/* Under the sanitizers this also shows that neither reads past a frame. */
static void the_oracle_finds_no_failure_whatever_enters_the_model(void **state)
{
    (void)state;
    struct uetd_switch_config config = configure(8 * FRAME_SIZE);
    config.settings.trim_size = 90;
    config.settings.has_vtep = true;
    config.settings.vtep_ip.low = 0xc0000209;
    struct uetd_switch *model = uetd_switch_new(&config);
    struct uetd_ledger *ledger = uetd_ledger_new();
    struct uetd_pairs *pairs = uetd_pairs_new(
        &(struct uetd_pairs_config){config.device, config.settings, true, false}, ledger);
    struct uetd_random random = {1};
    for (uint64_t i = 1; i <= 50000; i++) {
        uint8_t frame[UETD_MAX_FRAME];
        size_t length = spoil(&random, (uint32_t)uetd_mix(i), frame);
        uetd_time now = i / 32 * 40 * UETD_US; /* in bursts, so that the queue fills and drains */
        uint8_t *exact = memcpy(test_malloc(length + 1), frame, length);
        struct uetd_switch_packet sighting = {.frame = i, .bytes = {exact, length, length}};
        uetd_pairs_ingress(pairs, &sighting);
        uetd_switch_receive(model, now, 0, exact, length);
        test_free(exact);
        while ((length = uetd_switch_next(model, now, &sighting.port, frame))) {
            sighting.bytes = (struct uetd_bytes){frame, length, length};
            uetd_pairs_egress(pairs, &sighting);
        }
    }
    assert_true(uetd_pairs_counts(pairs).trimmed > 1000);
    assert_true(uetd_pairs_counts(pairs).marked > 1000);
    for (size_t i = 0; i < ledger->findings.count; i++)
        if (ledger->findings.items[i].severity == UETD_SEVERITY_FAIL)
            fail_msg("%s", ledger->findings.items[i].message);
    uetd_pairs_free(pairs);
    uetd_ledger_free(ledger);
    uetd_switch_free(model);
}

UNIT_MAIN(cmocka_unit_test(a_trimmed_packet_is_valid_ip_and_goes_first),
          cmocka_unit_test(the_head_of_a_queue_is_marked_and_its_tail_is_not),
          cmocka_unit_test(the_oracle_finds_no_failure_whatever_enters_the_model))
