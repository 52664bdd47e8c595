/*
 * Operands that try an atomic unit. Random bytes seldom carry from one half of a word into the
 * other, agree in a half, or are zero; and as floating-point numbers they have no exact result.
 */
#ifndef UETD_RUNNER_ENDPOINT_OPERANDS_H
#define UETD_RUNNER_ENDPOINT_OPERANDS_H

#include "base/random.h"
#include "scoreboard/arithmetic.h"

/*
 * Fills `bytes` with elements of a datatype of known size. Bytes past the last one become 0. With
 * `edges`, floating-point numbers are zeros, infinities, NaNs and others whose results are not
 * exact.
 */
void uetd_operands_fill(struct uetd_random *random, struct uetd_arithmetic type, bool edges,
                        uint8_t *bytes, uint64_t length);

#endif
