#include "codec/fit.h"

#include "codec/layouts.h"
#include "codec/negotiation.h"

enum {
    LEAST_PAYLOAD_MTU = 1024,
    LARGEST_PAYLOAD_MTU = 8192,
};

static enum uetd_fit compare(uint32_t size, uint32_t stated)
{
    if (size <= stated)
        return size == stated ? UETD_FIT_EXACT : UETD_FIT_SHORT;
    return size - stated == UETD_CRC_SIZE ? UETD_FIT_TRAILER : UETD_FIT_LONG;
}

/* The first of several packets states no size, but fills the payload MTU (WIRE-051). */
static enum uetd_fit fit_first_packet(uint32_t size)
{
    for (uint32_t mtu = LEAST_PAYLOAD_MTU; mtu <= LARGEST_PAYLOAD_MTU; mtu *= 2)
        if (size == mtu || size == mtu + UETD_CRC_SIZE)
            return compare(size, mtu);
    return size < LEAST_PAYLOAD_MTU ? UETD_FIT_SHORT : UETD_FIT_UNKNOWN;
}

static enum uetd_fit fit_request(const struct uetd_packet *packet)
{
    const uint64_t pushing = UETD_BIT(UETD_OP_WRITE) | UETD_BIT(UETD_OP_ATOMIC) |
                             UETD_BIT(UETD_OP_SEND) | UETD_BIT(UETD_OP_DATAGRAM_SEND) |
                             UETD_DEFERRABLE_OPCODES | UETD_BIT(UETD_OP_TAGGED_SEND) |
                             UETD_BIT(UETD_OP_TSEND_ATOMIC);
    const struct uetd_ses *ses = &packet->ses;
    uint32_t size = uetd_packet_data_size(packet);
    if (ses->opcode == UETD_OP_READ)
        return compare(size, 0);
    if (!UETD_IN(ses->opcode, pushing))
        return UETD_FIT_UNKNOWN;
    if (packet->pds.next_hdr != UETD_HDR_REQUEST_STD || (ses->som && ses->eom))
        return compare(size, ses->request_length);
    return ses->som ? fit_first_packet(size) : compare(size, ses->payload_length);
}

enum uetd_fit uetd_fit_lengths(const struct uetd_packet *packet)
{
    if (packet->status == UETD_MALFORMED && !packet->payload)
        return UETD_FIT_SHORT;
    if (packet->status != UETD_DECODED)
        return UETD_FIT_UNKNOWN;
    if (uetd_packet_has_ses_request(packet))
        return fit_request(packet);
    if (packet->pds.ctl_type == UETD_CTL_NEGOTIATION &&
        packet->payload_size >= UETD_NEGOTIATION_EXTRA)
        return compare(packet->payload_size, UETD_NEGOTIATION_EXTRA);
    if (uetd_negotiation_has_mask(packet))
        return compare(packet->payload_size, UETD_NEG_MASK_SIZE);
    return compare(packet->payload_size, packet->ses.payload_length);
}

enum uetd_fit uetd_fit(struct uetd_wire wire, const struct uetd_inner *inner,
                       struct uetd_packet *packet)
{
    wire.trimmed_dscps = 0;
    wire.protect = UETD_PROTECT_CRC;
    uetd_decode_inner(&wire, inner, packet);
    bool verified = packet->crc_state == UETD_CRC_GOOD || packet->crc_state == UETD_CRC_SWAPPED;
    wire.protect = UETD_PROTECT_NONE;
    uetd_decode_inner(&wire, inner, packet);
    if (!uetd_packet_is_uet(packet))
        return UETD_FIT_UNKNOWN;
    return verified ? UETD_FIT_CRC : uetd_fit_lengths(packet);
}
