#include "mutate/entry.h"

bool uetd_fuzz_entry(const struct uetd_mutate_setup *setup, const struct uetd_timed_frame *frame,
                     uint8_t plaintext[UETD_MAX_FRAME], struct uetd_packet *packet,
                     struct uetd_bytes *entry)
{
    static const enum uetd_layer layers[] = {UETD_LAYER_ETH, UETD_LAYER_IP, UETD_LAYER_PDS,
                                             UETD_LAYER_SES};
    uetd_decode_whole(&setup->wire, frame->bytes, frame->length, packet);
    size_t sealed_size = packet->payload_captured;
    uetd_cipher_open(setup->cipher, UETD_SEAL_ERROR_NONE, packet, plaintext);
    if (!packet->headers[layers[setup->layer]].layout)
        return false;
    size_t start = packet->headers[layers[setup->layer]].offset;
    size_t end = frame->length;
    const uint8_t *bytes = frame->bytes + start;
    if (setup->layer >= UETD_FUZZ_PDS) {
        if (packet->trimmed)
            return false;
        end = packet->headers[UETD_LAYER_IP].offset + packet->ip_size -
              packet->headers[UETD_LAYER_CRC].length;
        if (packet->headers[UETD_LAYER_TSS].layout) {
            size_t body = packet->headers[UETD_LAYER_PDS].offset;
            bytes = plaintext + (start - body);
            end = body + sealed_size;
        }
    }
    *entry = (struct uetd_bytes){bytes, end - start, end - start};
    return true;
}
