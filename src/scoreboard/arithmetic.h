/*
 * What an atomic operation must leave in memory. This shares nothing with the model's arithmetic,
 * and gives no result where the sources allow more than one.
 */
#ifndef UETD_SCOREBOARD_ARITHMETIC_H
#define UETD_SCOREBOARD_ARITHMETIC_H

#include <uetdrill/base.h>

enum {
    UETD_WIDEST_ELEMENT = 16
};

__extension__ typedef unsigned __int128 uetd_element_bits;

struct uetd_arithmetic {
    uint8_t opcode, datatype;
    bool little_endian;
};

/*
 * Applies one operand to one element. `compare` counts only for a swap. False, with the element
 * unspecified, if the result depends on rounding, on a NaN, or on a disputed reading.
 */
UETD_MUST_USE bool uetd_arithmetic_apply(struct uetd_arithmetic operation, uint8_t *element,
                                         const uint8_t *operand, const uint8_t *compare);

/* Whether several such operations give one result in any order. */
bool uetd_arithmetic_commutes(struct uetd_arithmetic operation);

/* Writes the low `size` bytes of an integer in the operation's byte order. */
void uetd_arithmetic_store_bits(struct uetd_arithmetic operation, uint8_t *bytes, unsigned size,
                                uetd_element_bits bits);

/* Writes a real number as a floating-point type, or as half of a complex one. False if inexact. */
UETD_MUST_USE bool uetd_arithmetic_store_real(struct uetd_arithmetic operation, uint8_t *bytes,
                                              double value);

#endif
