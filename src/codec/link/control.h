/* The Ethernet header as the link layer reads it, and MAC control: PAUSE, PFC and CC_Update. */
#ifndef UETD_CODEC_LINK_CONTROL_H
#define UETD_CODEC_LINK_CONTROL_H

#include "codec/link/framing.h"

#define UETD_MAC_CONTROL_ADDRESS UINT64_C(0x0180c2000001)

enum {
    UETD_TYPE_MAC_CONTROL = 0x8808,
    UETD_TYPE_LLDP = 0x88cc,
    UETD_OPCODE_PAUSE = 0x0001,
    UETD_OPCODE_PFC = 0x0101,
    UETD_OPCODE_EXTENSION = 0xfffe,
    UETD_UEC_CID = 0xfa7acb,
    UETD_PRIORITIES = 8,
    UETD_QUANTUM_BYTES = 64,
    UETD_CC_UPDATE_VCS = 16,
    UETD_LINK_HEADER_ROOM = 18,
};

struct uetd_link_header {
    uint64_t destination, source;
    bool tagged;
    uint8_t pcp, dei; /* of the outer tag */
    uint16_t type;
    /* Set by decoding. */
    bool has_dscp;
    uint8_t dscp;
    const uint8_t *payload;
    size_t payload_length;
};

/* False if the frame ends inside the header. */
UETD_MUST_USE bool uetd_link_header_decode(const uint8_t *frame, size_t length,
                                           struct uetd_link_header *header);

/* Returns its length. A tag has VLAN id 0, which gives a priority alone. */
size_t uetd_link_header_encode(const struct uetd_link_header *header,
                               uint8_t frame[UETD_LINK_HEADER_ROOM]);

enum uetd_mac_control_kind {
    UETD_MAC_OTHER,
    UETD_MAC_PAUSE,
    UETD_MAC_PFC,
    UETD_MAC_CC_UPDATE, /* the extension opcode; `cid` and `type` say whether it really is */
};

struct uetd_mac_control {
    enum uetd_mac_control_kind kind;
    uint16_t enable;                  /* PFC */
    uint16_t quanta[UETD_PRIORITIES]; /* PAUSE has only the first */
    uint32_t cid;
    uint8_t type; /* 1: VCs 0 to 15; 2: VCs 16 to 31 */
    uint32_t consumed[UETD_CC_UPDATE_VCS];
    /* Set by decoding. */
    uint16_t opcode;
    bool cut; /* the frame ends inside the parameters, which are left 0 */
    bool zero_padding;
};

/* Any other frame gives UETD_MAC_OTHER. */
void uetd_mac_control_decode(const struct uetd_link_header *header,
                             struct uetd_mac_control *control);

/* Returns the length: 60 bytes, or 64 with a tag. The header's type is ignored. */
size_t uetd_mac_control_encode(const struct uetd_link_header *header,
                               const struct uetd_mac_control *control,
                               uint8_t frame[UETD_LINK_LEAST_FRAME + UETD_FCS_BYTES]);

static inline bool uetd_is_cc_update(const struct uetd_mac_control *control, uint32_t cid)
{
    return control->kind == UETD_MAC_CC_UPDATE && !control->cut && control->cid == cid &&
           (control->type == 1 || control->type == 2);
}

static inline unsigned uetd_cc_update_first_vc(const struct uetd_mac_control *control)
{
    return control->type == 2 ? UETD_CC_UPDATE_VCS : 0;
}

#endif
