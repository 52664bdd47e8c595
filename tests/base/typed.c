/* Values and names as people type them, and errors. */
#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "support/unit.h"

#include <string.h>

#define REFUSED UINT64_C(0xbad0bad0bad)

struct typed {
    const char *text;
    uint64_t value;
};

static void assert_parsed(bool (*parse)(const char *, uint64_t *, struct uetd_error *),
                          const struct typed *cases)
{
    for (; cases->text; cases++) {
        struct uetd_error error;
        uint64_t value;
        if (!parse(cases->text, &value, &error)) {
            assert_non_null(strstr(error.text, cases->text));
            value = REFUSED;
        }
        if (value != cases->value)
            fail_msg("'%s' is misread", cases->text);
    }
}

static void numbers(void **state)
{
    (void)state;
    assert_parsed(uetd_parse_number, (const struct typed[]){{"010", 10},
                                                            {"0X1b", 27},
                                                            {"4KiB", 4096},
                                                            {"4 kib", 4096},
                                                            {"4kB", 4000},
                                                            {"1.5M", 1572864},
                                                            {"18446744073709551615", UINT64_MAX},
                                                            {"18446744073709551616", REFUSED},
                                                            {"17179869184G", REFUSED},
                                                            {"", REFUSED},
                                                            {"-1", REFUSED},
                                                            {"0x", REFUSED},
                                                            {"1.000", REFUSED},
                                                            {"1,000", REFUSED},
                                                            {"1e3", REFUSED},
                                                            {"0.0001K", REFUSED},
                                                            {NULL, 0}});
}

static void times(void **state)
{
    (void)state;
    assert_parsed(uetd_parse_time, (const struct typed[]){{"0", 0},
                                                          {"20us", 20000},
                                                          {"20 \u00b5s", 20000},
                                                          {"1.5MS", 1500000},
                                                          {"2min", 120 * UETD_SECOND},
                                                          {"5", REFUSED},
                                                          {"1.5ns", REFUSED},
                                                          {"1,5s", REFUSED},
                                                          {"9999999h", REFUSED},
                                                          {NULL, 0}});
    char text[UETD_TIME_TEXT];
    assert_string_equal(uetd_format_time(0, text), "0ns");
    assert_string_equal(uetd_format_time(1500000, text), "1.5ms");
    assert_string_equal(uetd_format_time(86400 * UETD_SECOND, text), "86400s");
}

static void rates(void **state)
{
    (void)state;
    assert_parsed(uetd_parse_rate, (const struct typed[]){{"100G", 100000000000},
                                                          {"2.5Gbps", 2500000000},
                                                          {"10 Mbit/s", 10000000},
                                                          {"800", 800},
                                                          {"10MB/s", REFUSED},
                                                          {"fast", REFUSED},
                                                          {NULL, 0}});
}

static void shares_and_flags(void **state)
{
    (void)state;
    struct uetd_error error;
    double share;
    bool flag;
    assert_true(uetd_parse_share("12.5%", &share, &error) && share == 0.125);
    assert_true(uetd_parse_share("0.25", &share, &error) && share == 0.25);
    assert_false(uetd_parse_share("101%", &share, &error));
    assert_false(uetd_parse_share("5", &share, &error));
    assert_true(uetd_parse_flag("Yes", &flag, &error) && flag);
    assert_true(uetd_parse_flag("OFF", &flag, &error) && !flag);
    assert_false(uetd_parse_flag("maybe", &flag, &error));
}

static void names(void **state)
{
    (void)state;
    char padded[] = " \t a b \r\n";
    assert_string_equal(uetd_text_trim(padded), "a b");
    assert_true(uetd_text_same("Payload-MTU", "payload_mtu"));
    assert_false(uetd_text_same("payload", "payload_mtu"));
    struct uetd_nearest nearest = {.typed = "chekc"};
    struct uetd_error error;
    uetd_nearest_offer(&nearest, "decode");
    uetd_nearest_offer(&nearest, "check");
    uetd_nearest_offer(&nearest, "run");
    uetd_nearest_error(&nearest, "command", &error);
    assert_string_equal(error.text, "unknown command 'chekc'; the nearest is 'check'");
    unsigned index;
    assert_false(
        uetd_text_choose("xml", (const char *const[]){"text", "tap", NULL}, &index, &error));
    assert_string_equal(error.text, "'xml' is not one of text, tap");
}

static void errors_nest_and_are_cut_to_fit(void **state)
{
    (void)state;
    struct uetd_error error;
    uetd_error_set(&error, "bad");
    uetd_error_prefix(&error, "nic.ini:%d: ", 7);
    uetd_error_set(&error, "(%s)", error.text);
    assert_string_equal(error.text, "(nic.ini:7: bad)");
    uetd_error_prefix(&error, "%600s", "");
    assert_int_equal(strlen(error.text), sizeof error.text - 1);
}

UNIT_MAIN(cmocka_unit_test(numbers), cmocka_unit_test(times), cmocka_unit_test(rates),
          cmocka_unit_test(shares_and_flags), cmocka_unit_test(names),
          cmocka_unit_test(errors_nest_and_are_cut_to_fit))
