/*
 * The Options and CBFC TLVs of Ultra Ethernet. Their fields are known, but not where they lie, so
 * nothing here works without a layout, which the user gives.
 */
#ifndef UETD_CODEC_LINK_UE_TLV_H
#define UETD_CODEC_LINK_UE_TLV_H

#include "base/serial.h"
#include "codec/link/lldp.h"

/* FIELD(id, name, part, width in bits or 0 if that is unknown too) */
#define UETD_UE_FIELDS(FIELD)                            \
    FIELD(SUBTYPE, "subtype", HEAD, 5)                   \
    FIELD(VERSION, "version", HEAD, 3)                   \
    FIELD(LLR_W, "llr_w", OPTIONS, 2)                    \
    FIELD(LLR_E, "llr_e", OPTIONS, 1)                    \
    FIELD(ERROR_CODE, "error_code", CBFC, 4)             \
    FIELD(CREDIT_SIZE, "s_credit_size", CBFC, 12)        \
    FIELD(SENDER_OVERHEAD, "s_packet_overhead", CBFC, 8) \
    FIELD(RTS, "s_vc_rts", CBFC, 32)                     \
    FIELD(ENTRY_LENGTH, "r_vc_length", CBFC, 4)          \
    FIELD(CELL_SIZE, "r_cell_size", CBFC, 12)            \
    FIELD(OVERHEAD, "r_packet_overhead", CBFC, 8)        \
    FIELD(TOTAL_CREDITS, "r_total_credits", CBFC, 24)    \
    FIELD(ENTRY_COUNT, "r_num_vcs", CBFC, 6)             \
    FIELD(WANT, "r_vc_want", ENTRY, 1)                   \
    FIELD(RTR, "r_vc_rtr", ENTRY, 1)                     \
    FIELD(VC, "r_vc_id", ENTRY, 5)                       \
    FIELD(CREDIT_LIMIT, "r_vc_credit_limit", ENTRY, 0)

enum uetd_ue_field {
#define FIELD(id, ...) UETD_UE_##id,
    UETD_UE_FIELDS(FIELD)
#undef FIELD
    UETD_UE_FIELD_COUNT
};

enum {
    UETD_UE_CBFC_FIXED = 20, /* bytes */
    UETD_UE_CBFC_ENTRY = 6,
    UETD_UE_CBFC_SUBTYPE = 1,
    UETD_LLR_WANTED = 3,
};

/* Zeroed is unknown. */
struct uetd_ue_layout {
    /* Bits from the first of the CID, or of a VC's entry. A width of 0: not given. */
    struct {
        uint16_t offset;
        uint8_t width;
    } at[UETD_UE_FIELD_COUNT];
    bool has_options_subtype;
    uint8_t options_subtype;
};

const char *uetd_ue_field_name(enum uetd_ue_field field);

/* Sets a field from "OFFSET" or "OFFSET:WIDTH", or `options_subtype` from its value. */
UETD_MUST_USE bool uetd_ue_layout_set(struct uetd_ue_layout *layout, const char *name,
                                      const char *text, struct uetd_error *error);

/*
 * The fields packed one after another. This is not the specification's layout and describes no
 * device: it lets the model and the tests of negotiation practise on each other.
 */
void uetd_ue_layout_practice(struct uetd_ue_layout *layout);

/* Whether every field of that TLV has its place. */
bool uetd_ue_layout_has_options(const struct uetd_ue_layout *layout);
bool uetd_ue_layout_has_cbfc(const struct uetd_ue_layout *layout);

struct uetd_ue {
    bool has_options, has_cbfc;
    bool later_version;                  /* a TLV of another version than 0 was passed over */
    uint32_t value[UETD_UE_FIELD_COUNT]; /* of the fields outside the entries */
    uint32_t listed, want, rtr;          /* bit n: VC n */
    uint32_t credit_limit[UETD_VC_COUNT];
    size_t cbfc_length; /* set by decoding, also for a TLV that is too short to read */
    /* For the encoder: bytes beyond the known ones, and whether unused bits are 1. */
    uint8_t extra_length;
    bool fill_unused;
};

/* The two packet overheads are signed bytes. */
static inline int uetd_ue_signed(const struct uetd_ue *ue, enum uetd_ue_field field)
{
    return uetd_serial_distance(ue->value[field], 0, 8);
}

void uetd_ue_decode(const struct uetd_ue_layout *layout, const struct uetd_lldp *lldp,
                    struct uetd_ue *ue);

struct uetd_ue_bytes {
    uint8_t options[UETD_TLV_MOST];
    uint8_t cbfc[UETD_TLV_MOST];
};

/* Adds the TLVs that both `ue` and the layout have. The LLDPDU borrows them from `bytes`. */
void uetd_ue_encode(const struct uetd_ue_layout *layout, const struct uetd_ue *ue,
                    struct uetd_ue_bytes *bytes, struct uetd_lldp *lldp);

#endif
