/* A small receiver of UET writes over UDP and IPv4, with the CRC trailer. It stands for yours. */
#ifndef PARSER_H
#define PARSER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum parse_result {
    PARSE_OK,
    PARSE_MALFORMED,
    PARSE_NOT_OURS,
};

struct parsed {
    unsigned type, next_hdr;
    uint32_t psn; /* or cack_psn */
    int16_t clear_psn_offset;
    uint16_t spdcid;
    bool has_sack;
    uint64_t sack_bitmap;
    bool has_request;
    unsigned opcode;
    uint32_t request_length;
    size_t payload_size;
};

/* Parses an Ethernet frame, and carries out a write. */
enum parse_result parse_frame(const uint8_t *frame, size_t length, struct parsed *parsed);

#endif
