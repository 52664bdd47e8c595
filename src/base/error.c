#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void uetd_error_set(struct uetd_error *error, const char *format, ...)
{
    struct uetd_error written; /* an argument may be the error's own text */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.text, sizeof written.text, format, arguments);
    va_end(arguments);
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
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    uetd_text_append(error->text, sizeof error->text, "%s", cause.text);
}
