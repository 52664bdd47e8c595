#include "mutate/frame.h"

#include "base/array.h"
#include "base/cursor.h"
#include "codec/field.h"
#include "mutate/stock.h"

bool uetd_mutate_setup_read(const struct uetd_fuzz_format *format, struct uetd_mutate_setup *setup)
{
    *setup = (struct uetd_mutate_setup){
        .layer = format->layer, .sequences = format->sequences, .wire = format->wire};
    if (!setup->wire.udp_port && !setup->wire.ip_protocol)
        setup->wire.udp_port = UETD_UDP_PORT;
    struct uetd_device device;
    uetd_device_defaults(&device);
    device.native = !setup->wire.udp_port;
    device.udp_port = setup->wire.udp_port;
    device.ip_protocol = setup->wire.ip_protocol;
    device.protect = (enum uetd_protect)setup->wire.protect;
    struct uetd_keys keys = {.present = {true}};
    if (format->key) {
        memcpy(keys.secrets[0].key, format->key->key, sizeof format->key->key);
        memcpy(keys.secrets[0].iv_mask, format->key->iv_mask, sizeof format->key->iv_mask);
        device.tss = (struct uetd_domain){.keys = &keys, .sdi = format->key->sdi};
        setup->sdi = format->key->sdi;
        setup->cipher = uetd_cipher_new(&device.tss);
    }
    uetd_stock_sample(&device, &uetd_stock_source, &uetd_stock_destination, &setup->sample);
    if (format->address)
        format->address(&setup->sample);
    return setup->cipher || !format->key;
}

static enum uetd_status decode(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame)
{
    return uetd_decode_whole(&setup->wire, frame->bytes, frame->length, &frame->packet);
}

void uetd_open_frame_look(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame)
{
    struct uetd_packet *packet = &frame->packet;
    if (decode(setup, frame) == UETD_SEALED)
        uetd_decode_opened(
            (struct uetd_bytes){packet->payload, packet->payload_captured, packet->payload_size},
            packet);
}

void uetd_open_frame_load(const struct uetd_mutate_setup *setup,
                          const struct uetd_timed_frame *from, struct uetd_open_frame *frame)
{
    struct uetd_packet *packet = &frame->packet;
    frame->length = from->length;
    memcpy(frame->bytes, from->bytes, from->length);
    enum uetd_status status = decode(setup, frame);
    if (uetd_header_is_whole(&packet->headers[UETD_LAYER_CARRIER]))
        frame->length =
            UETD_MIN(frame->length, packet->headers[UETD_LAYER_IP].offset + packet->ip_size);
    if (status == UETD_SEALED && setup->cipher) {
        uint8_t plaintext[UETD_MAX_FRAME];
        uint8_t *sealed = frame->bytes + (packet->payload - frame->bytes);
        size_t length = packet->payload_captured;
        /* The cipher asks a trimmed packet for no proof. */
        packet->trimmed = true;
        packet->tss.sdi = setup->sdi;
        if (uetd_cipher_open(setup->cipher, UETD_SEAL_ERROR_NONE, packet, plaintext) != UETD_SEALED)
            memcpy(sealed, plaintext, length);
    }
    uetd_open_frame_measure(setup, frame);
}

void uetd_open_frame_encode(const struct uetd_mutate_setup *setup, struct uetd_packet packet,
                            struct uetd_open_frame *frame)
{
    packet.status = UETD_DECODED;
    size_t length = uetd_encode(&packet, frame->bytes, sizeof frame->bytes);
    frame->length = length ? length : frame->length;
    uetd_open_frame_look(setup, frame);
}

void uetd_open_frame_replace(struct uetd_open_frame *frame, size_t offset, size_t removed,
                             const uint8_t *bytes, size_t added)
{
    if (frame->length - removed + added > sizeof frame->bytes)
        return;
    uint8_t *place = frame->bytes + offset;
    memmove(place + added, place + removed, frame->length - offset - removed);
    if (bytes)
        memcpy(place, bytes, added);
    else
        memset(place, 0, added);
    frame->length = frame->length - removed + added;
}

bool uetd_open_frame_body(const struct uetd_open_frame *frame, size_t *start, size_t *end)
{
    const struct uetd_packet *packet = &frame->packet;
    bool sealed = packet->protect == UETD_PROTECT_TSS;
    const struct uetd_header *before =
        &packet->headers[sealed ? UETD_LAYER_TSS : UETD_LAYER_CARRIER];
    size_t trailer = sealed ? UETD_ICV_SIZE : packet->protect ? UETD_CRC_SIZE : 0;
    *start = (size_t)before->offset + before->length;
    *end = frame->length - UETD_MIN(packet->trimmed ? 0 : trailer, frame->length);
    return uetd_header_is_whole(before) && packet->status != UETD_NOT_UET && *start <= *end;
}

void uetd_open_frame_measure(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame)
{
    const struct uetd_packet *packet = &frame->packet;
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    const struct uetd_header *carrier = &packet->headers[UETD_LAYER_CARRIER];
    decode(setup, frame);
    if (uetd_header_is_whole(ip))
        uetd_ip_store_length(frame->bytes + ip->offset, packet->ipv6, frame->length - ip->offset);
    if (!uetd_header_is_whole(carrier))
        decode(setup, frame);
    if (uetd_header_is_whole(carrier) && !packet->native)
        uetd_store(frame->bytes + carrier->offset + UETD_UDP_LENGTH, 2,
                   frame->length - carrier->offset);
    uetd_open_frame_look(setup, frame);
}

/* The encoder seals, and it writes no IP options: a packet that has some stays as it is. */
static void seal(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame)
{
    struct uetd_packet packet = frame->packet;
    const struct uetd_header *ip = &packet.headers[UETD_LAYER_IP];
    if (packet.headers[UETD_LAYER_CARRIER].offset != ip->offset + ip->length)
        return;
    uint8_t sealed[UETD_MAX_FRAME];
    packet.icv = (struct uetd_wide){0};
    packet.trimmed = false;
    packet.pinned = UETD_PIN_ALL;
    size_t length =
        uetd_cipher_encode(setup->cipher, &packet, UETD_SEAL_ERROR_NONE, sealed, sizeof sealed);
    memcpy(frame->bytes, sealed, UETD_MIN(length, frame->length));
}

void uetd_open_frame_close(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame)
{
    const struct uetd_packet *packet = &frame->packet;
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    const struct uetd_header *crc = &packet->headers[UETD_LAYER_CRC];
    if (decode(setup, frame) == UETD_SEALED && setup->cipher)
        seal(setup, frame);
    if (uetd_header_is_whole(crc))
        uetd_store(frame->bytes + crc->offset, UETD_CRC_SIZE,
                   uetd_packet_crc(packet, frame->bytes, crc->offset));
    size_t size = (size_t)packet->ip.ihl * 4;
    if (uetd_header_is_whole(ip) && !packet->ipv6 && ip->offset + size <= frame->length)
        uetd_ipv4_store_checksum(frame->bytes + ip->offset, size);
}
