#include "refmodel/verbs.h"

enum {
    BLOCK = 64
};

/* Within an aligned block the products differ by the same amounts, so adding is enough. */
static size_t fill_blocks(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length)
{
    uint32_t key = seed * UETD_PATTERN_KEY;
    uint32_t steps[BLOCK];
    for (uint32_t i = 0; i < BLOCK; i++)
        steps[i] = (i ^ key % BLOCK) * UETD_PATTERN_FACTOR;
    size_t done = 0;
    for (; length - done >= BLOCK; done += BLOCK) {
        uint32_t first = ((uint32_t)(offset + done) ^ key) / BLOCK * BLOCK * UETD_PATTERN_FACTOR;
        uint8_t *block = bytes + done;
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = (uint8_t)((first + steps[i]) >> 24);
    }
    return done;
}

void uetd_pattern_fill(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length)
{
    bool by_blocks = seed >= 2 && offset % BLOCK == 0 && length > BLOCK;
    for (size_t i = by_blocks ? fill_blocks(seed, offset, bytes, length) : 0; i < length; i++)
        bytes[i] = uetd_pattern_byte(seed, offset + i);
}
