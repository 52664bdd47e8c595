/* Every enumeration as the wire format lists it; addresses and packets as text. */
#include "codec/names.h"
#include "base/array.h"
#include "base/text.h"
#include "codec/address.h"
#include "codec/bytes.h"
#include "codec/print.h"

static const struct {
    enum uetd_kind kind;
    const char *prefix;
    const char *assigned;
    const char *vendor;
    const char *later;
} enumerations[] = {
    {UETD_KIND_PDS_TYPE, "",
     "01 TSS 02 RUD_REQ 03 ROD_REQ 04 RUDI_REQ 05 RUDI_RESP 06 UUD_REQ 07 ACK 08 ACK_CC 09 "
     "ACK_CCX 0A NACK 0B CP 0C NACK_CCX 0D RUD_CC_REQ 0E ROD_CC_REQ",
     "", "0F"},
    {UETD_KIND_NEXT_HDR, "",
     "00 NONE 01 REQUEST_SMALL 02 REQUEST_MEDIUM 03 REQUEST_STD 04 RESPONSE 05 RESPONSE_DATA 06 "
     "RESPONSE_DATA_SMALL",
     "", "07-09"},
    {UETD_KIND_CTL_TYPE, "",
     "00 NOOP 01 ACK_REQUEST 02 CLEAR_COMMAND 03 CLEAR_REQUEST 04 CLOSE_COMMAND 05 CLOSE_REQUEST"
     " 06 PROBE 07 CREDIT 08 CREDIT_REQUEST 09 NEGOTIATION",
     "", ""},
    {UETD_KIND_ACK_REQUEST, "", "00 NO_REQUEST 01 REQ_CLEAR 02 REQ_CLOSE", "", ""},
    {UETD_KIND_CC_TYPE, "", "00 CC_NSCC 01 CC_CREDIT", "0E-0F", ""},
    {UETD_KIND_ECN, "", "00 NOT_ECT 01 ECT1 02 ECT0 03 CE", "", ""},
    {UETD_KIND_NACK_CODE, "",
     "01 TRIMMED 02 TRIMMED_LASTHOP 03 TRIMMED_ACK 04 NO_PDC_AVAIL 05 NO_CCC_AVAIL 06 NO_BITMAP "
     "07 NO_PKT_BUFFER 08 NO_GTD_DEL_AVAIL 09 NO_SES_MSG_AVAIL 0A NO_RESOURCE 0B PSN_OOR_WINDOW "
     "0D ROD_OOO 0E INV_DPDCID 0F PDC_HDR_MISMATCH 10 CLOSING 11 CLOSING_IN_ERR 12 PKT_NOT_RCVD "
     "13 GTD_RESP_UNAVAIL 14 ACK_WITH_DATA 15 INVALID_SYN 16 PDC_MODE_MISMATCH 17 NEW_START_PSN "
     "18 RCVD_SES_PROCG 19 UNEXP_EVENT 1A RCVR_INFER_LOSS FD EXP_NACK_NORMAL FE EXP_NACK_ERR FF "
     "EXP_NACK_FATAL",
     "", "1B"},
    {UETD_KIND_REQUEST_OPCODE, "",
     "00 NO_OP 01 WRITE 02 READ 03 ATOMIC 04 FETCHING_ATOMIC 05 SEND 06 RENDEZVOUS_SEND 07 "
     "DATAGRAM_SEND 08 DEFERRABLE_SEND 09 TAGGED_SEND 0A RENDEZVOUS_TSEND 0B DEFERRABLE_TSEND 0C"
     " DEFERRABLE_RTR 0D TSEND_ATOMIC 0E TSEND_FETCH_ATOMIC 0F MSG_ERROR 3F OP_EXTENDED",
     "30-3E", "10-11"},
    {UETD_KIND_RESPONSE_OPCODE, "",
     "00 DEFAULT_RESPONSE 01 RESPONSE 02 RESPONSE_W_DATA 03 NO_RESPONSE", "30-3F", ""},
    {UETD_KIND_RETURN_CODE, "RC_",
     "00 NULL 01 OK 02 BAD_GENERATION 03 DISABLED 04 DISABLED_GEN 05 NO_MATCH 06 UNSUPPORTED_OP "
     "07 UNSUPPORTED_SIZE 08 AT_INVALID 09 AT_PERM 0A AT_ATS_ERROR 0B AT_NO_TRANS 0C "
     "AT_OUT_OF_RANGE 0D HOST_POISONED 0E HOST_UNSUCCESS_CMPL 0F AMO_UNSUPPORTED_OP 10 "
     "AMO_UNSUPPORTED_DT 11 AMO_UNSUPPORTED_SIZE 12 AMO_UNALIGNED 13 AMO_FP_NAN 14 "
     "AMO_FP_UNDERFLOW 15 AMO_FP_OVERFLOW 16 AMO_FP_INEXACT 17 PERM_VIOLATION 18 OP_VIOLATION 19"
     " BAD_INDEX 1A BAD_PID 1B BAD_JOB_ID 1C BAD_MKEY 1D BAD_ADDR 1E CANCELLED 1F UNDELIVERABLE "
     "20 UNCOR 21 UNCOR_TRNSNT 22 TOO_LONG 23 INITIATOR_ERROR 24 DROPPED 3E EXTENDED",
     "30-37", ""},
    {UETD_KIND_LIST, "", "00 EXPECTED 01 OVERFLOW", "02-03", ""},
    {UETD_KIND_ATOMIC_OPCODE, "AMO_",
     "00 MIN 01 MAX 02 SUM 03 DIFF 04 PROD 05 LOR 06 LAND 07 BOR 08 BAND 09 LXOR 0A BXOR 0B READ"
     " 0C WRITE 0D CSWAP 0E CSWAP_NE 0F CSWAP_LE 10 CSWAP_LT 11 CSWAP_GE 12 CSWAP_GT 13 MSWAP 14"
     " INVAL",
     "E0-FE", ""},
    {UETD_KIND_ATOMIC_DATATYPE, "",
     "00 INT8 01 UINT8 02 INT16 03 UINT16 04 INT32 05 UINT32 06 INT64 07 UINT64 08 INT128 09 "
     "UINT128 0A FLOAT 0B DOUBLE 0C FLOAT_COMPLEX 0D DOUBLE_COMPLEX 0E LONG_DOUBLE 0F "
     "LONG_DOUBLE_COMPLEX 10 BF16 11 FP16",
     "E0-FE", ""},
};

static bool in_range(const char *range, unsigned value)
{
    char *rest;
    unsigned long first = strtoul(range, &rest, 16);
    return *range && value >= first && value <= (*rest ? strtoul(rest + 1, NULL, 16) : first);
}

static void every_value_has_its_name_and_class(void **state)
{
    (void)state;
    assert_int_equal(UETD_COUNT(enumerations), UETD_KIND_COUNT - UETD_KIND_ECN);
    for (size_t i = 0; i < UETD_COUNT(enumerations); i++) {
        enum uetd_kind kind = enumerations[i].kind;
        size_t prefix = strlen(enumerations[i].prefix);
        char listed[1024] = "";
        for (unsigned value = 0; value <= UINT8_MAX; value++) {
            const char *name = uetd_name_of(kind, value);
            enum uetd_value_class class = uetd_value_class(kind, value);
            assert_int_equal(class == UETD_VALUE_ASSIGNED, name != NULL);
            assert_int_equal(class == UETD_VALUE_VENDOR, in_range(enumerations[i].vendor, value));
            assert_int_equal(class == UETD_VALUE_LATER, in_range(enumerations[i].later, value));
            if (!name)
                continue;
            uint8_t back;
            assert_true(uetd_name_value(kind, name, &back));
            assert_int_equal(back, value);
            assert_memory_equal(name, enumerations[i].prefix, prefix);
            uetd_text_append(listed, sizeof listed, " %02X %s", value, name + prefix);
        }
        assert_string_equal(listed + 1, enumerations[i].assigned);
    }
}

static void atomic_elements_have_their_sizes(void **state)
{
    (void)state;
    char listed[128] = "";
    for (unsigned datatype = 0; datatype <= 0x12; datatype++)
        uetd_text_append(listed, sizeof listed, " %u", uetd_atomic_size(datatype));
    assert_string_equal(listed, " 1 1 2 2 4 4 8 8 16 16 4 8 8 16 0 0 2 2 0");
}

static void addresses_as_people_type_them(void **state)
{
    (void)state;
    static const char *const good[] = {"02:ab:00:00:00:ff", "02-AB-00-00-00-FF", "02ab.0000.00ff"};
    static const char *const bad[] = {"", "02:ab:00:00:00", "02:ab:00:00:00:ff:01",
                                      "0:2ab:00:00:00:ff", "02:ab:00:00:00:fg"};
    char text[UETD_ADDRESS_TEXT];
    struct uetd_error error;
    uint64_t mac;
    for (size_t i = 0; i < UETD_COUNT(good); i++) {
        assert_true(uetd_parse_mac(good[i], &mac, &error));
        assert_int_equal(mac, 0x02ab000000ff);
        assert_string_equal(uetd_format_mac(mac, text), good[0]);
    }
    for (size_t i = 0; i < UETD_COUNT(bad); i++)
        assert_false(uetd_parse_mac(bad[i], &mac, &error));

    struct uetd_wide ip;
    bool ipv6;
    assert_true(uetd_parse_ip("192.0.2.1", &ip, &ipv6, &error));
    assert_true(!ipv6 && ip.high == 0 && ip.low == 0xc0000201);
    assert_string_equal(uetd_format_ip(ip, ipv6, text), "192.0.2.1");
    assert_true(uetd_parse_ip("2001:DB8::1", &ip, &ipv6, &error));
    assert_true(ipv6 && ip.high == 0x20010db800000000 && ip.low == 1);
    assert_string_equal(uetd_format_ip(ip, ipv6, text), "2001:db8::1");
    assert_false(uetd_parse_ip("192.0.2", &ip, &ipv6, &error));
}

static void a_summary_resolves_offsets_across_the_wrap(void **state)
{
    (void)state;
    struct hex bytes = from_hex("3a00 0002 ffffffff 0002 0001 01 01 0007 00 000000 00001000");
    struct uetd_packet packet;
    char summary[UETD_SUMMARY_TEXT];
    uetd_decode_pds(whole(&bytes), &packet);
    uetd_packet_summary(&packet, summary);
    assert_string_equal(summary, "ACK ack_psn=1 cack_psn=4294967295 spdcid=2 dpdcid=1 RESPONSE "
                                 "RC_OK message_id=7 modified_length=4096");
}

UNIT_MAIN(cmocka_unit_test(every_value_has_its_name_and_class),
          cmocka_unit_test(atomic_elements_have_their_sizes),
          cmocka_unit_test(addresses_as_people_type_them),
          cmocka_unit_test(a_summary_resolves_offsets_across_the_wrap))
