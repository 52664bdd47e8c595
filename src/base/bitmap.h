/* Bits in an array of 64-bit words that the caller owns. */
#ifndef UETD_BASE_BITMAP_H
#define UETD_BASE_BITMAP_H

#include <uetdrill/base.h>

#define UETD_BITMAP_WORDS(bits) (((bits) + 63) / 64)

static inline bool uetd_bitmap_test(const uint64_t *words, size_t bit)
{
    return words[bit / 64] >> bit % 64 & 1;
}

static inline void uetd_bitmap_set(uint64_t *words, size_t bit)
{
    words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void uetd_bitmap_clear(uint64_t *words, size_t bit)
{
    words[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

#endif
