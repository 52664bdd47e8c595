#include "base/decimal.h"
#include "support/unit.h"

#include <inttypes.h>
#include <stdio.h>

static void assert_as_printf(uint64_t value)
{
    char ours[UETD_DECIMAL_DIGITS + 1], theirs[sizeof ours];
    *uetd_put_decimal(ours, value) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRIu64, value);
    assert_string_equal(ours, theirs);
}

static void every_length_is_written_as_printf_writes_it(void **state)
{
    (void)state;
    uint64_t power = 1;
    for (int digits = 0; digits < UETD_DECIMAL_DIGITS; digits++, power *= 10) {
        assert_as_printf(power - 1);
        assert_as_printf(power);
        assert_as_printf(UINT64_MAX / power);
    }
}

UNIT_MAIN(cmocka_unit_test(every_length_is_written_as_printf_writes_it))
