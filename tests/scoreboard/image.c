#include "scoreboard/image.h"

#include "base/random.h"
#include "device/verbs.h"
#include "support/unit.h"

#include <string.h>

enum {
    SIZE = 5 * UETD_IMAGE_PAGE,
    PATTERN = 7
};

/* The span crosses 2^32. */
#define BASE (UETD_BIT(32) - 2 * UETD_IMAGE_PAGE - 3)

static void it_agrees_with_a_plain_array(void **state)
{
    struct uetd_image image = {.pattern = PATTERN};
    struct uetd_random random = {1};
    uint8_t plain[SIZE];
    bool unknown[SIZE] = {0};
    (void)state;
    uetd_pattern_fill(PATTERN, BASE, plain, SIZE);
    for (uint32_t round = 0; round < 300; round++) {
        size_t offset = uetd_random_below(&random, SIZE);
        size_t length = uetd_random_below(&random, SIZE - offset + 1);
        bool forgets = round % 3 == 0;
        uetd_pattern_fill(round + 2, 0, plain + offset, length);
        memset(unknown + offset, forgets, length);
        assert_true(
            uetd_image_write(&image, BASE + offset, forgets ? NULL : plain + offset, length));

        size_t spoilt = uetd_random_below(&random, SIZE);
        struct uetd_wrong_bytes difference = {0};
        plain[spoilt] ^= 1;
        uetd_image_compare(&image, BASE, plain, SIZE, &difference);
        plain[spoilt] ^= 1;
        assert_int_equal(difference.count, !unknown[spoilt]);
        assert_true(unknown[spoilt] || difference.offset == BASE + spoilt);
    }
    uetd_image_free(&image);
}

static size_t equal_bytes(uint32_t pattern, uint64_t offset, uint32_t other, uint64_t other_offset)
{
    size_t equal = 0;
    for (size_t i = 0; i < SIZE; i++)
        equal +=
            uetd_pattern_byte(pattern, offset + i) == uetd_pattern_byte(other, other_offset + i);
    return equal;
}

/* So data from another message, or from an offset that lost a bit, is seen to be wrong. */
static void patterns_differ_by_seed_and_by_position(void **state)
{
    (void)state;
    for (uint32_t pattern = 2; pattern < 40; pattern++) {
        assert_in_range(equal_bytes(pattern, 0, pattern + 1, 0), 0, SIZE / 2);
        for (unsigned bit = 0; bit < 32; bit++)
            assert_in_range(equal_bytes(pattern, 0, pattern, UETD_BIT(bit)), 0, SIZE / 2);
    }
}

UNIT_MAIN(cmocka_unit_test(it_agrees_with_a_plain_array),
          cmocka_unit_test(patterns_differ_by_seed_and_by_position))
