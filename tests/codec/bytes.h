/* Packets as hex text and fields as text, for the codec's tests. */
#ifndef UETD_TESTS_CODEC_BYTES_H
#define UETD_TESTS_CODEC_BYTES_H

#include "support/unit.h"

#include <uetdrill/codec.h>

#include <stdlib.h>
#include <string.h>

/* A frame with no bytes but the given ones: a sanitizer sees any read past its end. */
static inline uint8_t *exact_copy(const uint8_t *bytes, size_t length)
{
    uint8_t *copy = malloc(length ? length : 1);
    assert_non_null(copy);
    return memcpy(copy, bytes, length);
}

struct hex {
    uint8_t data[256];
    size_t length;
};

static inline struct hex from_hex(const char *text)
{
    struct hex bytes = {{0}, 0};
    for (text += strspn(text, " "); *text; text += 2 + strspn(text + 2, " ")) {
        char pair[] = {text[0], text[1], '\0'};
        assert_int_equal(strspn(pair, "0123456789abcdef"), 2);
        assert_true(bytes.length < sizeof bytes.data);
        bytes.data[bytes.length++] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return bytes;
}

static inline struct uetd_bytes whole(const struct hex *bytes)
{
    return (struct uetd_bytes){bytes->data, bytes->length, bytes->length};
}

static inline struct uetd_wire wire_with(enum uetd_protect protect)
{
    return (struct uetd_wire){.udp_port = 4793, .ip_protocol = 253, .protect = (uint8_t)protect};
}

#endif
