#include "base/random.h"

#include "base/cursor.h"

void uetd_random_fill(struct uetd_random *random, uint8_t *bytes, size_t length)
{
    size_t done = 0;
    for (; length - done >= 8; done += 8)
        uetd_store(bytes + done, 8, uetd_random_next(random));
    if (done < length)
        uetd_store(bytes + done, length - done, uetd_random_next(random));
}

uint64_t uetd_random_derive(uint64_t seed, const char *name)
{
    for (; *name; name++)
        seed = uetd_mix(seed + (uint8_t)*name);
    return seed;
}
