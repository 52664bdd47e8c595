#include "report/store/secrets.h"

#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_DIGITS = 16
};

static int digit_of(const uint8_t *secret, size_t index)
{
    return index % 2 ? secret[index / 2] & 0xf : secret[index / 2] >> 4;
}

static const char *past_separators(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n:-,\"'");
        if (!strchr("0\\", *text) || !*text || (text[1] != 'x' && text[1] != 'X'))
            return text;
        text += strlen("0x");
    }
}

/* How many characters from here on spell the secret's digits from `first` on; 0 if too few do. */
static size_t spelled(const char *text, const uint8_t *secret, size_t size, size_t first)
{
    const char *end = text;
    size_t index = first;
    for (const char *next = text;
         index < 2 * size && OPENSSL_hexchar2int((unsigned char)*next) == digit_of(secret, index);
         next = past_separators(end), index++)
        end = next + 1;
    return index - first >= LEAST_DIGITS ? (size_t)(end - text) : 0;
}

static bool hide(const uint8_t *secret, size_t size, char *text)
{
    /* An IV mask that was not given is all zeros. */
    if (!secret[0] && memcmp(secret, secret + 1, size - 1) == 0)
        return false;
    bool found = false;
    for (; *text; text++) {
        int digit = OPENSSL_hexchar2int((unsigned char)*text);
        for (size_t first = 0; digit >= 0 && first + LEAST_DIGITS <= 2 * size; first++) {
            size_t length =
                digit == digit_of(secret, first) ? spelled(text, secret, size, first) : 0;
            for (size_t i = 0; i < length; i++)
                text[i] = text[i] == '\n' ? '\n' : '*';
            found |= length != 0;
        }
    }
    return found;
}

bool uetd_secrets_hide(const struct uetd_keys *keys, char *text)
{
    bool found = false;
    for (size_t an = 0; keys && an < UETD_ASSOCIATIONS; an++) {
        found |= hide(keys->secrets[an].key, UETD_AES_KEY_SIZE, text);
        found |= hide(keys->secrets[an].iv_mask, UETD_IV_SIZE, text);
    }
    return found;
}

bool uetd_secrets_hide_json(const struct uetd_keys *keys, json_t *value)
{
    if (!keys)
        return true;
    bool whole = true;
    if (json_is_string(value)) {
        char *text = strdup(json_string_value(value));
        whole = text && (!uetd_secrets_hide(keys, text) || json_string_set(value, text) == 0);
        free(text);
    }
    json_t *member;
    const char *key;
    UETD_JSON_EACH (member, value)
        whole = whole && uetd_secrets_hide_json(keys, member);
    json_object_foreach (value, key, member)
        whole = whole && uetd_secrets_hide_json(keys, member);
    return whole;
}
