/* The numbers of the pcap and pcapng file formats. */
#ifndef UETD_CAPTURE_PCAP_FORMAT_H
#define UETD_CAPTURE_PCAP_FORMAT_H

#define UETD_PCAP_MICROSECONDS 0xa1b2c3d4U
#define UETD_PCAP_NANOSECONDS 0xa1b23c4dU
#define UETD_PCAP_MODIFIED 0xa1b2cd34U /* old Linux tools: eight more bytes a record */
#define UETD_PCAPNG_BYTE_ORDER 0x1a2b3c4dU

enum uetd_pcapng_block {
    UETD_BLOCK_INTERFACE = 1,
    UETD_BLOCK_OLD_PACKET = 2,
    UETD_BLOCK_SIMPLE_PACKET = 3,
    UETD_BLOCK_STATISTICS = 5,
    UETD_BLOCK_PACKET = 6,
    UETD_BLOCK_SECTION = 0x0a0d0d0a,
};

enum uetd_pcapng_option {
    UETD_PCAPNG_END = 0,
    UETD_PCAPNG_COMMENT = 1,
    UETD_PCAPNG_INTERFACE_DROPS = 5, /* of a statistics block, as is the next */
    UETD_PCAPNG_SYSTEM_DROPS = 7,
    UETD_PCAPNG_RESOLUTION = 9, /* of an interface block, as are the rest */
    UETD_PCAPNG_FCS_LENGTH = 13,
    UETD_PCAPNG_TIME_OFFSET = 14,
};

enum {
    UETD_PCAP_MAJOR = 2,
    UETD_PCAP_MINOR = 4,
    UETD_PCAPNG_MAJOR = 1,
    UETD_BLOCK_OVERHEAD = 12, /* its type, and its length twice */
    UETD_PACKET_BLOCK_FIELDS = 20,
    UETD_PCAPNG_OPTION_HEADER = 4,
    UETD_NANOSECOND_DIGITS = 9,
    UETD_USUAL_SNAP_LENGTH = 262144,
};

#define UETD_PCAPNG_PADDED(length) (((length) + 3) / 4 * 4)

#endif
