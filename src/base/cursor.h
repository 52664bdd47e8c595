/* Bounds-checked reading, and big-endian loads and stores. */
#ifndef UETD_BASE_CURSOR_H
#define UETD_BASE_CURSOR_H

#include <uetdrill/base.h>

#include <endian.h>
#include <string.h>

/* Without the optimiser, forced inlining only makes gcc warn about branches that never run. */
#ifdef __OPTIMIZE__
#define UETD_INLINE static inline __attribute__((always_inline))
#else
#define UETD_INLINE static inline
#endif

struct uetd_cursor {
    const uint8_t *bytes;
    size_t length;
    size_t offset;
};

static inline size_t uetd_cursor_left(const struct uetd_cursor *cursor)
{
    return cursor->length - cursor->offset;
}

/* The next count bytes, or NULL (and no move) if fewer are left. */
UETD_MUST_USE static inline const uint8_t *uetd_cursor_take(struct uetd_cursor *cursor,
                                                            size_t count)
{
    if (count > uetd_cursor_left(cursor))
        return NULL;
    cursor->offset += count;
    return cursor->bytes + cursor->offset - count;
}

/* A big-endian number of 1 to 8 bytes. */
UETD_INLINE uint64_t uetd_load(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    uint32_t word;
    uint16_t half;
    if (count == 8) {
        memcpy(&value, bytes, 8);
        return be64toh(value);
    }
    if (count & 4) {
        memcpy(&word, bytes, 4);
        value = be32toh(word);
    }
    if (count & 2) {
        memcpy(&half, bytes + (count & 4), 2);
        value = value << 16 | be16toh(half);
    }
    return count & 1 ? value << 8 | bytes[count - 1] : value;
}

UETD_INLINE void uetd_store(uint8_t *bytes, size_t count, uint64_t value)
{
    uint64_t ordered = htobe64(value);
    memcpy(bytes, (const uint8_t *)&ordered + 8 - count, count);
}

UETD_MUST_USE static inline bool uetd_cursor_number(struct uetd_cursor *cursor, size_t count,
                                                    uint64_t *value)
{
    const uint8_t *bytes = uetd_cursor_take(cursor, count);
    if (bytes)
        *value = uetd_load(bytes, count);
    return bytes != NULL;
}

UETD_INLINE uint64_t uetd_bit_mask(unsigned width)
{
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

/* Bit 0 is the most significant bit of the first byte. The field spans at most 8 bytes. */
UETD_INLINE uint64_t uetd_load_bits(const uint8_t *bytes, unsigned offset, unsigned width)
{
    unsigned span = (offset % 8 + width + 7) / 8;
    return uetd_load(bytes + offset / 8, span) >> (span * 8 - offset % 8 - width) &
           uetd_bit_mask(width);
}

UETD_INLINE void uetd_store_bits(uint8_t *bytes, unsigned offset, unsigned width, uint64_t value)
{
    unsigned span = (offset % 8 + width + 7) / 8;
    unsigned shift = span * 8 - offset % 8 - width;
    uint64_t mask = uetd_bit_mask(width) << shift;
    uint64_t kept = uetd_load(bytes + offset / 8, span) & ~mask;
    uetd_store(bytes + offset / 8, span, kept | (value << shift & mask));
}

#endif
