#include "profile/tss_key_file.h"

#include "base/error.h"
#include "base/text.h"
#include "os/text_file.h"

#include <errno.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>

enum {
    FILE_LIMIT = 16384
};

enum key_entry {
    KEY0,
    KEY1,
    IV_MASK0,
    IV_MASK1,
    FORMAT_VERSION,
    ENTRY_COUNT
};

static const char *const names[ENTRY_COUNT] = {"key0", "key1", "iv_mask0", "iv_mask1", "version"};

/* Hex digits, perhaps quoted, grouped or after 0x. */
static bool read_hex(const char *text, uint8_t *bytes, size_t size, struct uetd_error *error)
{
    size_t digits = 0;
    memset(bytes, 0, size);
    for (; *text; text++) {
        int value = OPENSSL_hexchar2int((unsigned char)*text);
        if (digits % 2 == 0 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
            text++;
        else if (value < 0 && !strchr(" \t:-,\"'", *text))
            return UETD_FAIL(error, "has a character that is no hex digit, after %zu that are",
                             digits);
        else if (value >= 0 && digits++ < size * 2)
            bytes[(digits - 1) / 2] = (uint8_t)(bytes[(digits - 1) / 2] << 4 | value);
    }
    return digits == size * 2 || UETD_FAIL(error, "has %zu hex digits, not %zu", digits, size * 2);
}

static bool is_one(const char *text)
{
    return strcmp(text, "1") == 0 || strcmp(text, "\"1\"") == 0 || strcmp(text, "'1'") == 0;
}

static bool read_value(enum key_entry entry, char *value, struct uetd_keys *keys,
                       struct uetd_error *error)
{
    if (entry == FORMAT_VERSION)
        return is_one(uetd_text_trim(value)) ||
               UETD_FAIL(error, "is not 1, the only one that this uetdrill reads");
    if (entry >= IV_MASK0)
        return read_hex(value, keys->secrets[entry - IV_MASK0].iv_mask, UETD_IV_SIZE, error);
    keys->present[entry] = true;
    return read_hex(value, keys->secrets[entry].key, UETD_AES_KEY_SIZE, error);
}

static bool read_line(char *line, bool seen[ENTRY_COUNT], struct uetd_keys *keys,
                      struct uetd_error *error)
{
    line[strcspn(line, "#;")] = '\0';
    if (!*uetd_text_trim(line))
        return true;
    char *value = line;
    const char *name = uetd_text_trim(strsep(&value, "=:"));
    for (enum key_entry entry = 0; value && entry < ENTRY_COUNT; entry++) {
        if (!uetd_text_same(name, names[entry]))
            continue;
        if (seen[entry])
            return UETD_FAIL(error, "%s is given twice", names[entry]);
        seen[entry] = true;
        return read_value(entry, value, keys, error) ||
               UETD_FAIL_PREFIX(error, "%s ", names[entry]);
    }
    return UETD_FAIL(error, "not NAME = VALUE, with version, key0, key1, iv_mask0 or iv_mask1");
}

static bool read_lines(const char *path, char *text, struct uetd_keys *keys,
                       struct uetd_error *error)
{
    bool seen[ENTRY_COUNT] = {0};
    for (unsigned number = 1; text; number++)
        if (!read_line(strsep(&text, "\n"), seen, keys, error))
            return UETD_FAIL_PREFIX(error, "%s:%u: ", path, number);
    for (unsigned an = 0; an < UETD_ASSOCIATIONS; an++)
        if (seen[IV_MASK0 + an] && !seen[KEY0 + an])
            return UETD_FAIL(error, "%s: has iv_mask%u but no key%u", path, an, an);
    return seen[KEY0] || seen[KEY1] || UETD_FAIL(error, "%s: has neither key0 nor key1", path);
}

/* Unbuffered, so that stdio keeps no copy. */
static char *read_text(const char *path, struct uetd_error *error)
{
    uint8_t bytes[FILE_LIMIT + 1];
    FILE *file = fopen(path, "rbe");
    bool open = file && setvbuf(file, NULL, _IONBF, 0) == 0;
    size_t length = open ? fread(bytes, 1, sizeof bytes, file) : 0;
    char *text = NULL;
    if (!open || ferror(file))
        uetd_error_set(error, "%s: %s", path, strerror(errno));
    else if (length > FILE_LIMIT)
        uetd_error_set(error, "%s: too large for a key file", path);
    else
        text = uetd_text_file_clean(path, bytes, length, error);
    if (file)
        fclose(file);
    explicit_bzero(bytes, sizeof bytes);
    return text;
}

bool uetd_key_file_read(const char *path, struct uetd_keys *keys, struct uetd_error *error)
{
    char *text = read_text(path, error);
    if (!text)
        return false;
    *keys = (struct uetd_keys){0};
    bool done = read_lines(path, text, keys, error);
    explicit_bzero(text, malloc_usable_size(text));
    free(text);
    if (!done)
        explicit_bzero(keys, sizeof *keys);
    return done;
}
