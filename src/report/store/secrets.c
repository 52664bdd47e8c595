#include "report/store/secrets.h"

#include "base/array.h"
#include "base/ini.h"
#include "base/text.h"
#include "profile/option.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <stdio.h>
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

/* Of a line that is no command: up to its comment, which cannot start within quotes. */
static int length_before_comment(const char *line, size_t value_start)
{
    const char *next = line + value_start;
    const char *closing = *next == '"' || *next == '\'' ? strchr(next + 1, *next) : NULL;
    if (closing)
        next = closing;
    while (*next && !(strchr(";#", *next) && isspace((unsigned char)next[-1])))
        next++;
    while (*next && isspace((unsigned char)next[-1]))
        next--;
    return (int)(next - line);
}

/* `cut` is a copy of the line, which `parts` point into. */
static void print_key(FILE *stream, const char *line, const char *cut, const char *section,
                      struct uetd_ini_line parts)
{
    char name[128];
    struct uetd_key_place place = {0};
    struct uetd_error unknown;
    snprintf(name, sizeof name, "%.50s.%.70s", section, parts.name);
    if (!uetd_text_same(parts.name, "version") && !uetd_key_find(name, &place, &unknown))
        return;
    if (place.key && place.key->type == UETD_SETTING_COMMAND)
        fprintf(stream, "# %s is left out", place.key->name);
    else
        fprintf(stream, "%.*s", length_before_comment(line, (size_t)(parts.value - cut)), line);
}

/* Each line keeps its number. */
static void print_bare(FILE *stream, char *lines, char *copy)
{
    const char *section = "";
    while (lines) {
        const char *line = strsep(&lines, "\n");
        char *cut = strsep(&copy, "\n");
        struct uetd_ini_line parts = uetd_ini_split(cut);
        if (parts.kind == UETD_INI_SECTION) {
            section = parts.name;
            fprintf(stream, "[%s]", section);
        } else if (parts.kind == UETD_INI_KEY) {
            print_key(stream, line, cut, section, parts);
        }
        if (lines)
            fputc('\n', stream);
    }
}

char *uetd_secrets_bare_profile(const char *text)
{
    char *bare = NULL;
    size_t length;
    char *lines = strdup(text);
    char *copy = strdup(text);
    FILE *stream = lines && copy ? open_memstream(&bare, &length) : NULL;
    if (stream) {
        print_bare(stream, lines, copy);
        fclose(stream);
    }
    free(lines);
    free(copy);
    return bare;
}

bool uetd_secrets_cut_quote(char *message)
{
    static const char *const leads[] = {"the last output was '", "sent '", "it said '",
                                        "answered '", ", after '"};
    static const char left_out[] = "...'";
    char *first = NULL;
    for (size_t i = 0; i < UETD_COUNT(leads); i++) {
        char *lead = strstr(message, leads[i]);
        if (lead && (!first || lead + strlen(leads[i]) < first))
            first = lead + strlen(leads[i]);
    }
    if (!first)
        return false;
    size_t room = UETD_MIN(strlen(first), strlen(left_out));
    memcpy(first, left_out + strlen(left_out) - room, room + 1);
    return true;
}
