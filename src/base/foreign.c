#include "base/foreign.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    ESCAPE_SIZE = sizeof "\\xNN" - 1
};

/* The length of the UTF-8 character that starts the text; 0 if none does. */
static size_t read_character(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    size_t length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= least[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

/* What steers a terminal, breaks or reverses a line, or is forbidden in XML. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

void uetd_foreign_print(FILE *stream, const char *text, enum uetd_quoting quoting)
{
    while (*text) {
        uint32_t code;
        size_t length = read_character(text, &code);
        bool spacing = quoting == UETD_QUOTE_LISTING && (code == '\n' || code == '\t');
        if (!length || (is_control(code) && !spacing)) {
            fprintf(stream, "\\x%02x", (uint8_t)*text++);
            continue;
        }
        if (quoting >= UETD_QUOTE_XML && strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else if (quoting == UETD_QUOTE_TAP && *text == '#')
            fputs("\\x23", stream);
        else
            fwrite(text, 1, length, stream);
        text += length;
    }
}

void uetd_foreign_line(FILE *stream, const char *format, ...)
{
    char line[2 * PATH_MAX];
    UETD_FORMAT(line, sizeof line, format);
    uetd_foreign_print(stream, line, UETD_QUOTE_LINE);
    fputc('\n', stream);
}

char *uetd_foreign_utf8(const char *text)
{
    char *clean = malloc(strlen(text) * ESCAPE_SIZE + 1);
    if (!clean)
        return NULL;
    size_t used = 0;
    while (*text) {
        uint32_t code;
        size_t length = read_character(text, &code);
        if (length) {
            memcpy(clean + used, text, length);
            used += length;
            text += length;
        } else {
            snprintf(clean + used, ESCAPE_SIZE + 1, "\\x%02x", (uint8_t)*text++);
            used += ESCAPE_SIZE;
        }
    }
    clean[used] = '\0';
    return clean;
}
