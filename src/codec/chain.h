/* Which header follows which. The decoder and the encoder both ask here. */
#ifndef UETD_CODEC_CHAIN_H
#define UETD_CODEC_CHAIN_H

#include "codec/field.h"

static inline enum uetd_layout_id uetd_chain_pds(unsigned type)
{
    static const uint8_t layouts[] = {
        [UETD_PDS_RUD_REQ] = UETD_LAYOUT_REQUEST,
        [UETD_PDS_ROD_REQ] = UETD_LAYOUT_REQUEST,
        [UETD_PDS_RUD_CC_REQ] = UETD_LAYOUT_REQUEST_CC,
        [UETD_PDS_ROD_CC_REQ] = UETD_LAYOUT_REQUEST_CC,
        [UETD_PDS_RUDI_REQ] = UETD_LAYOUT_RUDI,
        [UETD_PDS_RUDI_RESP] = UETD_LAYOUT_RUDI,
        [UETD_PDS_UUD_REQ] = UETD_LAYOUT_UUD,
        [UETD_PDS_ACK] = UETD_LAYOUT_ACK,
        [UETD_PDS_ACK_CC] = UETD_LAYOUT_ACK_CC,
        [UETD_PDS_ACK_CCX] = UETD_LAYOUT_ACK_CCX,
        [UETD_PDS_NACK] = UETD_LAYOUT_NACK,
        [UETD_PDS_NACK_CCX] = UETD_LAYOUT_NACK_CCX,
        [UETD_PDS_CP] = UETD_LAYOUT_CONTROL,
    };
    if (type >= sizeof layouts || !layouts[type])
        return UETD_LAYOUT_PROLOGUE;
    return (enum uetd_layout_id)layouts[type];
}

static inline enum uetd_layout_id uetd_chain_ses(const struct uetd_packet *packet)
{
    static const uint8_t layouts[16] = {
        [UETD_HDR_REQUEST_SMALL] = UETD_LAYOUT_SMALL,
        [UETD_HDR_REQUEST_MEDIUM] = UETD_LAYOUT_MEDIUM,
        [UETD_HDR_REQUEST_STD] = UETD_LAYOUT_STANDARD,
        [UETD_HDR_RESPONSE] = UETD_LAYOUT_RESPONSE,
        [UETD_HDR_RESPONSE_DATA] = UETD_LAYOUT_RESPONSE_DATA,
        [UETD_HDR_RESPONSE_DATA_SMALL] = UETD_LAYOUT_RESPONSE_DATA_SMALL,
    };
    if (packet->pds.type == UETD_PDS_CP)
        return UETD_LAYOUT_NONE;
    return (enum uetd_layout_id)layouts[packet->pds.next_hdr & 15];
}

static inline enum uetd_layout_id uetd_chain_extension(const struct uetd_packet *packet)
{
    if (!uetd_packet_has_ses_request(packet))
        return UETD_LAYOUT_NONE;
    switch (packet->ses.opcode) {
    case UETD_OP_ATOMIC:
    case UETD_OP_FETCHING_ATOMIC:
    case UETD_OP_TSEND_ATOMIC:
    case UETD_OP_TSEND_FETCH_ATOMIC:
        return UETD_LAYOUT_ATOMIC;
    case UETD_OP_RENDEZVOUS_SEND:
    case UETD_OP_RENDEZVOUS_TSEND:
        return UETD_LAYOUT_RENDEZVOUS;
    default:
        return UETD_LAYOUT_NONE;
    }
}

static inline bool uetd_atomic_has_operands(unsigned atomic_opcode)
{
    return atomic_opcode >= UETD_AMO_CSWAP && atomic_opcode <= UETD_AMO_MSWAP;
}

#endif
