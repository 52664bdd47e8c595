/*
 * Five bugs are planted here. BUGS=N in the environment keeps those whose bits are set in N, so
 * with BUGS=0 it is a correct parser.
 */
#include "parser.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum bug {
    CRC_OVER_PADDING = 1, /* the CRC is looked for at the frame's end */
    SACK_HOST_ORDER = 2,  /* the SACK bitmap is read little-endian */
    SHORT_HEADER = 4,     /* the size of a request with CC state is not checked in full */
    OFFSET_WRAPS = 8,     /* the bounds check of a write adds before it compares */
    NARROW_LENGTH = 16,   /* request_length is kept in 16 bits */
};

enum {
    ETHERNET_SIZE = 14,
    IP_SIZE = 20,
    UDP_SIZE = 8,
    CRC_SIZE = 4,
    REQUEST_SIZE = 12,
    REQUEST_CC_SIZE = 16,
    ACK_CC_SIZE = 32,
    SES_SIZE = 44,

    TYPE_RUD = 2,
    TYPE_ACK_CC = 8,
    TYPE_RUD_CC = 13,
    HEADER_STANDARD = 3,
    OPCODE_WRITE = 1,
    UET_PORT = 4793,
    MEMORY_SIZE = 8192,
};

static bool has_bug(enum bug bug)
{
    static long kept = -1;
    if (kept < 0) {
        const char *text = getenv("BUGS");
        kept = text ? strtol(text, NULL, 0) : LONG_MAX;
    }
    return kept & bug;
}

static uint64_t load(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* From the IP source address on, with the UDP checksum taken as zero. */
static uint32_t crc_of(const uint8_t *ip, size_t end)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 12; i < end; i++) {
        crc ^= i == IP_SIZE + 6 || i == IP_SIZE + 7 ? 0 : ip[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0x82f63b78 & -(crc & 1));
    }
    return ~crc;
}

static void write_memory(uint64_t offset, const uint8_t *data, size_t size)
{
    /* On the heap, since ASan may miss a write just before a static array. */
    static uint8_t *memory;
    if (!memory && !(memory = malloc(MEMORY_SIZE)))
        return;
    if (has_bug(OFFSET_WRAPS) ? offset + size <= MEMORY_SIZE
                              : offset <= MEMORY_SIZE && size <= MEMORY_SIZE - offset)
        memcpy(memory + offset, data, size);
}

static enum parse_result parse_request(const uint8_t *pds, size_t size, struct parsed *parsed)
{
    size_t header = parsed->type == TYPE_RUD_CC ? REQUEST_CC_SIZE : REQUEST_SIZE;
    if (parsed->next_hdr != HEADER_STANDARD)
        return PARSE_NOT_OURS;
    if (size < (has_bug(SHORT_HEADER) ? REQUEST_SIZE : header) + SES_SIZE)
        return PARSE_MALFORMED;
    const uint8_t *ses = pds + header;
    parsed->clear_psn_offset = (int16_t)load(pds + 2, 2);
    parsed->has_request = true;
    parsed->opcode = ses[0] & 0x3f;
    if (parsed->opcode != OPCODE_WRITE)
        return PARSE_NOT_OURS;
    parsed->request_length =
        (uint32_t)(has_bug(NARROW_LENGTH) ? load(ses + 42, 2) : load(ses + 40, 4));
    parsed->payload_size = size - header - SES_SIZE;
    bool som = ses[1] & 1;
    write_memory(load(ses + 12, 8) + (som ? 0 : load(ses + 36, 4)), ses + SES_SIZE,
                 parsed->payload_size);
    return PARSE_OK;
}

static enum parse_result parse_ack(const uint8_t *pds, size_t size, struct parsed *parsed)
{
    if (parsed->next_hdr)
        return PARSE_NOT_OURS;
    if (size < ACK_CC_SIZE)
        return PARSE_MALFORMED;
    parsed->has_sack = true;
    parsed->sack_bitmap = load(pds + 16, 8);
    if (has_bug(SACK_HOST_ORDER))
        parsed->sack_bitmap = __builtin_bswap64(parsed->sack_bitmap);
    parsed->payload_size = size - ACK_CC_SIZE;
    return PARSE_OK;
}

static enum parse_result parse_pds(const uint8_t *pds, size_t size, struct parsed *parsed)
{
    parsed->type = pds[0] >> 3;
    if (parsed->type != TYPE_RUD && parsed->type != TYPE_RUD_CC && parsed->type != TYPE_ACK_CC)
        return PARSE_NOT_OURS;
    if (size < REQUEST_SIZE)
        return PARSE_MALFORMED;
    parsed->next_hdr = load(pds, 2) >> 7 & 15;
    parsed->psn = (uint32_t)load(pds + 4, 4);
    parsed->spdcid = (uint16_t)load(pds + 8, 2);
    return parsed->type == TYPE_ACK_CC ? parse_ack(pds, size, parsed)
                                       : parse_request(pds, size, parsed);
}

enum parse_result parse_frame(const uint8_t *frame, size_t length, struct parsed *parsed)
{
    const size_t headers = IP_SIZE + UDP_SIZE;
    memset(parsed, 0, sizeof *parsed);
    if (length < ETHERNET_SIZE + headers)
        return PARSE_NOT_OURS;
    const uint8_t *ip = frame + ETHERNET_SIZE;
    if (load(frame + 12, 2) != 0x0800 || ip[0] != 0x45 || load(ip + 6, 2) & 0x3fff || ip[9] != 17 ||
        load(ip + IP_SIZE + 2, 2) != UET_PORT)
        return PARSE_NOT_OURS;
    size_t end = load(ip + 2, 2);
    if (end < headers + CRC_SIZE || end > length - ETHERNET_SIZE)
        return PARSE_MALFORMED;
    if (has_bug(CRC_OVER_PADDING))
        end = length - ETHERNET_SIZE;
    end -= CRC_SIZE;
    if (load(ip + end, CRC_SIZE) != crc_of(ip, end))
        return PARSE_MALFORMED;
    return parse_pds(ip + headers, end - headers, parsed);
}
