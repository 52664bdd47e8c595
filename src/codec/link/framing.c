#include "codec/link/framing.h"

#include "base/cursor.h"

#include <isa-l/crc.h>

uint32_t uetd_fcs(const uint8_t *bytes, size_t length)
{
    return crc32_gzip_refl(0, bytes, length);
}

void uetd_link_frame_decode(const uint8_t *bytes, size_t length, struct uetd_link_frame *frame)
{
    frame->bytes = bytes;
    frame->broken = length < UETD_FCS_BYTES;
    frame->length = frame->broken ? 0 : length - UETD_FCS_BYTES;
    frame->crc = uetd_fcs(bytes, frame->length);
    frame->fcs_error = 0;
    if (!frame->broken)
        frame->fcs_error = frame->crc ^ __builtin_bswap32((uint32_t)uetd_load(bytes + frame->length,
                                                                              UETD_FCS_BYTES));
}

void uetd_framer_load(struct uetd_framer *framer, const struct uetd_link_frame *frame)
{
    memcpy(framer->bytes, frame->bytes, frame->length);
    uint32_t fcs = uetd_fcs(frame->bytes, frame->length) ^ frame->fcs_error;
    uetd_store(framer->bytes + frame->length, UETD_FCS_BYTES, __builtin_bswap32(fcs));
    framer->preamble = uetd_preamble_encode(frame->preamble.eligible, frame->preamble.seq);
    framer->length = frame->length + UETD_FCS_BYTES;
    framer->offset = 0;
    framer->state = UETD_FRAMER_PREAMBLE;
}

static struct uetd_word next_data(struct uetd_framer *framer)
{
    const uint8_t *bytes = framer->bytes + framer->offset;
    size_t left = framer->length - framer->offset;
    if (left >= UETD_WORD_BYTES) {
        framer->offset += UETD_WORD_BYTES;
        return (struct uetd_word){uetd_load(bytes, UETD_WORD_BYTES), 0};
    }
    uint8_t lanes[UETD_WORD_BYTES];
    memset(lanes, UETD_XMII_IDLE, sizeof lanes);
    memcpy(lanes, bytes, left);
    lanes[left] = UETD_XMII_TERMINATE;
    framer->state = UETD_FRAMER_GAP;
    return (struct uetd_word){uetd_load(lanes, sizeof lanes), (uint8_t)(UINT8_MAX << left)};
}

struct uetd_word uetd_framer_next(struct uetd_framer *framer)
{
    switch (framer->state) {
    case UETD_FRAMER_PREAMBLE:
        framer->state = UETD_FRAMER_DATA;
        return framer->preamble;
    case UETD_FRAMER_DATA:
        return next_data(framer);
    default:
        framer->state = UETD_FRAMER_FREE;
        return UETD_WORD_IDLE;
    }
}

static void append(struct uetd_deframer *deframer, struct uetd_word word, unsigned lanes)
{
    if (deframer->length + lanes > sizeof deframer->bytes) {
        deframer->broken = true;
        return;
    }
    uint64_t ordered = htobe64(word.data);
    memcpy(deframer->bytes + deframer->length, &ordered, lanes);
    deframer->length += lanes;
}

static unsigned end_frame(struct uetd_deframer *deframer, bool proper)
{
    if (!deframer->in_frame)
        return 0;
    deframer->in_frame = false;
    uetd_link_frame_decode(deframer->bytes, deframer->length, &deframer->ended);
    deframer->ended.preamble = deframer->preamble;
    deframer->ended.broken |= deframer->broken || !proper;
    return UETD_SAW_END;
}

unsigned uetd_deframer_take(struct uetd_deframer *deframer, struct uetd_word word)
{
    if (!word.control) {
        if (deframer->in_frame)
            append(deframer, word, UETD_WORD_BYTES);
        return 0;
    }
    if (uetd_word_starts(word, UETD_XMII_CTLOS))
        return UETD_SAW_CTLOS;
    if (uetd_word_starts(word, UETD_XMII_START)) {
        unsigned saw = end_frame(deframer, false);
        deframer->in_frame = true;
        deframer->broken = false;
        deframer->length = 0;
        deframer->preamble = uetd_preamble_decode(word.data);
        return saw | UETD_SAW_START;
    }
    if (word.control & 1 && uetd_word_lane(word, 0) == UETD_XMII_FAULT)
        return end_frame(deframer, false) | UETD_SAW_FAULT;
    if (!deframer->in_frame)
        return 0;
    unsigned lane = (unsigned)__builtin_ctz(word.control);
    if (uetd_word_lane(word, lane) == UETD_XMII_ERROR) {
        deframer->broken = true;
        append(deframer, word, UETD_WORD_BYTES);
        return 0;
    }
    append(deframer, word, lane);
    return end_frame(deframer, uetd_word_lane(word, lane) == UETD_XMII_TERMINATE);
}
