/* Moves a field between wire bits and a member of any size. With constants it folds to a few moves.
 */
#ifndef UETD_CODEC_MEMBER_H
#define UETD_CODEC_MEMBER_H

#include "base/cursor.h"

UETD_INLINE struct uetd_wide uetd_member_get(const void *member, size_t size)
{
    switch (size) {
    case 1:
        return (struct uetd_wide){0, *(const uint8_t *)member};
    case 2:
        return (struct uetd_wide){0, *(const uint16_t *)member};
    case 4:
        return (struct uetd_wide){0, *(const uint32_t *)member};
    case 8:
        return (struct uetd_wide){0, *(const uint64_t *)member};
    default:
        return *(const struct uetd_wide *)member;
    }
}

UETD_INLINE void uetd_member_set(void *member, size_t size, struct uetd_wide value)
{
    switch (size) {
    case 1:
        *(uint8_t *)member = (uint8_t)value.low;
        break;
    case 2:
        *(uint16_t *)member = (uint16_t)value.low;
        break;
    case 4:
        *(uint32_t *)member = (uint32_t)value.low;
        break;
    case 8:
        *(uint64_t *)member = value.low;
        break;
    default:
        *(struct uetd_wide *)member = value;
    }
}

UETD_INLINE struct uetd_wide uetd_load_wide(const uint8_t *bytes, unsigned offset, unsigned width)
{
    if (width <= 64)
        return (struct uetd_wide){0, uetd_load_bits(bytes, offset, width)};
    return (struct uetd_wide){uetd_load_bits(bytes, offset, width - 64),
                              uetd_load_bits(bytes, offset + width - 64, 64)};
}

UETD_INLINE void uetd_store_wide(uint8_t *bytes, unsigned offset, unsigned width,
                                 struct uetd_wide value)
{
    if (width <= 64) {
        uetd_store_bits(bytes, offset, width, value.low);
        return;
    }
    uetd_store_bits(bytes, offset, width - 64, value.high);
    uetd_store_bits(bytes, offset + width - 64, 64, value.low);
}

#endif
