/* The decoder. Each frame of the input is read in every way that a caller may. */
#include "base/array.h"
#include "codec/address.h"
#include "codec/field.h"
#include "codec/fit.h"
#include "codec/roce.h"
#include "harness.h"
#include "mutate/frame.h"

enum {
    ETHERNET_SIZE = 14,
};

static void inspect(const struct uetd_packet *packet, struct uetd_bytes bytes)
{
    char summary[UETD_SUMMARY_TEXT];
    REQUIRE(uetd_packet_summary(packet, summary) == strlen(summary));
    REQUIRE(packet->payload_captured <= packet->payload_size);
    REQUIRE(!packet->payload ||
            packet->payload + packet->payload_captured <= bytes.data + bytes.captured);
    REQUIRE((packet->problem != NULL) ==
            (packet->status == UETD_CUT || packet->status == UETD_MALFORMED));
    for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
        REQUIRE((size_t)packet->headers[layer].offset + packet->headers[layer].length <=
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
    REQUIRE(length == ip->offset + packet.ip_size && length <= size);
    REQUIRE(memcmp(frame, data, length) == 0);
}

static void name_fields(const struct uetd_packet *packet)
{
    struct uetd_field_walk walk = {0};
    struct uetd_error error;
    char text[UETD_ADDRESS_TEXT];
    struct uetd_packet copy = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));) {
        struct uetd_wide value = uetd_field_get(field, packet);
        const char *name = uetd_name_of(field->kind, value.low);
        uint8_t named;
        uetd_field_set(field, &copy, value);
        REQUIRE(uetd_wide_equal(uetd_field_get(field, &copy), value));
        REQUIRE(uetd_field_in(field, packet));
        REQUIRE(!name || (uetd_name_value(field->kind, name, &named) && named == value.low));
        REQUIRE(field->kind < UETD_KIND_ECN || (uetd_value_class(field->kind, value.low) ==
                                                UETD_VALUE_ASSIGNED) == (name != NULL));
    }
    uint64_t mac;
    struct uetd_wide ip;
    bool ipv6;
    REQUIRE(uetd_parse_mac(uetd_format_mac(packet->eth.src, text), &mac, &error));
    REQUIRE(uetd_parse_ip(uetd_format_ip(packet->ip.src, packet->ipv6, text), &ip, &ipv6, &error));
    REQUIRE(mac == packet->eth.src && uetd_wide_equal(ip, packet->ip.src));
    if (packet->problem)
        uetd_packet_problem(packet, &error);
}

static void decode_roce(const struct uetd_packet *packet)
{
    static uint8_t frame[UETD_MAX_FRAME];
    struct uetd_roce roce;
    char summary[UETD_SUMMARY_TEXT];
    if (!uetd_roce_decode(packet, &roce))
        return;
    REQUIRE(uetd_roce_summary(&roce, summary) == strlen(summary));
    REQUIRE(uetd_roce_encode(&roce, frame, sizeof frame) <= sizeof frame);
}

static void decode_frame(const struct uetd_wire *wire, struct uetd_bytes frame)
{
    struct uetd_packet packet;
    enum uetd_status status = uetd_decode(wire, frame, &packet);
    inspect(&packet, frame);
    encode_again(packet, frame.data, frame.captured);
    decode_roce(&packet);
    if (status != UETD_SEALED)
        return;
    uetd_decode_opened(
        (struct uetd_bytes){packet.payload, packet.payload_captured, packet.payload_size}, &packet);
    inspect(&packet, frame);
}

/* With the harness's key, in the mode that the frame's first byte picks. */
static void open_frame(struct uetd_packet *packet, uint8_t choice)
{
    static uint8_t plaintext[UETD_MAX_FRAME];
    const struct uetd_fuzz_key *key = harness_format.key;
    struct uetd_keys keys = {.present = {true}};
    memcpy(keys.secrets[0].key, key->key, sizeof key->key);
    memcpy(keys.secrets[0].iv_mask, key->iv_mask, sizeof key->iv_mask);
    struct uetd_domain domain = {.keys = &keys,
                                 .sdi = key->sdi,
                                 .mode = (enum uetd_tss_mode)(choice / 4 % 3),
                                 .member = packet->ip.dst,
                                 .is_server = choice & 0x10,
                                 .rekey_mask = choice & 0x20,
                                 .clear_after = choice & 0x40,
                                 .aad_before = choice & 0x80};
    struct uetd_cipher *cipher = uetd_cipher_new(&domain);
    REQUIRE(cipher);
    if (uetd_cipher_observe(cipher, packet, plaintext) == UETD_DECODED) {
        /* A packet that was sealed with a known mistake must still open. */
        static uint8_t frame[UETD_MAX_FRAME];
        enum uetd_seal_error seal_error =
            (enum uetd_seal_error)(packet->pds.spdcid % UETD_SEAL_ERROR_COUNT);
        size_t length = uetd_cipher_encode(cipher, packet, seal_error, frame, sizeof frame);
        uetd_decode(&harness_format.wire, (struct uetd_bytes){frame, length, length}, packet);
        uetd_cipher_observe(cipher, packet, plaintext);
        REQUIRE(packet->icv_state != UETD_ICV_BAD);
    }
    uetd_cipher_free(cipher);
}

static void decode_captured(struct uetd_bytes frame)
{
    static const unsigned link_types[] = {UETD_LINK_ETHERNET, UETD_LINK_NULL, UETD_LINK_RAW,
                                          UETD_LINK_SLL,      UETD_LINK_SLL2, UETD_LINK_MPACKET,
                                          UINT16_MAX};
    for (size_t i = 0; i < UETD_COUNT(link_types); i++) {
        struct uetd_packet packet;
        struct uetd_inner inner;
        uetd_unwrap(&harness_format.wire, link_types[i], &frame, &inner, &packet);
        if (link_types[i] == UETD_LINK_ETHERNET && packet.status == UETD_SEALED)
            open_frame(&packet, frame.data[0]);
        if (link_types[i] == UETD_LINK_ETHERNET)
            name_fields(&packet);
        uetd_fit(harness_format.wire, &inner, &packet);
        inspect(&packet, inner.bytes);
    }
}

static void decode_every_way(const uint8_t *data, size_t size)
{
    struct uetd_wire wire = harness_format.wire;
    for (wire.protect = UETD_PROTECT_NONE; wire.protect <= UETD_PROTECT_CRC; wire.protect++) {
        decode_frame(&wire, (struct uetd_bytes){data, size, size});
        decode_frame(&wire, (struct uetd_bytes){data, size, UETD_MAX_FRAME});
    }
    decode_captured((struct uetd_bytes){data, size, size});
    if (size < ETHERNET_SIZE)
        return;
    struct uetd_bytes rest = {data + ETHERNET_SIZE, size - ETHERNET_SIZE, size - ETHERNET_SIZE};
    struct uetd_packet packet;
    uetd_decode_ip(&wire, rest, &packet);
    inspect(&packet, rest);
    uetd_decode_pds(rest, &packet);
    inspect(&packet, rest);
    uetd_decode_ses(data[0], rest, &packet);
    inspect(&packet, rest);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read((struct uetd_bytes){input, length, length}, &sequence);
    for (size_t i = 0; i < sequence.count; i++) {
        uint8_t *frame = harness_copy(sequence.frames[i].bytes, sequence.frames[i].length);
        decode_every_way(frame, sequence.frames[i].length);
        free(frame);
    }
    return 0;
}
