/*
 * Every header as literal bytes, worked out from the tables of the wire format and not with the
 * encoder. A wrong offset would otherwise fool the model and the oracle alike.
 */
#include "base/array.h"
#include "codec/bytes.h"
#include "codec/field.h"

#include <inttypes.h>
#include <stdio.h>

struct vector {
    const char *hex;
    const char *fields; /* all that are not 0, in wire order and in hex */
};

#define SES_ADDRESS_HEX "a1 b2b3b4 0c5d 0e6f"
#define SES_ADDRESS_TEXT \
    "ses.ri_generation=a1 ses.JobID=b2b3b4 ses.PIDonFEP=c5d ses.resource_index=e6f "
#define SHORT_REQUEST(flags_hex) flags_hex "0020 00 000000 0000 0000 0000000000000000"

/* From the PDS header on. SES headers ride on UUD (4 bytes), whether or not they may. */
static const struct vector transport[] = {
    {"1018 fffe 81020304 a1b2 c3d4",
     "pds.type=2 pds.flags.retx=1 pds.flags.ar=1 pds.clear_psn_offset=fffe pds.psn=81020304 "
     "pds.spdcid=a1b2 pds.dpdcid=c3d4"},
    {"1867 8001 81020305 a1b3 9abd",
     "pds.type=3 pds.rsvd.at9=3 pds.flags.syn=1 pds.rsvd.at14=3 pds.clear_psn_offset=8001 "
     "pds.psn=81020305 pds.spdcid=a1b3 pds.pdc_info=9 pds.psn_offset=abd"},
    {"6800 0000 00000001 0002 0003 e5 f6f7f9",
     "pds.type=d pds.psn=1 pds.spdcid=2 pds.dpdcid=3 pds.req_cc_state.ccc_id=e5 "
     "pds.req_cc_state.credit_target=f6f7f9"},
    {"7000 0000 00000000 0000 0000 01 000002",
     "pds.type=e pds.req_cc_state.ccc_id=1 pds.req_cc_state.credit_target=2"},
    {"2078 9abd 81020305",
     "pds.type=4 pds.rsvd.at9=1 pds.rsvd.at10=1 pds.flags.retx=1 pds.rsvd.at12=89abd "
     "pds.pkt_id=81020305"},
    {"2820 0000 00000007", "pds.type=5 pds.flags.m=1 pds.pkt_id=7"},
    {"3041 2345", "pds.type=6 pds.rsvd.at9=412345"},
    {"3824 8003 81020305 a1b3 c3d5",
     "pds.type=7 pds.flags.m=1 pds.flags.req=2 pds.ack_psn_offset=8003 pds.cack_psn=81020305 "
     "pds.spdcid=a1b3 pds.dpdcid=c3d5"},
    {"3808 beef 00000000 0000 0000", "pds.type=7 pds.flags.p=1 pds.probe_opaque=beef"},
    {"4000 0000 00000000 0000 0000 09 81 fff9 8102030405060709 91a3 c5 d1d2d3 e1e3",
     "pds.type=8 pds.cc_flags=9 pds.mpr=81 pds.sack_psn_offset=fff9 "
     "pds.sack_bitmap=8102030405060709 pds.ack_cc_state.service_time=91a3 pds.ack_cc_state.rc=1 "
     "pds.ack_cc_state.rcv_cwnd_pend=45 pds.ack_cc_state.rcvd_bytes=d1d2d3 "
     "pds.ack_cc_state.ooo_count=e1e3"},
    {"4000 0000 00000000 0000 0000 10 00 0000 0000000000000000 91a2a3 d1d2d3 e1e3",
     "pds.type=8 pds.cc_type=1 pds.ack_cc_state.credit=91a2a3 pds.rsvd.at216=d1d2d3 "
     "pds.ack_cc_state.ooo_count=e1e3"},
    {"4000 0000 00000000 0000 0000 e0 00 0000 0000000000000000 91a2a3d1d2d3e1e3",
     "pds.type=8 pds.cc_type=e pds.ack_cc_state.opaque=91a2a3d1d2d3e1e3"},
    {"4800 0001 00000002 0003 0004 f5 06 0007 0000000000000008 8112131415161718 a1a2a3a4a5a6a7a9",
     "pds.type=9 pds.ack_psn_offset=1 pds.cack_psn=2 pds.spdcid=3 pds.dpdcid=4 pds.ccx_type=f "
     "pds.cc_flags=5 pds.mpr=6 pds.sack_psn_offset=7 pds.sack_bitmap=8 "
     "pds.ack_ccx_state=8112131415161718a1a2a3a4a5a6a7a9"},
    {"5015 fd 99 81020305 a1b3 c3d5 e1e2e3e5",
     "pds.type=a pds.flags.retx=1 pds.rsvd.at13=5 pds.nack_code=fd pds.vendor_code=99 "
     "pds.nack_psn=81020305 pds.spdcid=a1b3 pds.dpdcid=c3d5 pds.payload=e1e2e3e5"},
    {"6008 01 00 81020305 0000 0000 00000000 e912131415161718 a1a2a3a4a5a6a7a9",
     "pds.type=c pds.flags.nt=1 pds.nack_code=1 pds.nack_pkt_id=81020305 pds.nccx_type=e "
     "pds.nack_ccx_state=912131415161718a1a2a3a4a5a6a7a9"},
    {"5b08 beef 81020305 a1b3 c3d5 e1e2e3e5",
     "pds.type=b pds.ctl_type=6 pds.flags.ar=1 pds.probe_opaque=beef pds.psn=81020305 "
     "pds.spdcid=a1b3 pds.dpdcid=c3d5 pds.payload=e1e2e3e5"},
    {"5ca4 0000 00000001 0002 8801 00000000",
     "pds.type=b pds.ctl_type=9 pds.flags.isrod=1 pds.flags.syn=1 pds.psn=1 pds.spdcid=2 "
     "pds.pdc_info=8 pds.psn_offset=801"},

    {"3180 0000 01 2d 9192 " SES_ADDRESS_HEX
     " 8102030405060709 91121315 a122232425262729 b132333435363739 c1424345",
     "pds.type=6 pds.next_hdr=3 ses.opcode=1 ses.dc=1 ses.rel=1 ses.hd=1 ses.som=1 "
     "ses.message_id=9192 " SES_ADDRESS_TEXT "ses.buffer_offset=8102030405060709 "
     "ses.initiator=91121315 ses.match_bits=a122232425262729 ses.header_data=b132333435363739 "
     "ses.request_length=c1424345"},
    {"3180 0000 c5 92 0000 00 000000 9000 b000"
     " 0000000000000000 00000000 0000000000000000 8000 6001 d1d2d3d5 00000000",
     "pds.type=6 pds.next_hdr=3 ses.rsvd.at0=3 ses.opcode=5 ses.ver=2 ses.ie=1 ses.eom=1 "
     "ses.rsvd.at64=9 ses.rsvd.at80=b ses.rsvd.at256=20001 ses.payload_length=2001 "
     "ses.message_offset=d1d2d3d5"},
    {"3180 0000 0b 01 0000 00 000000 0000 0000"
     " 81020305 91121315 00000000 0000000000000007 0000000000000000 00000000",
     "pds.type=6 pds.next_hdr=3 ses.opcode=b ses.som=1 ses.initiator_restart_token=81020305 "
     "ses.target_restart_token=91121315 ses.match_bits=7"},
    {"3180 0000 0c 01 0000 00 000000 0000 0000"
     " 0000000000000007 00000000 81020305 91121315 0000000000000000 00000000",
     "pds.type=6 pds.next_hdr=3 ses.opcode=c ses.som=1 ses.buffer_offset=7 "
     "ses.initiator_restart_token=81020305 ses.target_restart_token=91121315"},
    {"3180 0000 06 01 0000 00 000000 0000 0000"
     " 0000000000000000 00000000 0000000000000000 0000000000000000 00000000"
     " 81020305 91 a23b45 c102030405060709 d112131415161719",
     "pds.type=6 pds.next_hdr=3 ses.opcode=6 ses.som=1 ses.eager_length=81020305 "
     "ses.read_ri_generation=91 ses.read_PIDonFEP=a23 ses.read_resource_index=b45 "
     "ses.read_offset=c102030405060709 ses.read_memory_key=d112131415161719"},
    {"3100 0000 09 07 a003 " SES_ADDRESS_HEX " 8102030405060709 91121315 a122232425262729",
     "pds.type=6 pds.next_hdr=2 ses.opcode=9 ses.hd=1 ses.eom=1 ses.som=1 ses.rsvd.at16=2 "
     "ses.request_length=2003 " SES_ADDRESS_TEXT "ses.header_data=8102030405060709 "
     "ses.initiator=91121315 ses.match_bits=a122232425262729"},
    {"3100 0000 01 03 0000 00 000000 0000 0000 8102030405060709 00000000 0000000000000000",
     "pds.type=6 pds.next_hdr=2 ses.opcode=1 ses.eom=1 ses.som=1 "
     "ses.buffer_offset=8102030405060709"},
    {"3080 0000 02 03 2003 " SES_ADDRESS_HEX " 8102030405060709",
     "pds.type=6 pds.next_hdr=1 ses.opcode=2 ses.eom=1 ses.som=1 "
     "ses.request_length=2003 " SES_ADDRESS_TEXT "ses.buffer_offset=8102030405060709"},
    {"3080 0000 " SHORT_REQUEST("03 00") " e1 91 83 c5",
     "pds.type=6 pds.next_hdr=1 ses.opcode=3 ses.request_length=20 ses.atomic_opcode=e1 "
     "ses.atomic_datatype=91 ses.semantic_control=83 ses.rsvd.at24=c5"},
    {"3080 0000 " SHORT_REQUEST("04 00") " 0d 07 00 00"
                                         " 8102030405060708090a0b0c0d0e0f11"
                                         " 9112131415161718191a1b1c1d1e1f21",
     "pds.type=6 pds.next_hdr=1 ses.opcode=4 ses.request_length=20 ses.atomic_opcode=d "
     "ses.atomic_datatype=7 ses.compare_value=8102030405060708090a0b0c0d0e0f11 "
     "ses.swap_value=9112131415161718191a1b1c1d1e1f21"},
    {"3200 0000 43 a3 9193 a1 b2b3b5 c1c2c3c5",
     "pds.type=6 pds.next_hdr=4 ses.list=1 ses.opcode=3 ses.ver=2 ses.return_code=23 "
     "ses.message_id=9193 ses.ri_generation=a1 ses.JobID=b2b3b5 ses.modified_length=c1c2c3c5"},
    {"3280 0000 02 01 9193 a1 b2b3b5 c1c3 6003 d1d2d3d5 e1e2e3e5",
     "pds.type=6 pds.next_hdr=5 ses.opcode=2 ses.return_code=1 ses.response_message_id=9193 "
     "ses.rsvd.at32=a1 ses.JobID=b2b3b5 ses.read_request_message_id=c1c3 ses.rsvd.at80=1 "
     "ses.payload_length=2003 ses.modified_length=d1d2d3d5 ses.message_offset=e1e2e3e5"},
    {"3300 0000 02 01 6003 a1 b2b3b5 c1c2c3c5",
     "pds.type=6 pds.next_hdr=6 ses.opcode=2 ses.return_code=1 ses.rsvd.at16=1 "
     "ses.payload_length=2003 ses.rsvd.at32=a1 ses.JobID=b2b3b5 ses.original_request_psn=c1c2c3c5"},
};

#define ZERO_ICV " 00000000000000000000000000000000"
#define NATIVE_HEX(length)                        \
    "000000000000 000000000000 0800 4500 " length \
    " 0000 0000 00fd 0000 00000000 00000000 0000 0000 "
#define NATIVE_TEXT(length) \
    "eth.type=800 ip.version=4 ip.ihl=5 ip.length=" length " ip.protocol=fd "

/* Whole frames, under CRC protection. Checksums and trailers are arbitrary. */
static const struct vector frames[] = {
    {"820000000003 860000000005 88a8 b801 8100 4803 0800"
     " 45 b9 0024 9193 c000 81 11 a1a3 c0000201 c6336403 c001 12b9 0010 b1b3 3000 0000 d1d2d3d5",
     "eth.dst=820000000003 eth.src=860000000005 eth.type=88a8 vlan.pcp=5 vlan.dei=1 vlan.id=801 "
     "vlan.type=8100 inner_vlan.pcp=2 inner_vlan.id=803 inner_vlan.type=800 ip.version=4 ip.ihl=5 "
     "ip.dscp=2e ip.ecn=1 ip.length=24 ip.id=9193 ip.rsvd=1 ip.df=1 ip.ttl=81 ip.protocol=11 "
     "ip.checksum=a1a3 ip.src=c0000201 ip.dst=c6336403 udp.sport=c001 udp.dport=12b9 udp.length=10 "
     "udp.checksum=b1b3 pds.type=6 crc=d1d2d3d5"},
    {"000000000000 000000000000 86dd 6ba81235 000c fd 81"
     " 20010db8000000010000000000000003 fe800000000000000000000000000005"
     " c001 9193 3000 0000 00000000",
     "eth.type=86dd ip.version=6 ip.dscp=2e ip.ecn=2 ip.flow_label=81235 ip.length=c "
     "ip.protocol=fd ip.ttl=81 ip.src=20010db8000000010000000000000003 "
     "ip.dst=fe800000000000000000000000000005 pds.entropy=c001 pds.entropy_rsvd=9193 pds.type=6"},
    {NATIVE_HEX("0034") "09 818283 9102030405060709" ZERO_ICV,
     NATIVE_TEXT("34") "tss.type=1 tss.an=1 tss.sdi=818283 tss.tsc=9102030405060709"},
    {NATIVE_HEX("0038") "0e 818283 a1a2a3a5 9102030405060709" ZERO_ICV,
     NATIVE_TEXT("38") "tss.type=1 tss.sp=1 tss.rsvd=1 tss.sdi=818283 tss.ssi=a1a2a3a5 "
                       "tss.tsc=9102030405060709"},
};

static const char *fields_of(const struct uetd_packet *packet)
{
    static char text[1024];
    struct uetd_field_walk walk = {0};
    *text = '\0';
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));) {
        struct uetd_wide value = uetd_field_get(field, packet);
        if (value.high)
            uetd_text_append(text, sizeof text, " %s=%" PRIx64 "%016" PRIx64, field->name,
                             value.high, value.low);
        else if (value.low)
            uetd_text_append(text, sizeof text, " %s=%" PRIx64, field->name, value.low);
    }
    return uetd_text_trim(text);
}

static void transport_headers_decode_and_encode(void **state)
{
    (void)state;
    for (size_t i = 0; i < UETD_COUNT(transport); i++) {
        struct hex bytes = from_hex(transport[i].hex);
        struct uetd_packet packet;
        assert_int_equal(uetd_decode_pds(whole(&bytes), &packet), UETD_DECODED);
        assert_string_equal(fields_of(&packet), transport[i].fields);
        assert_int_equal(packet.payload_size, 0);
        uint8_t frame[sizeof bytes.data];
        size_t envelope = 14 + 20 + 8;
        assert_int_equal(uetd_encode(&packet, frame, sizeof frame), envelope + bytes.length);
        assert_memory_equal(frame + envelope, bytes.data, bytes.length);
    }
}

static void envelopes_decode_and_encode(void **state)
{
    (void)state;
    struct uetd_wire wire = wire_with(UETD_PROTECT_CRC);
    for (size_t i = 0; i < UETD_COUNT(frames); i++) {
        struct hex bytes = from_hex(frames[i].hex);
        struct uetd_packet packet;
        enum uetd_status status = uetd_decode(&wire, whole(&bytes), &packet);
        assert_string_equal(fields_of(&packet), frames[i].fields);
        assert_int_equal(status, packet.tss.type ? UETD_SEALED : UETD_DECODED);
        uint8_t frame[sizeof bytes.data];
        packet.pinned = UETD_PIN_ALL;
        assert_int_equal(uetd_encode(&packet, frame, sizeof frame), bytes.length);
        assert_memory_equal(frame, bytes.data, bytes.length);
    }
}

static void mark_layouts(const struct uetd_packet *packet, bool seen[UETD_LAYOUT_COUNT])
{
    for (size_t layer = 0; layer < UETD_LAYER_COUNT; layer++)
        seen[packet->headers[layer].layout] = true;
}

static void every_layout_has_a_vector(void **state)
{
    (void)state;
    bool seen[UETD_LAYOUT_COUNT] = {[UETD_LAYOUT_PROLOGUE] = true}; /* of reserved types only */
    struct uetd_wire wire = wire_with(UETD_PROTECT_CRC);
    struct uetd_packet packet;
    for (size_t i = 0; i < UETD_COUNT(transport); i++) {
        struct hex bytes = from_hex(transport[i].hex);
        uetd_decode_pds(whole(&bytes), &packet);
        mark_layouts(&packet, seen);
    }
    for (size_t i = 0; i < UETD_COUNT(frames); i++) {
        struct hex bytes = from_hex(frames[i].hex);
        uetd_decode(&wire, whole(&bytes), &packet);
        mark_layouts(&packet, seen);
    }
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++)
        if (!seen[id])
            fail_msg("no vector for the %s header", uetd_layouts[id].title);
}

/* Sets one bit of the second byte at a time, and names the field that it shows up in. */
static void assert_flags(const char *before, uint8_t first, const char *prefix, const char *names)
{
    char found[128] = "";
    for (unsigned mask = *before ? 0x20 : 0x40; mask; mask >>= 1) {
        struct hex bytes = from_hex(before);
        bytes.data[bytes.length] = first;
        bytes.data[bytes.length + 1] = (uint8_t)mask;
        bytes.length += 64;
        struct uetd_packet packet;
        assert_int_equal(uetd_decode_pds(whole(&bytes), &packet), UETD_DECODED);
        const char *name = strrchr(fields_of(&packet), ' ') + 1;
        if (strstr(name, ".rsvd."))
            uetd_text_append(found, sizeof found, " -");
        else if (strncmp(name, prefix, strlen(prefix)) == 0)
            uetd_text_append(found, sizeof found, " %s", name + strlen(prefix));
    }
    assert_string_equal(found + 1, names);
}

static void each_flag_has_its_own_bit(void **state)
{
    (void)state;
    static const char request[] = "- - retx=1 ar=1 syn=1 - -";
    static const char ack[] = "- m=1 retx=1 p=1 req=2 req=1 -";
    static const char nack[] = "- m=1 retx=1 nt=1 - - -";
    static const char *const by_type[] = {[2] = request,
                                          [3] = request,
                                          [4] = "- - retx=1 - - - -",
                                          [5] = "- m=1 retx=1 - - - -",
                                          [6] = "- - - - - - -",
                                          [7] = ack,
                                          [8] = ack,
                                          [9] = ack,
                                          [10] = nack,
                                          [11] = "- isrod=1 retx=1 ar=1 syn=1 - -",
                                          [12] = nack,
                                          [13] = request,
                                          [14] = request};
    for (size_t type = 2; type < UETD_COUNT(by_type); type++)
        assert_flags("", (uint8_t)(type << 3), "pds.flags.", by_type[type]);
    assert_flags("3080 0000", 0, "ses.", "dc=1 ie=1 rel=1 hd=1 eom=1 som=1");
    assert_flags("3100 0000", 0, "ses.", "dc=1 ie=1 rel=1 hd=1 eom=1 som=1");
    assert_flags("3180 0000", 0, "ses.", "dc=1 ie=1 rel=1 hd=1 eom=1 som=1");
}

static void the_opcode_selects_the_extension(void **state)
{
    (void)state;
    struct hex bytes = from_hex("3180 0000");
    struct uetd_packet packet;
    bytes.length = 128;
    for (uint8_t opcode = 0; opcode < 64; opcode++) {
        bool atomic = opcode == 0x03 || opcode == 0x04 || opcode == 0x0d || opcode == 0x0e;
        size_t extension = atomic ? 4 : opcode == 0x06 || opcode == 0x0a ? 24 : 0;
        bytes.data[4] = opcode;
        assert_int_equal(uetd_decode_pds(whole(&bytes), &packet), UETD_DECODED);
        assert_int_equal(packet.payload_size, 128 - 4 - 44 - extension);
    }
    bytes.data[4] = 0x04;
    for (unsigned atomic = 0; atomic < 256; atomic++) {
        bytes.data[4 + 44] = (uint8_t)atomic;
        assert_int_equal(uetd_decode_pds(whole(&bytes), &packet), UETD_DECODED);
        assert_int_equal(packet.payload_size, atomic >= 0x0d && atomic <= 0x13 ? 44 : 76);
        assert_int_equal(uetd_packet_data_size(&packet), 76);
    }
}

UNIT_MAIN(cmocka_unit_test(transport_headers_decode_and_encode),
          cmocka_unit_test(envelopes_decode_and_encode),
          cmocka_unit_test(every_layout_has_a_vector), cmocka_unit_test(each_flag_has_its_own_bit),
          cmocka_unit_test(the_opcode_selects_the_extension))
