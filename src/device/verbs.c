#include "device/verbs.h"

#include <string.h>

enum {
    BLOCK = 64
};

/* A second copy for processors with wide vectors; the loader picks one. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ALSO_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_WIDE
#endif

/*
 * Within an aligned block the products differ by the same amounts, so adding is enough. It is done
 * in 16-bit halves, of which the compiler fits twice as many into a vector.
 */
ALSO_WIDE static size_t fill_blocks(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length)
{
    uint32_t key = seed * UETD_PATTERN_KEY;
    uint16_t high[BLOCK];
    uint16_t low[BLOCK];
    for (uint32_t i = 0; i < BLOCK; i++) {
        uint32_t step = (i ^ key % BLOCK) * UETD_PATTERN_FACTOR;
        high[i] = (uint16_t)(step >> 16);
        low[i] = (uint16_t)step;
    }
    size_t done = 0;
    for (; length - done >= BLOCK; done += BLOCK) {
        uint32_t first = ((uint32_t)(offset + done) ^ key) / BLOCK * BLOCK * UETD_PATTERN_FACTOR;
        uint16_t first_high = (uint16_t)(first >> 16);
        uint16_t before_carry = (uint16_t)~first;
        uint8_t *block = bytes + done;
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = (uint8_t)((uint16_t)(first_high + high[i] + (low[i] > before_carry)) >> 8);
    }
    return done;
}

void uetd_completions_take(struct uetd_completions *waiting, struct uetd_completion *completion)
{
    if (waiting->taken == waiting->count)
        return;
    *completion = waiting->items[waiting->taken++];
    /* The rest moves up once it is the smaller part, so a queue that never empties does not grow.
     */
    if (2 * waiting->taken >= waiting->count) {
        waiting->count -= waiting->taken;
        memmove(waiting->items, waiting->items + waiting->taken,
                waiting->count * sizeof *completion);
        waiting->taken = 0;
    }
}

void uetd_pattern_fill(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length)
{
    bool by_blocks = seed >= 2 && offset % BLOCK == 0 && length >= BLOCK;
    for (size_t i = by_blocks ? fill_blocks(seed, offset, bytes, length) : 0; i < length; i++)
        bytes[i] = uetd_pattern_byte(seed, offset + i);
}
