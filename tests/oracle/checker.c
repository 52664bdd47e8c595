/* The installed API, on a worked example of the CRC. */
#include "support/unit.h"

#include <uetdrill/oracle.h>

#include <string.h>

static void frames_go_in_and_findings_come_out(void **state)
{
    uint8_t frame[] = "\0\0\0\0\0\2\0\0\0\0\0\1\x08\0"
                      "\x45\0\0\x2c\0\0\x40\0\x40\x11\xb6\xbd\xc0\0\2\1\xc0\0\2\2"
                      "\xc0\1\x12\xb9\0\x18\0\0"
                      "\x38\0\0\0\0\1\0\0\0\2\0\1"
                      "\x98\x59\x04\xee";
    struct uetd_bytes bytes = {frame, sizeof frame - 1, sizeof frame - 1};
    struct uetd_checker_options options = {
        .wire = {.udp_port = UETD_UDP_PORT, .protect = UETD_PROTECT_CRC}};
    struct uetd_checker_finding finding;
    struct uetd_error error;
    (void)state;
    struct uetd_checker *checker = uetd_checker_new(&options, &error);
    assert_non_null(checker);
    uetd_checker_frame(checker, 0, bytes);
    frame[bytes.captured - 1] ^= 1;
    uetd_checker_frame(checker, 1, bytes);
    assert_true(uetd_checker_finish(checker, &error));

    assert_int_equal(uetd_checker_totals(checker).packets, 2);
    assert_int_equal(uetd_checker_totals(checker).failures, 1);
    assert_true(uetd_checker_finding(checker, 0, &finding));
    assert_string_equal(finding.rule, "WIRE-010");
    assert_true(finding.fails);
    assert_int_equal(finding.frame, 2);
    assert_false(uetd_checker_finding(checker, 1, &finding));
    assert_non_null(strstr(uetd_checker_note(checker, 0), "without the packet"));
    uetd_checker_free(checker);
}

static void a_checker_needs_a_carrier(void **state)
{
    struct uetd_error error;
    (void)state;
    assert_null(uetd_checker_new(&(struct uetd_checker_options){0}, &error));
    assert_non_null(strstr(error.text, "UDP port"));
}

UNIT_MAIN(cmocka_unit_test(frames_go_in_and_findings_come_out),
          cmocka_unit_test(a_checker_needs_a_carrier))
