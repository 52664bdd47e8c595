/* Arithmetic on numbers that wrap. */
#ifndef UETD_BASE_SERIAL_H
#define UETD_BASE_SERIAL_H

#include <uetdrill/base.h>

/* How far a is after b; negative if it is before. */
static inline int32_t uetd_psn_distance(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b);
}

static inline bool uetd_psn_after(uint32_t a, uint32_t b)
{
    return uetd_psn_distance(a, b) > 0;
}

static inline uint32_t uetd_psn_add(uint32_t psn, int32_t offset)
{
    return (uint32_t)((int64_t)psn + offset);
}

/* The same distance for counters of 2 to 32 bits. */
static inline int32_t uetd_serial_distance(uint32_t a, uint32_t b, unsigned bits)
{
    return (int32_t)((a - b) << (32 - bits)) / (int32_t)(UINT32_C(1) << (32 - bits));
}

#endif
