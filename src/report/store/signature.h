/* Ed25519 and SHA-256, through OpenSSL. */
#ifndef UETD_REPORT_STORE_SIGNATURE_H
#define UETD_REPORT_STORE_SIGNATURE_H

#include <uetdrill/base.h>

#include <openssl/evp.h>

enum {
    UETD_SIGNATURE_SIZE = 64,
    UETD_DIGEST_DIGITS = 64
};

/* From PEM; a private key does for a public one. NULL on an error. Free with EVP_PKEY_free. */
UETD_MUST_USE EVP_PKEY *uetd_key_read(const char *path, bool private, struct uetd_error *error);

UETD_MUST_USE bool uetd_sign(EVP_PKEY *key, const char *text, size_t length,
                             uint8_t signature[UETD_SIGNATURE_SIZE], struct uetd_error *error);
bool uetd_signature_fits(EVP_PKEY *key, const char *text, size_t length,
                         const uint8_t signature[UETD_SIGNATURE_SIZE]);

UETD_MUST_USE bool uetd_digest_file(const char *folder, const char *name,
                                    char hex[UETD_DIGEST_DIGITS + 1], struct uetd_error *error);

#endif
