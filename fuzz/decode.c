/* The decoder. The input is one Ethernet frame, which is read in every way that a caller may. */
#include "codec/field.h"
#include "codec/print.h"

#include <uetdrill/codec.h>

#include <stdlib.h>
#include <string.h>

enum {
    TRIMMED_DSCP = 9,
    ETHERNET_SIZE = 14,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void inspect(const struct uetd_packet *packet, struct uetd_bytes bytes)
{
    char summary[UETD_SUMMARY_TEXT];
    require(uetd_packet_summary(packet, summary) == strlen(summary));
    require(packet->payload_captured <= packet->payload_size);
    require(!packet->payload ||
            packet->payload + packet->payload_captured <= bytes.data + bytes.captured);
    require((packet->problem != NULL) ==
            (packet->status == UETD_CUT || packet->status == UETD_MALFORMED));
    for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
        require((size_t)packet->headers[layer].offset + packet->headers[layer].length <=
                bytes.captured);
}

/* With nothing left to compute, the encoder must give back the bytes that were decoded. */
static void encode_again(struct uetd_packet packet, const uint8_t *data, size_t size)
{
    const struct uetd_header *ip = &packet.headers[UETD_LAYER_IP];
    bool has_options = packet.headers[UETD_LAYER_CARRIER].offset != ip->offset + ip->length;
    if (packet.status != UETD_DECODED || packet.snapped || packet.trimmed || has_options)
        return;
    static uint8_t frame[UINT16_MAX];
    packet.pinned = UETD_PIN_ALL;
    size_t length = uetd_encode(&packet, frame, sizeof frame);
    require(length == ip->offset + packet.ip_size && length <= size);
    require(memcmp(frame, data, length) == 0);
}

static void decode_frame(const struct uetd_wire *wire, struct uetd_bytes frame)
{
    struct uetd_packet packet;
    enum uetd_status status = uetd_decode(wire, frame, &packet);
    inspect(&packet, frame);
    encode_again(packet, frame.data, frame.captured);
    if (status != UETD_SEALED)
        return;
    uetd_decode_opened(
        (struct uetd_bytes){packet.payload, packet.payload_captured, packet.payload_size}, &packet);
    inspect(&packet, frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct uetd_wire wire = {.udp_port = UETD_UDP_PORT,
                             .ip_protocol = UETD_PROTOCOL_EXPERIMENTAL,
                             .trimmed_dscps = UETD_BIT(TRIMMED_DSCP)};
    for (wire.protect = UETD_PROTECT_NONE; wire.protect <= UETD_PROTECT_CRC; wire.protect++) {
        decode_frame(&wire, (struct uetd_bytes){data, size, size});
        decode_frame(&wire, (struct uetd_bytes){data, size, UETD_MAX_FRAME});
    }
    if (size < ETHERNET_SIZE)
        return 0;
    struct uetd_bytes rest = {data + ETHERNET_SIZE, size - ETHERNET_SIZE, size - ETHERNET_SIZE};
    struct uetd_packet packet;
    uetd_decode_ip(&wire, rest, &packet);
    inspect(&packet, rest);
    uetd_decode_pds(rest, &packet);
    inspect(&packet, rest);
    uetd_decode_ses(data[0], rest, &packet);
    inspect(&packet, rest);
    return 0;
}
