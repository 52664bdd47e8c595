/* Numbers as text, for output that is too long for printf. */
#ifndef UETD_BASE_DECIMAL_H
#define UETD_BASE_DECIMAL_H

#include <uetdrill/base.h>

enum {
    UETD_DECIMAL_DIGITS = 20
};

/* Writes the digits, with no terminator, and returns their end. */
static inline char *uetd_put_decimal(char *text, uint64_t value)
{
    char *end = text + 1;
    for (uint64_t power = 10; end - text < UETD_DECIMAL_DIGITS && power <= value; power *= 10)
        end++;
    char *next = end;
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--next = (char)('0' + pair % 10);
        *--next = (char)('0' + pair / 10);
    }
    *--next = (char)('0' + (unsigned)value % 10);
    if (value >= 10)
        *--next = (char)('0' + (unsigned)value / 10);
    return end;
}

#endif
