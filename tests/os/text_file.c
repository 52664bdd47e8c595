#include "os/text_file.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define CLEAN(literal, error) \
    uetd_text_file_clean("a.ini", (const uint8_t *)(literal), sizeof(literal) - 1, error)

static void assert_text(char *text, const char *wanted)
{
    assert_non_null(text);
    assert_string_equal(text, wanted);
    free(text);
}

static void every_encoding_reads_alike(void **state)
{
    (void)state;
    struct uetd_error error;
    assert_text(CLEAN("", &error), "");
    assert_text(CLEAN("\xef\xbb\xbfx\xc2\xa0y\r\n\r\nz\r\x1a", &error), "x y\n\nz\n");
    assert_text(CLEAN("\xff\xfex\0\xb5\0\r\0\n\0", &error), "x\u00b5\n");
    assert_text(CLEAN("\xfe\xff\0x\0\xb5\0\r\0\n", &error), "x\u00b5\n");
}

static void what_is_not_text_is_refused(void **state)
{
    (void)state;
    struct uetd_error error;
    assert_null(CLEAN("x\r\ny\0", &error));
    assert_string_equal(error.text, "a.ini:2: holds a NUL byte, so it is not UTF-8 text");
    assert_null(CLEAN("\xff\xfex", &error));
    assert_string_equal(error.text, "a.ini: starts as UTF-16 but is not; save it as UTF-8");
}

static void a_bad_file_is_named(void **state)
{
    (void)state;
    struct uetd_error error;
    assert_null(uetd_text_file_read("", &error));
    assert_string_equal(error.text, ": No such file or directory");
    assert_null(uetd_text_file_read(".", &error));
    assert_string_equal(error.text, ".: Is a directory");
    assert_null(uetd_text_file_read("/dev/zero", &error));
    assert_string_equal(error.text, "/dev/zero: larger than the limit of 16 MiB");
}

UNIT_MAIN(cmocka_unit_test(every_encoding_reads_alike),
          cmocka_unit_test(what_is_not_text_is_refused), cmocka_unit_test(a_bad_file_is_named))
