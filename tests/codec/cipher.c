#include "codec/cipher.h"
#include "base/array.h"
#include "base/random.h"
#include "codec/kdf.h"
#include "support/unit.h"

#include <openssl/crypto.h>
#include <string.h>

/* The inputs of the reference provider's KDF test. */
#define SDKI "34448a064292601b11a0978f56a2d34cf3fc35ede1a6bc04f8db3e5243a2b0ca"
#define TSC UINT64_C(0x1dc074e500000023)
static const struct uetd_wide ipv4 = {0, 0xc0a82a01}, ipv4_peer = {0, 0xc0a82a02};
static const struct uetd_wide ipv6 = {0x20010cb000000000, 0x0fc0000000000abc};
static const struct uetd_wire wire = {UETD_UDP_PORT, UETD_PROTOCOL_EXPERIMENTAL, 0, UETD_BIT(12)};

static uint8_t frame[UETD_MAX_FRAME], plaintext[UETD_MAX_FRAME];
static struct uetd_keys keys;

static void assert_hex(const uint8_t *bytes, const char *hex)
{
    uint8_t expected[64];
    size_t length;
    assert_true(OPENSSL_hexstr2buf_ex(expected, sizeof expected, &length, hex, 0));
    assert_memory_equal(bytes, expected, length);
}

static struct uetd_domain domain_of(enum uetd_tss_mode mode)
{
    keys = (struct uetd_keys){.present = {true}, .secrets[0].iv_mask = "a fixed mask"};
    assert_true(OPENSSL_hexstr2buf_ex(keys.secrets[0].key, UETD_AES_KEY_SIZE, NULL, SDKI, 0));
    return (struct uetd_domain){.keys = &keys,
                                .sdi = 1,
                                .mode = mode,
                                .rekey_mask = UINT64_C(0x0000ffff00000000),
                                .rekey_shift = 32,
                                .member = ipv4_peer,
                                .is_server = true};
}

static struct uetd_packet request(bool over_ipv6, bool native)
{
    return (struct uetd_packet){
        .ipv6 = over_ipv6,
        .native = native,
        .protect = UETD_PROTECT_TSS,
        .ip = {.version = over_ipv6 ? 6 : 4,
               .protocol = native ? UETD_PROTOCOL_EXPERIMENTAL : UETD_PROTOCOL_UDP,
               .src = over_ipv6 ? ipv6 : ipv4,
               .dst = ipv4_peer},
        .udp.dport = UETD_UDP_PORT,
        .tss = {.type = UETD_PDS_TSS, .sdi = 1, .tsc = TSC},
        .pds = {.type = UETD_PDS_RUD_REQ, .next_hdr = UETD_HDR_REQUEST_STD, .psn = 77},
        .payload = (const uint8_t *)"what the packet carries",
        .payload_size = 23};
}

static size_t seal(const struct uetd_domain *domain, const struct uetd_packet *packet,
                   enum uetd_seal_error seal_error)
{
    struct uetd_cipher *cipher = uetd_cipher_new(domain);
    size_t length = uetd_cipher_encode(cipher, packet, seal_error, frame, sizeof frame);
    uetd_cipher_free(cipher);
    assert_true(length);
    return length;
}

static struct uetd_packet receive(const struct uetd_domain *domain, size_t length, bool observing)
{
    struct uetd_packet packet;
    struct uetd_cipher *cipher = uetd_cipher_new(domain);
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    if (observing)
        uetd_cipher_observe(cipher, &packet, plaintext);
    else
        uetd_cipher_open(cipher, UETD_SEAL_ERROR_NONE, &packet, plaintext);
    uetd_cipher_free(cipher);
    return packet;
}

static void derives_the_known_answers(void **state)
{
    (void)state;
    static const struct {
        enum uetd_tss_mode mode;
        bool ipv6;
        const char *input, *key, *iv_mask;
    } answers[] = {
        {UETD_TSS_CLUSTER, false, "015531001dc0000074e5c0a82a010160",
         "151b4ddb30112971ddeff3213000ee74d8f18aac2135601f1e5215e505fed449",
         "a7c6992c26b0bd5dd5c20e0c"},
        {UETD_TSS_CLUSTER, true, "01553100000000001dc0000074e520010cb0000000000fc0000000000abc0160",
         "55d1ee8647bd53fad0e5325795af18e7559b7d42a895edf70f9c170341e8f767",
         "9c96a5752fb5669ccd5ded3f"},
        {UETD_TSS_CLIENT_SERVER, false, "015532001dc000000000c0a82a010160",
         "245e67ab286218530edd53c26ea9ec33c96b35192d0a0eb54d08be281c5d304b",
         "02d5ee33684201990e1629e0"},
        {UETD_TSS_CLIENT_SERVER, true,
         "01553200000000001dc00000000020010cb0000000000fc0000000000abc0160",
         "b59002ad3e6a9ae5864878730070f8916e43e5011acaa4be3504256185f24d97",
         "209a3d29581028fb0da2749e"},
    };
    for (size_t i = 0; i < UETD_COUNT(answers); i++) {
        struct uetd_domain domain = domain_of(answers[i].mode);
        struct uetd_packet packet = request(answers[i].ipv6, true);
        struct uetd_kdf_input input = uetd_kdf_input(&domain, &packet, UETD_SEAL_ERROR_NONE);
        assert_int_equal(input.length, strlen(answers[i].input) / 2);
        assert_hex(input.bytes, answers[i].input);
        struct uetd_secret derived;
        assert_true(uetd_kdf_derive(keys.secrets[0].key, input, &derived));
        assert_hex(derived.key, answers[i].key);
        assert_hex(derived.iv_mask, answers[i].iv_mask);
    }
}

static void chooses_the_identity(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_CLIENT_SERVER);
    struct uetd_packet reply = request(false, true);
    reply.ip.src = ipv4_peer;
    reply.ip.dst = ipv4;
    assert_hex(uetd_kdf_input(&domain, &reply, 0).bytes, "015532001dc000000000c0a82a010160");
    reply.tss.sp = 1;
    reply.tss.ssi = 5;
    domain.peer_ssi = 6;
    assert_hex(uetd_kdf_input(&domain, &reply, 0).bytes, "015532001dc000000000000000050160");
    domain.server_sends_own_ssi = true;
    assert_hex(uetd_kdf_input(&domain, &reply, 0).bytes, "015532001dc000000000000000060160");

    domain = domain_of(UETD_TSS_CLUSTER);
    struct uetd_packet packet = request(true, true);
    packet.tss.sp = 1;
    packet.tss.ssi = 5;
    assert_hex(uetd_kdf_input(&domain, &packet, 0).bytes, "015531001dc0000074e5000000050160");
    domain.long_ssi_context = true;
    assert_hex(uetd_kdf_input(&domain, &packet, 0).bytes, "01553100000000001dc0000074e520010cb0");
}

/* Computed from TSS-008 and TSS-011 with another AES-GCM; no source has a packet vector. */
static void seals_the_known_packet(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_CLUSTER);
    struct uetd_packet packet = request(false, true);
    packet.pds = (struct uetd_pds){.type = UETD_PDS_UUD_REQ, .entropy = 0x1234};
    packet.payload = (const uint8_t *)"UET!";
    packet.payload_size = 4;
    assert_int_equal(seal(&domain, &packet, UETD_SEAL_ERROR_NONE), 74);
    assert_hex(frame + 26, "c0a82a01c0a82a0212340000080000011dc074e500000023"
                           "642cfdb3cd40503f"
                           "daac8656aa338ff6e4661f93c36b1553");
}

static void opens_what_it_seals(void **state)
{
    (void)state;
    struct uetd_random random = {1};
    for (unsigned form = 0; form < 3 * 32; form++) {
        struct uetd_domain domain = domain_of(form / 32);
        struct uetd_packet packet = request(form & 1, form & 2);
        packet.tss.sp = (form & 4) != 0;
        packet.tss.tsc = uetd_random_next(&random);
        packet.vlan_count = (form & 8) != 0;
        domain.clear_after = form & 16 ? 12 : 0;
        size_t length = seal(&domain, &packet, UETD_SEAL_ERROR_NONE);
        assert_null(memmem(frame, length, "carries", 7));
        struct uetd_packet opened = receive(&domain, length, false);
        assert_int_equal(opened.status, UETD_DECODED);
        assert_int_equal(opened.icv_state, UETD_ICV_GOOD);
        assert_int_equal(opened.pds.psn, 77);
        assert_int_equal(opened.payload_size, packet.payload_size);
        assert_memory_equal(opened.payload, packet.payload, packet.payload_size);
    }
}

static void covers_all_from_the_source_address_but_the_udp_checksum(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_DIRECT);
    struct uetd_packet packet = request(false, false);
    size_t length = seal(&domain, &packet, UETD_SEAL_ERROR_NONE);
    for (size_t at = 22; at < length; at++) {
        bool open_to_change = at == 22 || at == 24 || at == 25 || at == 40 || at == 41;
        frame[at] ^= 1;
        assert_int_equal(receive(&domain, length, true).icv_state == UETD_ICV_GOOD, open_to_change);
        frame[at] ^= 1;
    }
    frame[40] = 1;
    domain.covers_udp_checksum = true;
    assert_int_equal(receive(&domain, length, false).icv_state, UETD_ICV_BAD);
    frame[40] = 0;
    domain.aad_before = 16;
    assert_int_equal(receive(&domain, length, false).icv_state, UETD_ICV_GOOD);
    domain.aad_before = 1000;
    assert_int_equal(receive(&domain, length, false).icv_state, UETD_ICV_BAD);
}

static void an_observer_names_each_seal_error(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_CLUSTER);
    struct uetd_packet packet = request(true, false);
    for (enum uetd_seal_error seal_error = 1; seal_error < UETD_SEAL_ERROR_COUNT; seal_error++) {
        if (seal_error == UETD_SEAL_ERROR_OTHER_SSI) {
            domain = domain_of(UETD_TSS_CLIENT_SERVER);
            domain.member = packet.ip.src;
            packet.tss.ssi = packet.tss.sp = 1;
        }
        size_t length = seal(&domain, &packet, seal_error);
        assert_int_equal(receive(&domain, length, false).status, UETD_SEALED);
        struct uetd_packet opened = receive(&domain, length, true);
        assert_int_equal(opened.icv_seal_error, seal_error);
        assert_int_equal(opened.payload_size, packet.payload_size);
    }
}

static void opens_a_trimmed_packet_only_under_a_proven_key(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_CLUSTER);
    struct uetd_packet packet = request(false, false);
    packet.ip.dscp = 12;
    seal(&domain, &packet, UETD_SEAL_ERROR_NONE);
    struct uetd_packet opened = receive(&domain, 70, false);
    assert_int_equal(opened.pds.psn, 77);
    assert_int_equal(opened.icv_state, UETD_ICV_UNCHECKED);
    assert_int_equal(receive(&domain, 70, true).status, UETD_SEALED);
}

static void a_sealed_packet_encodes_as_it_came(void **state)
{
    (void)state;
    struct uetd_domain domain = domain_of(UETD_TSS_DIRECT);
    struct uetd_packet packet = request(false, false);
    size_t length = seal(&domain, &packet, UETD_SEAL_ERROR_NONE);
    domain.sdi = 2;
    packet = receive(&domain, length, true);
    assert_int_equal(packet.icv_state, UETD_ICV_NO_KEY);
    assert_int_equal(uetd_encode(&packet, plaintext, sizeof plaintext), length);
    assert_memory_equal(plaintext, frame, length);
}

UNIT_MAIN(cmocka_unit_test(derives_the_known_answers), cmocka_unit_test(chooses_the_identity),
          cmocka_unit_test(seals_the_known_packet), cmocka_unit_test(opens_what_it_seals),
          cmocka_unit_test(covers_all_from_the_source_address_but_the_udp_checksum),
          cmocka_unit_test(an_observer_names_each_seal_error),
          cmocka_unit_test(opens_a_trimmed_packet_only_under_a_proven_key),
          cmocka_unit_test(a_sealed_packet_encodes_as_it_came))
