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
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        end++;
    for (char *next = end; next > text; value /= 10)
        *--next = (char)('0' + value % 10);
    return end;
}

#endif
