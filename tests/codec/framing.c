/* The CRC trailer, what surrounds a UET packet, and what is said of bad bytes. */
#include "base/array.h"
#include "codec/bytes.h"

#define ETH4 "020000000002 020000000001 0800 "
#define ETH6 "020000000002 020000000001 86dd "
#define ADDRESSES " c0000201c0000202 "
#define ADDRESSES6 " 20010db8000000000000000000000001 20010db8000000000000000000000002 "
#define ACK " 380000000001000000020001 "
/* The two worked examples of the wire format. */
#define OVER_UDP ETH4 "4500002c000040004011b6bd" ADDRESSES "c00112b900180000" ACK "985904ee"
#define NATIVE ETH4 "450000280000400040fdb5d5" ADDRESSES "c0010000" ACK "7accc4e0"

static struct uetd_packet decode(const struct hex *bytes, enum uetd_protect protect)
{
    struct uetd_wire wire = wire_with(protect);
    struct uetd_packet packet;
    wire.trimmed_dscps = UETD_BIT(9);
    uetd_decode(&wire, whole(bytes), &packet);
    return packet;
}

static void assert_problem(const struct uetd_packet *packet, enum uetd_status status,
                           const char *text)
{
    struct uetd_error problem;
    uetd_packet_problem(packet, &problem);
    assert_string_equal(problem.text, text);
    assert_int_equal(packet->status, status);
}

/* Short and long runs take different routes. */
static void the_crc_of_every_length(void **state)
{
    (void)state;
    uint8_t bytes[600] = {0};
    uint32_t bitwise = UINT32_MAX;
    for (size_t length = 0; length < sizeof bytes; length++) {
        assert_int_equal(uetd_crc32c(bytes, length), ~bitwise);
        bitwise ^= bytes[length] = (uint8_t)(length * 167 + 13);
        for (int bit = 0; bit < 8; bit++)
            bitwise = bitwise >> 1 ^ (bitwise & 1 ? 0x82f63b78 : 0);
    }
}

static void the_ip_checksum_of_every_length(void **state)
{
    (void)state;
    uint8_t bytes[70] = {0};
    uint32_t sum = 0;
    for (size_t length = 0; length < sizeof bytes; length++) {
        assert_int_equal(uetd_ip_checksum(bytes, length), (uint16_t)~sum);
        bytes[length] = (uint8_t)(255 - length * 3);
        sum += (uint32_t)bytes[length] << (length % 2 ? 0 : 8);
        sum = (sum & 0xffff) + (sum >> 16);
    }
}

static void worked_crc_examples(void **state)
{
    (void)state;
    assert_int_equal(uetd_crc32c((const uint8_t *)"123456789", 9), 0xe3069283);
    for (int native = 0; native < 2; native++) {
        struct hex bytes = from_hex(native ? NATIVE : OVER_UDP);
        assert_int_equal(decode(&bytes, UETD_PROTECT_CRC).crc_state, UETD_CRC_GOOD);
        struct uetd_packet packet = {
            .eth = {.dst = 0x020000000002, .src = 0x020000000001},
            .ip =
                {.version = 4, .df = 1, .ttl = 64, .src = {0, 0xc0000201}, .dst = {0, 0xc0000202}},
            .udp.dport = 4793,
            .pds = {.type = UETD_PDS_ACK, .cack_psn = 0x10000, .spdcid = 2, .dpdcid = 1},
            .native = native,
            .protect = UETD_PROTECT_CRC};
        packet.ip.protocol = native ? 253 : 17;
        uetd_packet_set_entropy(&packet, 0xc001);
        uint8_t frame[64];
        assert_int_equal(uetd_encode(&packet, frame, sizeof frame), bytes.length);
        assert_memory_equal(frame, bytes.data, bytes.length);
        assert_int_equal(uetd_encode(&packet, frame, bytes.length - 1), 0);
    }
}

static void the_crc_covers_the_addresses_on_but_not_the_udp_checksum(void **state)
{
    (void)state;
    const struct hex good = from_hex(OVER_UDP);
    for (size_t at = 0; at < good.length; at++) {
        /* These decide whether and how the trailer is found: types, lengths and the port. */
        if (at == 12 || at == 13 || at == 14 || at == 16 || at == 17 || at == 20 || at == 21 ||
            at == 23 || at == 36 || at == 37)
            continue;
        struct hex bytes = good;
        bytes.data[at] ^= 1;
        bool covered = at >= 14 + 12 && at != 40 && at != 41;
        assert_int_equal(decode(&bytes, UETD_PROTECT_CRC).crc_state,
                         covered ? UETD_CRC_BAD : UETD_CRC_GOOD);
    }
}

/* The trailer was computed bit by bit from the polynomial, by another program. */
static void ipv6_extension_headers_are_covered(void **state)
{
    (void)state;
    struct hex bytes = from_hex(ETH6 "60000000 0020 3c 40" ADDRESSES6 "1100010400000000"
                                     "c00112b90018beef" ACK "d82d6249");
    struct uetd_packet packet = decode(&bytes, UETD_PROTECT_CRC);
    assert_int_equal(packet.crc_state, UETD_CRC_GOOD);
    assert_int_equal(packet.upper_protocol, 17);
    assert_int_equal(packet.pds.cack_psn, 0x10000);
}

static void padding_options_and_reversed_bytes(void **state)
{
    (void)state;
    struct hex bytes = from_hex(OVER_UDP "aaaa deadbeef");
    struct uetd_packet packet = decode(&bytes, UETD_PROTECT_CRC);
    assert_int_equal(packet.crc_state, UETD_CRC_GOOD);
    assert_int_equal(packet.payload_size, 0);
    assert_int_equal(decode(&bytes, UETD_PROTECT_NONE).payload_size, 4);

    bytes = from_hex(ETH4 "4500002c000040004011b6bd" ADDRESSES "c00112b900180000" ACK "ee045998");
    assert_int_equal(decode(&bytes, UETD_PROTECT_CRC).crc_state, UETD_CRC_SWAPPED);

    bytes = from_hex(ETH4 "4600002c0000400040110000" ADDRESSES "01010100 c00112b900140000" ACK);
    assert_int_equal(decode(&bytes, UETD_PROTECT_NONE).pds.spdcid, 2);
}

static void a_fragment_has_no_bad_crc(void **state)
{
    (void)state;
    struct hex bytes =
        from_hex(ETH4 "4500002c0000200040110000" ADDRESSES "c00112b910000000" ACK "00000000");
    struct uetd_packet packet = decode(&bytes, UETD_PROTECT_CRC);
    assert_true(packet.fragment);
    assert_int_equal(packet.crc_state, UETD_CRC_UNCHECKED);
    bytes = from_hex(ETH4 "4500002c0000100140110000" ADDRESSES "c00112b900180000" ACK "00000000");
    packet = decode(&bytes, UETD_PROTECT_CRC);
    assert_int_equal(packet.ip.fragment_offset, 0x1001);
    assert_int_equal(packet.status, UETD_NOT_UET);
}

static void other_traffic_is_not_uet(void **state)
{
    (void)state;
    static const char *const others[] = {
        "ffffffffffff 020000000001 0806 0001080006040001",
        ETH4 "4500001c0000400040110000" ADDRESSES "c001003500080000",
        ETH4 "450000000000400040060000" ADDRESSES "00160016", /* TCP under segmentation offload */
    };
    for (size_t i = 0; i < UETD_COUNT(others); i++) {
        struct hex bytes = from_hex(others[i]);
        assert_int_equal(decode(&bytes, UETD_PROTECT_CRC).status, UETD_NOT_UET);
    }
}

#define NATIVE_OF(length) ETH4 "4500" length "0000400040fd0000" ADDRESSES "c0010000 "

static void errors_name_the_layer_and_the_offset(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0200", "Ethernet header at byte 0: the packet ends inside it"},
        {"020000000002 020000000001 8100 00", "VLAN header at byte 14: the packet ends inside it"},
        {ETH4 "440000280000400040fd0000" ADDRESSES,
         "IPv4 header at byte 14: its version or header length is wrong"},
        {ETH6 "40000000 0000 11 40" ADDRESSES6, "IPv6 header at byte 14: its version is wrong"},
        {NATIVE_OF("0013"), "IPv4 header at byte 14: its length is less than its headers"},
        {NATIVE_OF("0100") ACK, "IPv4 header at byte 14: its length is more than the frame holds"},
        {ETH4 "450000160000400040110000" ADDRESSES "c00112b900080000",
         "UDP header at byte 34: the packet ends inside it"},
        {NATIVE_OF("001a") "3800", "UET CRC trailer at byte 38: the packet has no room for it"},
        {NATIVE_OF("0024") ACK, "PDS ACK header at byte 38: the packet ends inside it"},
        {NATIVE_OF("001e") "8000 00000000",
         "PDS header at byte 38: pds.type is not a PDS header of UEC 1.0"},
        {NATIVE_OF("001e") "7800 00000000", "PDS header at byte 38: pds.type belongs to UEC 1.1"},
        {NATIVE_OF("0020") "37800000 00000000",
         "PDS UUD header at byte 38: pds.next_hdr is reserved"},
        {NATIVE_OF("0022") "31800000 0103 00000000",
         "SES standard request header at byte 42: the packet ends inside it"},
        {NATIVE_OF("0024") "08000001 0000000000000001",
         "TSS header at byte 38: the packet has no room for an ICV"},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        struct hex bytes = from_hex(cases[i][0]);
        struct uetd_packet packet = decode(&bytes, UETD_PROTECT_CRC);
        assert_problem(&packet, UETD_MALFORMED, cases[i][1]);
    }
}

static void a_trimmed_packet_keeps_its_whole_fields(void **state)
{
    (void)state;
    struct hex bytes = from_hex(ETH4 "452410000000400040fd0000" ADDRESSES
                                     "c0010000 1180 ffff 00000007 0002 0001 0103 0009 aa");
    struct uetd_packet packet = decode(&bytes, UETD_PROTECT_CRC);
    assert_problem(&packet, UETD_CUT,
                   "SES standard request header at byte 50: the packet was trimmed inside it");
    assert_true(packet.trimmed);
    assert_false(packet.snapped);
    assert_int_equal(packet.crc_state, UETD_CRC_UNCHECKED);
    assert_int_equal(packet.pds.psn, 7);
    assert_int_equal(packet.ses.message_id, 9);
    assert_int_equal(packet.ses.ri_generation, 0xaa);
}

/* Extension headers can push UDP past byte 65,535, where a 16-bit offset would wrap. */
static void a_giant_frame_is_refused(void **state)
{
    (void)state;
    static uint8_t frame[14 + 40 + 65535];
    struct hex head = from_hex(ETH6 "60000000 ffff 3c 40" ADDRESSES6);
    struct hex tail = from_hex("1100000000000000 c00112b900180001" ACK);
    memcpy(frame, head.data, head.length);
    size_t at = head.length;
    for (; at + 8 < 65536; at += 8)
        frame[at] = 60;
    memcpy(frame + at, tail.data, tail.length);
    struct uetd_wire wire = wire_with(UETD_PROTECT_CRC);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, sizeof frame, sizeof frame}, &packet);
    assert_problem(&packet, UETD_MALFORMED,
                   "IPv6 header at byte 14: the frame is longer than 65,535 bytes");
}

UNIT_MAIN(cmocka_unit_test(the_ip_checksum_of_every_length), cmocka_unit_test(worked_crc_examples),
          cmocka_unit_test(the_crc_of_every_length),
          cmocka_unit_test(the_crc_covers_the_addresses_on_but_not_the_udp_checksum),
          cmocka_unit_test(ipv6_extension_headers_are_covered),
          cmocka_unit_test(padding_options_and_reversed_bytes),
          cmocka_unit_test(a_fragment_has_no_bad_crc), cmocka_unit_test(other_traffic_is_not_uet),
          cmocka_unit_test(errors_name_the_layer_and_the_offset),
          cmocka_unit_test(a_trimmed_packet_keeps_its_whole_fields),
          cmocka_unit_test(a_giant_frame_is_refused))
