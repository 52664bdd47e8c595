#include "base/cold.h"
#include "base/cursor.h"

#include <uetdrill/codec.h>

#include <isa-l/crc.h>

enum {
    SHORT_RUN = 256,
    IPV4_SOURCE = 12,
    IPV6_SOURCE = 8,
    UDP_CHECKSUM = 6,
    CHECKSUM_SIZE = 2,
};

#ifdef __x86_64__
/* ISA-L takes longer to set up its vectors than these few instructions take in all. */
__attribute__((target("sse4.2"))) static uint32_t extend_short(uint32_t state, const uint8_t *bytes,
                                                               size_t length)
{
    uint64_t wide = state;
    for (; length >= 8; length -= 8, bytes += 8)
        wide = __builtin_ia32_crc32di(wide, __builtin_bswap64(uetd_load(bytes, 8)));
    state = (uint32_t)wide;
    if (length & 4)
        state = __builtin_ia32_crc32si(state, __builtin_bswap32((uint32_t)uetd_load(bytes, 4)));
    for (size_t i = length & 4; i < length; i++)
        state = __builtin_ia32_crc32qi(state, bytes[i]);
    return state;
}
#endif

static uint32_t extend(uint32_t state, const uint8_t *bytes, size_t length)
{
#ifdef __x86_64__
    if (length < SHORT_RUN && __builtin_cpu_supports("sse4.2"))
        return extend_short(state, bytes, length);
#endif
    /* ISA-L only reads the buffer, but its prototype lacks const. */
    return crc32_iscsi((unsigned char *)bytes, (int)length, state);
}

uint32_t uetd_crc32c(const uint8_t *bytes, size_t length)
{
    return ~extend(UINT32_MAX, bytes, length);
}

/* As if the two bytes at `checksum` were 0. */
UETD_APART static uint32_t crc_without(const uint8_t *bytes, size_t length, size_t checksum)
{
    static const uint8_t masked[CHECKSUM_SIZE];
    size_t rest = checksum + sizeof masked;
    uint32_t state = extend(UINT32_MAX, bytes, checksum);
    state = extend(state, masked, sizeof masked);
    return ~extend(state, bytes + rest, length - rest);
}

uint32_t uetd_crc_trailer(const uint8_t *datagram, bool ipv6, bool udp, size_t carrier, size_t end)
{
    size_t start = ipv6 ? IPV6_SOURCE : IPV4_SOURCE;
    size_t checksum = carrier + UDP_CHECKSUM;
    if (udp && uetd_load(datagram + checksum, CHECKSUM_SIZE) != 0)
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
