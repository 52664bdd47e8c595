/* Prints a capture of seeded random packets of every form, some of them too short. */
#include "base/cursor.h"
#include "base/random.h"
#include "capture/pcapng_writer.h"
#include "codec/chain.h"
#include "device/device.h"

#include <stdio.h>

enum {
    PACKETS = 600,
    UET_BYTES = 128, /* holds the longest chain of headers */
    FIRST_ENTROPY = 0xf000,
};

static unsigned below(struct uetd_random *random, unsigned limit)
{
    return (unsigned)uetd_random_below(random, limit);
}

/* Random bytes, but for the fields that say what follows: those are mostly assigned values. */
static void draw_headers(struct uetd_random *random, uint8_t bytes[UET_BYTES])
{
    unsigned type = below(random, UETD_PDS_ROD_CC_REQ + 2);
    unsigned next_hdr = below(random, 2) ? UETD_HDR_REQUEST_STD : below(random, 8);
    uint8_t *ses = bytes + uetd_layouts[uetd_chain_pds(type)].size;
    uetd_random_fill(random, bytes, UET_BYTES);
    uetd_store_bits(bytes, 0, 5, type);
    if (type != UETD_PDS_TSS)
        uetd_store_bits(bytes, 5, 4, next_hdr);
    if (type == UETD_PDS_ACK_CC)
        uetd_store_bits(bytes, 96, 4, below(random, 3));
    uetd_store_bits(ses, 2, 6, below(random, UETD_OP_MSG_ERROR + 1));
    ses[uetd_layouts[UETD_LAYOUT_STANDARD].size] = (uint8_t)below(random, UETD_AMO_INVAL + 1);
}

static size_t draw(struct uetd_random *random, uint8_t frame[UETD_MAX_FRAME])
{
    struct uetd_device device;
    struct uetd_packet packet;
    uint8_t bytes[UET_BYTES];
    uetd_device_defaults(&device);
    device.ipv6 = below(random, 2);
    device.native = below(random, 2);
    device.vlan = (uint16_t)below(random, 2);
    uetd_device_envelope(&device, &(struct uetd_station){2, {0, 0xc0000201}},
                         &(struct uetd_station){4, {0, 0xc0000202}}, &packet);
    uetd_packet_set_entropy(&packet, (uint16_t)(FIRST_ENTROPY + below(random, 256)));
    draw_headers(random, bytes);
    /* So that the encoder takes the bytes as they are. */
    packet.status = UETD_SEALED;
    packet.payload = bytes;
    packet.payload_size = below(random, 4) ? UET_BYTES : below(random, UET_BYTES / 2);
    return uetd_encode(&packet, frame, UETD_MAX_FRAME);
}

int main(void)
{
    struct uetd_random random = {1};
    struct uetd_error error;
    struct uetd_pcapng *file = uetd_pcapng_create("-", &error);
    bool written = file != NULL;
    for (unsigned i = 0; written && i < PACKETS; i++) {
        uint8_t frame[UETD_MAX_FRAME];
        size_t length = draw(&random, frame);
        written =
            uetd_pcapng_write(file, 0, i, (struct uetd_bytes){frame, length, length}, NULL, &error);
    }
    if (file && uetd_pcapng_close(file, &error) && written)
        return 0;
    fprintf(stderr, "%s\n", error.text);
    return 1;
}
