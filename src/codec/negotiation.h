/*
 * The payload of a Negotiation CP, as known from UEC 1.0.3 (grade B): a type, a length in words and
 * 16 reserved bits in pds.payload, and then a mask of features. Whether padding follows is unknown.
 */
#ifndef UETD_CODEC_NEGOTIATION_H
#define UETD_CODEC_NEGOTIATION_H

#include "base/cursor.h"

#include <uetdrill/packet.h>

enum {
    UETD_NEG_ON_OFF = 1,
    UETD_NEG_ON_OFF_WORDS = 2,
    UETD_NEG_MASK_SIZE = 4,
    UETD_NEG_SYN_RETX_TRANSFER = 1 << 0,
};

/* Whether the packet is a Negotiation CP that announces a mask. */
static inline bool uetd_negotiation_has_mask(const struct uetd_packet *packet)
{
    return packet->pds.type == UETD_PDS_CP && packet->pds.ctl_type == UETD_CTL_NEGOTIATION &&
           packet->pds.payload >> 16 == (UETD_NEG_ON_OFF << 8 | UETD_NEG_ON_OFF_WORDS);
}

/* False unless it announces a mask, and the mask is there. */
static inline bool uetd_negotiation_read(const struct uetd_packet *packet, uint32_t *mask)
{
    if (!uetd_negotiation_has_mask(packet) || !packet->payload ||
        packet->payload_captured < UETD_NEG_MASK_SIZE)
        return false;
    *mask = (uint32_t)uetd_load(packet->payload, UETD_NEG_MASK_SIZE);
    return true;
}

#endif
