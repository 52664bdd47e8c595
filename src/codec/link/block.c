/* 64b/66b as in 802.3 clause 82, where every frame and ordered set starts in lane 0. */
#include "base/cursor.h"
#include "codec/link/word.h"

enum {
    TYPE_CONTROL = 0x1e,
    TYPE_ORDERED_SET = 0x4b,
    TYPE_START = 0x78,
    CODE_BITS = 7,
    CODE_IDLE = 0x00,
    CODE_LOW_POWER = 0x06,
    CODE_ERROR = 0x1e,
    O_CODE_LANE = 4,
    AFTER_TYPE = 56, /* bits */
};

/* By the lane of the terminate character. */
static const uint8_t terminate_types[UETD_WORD_BYTES] = {0x87, 0x99, 0xaa, 0xb4,
                                                         0xcc, 0xd2, 0xe1, 0xff};

static uint64_t with_first(uint8_t first, uint64_t bytes)
{
    return (uint64_t)first << AFTER_TYPE | (bytes & uetd_bit_mask(AFTER_TYPE));
}

/* The bits of a word's first `count` lanes. */
static uint64_t first_lanes(unsigned count)
{
    return ~uetd_bit_mask(8 * (UETD_WORD_BYTES - count));
}

/* The control codes of the lanes from `first` on. They are packed from the first bit sent. */
static uint64_t encode_codes(struct uetd_word word, unsigned first)
{
    uint64_t bits = 0;
    for (unsigned lane = first; lane < UETD_WORD_BYTES; lane++) {
        uint8_t character = uetd_word_lane(word, lane);
        uint64_t code = character == UETD_XMII_IDLE        ? CODE_IDLE
                        : character == UETD_XMII_LOW_POWER ? CODE_LOW_POWER
                                                           : CODE_ERROR;
        bits |= code << (8 + CODE_BITS * lane);
    }
    return __builtin_bswap64(bits);
}

static uint64_t decode_codes(uint64_t payload, unsigned first)
{
    uint64_t bits = __builtin_bswap64(payload);
    uint64_t data = 0;
    for (unsigned lane = first; lane < UETD_WORD_BYTES; lane++) {
        uint64_t code = bits >> (8 + CODE_BITS * lane) & uetd_bit_mask(CODE_BITS);
        data = data << 8 | (code == CODE_IDLE        ? UETD_XMII_IDLE
                            : code == CODE_LOW_POWER ? UETD_XMII_LOW_POWER
                                                     : UETD_XMII_ERROR);
    }
    return data;
}

struct uetd_block uetd_block_encode(struct uetd_word word)
{
    if (!word.control)
        return (struct uetd_block){word.data, false};
    if (uetd_word_starts(word, UETD_XMII_START))
        return (struct uetd_block){with_first(TYPE_START, word.data), true};
    if (uetd_word_starts(word, UETD_XMII_CTLOS) || uetd_word_starts(word, UETD_XMII_FAULT))
        return (struct uetd_block){with_first(TYPE_ORDERED_SET, word.data), true};
    unsigned lane = (unsigned)__builtin_ctz(word.control);
    if (word.control == (uint8_t)(UINT8_MAX << lane) &&
        uetd_word_lane(word, lane) == UETD_XMII_TERMINATE) {
        uint64_t rest = (word.data & first_lanes(lane)) >> 8 | encode_codes(word, lane + 1);
        return (struct uetd_block){with_first(terminate_types[lane], rest), true};
    }
    uint64_t codes = encode_codes(word.control == UINT8_MAX ? word : UETD_WORD_ERROR, 0);
    return (struct uetd_block){with_first(TYPE_CONTROL, codes), true};
}

struct uetd_word uetd_block_decode(struct uetd_block block)
{
    struct uetd_word word = {block.payload, 0};
    if (!block.is_control)
        return word;
    uint8_t type = uetd_word_lane(word, 0);
    if (type == TYPE_START)
        return (struct uetd_word){with_first(UETD_XMII_START, word.data), 1};
    if (type == TYPE_ORDERED_SET) {
        bool is_fault = (uetd_word_lane(word, O_CODE_LANE) & 0xf) == 0;
        return (struct uetd_word){
            with_first(is_fault ? UETD_XMII_FAULT : UETD_XMII_CTLOS, word.data), 1};
    }
    if (type == TYPE_CONTROL)
        return (struct uetd_word){decode_codes(word.data, 0), UINT8_MAX};
    for (unsigned lane = 0; lane < UETD_WORD_BYTES; lane++) {
        if (type != terminate_types[lane])
            continue;
        uint64_t data = (word.data << 8 & first_lanes(lane)) |
                        (uint64_t)UETD_XMII_TERMINATE << (AFTER_TYPE - 8 * lane) |
                        decode_codes(word.data, lane + 1);
        return (struct uetd_word){data, (uint8_t)(UINT8_MAX << lane)};
    }
    return UETD_WORD_ERROR;
}
