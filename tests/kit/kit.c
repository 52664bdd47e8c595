/* The kit through its installed header, with the model at both ends of the link. */
#include "support/unit.h"

#include <uetdrill/kit.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OK(call)                        \
    do {                                \
        if (!(call))                    \
            fail_msg("%s", error.text); \
    } while (0)

#define REFUSED(call, words)                               \
    do {                                                   \
        assert_false(call);                                \
        if (!strstr(error.text, words))                    \
            fail_msg("'%s' lacks: %s", error.text, words); \
    } while (0)

#define FIRST_OF_TWO                                                                               \
    "psn=100 syn=1 ar=1 spdcid=7 clear_psn_offset=-1 next_hdr=3 opcode=WRITE som=1 rel=1 JobID=1 " \
    "PIDonFEP=2 resource_index=3 match_bits=0x5eed message_id=9 request_length=5000 hd=1"

enum {
    MTU = 4096,
    FRAME_TIME = 100,
};

static const char bad_link[] = "messages=40 pdcs=2 hd=1 reorder=8 duplicate=10% loss=5%";
static struct uetd_error error;

struct rig {
    struct uetd_checker *checker;
    struct uetd_peer *ends[2];
    uetd_time now;
    uint32_t digest;
    unsigned overtaken, resent;
    uint32_t last_psn;
};

static struct uetd_setup *setup_with_region(void)
{
    struct uetd_setup *setup = uetd_setup_new(NULL, &error);
    OK(setup && uetd_setup_set(setup, "region.length", "1MiB", &error));
    OK(uetd_setup_set(setup, "region.key", "0x5eed", &error));
    return setup;
}

static void observe(struct rig *rig, const uint8_t *frame, uint32_t length)
{
    struct uetd_wire wire = {.udp_port = UETD_UDP_PORT, .protect = UETD_PROTECT_CRC};
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    rig->digest = rig->digest * 31 + packet.crc;
    if (!uetd_packet_is_request(&packet))
        return;
    rig->resent += packet.pds.flags.retx;
    rig->overtaken += !packet.pds.flags.retx && rig->last_psn - packet.pds.psn - 1 < 100;
    rig->last_psn = packet.pds.psn;
}

static void carry(struct rig *rig, enum uetd_end from)
{
    uint8_t frame[UETD_MAX_FRAME];
    uint32_t length;
    OK(uetd_peer_next(rig->ends[from], rig->now, frame, sizeof frame, &length, &error));
    if (!length)
        return;
    observe(rig, frame, length);
    OK(uetd_checker_see(rig->checker, from, rig->now, frame, length, &error));
    OK(uetd_peer_receive(rig->ends[!from], rig->now, frame, length, &error));
}

/* Frees the setup. The caller frees the rig's checker, which has finished. */
static struct rig simulate(struct uetd_setup *setup, const char *behaviour, const char *words,
                           uint64_t seed)
{
    struct rig rig = {.checker = uetd_checker_open(setup, 0, NULL, &error)};
    OK(rig.checker);
    for (enum uetd_end end = UETD_END_DEVICE; end <= UETD_END_TESTER; end++) {
        rig.ends[end] =
            uetd_peer_new(setup, end, end == UETD_END_DEVICE ? behaviour : NULL, seed, &error);
        OK(rig.ends[end]);
    }
    uetd_setup_free(setup);
    struct uetd_peer *tester = rig.ends[UETD_END_TESTER];
    OK(uetd_peer_stimulate(tester, words, &error));
    while (uetd_peer_pending(tester)) {
        carry(&rig, UETD_END_TESTER);
        carry(&rig, UETD_END_DEVICE);
        uetd_time device_due = uetd_peer_deadline(rig.ends[UETD_END_DEVICE]);
        uetd_time tester_due = uetd_peer_deadline(tester);
        rig.now = (device_due < tester_due ? device_due : tester_due) + FRAME_TIME;
    }
    OK(uetd_checker_finish(rig.checker, &error));
    if (!uetd_checker_status(rig.checker))
        assert_int_equal(uetd_peer_failed(tester), 0);
    uetd_peer_free(tester);
    uetd_peer_free(rig.ends[UETD_END_DEVICE]);
    return rig;
}

static void expect_clean(struct rig rig)
{
    struct uetd_checker_totals totals = uetd_checker_totals(rig.checker);
    if (uetd_checker_status(rig.checker) || totals.warnings)
        fail_msg("%s", uetd_checker_report(rig.checker));
    assert_true(totals.messages >= 40);
    uetd_checker_free(rig.checker);
}

static void legal_devices_pass(void **state)
{
    static const char *const variants[] = {"", "minimal-acks", "slow-target", "late-responses",
                                           "refuses-first-syn"};
    (void)state;
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++)
        expect_clean(simulate(setup_with_region(), variants[i], bad_link, i));
    expect_clean(simulate(setup_with_region(), "", "messages=40 opcode=read loss=5% reorder=4", 1));
    expect_clean(simulate(setup_with_region(), "", "messages=40 mode=rod loss=5% duplicate=5%", 1));

    struct uetd_setup *setup = setup_with_region();
    OK(uetd_setup_set(setup, "wire.ipv6", "yes", &error));
    OK(uetd_setup_set(setup, "wire.native", "yes", &error));
    expect_clean(simulate(setup, "", bad_link, 1));
}

static void stimulus_follows_its_seed_and_words(void **state)
{
    struct rig rigs[] = {simulate(setup_with_region(), "", bad_link, 1),
                         simulate(setup_with_region(), "", bad_link, 1),
                         simulate(setup_with_region(), "", bad_link, 2),
                         simulate(setup_with_region(), "", "messages=40", 1)};
    (void)state;
    assert_int_equal(rigs[0].digest, rigs[1].digest);
    assert_int_not_equal(rigs[0].digest, rigs[2].digest);
    assert_true(rigs[0].overtaken && rigs[0].resent);
    assert_int_equal(rigs[3].overtaken + rigs[3].resent, 0);
    for (size_t i = 0; i < sizeof rigs / sizeof *rigs; i++)
        expect_clean(rigs[i]);
}

static void a_fault_fails_unless_its_rule_is_off(void **state)
{
    struct uetd_checker_finding finding;
    (void)state;
    struct rig rig = simulate(setup_with_region(), "cack-one-ahead", bad_link, 1);
    assert_int_equal(uetd_checker_status(rig.checker), 1);
    assert_true(uetd_checker_finding(rig.checker, 0, &finding));
    assert_string_equal(finding.rule, "PDS-064");
    assert_true(finding.fails && finding.frame);
    assert_non_null(strstr(uetd_checker_report(rig.checker), "FAIL PDS-064"));
    uetd_checker_free(rig.checker);

    struct uetd_setup *setup = setup_with_region();
    OK(uetd_setup_set(setup, "rules.PDS-064", "off", &error));
    rig = simulate(setup, "cack-one-ahead", bad_link, 1);
    for (size_t i = 0; uetd_checker_finding(rig.checker, i, &finding); i++)
        assert_string_not_equal(finding.rule, "PDS-064");
    uetd_checker_free(rig.checker);
}

/* A checker that has seen the first packet of a write of two, whose payload is all ones. */
static struct uetd_checker *half_a_write(uint8_t payload[MTU])
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_setup *setup = setup_with_region();
    struct uetd_checker *checker =
        uetd_checker_open(setup, UETD_SEES_STORES | UETD_SEES_COMPLETIONS, NULL, &error);
    memset(payload, 1, MTU);
    uint32_t length = uetd_setup_build(setup, UETD_END_TESTER, FIRST_OF_TWO, payload, MTU, frame,
                                       sizeof frame, &error);
    OK(length && uetd_checker_see(checker, UETD_END_TESTER, 0, frame, length, &error));
    uetd_setup_free(setup);
    return checker;
}

/* A checker that has seen a write of the bytes 1 to 8 at offset 16, and the model's answer. */
static struct uetd_checker *answered_write(void)
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_setup *setup = setup_with_region();
    struct rig rig = {.checker = uetd_checker_open(setup, UETD_SEES_STORES, NULL, &error),
                      .ends = {uetd_peer_new(setup, UETD_END_DEVICE, NULL, 1, &error),
                               uetd_peer_new(setup, UETD_END_TESTER, NULL, 1, &error)}};
    uint32_t length = uetd_setup_build(
        setup, UETD_END_TESTER, FIRST_OF_TWO " eom=1 request_length=8 buffer_offset=16",
        (const uint8_t *)"\1\2\3\4\5\6\7\10", 8, frame, sizeof frame, &error);
    OK(length && uetd_checker_see(rig.checker, UETD_END_TESTER, 0, frame, length, &error));
    OK(uetd_peer_receive(rig.ends[UETD_END_DEVICE], 0, frame, length, &error));
    carry(&rig, UETD_END_DEVICE);
    uetd_peer_free(rig.ends[UETD_END_DEVICE]);
    uetd_peer_free(rig.ends[UETD_END_TESTER]);
    uetd_setup_free(setup);
    return rig.checker;
}

/* Frees the checker. */
static void expect_end(struct uetd_checker *checker, int status, const char *words)
{
    OK(uetd_checker_finish(checker, &error));
    if (uetd_checker_status(checker) != status || !strstr(uetd_checker_report(checker), words))
        fail_msg("status %d: %s", uetd_checker_status(checker), uetd_checker_report(checker));
    uetd_checker_free(checker);
}

static void stores_are_judged(void **state)
{
    (void)state;
    struct uetd_checker *checker = answered_write();
    OK(uetd_checker_store_word(checker, UETD_PROFILE_REGION, 15, 0x04030201ff, 0x1e, &error));
    OK(uetd_checker_store(checker, UETD_PROFILE_REGION, 20, (const uint8_t *)"\5\6\7\10", 4,
                          &error));
    expect_end(checker, 0, "");

    checker = answered_write();
    OK(uetd_checker_store_word(checker, UETD_PROFILE_REGION, 16, 0x0807060504030209, 0xff, &error));
    OK(uetd_checker_settle(checker, 1, &error));
    expect_end(checker, 1, "FAIL SES-006");

    /* A store may trail its ACK, so its absence is no failure yet, and no pass either. */
    expect_end(answered_write(), 3, "call settle");
}

/* The write of answered_write is never stored, and a packet with these fields follows it. */
static struct uetd_checker *lost_write_and(const char *fields)
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_checker *checker = answered_write();
    struct uetd_setup *setup = setup_with_region();
    uint32_t length = uetd_setup_build(setup, UETD_END_TESTER, fields, (const uint8_t *)"", 0,
                                       frame, sizeof frame, &error);
    OK(length && uetd_checker_see(checker, UETD_END_TESTER, 0, frame, length, &error));
    OK(uetd_checker_settle(checker, 1, &error));
    uetd_setup_free(setup);
    return checker;
}

static void a_packet_that_cannot_be_decoded_leads_to_no_pass(void **state)
{
    (void)state;
    expect_end(lost_write_and("pds.type=31"), 1, "FAIL SES-006");
    expect_end(lost_write_and("psn=101 syn=1 psn_offset=1 spdcid=7 next_hdr=15"), 3,
               "a packet to the device could not be decoded");
}

static void completions_are_judged(void **state)
{
    uint8_t payload[MTU];
    (void)state;
    struct uetd_checker *checker = half_a_write(payload);
    OK(uetd_checker_finish(checker, &error));
    assert_non_null(strstr(uetd_checker_unfinished(checker, 0), "message 9"));
    assert_string_equal(uetd_checker_unfinished(checker, 1), "");
    expect_end(checker, 3, "the device sent no UET packet");

    checker = half_a_write(payload);
    OK(uetd_checker_complete(checker, 1, "id=0xf0000001 kind=remote_write hd=1 length=5000",
                             &error));
    expect_end(checker, 1, "FAIL SES-021");
}

static void a_refused_input_spoils_the_verdict(void **state)
{
    uint8_t payload[MTU];
    (void)state;
    struct uetd_checker *checker = half_a_write(payload);
    REFUSED(uetd_checker_store(checker, 5, 0, payload, 1, &error), "no buffer has id 5");
    REFUSED(uetd_checker_complete(checker, 1, "id=1 lenght=3", &error), "no key 'lenght'");
    REFUSED(uetd_checker_settle(checker, 0, &error), "goes back");
    REFUSED(uetd_checker_word(checker, UETD_END_DEVICE, 0, 0, 0, &error), "without SEES_WORDS");
    REFUSED(uetd_checker_see(checker, 7, 1, payload, 60, &error), "7 is neither");
    REFUSED(uetd_checker_see(checker, UETD_END_DEVICE, 1, NULL, 60, &error), "frame is NULL");
    REFUSED(uetd_checker_see(checker, UETD_END_DEVICE, 1, payload, 9217, &error), "not 9217");
    REFUSED(uetd_checker_post(checker, 1, "poll", &error), "a checker takes");
    OK(uetd_checker_post(checker, 1, "post id=1 length=8\n", &error));
    REFUSED(uetd_checker_post(checker, 1, "post id=1 length=8", &error), "in use");
    REFUSED(uetd_checker_fill(checker, 1, 4, payload, 5, &error), "has only 8 bytes");
    REFUSED(uetd_checker_finish(checker, &error), "no buffer has id 5");
    assert_int_equal(uetd_checker_status(checker), 2);
    REFUSED(uetd_checker_settle(checker, 2, &error), "has finished");
    uetd_checker_free(checker);
}

static void bad_arguments_are_errors(void **state)
{
    uint8_t frame[UETD_MAX_FRAME];
    uint32_t length;
    const char *answer;
    (void)state;
    REFUSED(uetd_setup_new("/absent.ini", &error), "/absent.ini");
    REFUSED(uetd_checker_open(NULL, 0, NULL, &error), "setup is NULL");
    assert_false(uetd_checker_see(NULL, UETD_END_DEVICE, 0, frame, 1, NULL));
    assert_false(uetd_checker_finish(NULL, NULL));
    assert_false(uetd_peer_next(NULL, 0, NULL, 0, NULL, NULL));

    struct uetd_setup *setup = uetd_setup_new("", &error);
    REFUSED(uetd_setup_set(setup, "pds.rtoo", "1us", &error), "the nearest is 'rto'");
    REFUSED(uetd_checker_open(setup, 64, NULL, &error), "no sum");
    REFUSED(uetd_checker_open(setup, UETD_SEES_WORDS, NULL, &error), "link.rate");
    REFUSED(uetd_peer_new(setup, UETD_END_DEVICE, "minimal-akcs", 1, &error), "minimal-acks");
    REFUSED(uetd_peer_new(setup, UETD_END_DEVICE, "link-800g", 1, &error), "not of an endpoint");
    REFUSED(uetd_peer_new(setup, UETD_END_DEVICE, "native-ipv6", 1, &error), "has wire.native yes");
    REFUSED(uetd_setup_build(setup, UETD_END_DEVICE, "", NULL, 8, frame, sizeof frame, &error),
            "payload is NULL");

    struct uetd_peer *peer = uetd_peer_new(setup, UETD_END_TESTER, NULL, 1, &error);
    REFUSED(uetd_peer_next(peer, 0, frame, 1500, &length, &error), "room for 9216");
    REFUSED(uetd_peer_stimulate(peer, "", &error), "region.length");
    REFUSED(uetd_peer_stimulate(peer, "loss=100%", &error), "more than 50%");
    REFUSED(uetd_peer_stimulate(peer, "length=9..3", &error), "length: 3 is not from 9");
    REFUSED(uetd_peer_request(peer, 0, "start id=0xf8000000 opcode=send", &answer, &error), "own");
    REFUSED(uetd_peer_request(peer, UETD_NEVER, "poll", &answer, &error), "13 days");
    OK(uetd_peer_stimulate(peer, "opcode=send", &error));
    REFUSED(uetd_peer_stimulate(peer, "opcode=send", &error), "still pending");
    uetd_peer_free(peer);
    uetd_setup_free(setup);
}

static void the_folder_is_never_taken_from_others(void **state)
{
    char folder[] = "kit-results.XXXXXX";
    char page[sizeof folder + sizeof "/index.html"];
    struct uetd_setup *setup = setup_with_region();
    (void)state;
    assert_non_null(mkdtemp(folder));
    snprintf(page, sizeof page, "%s/index.html", folder);
    FILE *file = fopen(page, "w");
    assert_true(file && fputs("mine", file) >= 0 && fclose(file) == 0);
    REFUSED(uetd_checker_open(setup, 0, folder, &error), "did not write it");
    assert_int_equal(unlink(page), 0);
    struct uetd_checker *first = uetd_checker_open(setup, 0, folder, &error);
    OK(first);
    REFUSED(uetd_checker_open(setup, 0, folder, &error), "another uetdrill is writing");
    uetd_checker_free(first);
    uetd_setup_free(setup);
    rmdir(folder);
}

UNIT_MAIN(cmocka_unit_test(the_folder_is_never_taken_from_others),
          cmocka_unit_test(legal_devices_pass),
          cmocka_unit_test(stimulus_follows_its_seed_and_words),
          cmocka_unit_test(a_fault_fails_unless_its_rule_is_off),
          cmocka_unit_test(stores_are_judged), cmocka_unit_test(completions_are_judged),
          cmocka_unit_test(a_refused_input_spoils_the_verdict),
          cmocka_unit_test(a_packet_that_cannot_be_decoded_leads_to_no_pass),
          cmocka_unit_test(bad_arguments_are_errors))
