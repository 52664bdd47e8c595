#include "codec/kdf.h"

#include "base/cursor.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

enum {
    LABEL_CLUSTER = 0x5531,       /* "U1" */
    LABEL_CLIENT_SERVER = 0x5532, /* "U2" */
    OUTPUT_BITS = (UETD_AES_KEY_SIZE + UETD_IV_SIZE) * 8,
    BLOCK_SIZE = 16,
    BLOCKS = 3,
};

static void append(struct uetd_kdf_input *input, size_t count, uint64_t value)
{
    uetd_store(input->bytes + input->length, count, value);
    input->length = (uint8_t)(input->length + count);
}

static enum uetd_tss_mode mode_of(const struct uetd_domain *domain, enum uetd_seal_error seal_error)
{
    if (seal_error != UETD_SEAL_ERROR_OTHER_MODE)
        return domain->mode;
    return domain->mode == UETD_TSS_DIRECT ? UETD_TSS_CLUSTER : UETD_TSS_DIRECT;
}

struct uetd_kdf_input uetd_kdf_input(const struct uetd_domain *domain,
                                     const struct uetd_packet *packet,
                                     enum uetd_seal_error seal_error)
{
    struct uetd_kdf_input input = {0};
    enum uetd_tss_mode mode = mode_of(domain, seal_error);
    if (mode == UETD_TSS_DIRECT)
        return input;

    /* TSS-022, TSS-024: the sender's identity, or the client's. */
    bool cluster = mode == UETD_TSS_CLUSTER;
    bool from_server = uetd_domain_is_server(domain, packet->ip.src);
    struct uetd_wide address =
        from_server != (seal_error == UETD_SEAL_ERROR_OTHER_END) ? packet->ip.dst : packet->ip.src;
    uint32_t ssi =
        from_server && (domain->server_sends_own_ssi || seal_error == UETD_SEAL_ERROR_OTHER_SSI)
            ? uetd_domain_client_ssi(domain)
            : packet->tss.ssi;
    bool long_context = packet->ipv6 && (!packet->tss.sp || domain->long_ssi_context) !=
                                            (seal_error == UETD_SEAL_ERROR_OTHER_CONTEXT);
    uint16_t epoch = uetd_tsc_epoch(packet->tss.tsc);
    uint64_t rekey = (packet->tss.tsc & domain->rekey_mask) >> domain->rekey_shift % 64;

    append(&input, 1, 1);
    append(&input, 2, cluster ? LABEL_CLUSTER : LABEL_CLIENT_SERVER);
    append(&input, 1, 0);
    if (long_context)
        append(&input, 4, 0);
    append(&input, 2,
           seal_error == UETD_SEAL_ERROR_EPOCH_HOST_ORDER ? __builtin_bswap16(epoch) : epoch);
    append(&input, 4, cluster && seal_error != UETD_SEAL_ERROR_NO_REKEY ? rekey : 0);
    if (long_context) {
        append(&input, 8, address.high);
        append(&input, 8, address.low);
    } else {
        append(&input, 4, packet->tss.sp ? ssi : address.low);
    }
    append(&input, 2,
           seal_error == UETD_SEAL_ERROR_LENGTH_384 ? BLOCKS * BLOCK_SIZE * 8 : OUTPUT_BITS);
    return input;
}

/* OpenSSL 3.0's own SP 800-108 KDF has a 32-bit block counter, where UET has 8 bits. */
bool uetd_kdf_derive(const uint8_t key[UETD_AES_KEY_SIZE], struct uetd_kdf_input input,
                     struct uetd_secret *derived)
{
    uint8_t output[BLOCKS * BLOCK_SIZE];
    bool done = true;
    for (size_t block = 0; block < BLOCKS && done; block++) {
        input.bytes[0] = (uint8_t)(block + 1);
        done =
            EVP_Q_mac(NULL, "CMAC", NULL, "AES-256-CBC", NULL, key, UETD_AES_KEY_SIZE, input.bytes,
                      input.length, output + block * BLOCK_SIZE, BLOCK_SIZE, NULL) != NULL;
    }
    if (done) {
        memcpy(derived->key, output, UETD_AES_KEY_SIZE);
        memcpy(derived->iv_mask, output + UETD_AES_KEY_SIZE, UETD_IV_SIZE);
    }
    OPENSSL_cleanse(output, sizeof output);
    return done;
}
