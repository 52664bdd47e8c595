#include "base/error.h"

#include "base/text.h"

#include <stdlib.h>

void uetd_error_set(struct uetd_error *error, const char *format, ...)
{
    struct uetd_error written; /* an argument may be the error's own text */
    UETD_FORMAT(written.text, sizeof written.text, format);
    *error = written;
}

void *uetd_allocate(size_t size, struct uetd_error *error)
{
    void *bytes = calloc(1, size);
    if (!bytes)
        uetd_error_set(error, "out of memory");
    return bytes;
}

void uetd_error_prefix(struct uetd_error *error, const char *format, ...)
{
    struct uetd_error cause = *error;
    UETD_FORMAT(error->text, sizeof error->text, format);
    uetd_text_append(error->text, sizeof error->text, "%s", cause.text);
}
