#include "refmodel/verbs.h"

void uetd_pattern_fill(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = uetd_pattern_byte(seed, offset + i);
}
