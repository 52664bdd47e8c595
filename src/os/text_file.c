#include "os/text_file.h"

#include "base/error.h"
#include "os/output.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool starts(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool from_utf16(const uint8_t *bytes, size_t *length, char *text, size_t room)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)bytes;
    char *out = text;
    bool converted = iconv(converter, &in, length, &out, &room) != (size_t)-1;
    iconv_close(converter);
    *length = (size_t)(out - text);
    return converted;
}

/* In place; returns the line of a NUL byte, or 0. */
static unsigned tidy(char *text, size_t length)
{
    static const char mark[] = "\xef\xbb\xbf";
    static const char no_break[] = "\xc2\xa0";
    char *out = text;
    unsigned line = 1;
    for (size_t i = 0; i < length; i++) {
        if (!text[i])
            return line;
        if (starts(text + i, length - i, mark)) {
            i += strlen(mark) - 1;
        } else if (starts(text + i, length - i, no_break)) {
            *out++ = ' ';
            i++;
        } else if (text[i] == '\r' || text[i] == '\n') {
            i += starts(text + i, length - i, "\r\n");
            *out++ = '\n';
            line++;
        } else if (text[i] != '\x1a' || i + 1 < length) { /* DOS ends a file with Ctrl-Z */
            *out++ = text[i];
        }
    }
    *out = '\0';
    return 0;
}

char *uetd_text_file_clean(const char *name, const uint8_t *bytes, size_t length,
                           struct uetd_error *error)
{
    bool utf16 = starts((const char *)bytes, length, "\xff\xfe") ||
                 starts((const char *)bytes, length, "\xfe\xff");
    size_t room = utf16 ? length * 2 : length;
    char *text = malloc(room + 1);
    if (!text) {
        uetd_error_set(error, "%s: out of memory", name);
        return NULL;
    }
    if (!utf16 && length)
        memcpy(text, bytes, length);
    if (utf16 && !from_utf16(bytes, &length, text, room)) {
        uetd_error_set(error, "%s: starts as UTF-16 but is not; save it as UTF-8", name);
    } else {
        unsigned line = tidy(text, length);
        if (!line)
            return text;
        uetd_error_set(error, "%s:%u: holds a NUL byte, so it is not UTF-8 text", name, line);
    }
    free(text);
    return NULL;
}

/* Up to the end, or to somewhere past the limit. It may be a pipe, so its size is not known. */
static uint8_t *read_all(FILE *file, size_t *length)
{
    uint8_t *bytes = NULL;
    for (size_t room = BUFSIZ;; room *= 4) {
        uint8_t *larger = realloc(bytes, room);
        if (!larger) {
            free(bytes);
            return NULL;
        }
        bytes = larger;
        *length += fread(bytes + *length, 1, room - *length, file);
        if (*length < room || *length > UETD_TEXT_FILE_LIMIT)
            return bytes;
    }
}

char *uetd_text_file_read(const char *path, struct uetd_error *error)
{
    uetd_output_protect(path);
    FILE *file = fopen(path, "rbe");
    size_t length = 0;
    uint8_t *bytes = file ? read_all(file, &length) : NULL;
    char *text = NULL;
    if (!bytes || ferror(file))
        uetd_error_set(error, "%s: %s", path, strerror(errno));
    else if (length > UETD_TEXT_FILE_LIMIT)
        uetd_error_set(error, "%s: larger than the limit of %d MiB", path,
                       UETD_TEXT_FILE_LIMIT >> 20);
    else
        text = uetd_text_file_clean(path, bytes, length, error);
    free(bytes);
    if (file)
        fclose(file);
    return text;
}
