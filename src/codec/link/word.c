#include "codec/link/word.h"

#include "base/cursor.h"

#define PLAIN_PREAMBLE UINT64_C(0xfb555555555555d5)

/* Where each field's lowest bit lies in the word. */
enum {
    PREAMBLE_SEQ_HIGH_AT = 52,
    PREAMBLE_MARK_AT = 48,
    PREAMBLE_SEQ_LOW_AT = 32,
    CHARACTER_AT = 56,
    TYPE_AT = 48,
    FIRST_VALUE_AT = 28,
    O_CODE_AT = 24,
    INIT_DATA_AT = 8,
    SECOND_VALUE_AT = 4,
    VC_AT = 15, /* within a value */
};

enum {
    NIBBLE = 0xf,
    MARK_PLAIN = 5,
    MARK_ELIGIBLE = 7,
    DELIMITER = 0xd5,
};

struct uetd_word uetd_preamble_encode(bool eligible, uint32_t seq)
{
    if (!eligible)
        return (struct uetd_word){PLAIN_PREAMBLE, 1};
    uint64_t data = PLAIN_PREAMBLE & ~(uetd_bit_mask(24) << PREAMBLE_SEQ_LOW_AT);
    data |= (uint64_t)(seq >> 16 & NIBBLE) << PREAMBLE_SEQ_HIGH_AT;
    data |= (uint64_t)MARK_ELIGIBLE << PREAMBLE_MARK_AT;
    data |= (uint64_t)(seq & UINT16_MAX) << PREAMBLE_SEQ_LOW_AT;
    return (struct uetd_word){data, 1};
}

struct uetd_preamble uetd_preamble_decode(uint64_t bytes)
{
    uint64_t mark = bytes >> PREAMBLE_MARK_AT & NIBBLE;
    struct uetd_preamble preamble = {.eligible = mark == MARK_ELIGIBLE,
                                     .known_mark = mark == MARK_ELIGIBLE || mark == MARK_PLAIN,
                                     .has_delimiter = (bytes & UINT8_MAX) == DELIMITER};
    if (preamble.eligible)
        preamble.seq = (uint32_t)((bytes >> PREAMBLE_SEQ_HIGH_AT & NIBBLE) << 16 |
                                  (bytes >> PREAMBLE_SEQ_LOW_AT & UINT16_MAX));
    uint64_t differing = bytes ^ uetd_preamble_encode(preamble.eligible, preamble.seq).data;
    preamble.plain_filler = (differing >> 8 & uetd_bit_mask(48)) == 0;
    return preamble;
}

static bool is_init(uint8_t type)
{
    return type == UETD_LLR_INIT || type == UETD_LLR_INIT_ECHO;
}

static uint64_t filler_mask(uint8_t type)
{
    return uetd_bit_mask(type == UETD_CF_UPDATE ? SECOND_VALUE_AT
                         : is_init(type)        ? INIT_DATA_AT
                                                : O_CODE_AT);
}

struct uetd_word uetd_ctlos_encode(const struct uetd_ctlos *ctlos)
{
    uint64_t data = (uint64_t)UETD_XMII_CTLOS << CHARACTER_AT | (uint64_t)ctlos->type << TYPE_AT |
                    (uint64_t)(ctlos->o_code & NIBBLE) << O_CODE_AT |
                    (ctlos->filler & filler_mask(ctlos->type));
    if (ctlos->type != UETD_CF_UPDATE) {
        data |= (uint64_t)(ctlos->seq & UETD_LLR_SEQ_MASK) << FIRST_VALUE_AT;
        if (is_init(ctlos->type))
            data |= (uint64_t)ctlos->init_data << INIT_DATA_AT;
        return (struct uetd_word){data, 1};
    }
    for (unsigned i = 0; i < 2; i++) {
        uint64_t value = (uint64_t)(ctlos->freed[i].vc % UETD_VC_COUNT) << VC_AT |
                         (ctlos->freed[i].count & UETD_CF_MASK);
        data |= value << (i ? SECOND_VALUE_AT : FIRST_VALUE_AT);
    }
    return (struct uetd_word){data, 1};
}

struct uetd_ctlos uetd_ctlos_decode(struct uetd_word word)
{
    struct uetd_ctlos ctlos = {.type = (uint8_t)(word.data >> TYPE_AT),
                               .o_code = word.data >> O_CODE_AT & NIBBLE};
    ctlos.filler = (uint32_t)(word.data & filler_mask(ctlos.type));
    if (ctlos.type != UETD_CF_UPDATE) {
        ctlos.seq = word.data >> FIRST_VALUE_AT & UETD_LLR_SEQ_MASK;
        if (is_init(ctlos.type))
            ctlos.init_data = (uint16_t)(word.data >> INIT_DATA_AT);
        return ctlos;
    }
    for (unsigned i = 0; i < 2; i++) {
        uint64_t value = word.data >> (i ? SECOND_VALUE_AT : FIRST_VALUE_AT);
        ctlos.freed[i].vc = (value >> VC_AT) % UETD_VC_COUNT;
        ctlos.freed[i].count = value & UETD_CF_MASK;
    }
    return ctlos;
}

const char *uetd_ctlos_name(uint8_t type)
{
    switch (type) {
    case UETD_LLR_ACK:
        return "LLR_ACK";
    case UETD_LLR_NACK:
        return "LLR_NACK";
    case UETD_LLR_INIT:
        return "LLR_INIT";
    case UETD_LLR_INIT_ECHO:
        return "LLR_INIT_ECHO";
    case UETD_CF_UPDATE:
        return "CF_Update";
    default:
        return NULL;
    }
}
