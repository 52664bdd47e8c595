/* Bytes to fields and back. Nothing here allocates, or reads a byte that it was not given. */
#ifndef UETDRILL_CODEC_H
#define UETDRILL_CODEC_H

#include <uetdrill/packet.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How UET is carried. No header says any of this, so both ends are configured alike. */
struct uetd_wire {
    uint16_t udp_port;      /* 0: no UDP packet is UET */
    uint8_t ip_protocol;    /* of native IP; 0: none is UET */
    uint8_t protect;        /* enum uetd_protect; a TSS header is recognised under all three */
    uint64_t trimmed_dscps; /* bit n: DSCP n marks a trimmed packet */
};

/* Bytes as a capture holds them: `captured` are there, of `original` that were on the wire. */
struct uetd_bytes {
    const uint8_t *data;
    size_t captured;
    size_t original;
};

/*
 * Each fills in the whole packet, starting at its layer, and returns packet->status. A failed
 * decode keeps the fields that were whole. The packet borrows its payload from the bytes.
 */
enum uetd_status uetd_decode(const struct uetd_wire *wire, struct uetd_bytes frame,
                             struct uetd_packet *packet);
enum uetd_status uetd_decode_ip(const struct uetd_wire *wire, struct uetd_bytes datagram,
                                struct uetd_packet *packet);
/* These two take bytes with no trailer. */
enum uetd_status uetd_decode_pds(struct uetd_bytes bytes, struct uetd_packet *packet);
enum uetd_status uetd_decode_ses(unsigned next_hdr, struct uetd_bytes bytes,
                                 struct uetd_packet *packet);

/* Goes on with a UETD_SEALED packet, given the plaintext of its payload. */
enum uetd_status uetd_decode_opened(struct uetd_bytes plaintext, struct uetd_packet *packet);

/* "SES header at byte 54: the packet ends inside it", for UETD_CUT and UETD_MALFORMED. */
void uetd_packet_problem(const struct uetd_packet *packet, struct uetd_error *error);

/*
 * Writes any values, legal or not, as an Ethernet frame without padding or FCS, and returns its
 * length: 0 if it does not fit. Under TSS the plaintext is followed by a zeroed ICV, for sealing.
 * IPv4 options and IPv6 extension headers are not written.
 */
UETD_MUST_USE size_t uetd_encode(const struct uetd_packet *packet, uint8_t *frame, size_t size);

/* Sets packet->headers to what the encoder would write; returns where the payload would start. */
size_t uetd_packet_plan(struct uetd_packet *packet);

uint32_t uetd_crc32c(const uint8_t *bytes, size_t length);

/* The trailer for a datagram whose UDP or entropy header starts at `carrier` and CRC at `end`. */
uint32_t uetd_crc_trailer(const uint8_t *datagram, bool ipv6, bool udp, size_t carrier, size_t end);

/* The Internet checksum of bytes; 0 over a header whose own checksum is right. */
uint16_t uetd_ip_checksum(const uint8_t *bytes, size_t length);

#ifdef __cplusplus
}
#endif

#endif
