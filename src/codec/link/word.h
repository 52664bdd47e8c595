/* Words of the xMII: preambles, control ordered sets (CtlOS), and their 64b/66b blocks. */
#ifndef UETD_CODEC_LINK_WORD_H
#define UETD_CODEC_LINK_WORD_H

#include <uetdrill/base.h>

/* Picoseconds: at 800 Gb/s a word lasts 80 of them. */
typedef uint64_t uetd_ps;
#define UETD_PS_PER_NS UINT64_C(1000)

/* How long that many bytes occupy a line of `rate` bits per second. */
static inline uetd_ps uetd_line_time(uint64_t bytes, uint64_t rate)
{
    return (uetd_ps)((double)bytes * 8e12 / (double)rate + 0.5);
}

enum {
    UETD_WORD_BYTES = 8,

    UETD_XMII_LOW_POWER = 0x06,
    UETD_XMII_IDLE = 0x07,
    UETD_XMII_CTLOS = 0x5c,
    UETD_XMII_FAULT = 0x9c,
    UETD_XMII_START = 0xfb,
    UETD_XMII_TERMINATE = 0xfd,
    UETD_XMII_ERROR = 0xfe,

    UETD_CTLOS_O_CODE = 6,
    UETD_CTLOS_LEAST_SPACING = 400, /* these four in bytes of line time */
    UETD_CTLOS_FRAME_HEAD = 256,
    UETD_CTLOS_SPACING_IN_FRAME = 2048,
    UETD_ACK_MOST_SPACING = 17296,

    UETD_LLR_SEQ_MASK = (1 << 20) - 1,
    UETD_LLR_HALF = 1 << 19,
    UETD_CC_MASK = (1 << 20) - 1,
    UETD_CF_MASK = (1 << 15) - 1,
    UETD_VC_COUNT = 32,
};

/* Lane 0 is sent first. It is the most significant byte of `data`, and bit 0 of `control`. */
struct uetd_word {
    uint64_t data;
    uint8_t control;
};

#define UETD_WORD_IDLE ((struct uetd_word){UINT64_C(0x0707070707070707), 0xff})
#define UETD_WORD_ERROR ((struct uetd_word){UINT64_C(0xfefefefefefefefe), 0xff})
#define UETD_WORD_LOCAL_FAULT ((struct uetd_word){UINT64_C(0x9c00000100000000), 0x01})

static inline uint8_t uetd_word_lane(struct uetd_word word, unsigned lane)
{
    return (uint8_t)(word.data >> (56 - 8 * lane));
}

static inline bool uetd_word_equal(struct uetd_word a, struct uetd_word b)
{
    return a.data == b.data && a.control == b.control;
}

/* Whether lane 0 holds this control character, and the other lanes data. */
static inline bool uetd_word_starts(struct uetd_word word, uint8_t character)
{
    return word.control == 1 && uetd_word_lane(word, 0) == character;
}

/* a - b, for LLR sequence numbers. */
static inline uint32_t uetd_llr_minus(uint32_t a, uint32_t b)
{
    return (a - b) & UETD_LLR_SEQ_MASK;
}

static inline uint32_t uetd_llr_plus(uint32_t a, uint32_t b)
{
    return (a + b) & UETD_LLR_SEQ_MASK;
}

struct uetd_preamble {
    bool eligible;
    uint32_t seq;
    /* Set by decoding. */
    bool known_mark; /* the low nibble of byte 1 is 5 or 7 */
    bool has_delimiter;
    bool plain_filler;
};

struct uetd_word uetd_preamble_encode(bool eligible, uint32_t seq);

/* Ignores byte 0, which a capture holds as 0x55 and the xMII as the start character. */
struct uetd_preamble uetd_preamble_decode(uint64_t bytes);

enum uetd_ctlos_type {
    UETD_LLR_ACK = 0x01,
    UETD_LLR_NACK = 0x02,
    UETD_LLR_INIT = 0x03,
    UETD_LLR_INIT_ECHO = 0x04,
    UETD_CF_UPDATE = 0x10,
};

struct uetd_ctlos {
    uint8_t type;
    uint8_t o_code;
    uint32_t seq;
    uint16_t init_data;
    struct {
        uint8_t vc;
        uint16_t count;
    } freed[2];
    uint32_t filler; /* the last bits of the word, which its type leaves 0 */
};

/* Writes any values, legal or not. */
struct uetd_word uetd_ctlos_encode(const struct uetd_ctlos *ctlos);
struct uetd_ctlos uetd_ctlos_decode(struct uetd_word word);

/* NULL for an unknown type. */
const char *uetd_ctlos_name(uint8_t type);

/* A descrambled block. The first byte sent, a control block's type, is the most significant. */
struct uetd_block {
    uint64_t payload;
    bool is_control;
};

/* What the other side cannot express becomes its error word or block, as in a PCS. */
struct uetd_block uetd_block_encode(struct uetd_word word);
struct uetd_word uetd_block_decode(struct uetd_block block);

#endif
