#include "report/store/key_material.h"

#include "base/error.h"
#include "base/text.h"
#include "codec/domain.h"
#include "os/text_file.h"
#include "report/store/files.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdlib.h>

enum {
    LARGEST_KEY_FILE = 65536,
    BLOCK = 2 * LARGEST_KEY_FILE,
    OVERLAP = 64 /* of two blocks, so that no mark falls between them */
};

static bool is_der_key(const char *bytes, size_t length)
{
    const unsigned char *next = (const unsigned char *)bytes;
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &next, (long)length);
    bool found = key != NULL;
    EVP_PKEY_free(key);
    ERR_clear_error();
    return found;
}

/* "key0 = ...", also in a comment, with at least as many hex digits as a key has. */
static bool is_tss_key_line(char *line)
{
    const char *name = strsep(&line, "=:");
    if (!line || (!strcasestr(name, "key0") && !strcasestr(name, "key1")))
        return false;
    size_t digits = 0;
    for (; *line && (isxdigit((unsigned char)*line) || strchr(" \t:-,\"'xX", *line)); line++)
        digits += isxdigit((unsigned char)*line) != 0;
    return digits / 2 >= UETD_AES_KEY_SIZE;
}

static const char *material_in_text(const char *bytes, size_t length)
{
    struct uetd_error ignored;
    char *text = uetd_text_file_clean("", (const uint8_t *)bytes, length, &ignored);
    const char *found = NULL;
    if (text && strstr(text, "PRIVATE KEY-----"))
        found = "a private key";
    for (char *rest = text; rest && !found;)
        if (is_tss_key_line(strsep(&rest, "\n")))
            found = "TSS keys";
    free(text);
    return found;
}

const char *uetd_key_material_in(const char *bytes, size_t length)
{
    static const char mark[] = "PRIVATE KEY-----";
    if (memmem(bytes, length, mark, strlen(mark)))
        return "a private key";
    if (!length || length > LARGEST_KEY_FILE)
        return NULL;
    if (is_der_key(bytes, length))
        return "a private key";
    return material_in_text(bytes, length);
}

static const char *material_in_stream(FILE *stream)
{
    char block[BLOCK];
    for (size_t kept = 0;; kept = OVERLAP) {
        size_t length = kept + fread(block + kept, 1, BLOCK - kept, stream);
        const char *found = uetd_key_material_in(block, length);
        if (found || length < BLOCK)
            return found;
        memmove(block, block + BLOCK - OVERLAP, OVERLAP);
    }
}

bool uetd_key_material_refuse(const char *path, struct uetd_error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return uetd_file_blame(path, error);
    const char *found = material_in_stream(stream);
    bool read = !ferror(stream) || uetd_file_blame(path, error);
    fclose(stream);
    if (found)
        return UETD_FAIL(error, "%.300s holds %s, which would be handed over with the report", path,
                         found);
    return read;
}
