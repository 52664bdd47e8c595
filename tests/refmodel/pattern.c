#include "support/unit.h"

#include "base/random.h"
#include "device/verbs.h"

static void filling_gives_the_bytes_of_the_formula(void **state)
{
    (void)state;
    struct uetd_random random = {1};
    for (uint32_t round = 0; round < 300; round++) {
        uint8_t bytes[700];
        uint32_t seed = round < 20 ? round % 4 : (uint32_t)uetd_random_next(&random);
        uint64_t offset = round % 3 ? UINT32_MAX - 127 : uetd_random_below(&random, 200);
        size_t length = uetd_random_below(&random, sizeof bytes);
        uetd_pattern_fill(seed, offset, bytes, length);
        for (size_t i = 0; i < length; i++)
            assert_int_equal(bytes[i], uetd_pattern_byte(seed, offset + i));
    }
}

UNIT_MAIN(cmocka_unit_test(filling_gives_the_bytes_of_the_formula))
