/* RoCE v1 and v2 packets, as far as a passive checker needs them. */
#ifndef UETD_CODEC_ROCE_H
#define UETD_CODEC_ROCE_H

#include "codec/print.h"

#include <uetdrill/codec.h>

enum {
    UETD_ETHERTYPE_ROCE = 0x8915,
    UETD_ROCE_PORT = 4791,
    UETD_ROCE_NEXT_HEADER = 0x1b,
    UETD_ROCE_PSN_BITS = 24,
    UETD_ROCE_CNP_SIZE = 16,
    UETD_ICRC_SIZE = 4,
};

/* The top three bits of the opcode. */
enum uetd_roce_service {
    UETD_ROCE_RC = 0,
    UETD_ROCE_UC = 1,
    UETD_ROCE_UD = 3,
};

enum uetd_roce_operation {
    UETD_ROCE_UNKNOWN, /* only the BTH is decoded */
    UETD_ROCE_SEND,
    UETD_ROCE_WRITE,
    UETD_ROCE_READ,
    UETD_ROCE_ATOMIC,
    UETD_ROCE_READ_RESPONSE,
    UETD_ROCE_ACK,
    UETD_ROCE_ATOMIC_ACK,
    UETD_ROCE_CNP,
};

/* A packet's place in its message. */
enum uetd_roce_place {
    UETD_ROCE_MIDDLE = 0,
    UETD_ROCE_FIRST = 1,
    UETD_ROCE_LAST = 2,
    UETD_ROCE_ONLY = UETD_ROCE_FIRST | UETD_ROCE_LAST,
};

/* Each range of syndromes starts here. */
enum uetd_roce_syndrome {
    UETD_ROCE_RNR = 0x20,
    UETD_ROCE_RNR_END = 0x40,
    UETD_ROCE_NAK_SEQUENCE = 0x60,
    UETD_ROCE_NAK_INVALID = 0x61,
    UETD_ROCE_NAK_ACCESS = 0x62,
    UETD_ROCE_NAK_OPERATIONAL = 0x63,
};

/* In wire order. */
enum uetd_roce_header {
    UETD_ROCE_GRH,
    UETD_ROCE_BTH,
    UETD_ROCE_DETH,
    UETD_ROCE_RETH,
    UETD_ROCE_ATOMIC_ETH,
    UETD_ROCE_AETH,
    UETD_ROCE_ATOMIC_ACK_ETH,
    UETD_ROCE_IMMDT,
    UETD_ROCE_IETH,
    UETD_ROCE_ICRC,
    UETD_ROCE_HEADER_COUNT
};

struct uetd_roce_opcode {
    const char *name; /* without the service */
    enum uetd_roce_operation operation;
    enum uetd_roce_place place;
    unsigned extensions; /* bit n: enum uetd_roce_header n */
};

struct uetd_roce {
    bool v1;
    bool ipv6;         /* set in v1 too, whose GRH has the same layout */
    struct uetd_ip ip; /* or the GRH */
    struct uetd_udp udp;
    struct {
        uint32_t destqp, psn;
        uint16_t pkey;
        uint8_t opcode, se, migreq, padcnt, tver, fecn, becn, ackreq;
    } bth;
    struct {
        uint32_t qkey, srcqp;
    } deth;
    struct {
        uint64_t address;
        uint32_t rkey, length;
    } reth;
    struct {
        uint64_t address, swap_add, compare;
        uint32_t rkey;
    } atomic;
    struct {
        uint32_t msn;
        uint8_t syndrome;
    } aeth;
    uint64_t atomic_result;
    uint32_t immdt, invalidate_rkey;
    uint32_t icrc; /* its four bytes in wire order */

    const uint8_t *payload; /* borrowed; NULL if it was not all captured, and encodes as zeros */
    uint32_t payload_size;  /* without the pad */

    /* Set by decoding. */
    enum uetd_status status; /* decoded, cut or malformed */
    const char *problem;
    unsigned headers; /* those that were whole; bit n: enum uetd_roce_header n */
    enum uetd_crc_state icrc_state;
    const uint8_t *datagram; /* from the IP header or GRH; NULL if it was not all captured */
    uint32_t datagram_size;
    uint32_t bth_offset; /* in the datagram */
    bool fragment;
};

struct uetd_roce_field {
    const char *name; /* NULL ends the table */
    enum uetd_roce_header header;
    uint16_t offset; /* bits */
    uint8_t width;
    uint16_t member; /* offset in struct uetd_roce */
    uint8_t member_size;
};

extern const struct uetd_roce_field uetd_roce_fields[];
extern const uint8_t uetd_roce_header_sizes[UETD_ROCE_HEADER_COUNT];

struct uetd_wide uetd_roce_get(const struct uetd_roce_field *field, const struct uetd_roce *roce);
void uetd_roce_set(const struct uetd_roce_field *field, struct uetd_roce *roce,
                   struct uetd_wide value);

/* Never NULL: an opcode with no known layout has operation UETD_ROCE_UNKNOWN and no name. */
const struct uetd_roce_opcode *uetd_roce_opcode(uint8_t opcode);

static inline unsigned uetd_roce_service(const struct uetd_roce *roce)
{
    return roce->bth.opcode >> 5;
}

/* Goes on where uetd_decode found no UET. False if the packet is not RoCE either. */
UETD_MUST_USE bool uetd_roce_decode(const struct uetd_packet *packet, struct uetd_roce *roce);

/* Whether a captured frame is from an InfiniBand link, where RoCE's transport is at home. */
bool uetd_is_infiniband(unsigned link_type, struct uetd_bytes frame);

/*
 * Writes an Ethernet frame and returns its length, or 0 if it does not fit. The lengths and the IP
 * checksum are computed, and so is the ICRC unless `icrc` is not 0. The rest goes out as given;
 * `headers`, unless it is 0, limits the extensions.
 */
UETD_MUST_USE size_t uetd_roce_encode(const struct uetd_roce *roce, uint8_t *frame, size_t size);

/* "RoCEv2 RC WRITE_ONLY destqp=17 psn=5 ...". Returns the length of the string. */
size_t uetd_roce_summary(const struct uetd_roce *roce, char buffer[UETD_SUMMARY_TEXT]);

#endif
