#include "codec/envelope.h"

#include <isa-l/crc.h>

static uint32_t extend(uint32_t state, const uint8_t *bytes, size_t length)
{
    /* ISA-L only reads the buffer, but its prototype lacks const. */
    return crc32_iscsi((unsigned char *)bytes, (int)length, state);
}

uint32_t uetd_crc32c(const uint8_t *bytes, size_t length)
{
    return ~extend(UINT32_MAX, bytes, length);
}

/* As if the two bytes at `checksum` were 0. */
static uint32_t crc_without(const uint8_t *bytes, size_t length, size_t checksum)
{
    static const uint8_t masked[UETD_CHECKSUM_SIZE];
    size_t rest = checksum + sizeof masked;
    uint32_t state = extend(UINT32_MAX, bytes, checksum);
    state = extend(state, masked, sizeof masked);
    return ~extend(state, bytes + rest, length - rest);
}

uint32_t uetd_crc_trailer(const uint8_t *datagram, bool ipv6, bool udp, size_t carrier, size_t end)
{
    size_t start = ipv6 ? UETD_IPV6_SOURCE : UETD_IPV4_SOURCE;
    size_t checksum = carrier + UETD_UDP_CHECKSUM;
    if (udp && uetd_load(datagram + checksum, UETD_CHECKSUM_SIZE) != 0)
        return crc_without(datagram + start, end - start, checksum - start);
    return uetd_crc32c(datagram + start, end - start);
}

uint16_t uetd_ip_checksum(const uint8_t *bytes, size_t length)
{
    /* Folding adds the halves of each 32-bit word. */
    uint64_t sum = 0;
    for (; length >= 4; length -= 4, bytes += 4)
        sum += uetd_load(bytes, 4);
    for (size_t i = 0; i < length; i++)
        sum += (uint64_t)bytes[i] << (i % 2 ? 0 : 8);
    while (sum >> 16)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)~sum;
}
