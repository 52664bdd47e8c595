#include "base/text.h"

#include "base/array.h"
#include "base/error.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 96
};

void uetd_text_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    UETD_FORMAT(buffer + used, size - used, format);
}

char *uetd_text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Swapped neighbours are the likeliest slip, so they cost less than any other edit. */
static size_t edit_distance(const char *a, const char *b)
{
    enum {
        SWAP = 2,
        EDIT = 3
    };
    size_t columns = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= columns; j++)
        rows[0][j] = j * EDIT;
    size_t i = 1;
    for (; i <= LONGEST_COMPARED && a[i - 1]; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        int letter = uetd_text_fold(a[i - 1]);
        row[0] = i * EDIT;
        for (size_t j = 1; j <= columns; j++) {
            int other = uetd_text_fold(b[j - 1]);
            row[j] = UETD_MIN(above[j - 1] + (letter == other ? 0 : EDIT),
                              UETD_MIN(above[j], row[j - 1]) + EDIT);
            if (i > 1 && j > 1 && letter == uetd_text_fold(b[j - 2]) &&
                other == uetd_text_fold(a[i - 2]))
                row[j] = UETD_MIN(row[j], two_above[j - 2] + SWAP);
        }
    }
    return rows[(i - 1) % 3][columns];
}

void uetd_nearest_offer(struct uetd_nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->typed, name);
    if (!*nearest->name || distance < nearest->distance) {
        snprintf(nearest->name, sizeof nearest->name, "%s", name);
        nearest->distance = distance;
    }
}

bool uetd_nearest_error(const struct uetd_nearest *nearest, const char *kind,
                        struct uetd_error *error)
{
    uetd_error_set(error, "unknown %s '%.80s'", kind, nearest->typed);
    if (*nearest->name)
        uetd_text_append(error->text, sizeof error->text, "; the nearest is '%s'", nearest->name);
    return false;
}

bool uetd_text_choose(const char *word, const char *const *choices, unsigned *index,
                      struct uetd_error *error)
{
    for (*index = 0; choices[*index]; ++*index)
        if (uetd_text_same(word, choices[*index]))
            return true;
    uetd_error_set(error, "'%.80s' is not one of", word);
    for (unsigned i = 0; choices[i]; i++)
        uetd_text_append(error->text, sizeof error->text, "%s %s", i ? "," : "", choices[i]);
    return false;
}
