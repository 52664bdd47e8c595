/* From a domain's configured key to the key and IV mask of one packet (TSS-020 to TSS-026). */
#ifndef UETD_CODEC_KDF_H
#define UETD_CODEC_KDF_H

#include "codec/domain.h"
#include "codec/seal_error.h"

#include <uetdrill/packet.h>

enum {
    UETD_KDF_INPUT_LIMIT = 32
};

/* What the CMAC takes for the first block. Nothing in it is secret. */
struct uetd_kdf_input {
    uint8_t length; /* 0: direct mode, which derives nothing */
    uint8_t bytes[UETD_KDF_INPUT_LIMIT];
};

struct uetd_kdf_input uetd_kdf_input(const struct uetd_domain *domain,
                                     const struct uetd_packet *packet,
                                     enum uetd_seal_error seal_error);

/* False if OpenSSL fails. */
UETD_MUST_USE bool uetd_kdf_derive(const uint8_t key[UETD_AES_KEY_SIZE],
                                   struct uetd_kdf_input input, struct uetd_secret *derived);

#endif
