/* Frames to words and back. */
#ifndef UETD_CODEC_LINK_FRAMING_H
#define UETD_CODEC_LINK_FRAMING_H

#include "codec/link/word.h"

enum {
    UETD_FCS_BYTES = 4,
    UETD_LINK_LEAST_FRAME = 60, /* both without the FCS */
    UETD_LINK_MOST_FRAME = 16380,
};

/* The two masks that equipment is known to poison an FCS with (LLR-051). */
#define UETD_POISON_USUAL UINT32_C(0xaaaaaaaa)
#define UETD_POISON_REVERSED UINT32_C(0x55555555)

struct uetd_link_frame {
    const uint8_t *bytes; /* from the destination address up to the FCS; borrowed */
    size_t length;
    struct uetd_preamble preamble;
    uint32_t fcs_error; /* the FCS on the line XOR the right one */
    /* Set by decoding. */
    uint32_t crc; /* the right FCS, which also serves to recognise the frame */
    bool broken;  /* it held an error character, had no proper end, or was too long to keep */
};

static inline bool uetd_link_frame_is_good(const struct uetd_link_frame *frame)
{
    return !frame->fcs_error && !frame->broken;
}

uint32_t uetd_fcs(const uint8_t *bytes, size_t length);

/* Fills in all but the preamble, from bytes that end with the FCS. */
void uetd_link_frame_decode(const uint8_t *bytes, size_t length, struct uetd_link_frame *frame);

/* Zeroed is between frames. */
struct uetd_framer {
    enum {
        UETD_FRAMER_FREE,
        UETD_FRAMER_PREAMBLE,
        UETD_FRAMER_DATA,
        UETD_FRAMER_GAP
    } state;
    struct uetd_word preamble;
    size_t length; /* with the FCS */
    size_t offset;
    uint8_t bytes[UETD_LINK_MOST_FRAME + UETD_FCS_BYTES];
};

/* Copies the frame, which is at most UETD_LINK_MOST_FRAME long. */
void uetd_framer_load(struct uetd_framer *framer, const struct uetd_link_frame *frame);
struct uetd_word uetd_framer_next(struct uetd_framer *framer);

/* Zeroed is between frames. */
struct uetd_deframer {
    bool in_frame;
    bool broken;
    struct uetd_preamble preamble;
    size_t length; /* so far */
    struct uetd_link_frame ended;
    uint8_t bytes[UETD_LINK_MOST_FRAME + UETD_FCS_BYTES];
};

/* What a word was. A start inside a frame also ends that frame. */
enum {
    UETD_SAW_END = 1 << 0, /* `ended` lasts until the next word */
    UETD_SAW_START = 1 << 1,
    UETD_SAW_CTLOS = 1 << 2,
    UETD_SAW_FAULT = 1 << 3,
};

unsigned uetd_deframer_take(struct uetd_deframer *deframer, struct uetd_word word);

#endif
