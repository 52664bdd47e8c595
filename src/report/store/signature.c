#include "report/store/signature.h"

#include "base/error.h"
#include "report/store/files.h"

#include <openssl/pem.h>

enum {
    KEY_FILE_LIMIT = 1 << 14,
    READ_BLOCK = 1 << 16
};

/* OpenSSL asks on the terminal for the pass phrase of a key that has one. */
static EVP_PKEY *parse_key(const char *text, size_t length, bool private)
{
    BIO *source = BIO_new_mem_buf(text, (int)length);
    EVP_PKEY *key = !source   ? NULL
                    : private ? PEM_read_bio_PrivateKey(source, NULL, NULL, NULL)
                              : PEM_read_bio_PUBKEY(source, NULL, NULL, NULL);
    BIO_free(source);
    return key;
}

EVP_PKEY *uetd_key_read(const char *path, bool private, struct uetd_error *error)
{
    /* It may be a pipe from a store of secrets, so it is read once. */
    char text[KEY_FILE_LIMIT];
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(text, 1, sizeof text, file) : 0;
    bool read = (file && !ferror(file)) || uetd_file_blame(path, error);
    if (file)
        fclose(file);
    EVP_PKEY *key = read && !private ? parse_key(text, length, false) : NULL;
    if (read && !key)
        key = parse_key(text, length, true);
    OPENSSL_cleanse(text, length);
    if (key && EVP_PKEY_is_a(key, "ED25519"))
        return key;
    if (key)
        uetd_error_set(error, "%s: a key of type %s, not Ed25519", path,
                       EVP_PKEY_get0_type_name(key));
    else if (read && private)
        uetd_error_set(error,
                       "%s: no private key in PEM, or a wrong pass phrase; `openssl genpkey "
                       "-algorithm ed25519` makes one",
                       path);
    else if (read)
        uetd_error_set(error, "%s: no public key in PEM", path);
    EVP_PKEY_free(key);
    return NULL;
}

bool uetd_sign(EVP_PKEY *key, const char *text, size_t length,
               uint8_t signature[UETD_SIGNATURE_SIZE], struct uetd_error *error)
{
    size_t size = UETD_SIGNATURE_SIZE;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = context && EVP_DigestSignInit(context, NULL, NULL, NULL, key) == 1 &&
                EVP_DigestSign(context, signature, &size, (const uint8_t *)text, length) == 1;
    EVP_MD_CTX_free(context);
    return done || UETD_FAIL(error, "OpenSSL could not sign");
}

bool uetd_signature_fits(EVP_PKEY *key, const char *text, size_t length,
                         const uint8_t signature[UETD_SIGNATURE_SIZE])
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool fits = context && EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
                EVP_DigestVerify(context, signature, UETD_SIGNATURE_SIZE, (const uint8_t *)text,
                                 length) == 1;
    EVP_MD_CTX_free(context);
    return fits;
}

static bool digest_stream(FILE *file, uint8_t digest[EVP_MAX_MD_SIZE])
{
    uint8_t block[READ_BLOCK];
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL) == 1;
    for (size_t length; done && (length = fread(block, 1, sizeof block, file));)
        done = EVP_DigestUpdate(context, block, length) == 1;
    done = done && EVP_DigestFinal_ex(context, digest, NULL) == 1;
    EVP_MD_CTX_free(context);
    return done;
}

bool uetd_digest_file(const char *folder, const char *name, char hex[UETD_DIGEST_DIGITS + 1],
                      struct uetd_error *error)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    struct uetd_path path = uetd_path_in(folder, name);
    FILE *file = fopen(path.text, "rbe");
    if (!file)
        return uetd_file_blame(path.text, error);
    bool done = (digest_stream(file, digest) || UETD_FAIL(error, "OpenSSL has no SHA-256")) &&
                (!ferror(file) || uetd_file_blame(path.text, error));
    fclose(file);
    for (size_t i = 0; done && i < UETD_DIGEST_DIGITS / 2; i++)
        snprintf(hex + 2 * i, sizeof "00", "%02x", digest[i]);
    return done;
}
