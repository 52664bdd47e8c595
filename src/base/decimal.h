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

/* -1 for any other letter. Data is random, so a table is several times as fast as comparisons. */
static inline int uetd_hex_digit(char letter)
{
    static const uint8_t one_more[UINT8_MAX + 1] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
        ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
        ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
        ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};
    return one_more[(unsigned char)letter] - 1;
}

#endif
