/*
 * Frames enter and leave the model here, and nowhere else. A frame reaches PDS only if it is
 * addressed to this endpoint, its network headers are sound, and its CRC or ICV verifies. Anything
 * else is dropped without a reply. A trimmed packet has lost its trailer, so it is taken on its
 * headers alone.
 */
#include "codec/envelope.h"
#include "refmodel/state.h"

#define MAC_GROUP_BIT (UINT64_C(1) << 40)

static bool addressed_here(const struct uetd_model *model, const struct uetd_packet *packet)
{
    uint64_t mac = packet->eth.dst;
    /* Behind a UDP socket nobody knows the MAC addresses, and they are 0. */
    if (mac && model->self.mac && mac != model->self.mac && !(mac & MAC_GROUP_BIT))
        return false;
    return packet->ipv6 == model->device.ipv6 && uetd_wide_equal(packet->ip.dst, model->self.ip);
}

/* WIRE-008: a bad network header draws no reply. PDS-180: trimming leaves lengths stale. */
static bool network_headers_sound(const struct uetd_model *model, const uint8_t *frame,
                                  const struct uetd_packet *packet)
{
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    const struct uetd_header *carrier = &packet->headers[UETD_LAYER_CARRIER];
    if (!carrier->layout || packet->fragment)
        return false;
    size_t ip_header_size = (size_t)carrier->offset - ip->offset;
    if (!packet->ipv6 && uetd_ip_checksum(frame + ip->offset, ip_header_size) != 0)
        return false;
    bool length_fits = packet->native || packet->udp.length == packet->ip_size - ip_header_size;
    if (FAULT(model, checks_trimmed_lengths))
        return length_fits;
    return length_fits || packet->trimmed;
}

static bool crc_sound(const struct uetd_model *model, size_t length,
                      const struct uetd_packet *packet)
{
    if (model->device.protect != UETD_PROTECT_CRC)
        return true;
    if (FAULT(model, ignores_crc))
        return true;
    if (FAULT(model, crc_over_padding) &&
        length > packet->headers[UETD_LAYER_IP].offset + packet->ip_size)
        return false;
    return packet->crc_state == UETD_CRC_GOOD;
}

bool uetd_frame_accept(struct uetd_model *model, const uint8_t *frame, size_t length,
                       struct uetd_packet *packet)
{
    enum uetd_status status = uetd_decode_whole(&model->wire, frame, length, packet);
    if (status == UETD_NOT_UET || !addressed_here(model, packet) ||
        !network_headers_sound(model, frame, packet))
        return false;
    if (model->tss.cipher ? !uetd_tss_accept(model, packet) : packet->protect == UETD_PROTECT_TSS)
        return false;
    status = packet->status;
    if (packet->trimmed)
        return packet->headers[UETD_LAYER_PDS].layout &&
               (status == UETD_DECODED || packet->problem_layer > UETD_LAYER_PDS);
    return status == UETD_DECODED && crc_sound(model, length, packet);
}

size_t uetd_model_frame(struct uetd_model *model, const struct uetd_packet *packet, uint8_t *frame,
                        size_t size)
{
    if (model->tss.cipher && packet->protect == UETD_PROTECT_TSS)
        return uetd_tss_frame(model, packet, frame, size);
    return uetd_encode(packet, frame, size);
}
