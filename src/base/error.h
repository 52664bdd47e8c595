#ifndef UETD_BASE_ERROR_H
#define UETD_BASE_ERROR_H

#include <uetdrill/base.h>

UETD_PRINTF(2, 3) void uetd_error_set(struct uetd_error *error, const char *format, ...);

/* Puts a place, such as "nic.ini:7: ", before the text that is already there. */
UETD_PRINTF(2, 3) void uetd_error_prefix(struct uetd_error *error, const char *format, ...);

/* For guards: `return UETD_FAIL(error, "...")`. A macro, so that compilers see the false. */
#define UETD_FAIL(error, ...) (uetd_error_set(error, __VA_ARGS__), false)
#define UETD_FAIL_MEMORY(error) UETD_FAIL(error, "out of memory")

/* The same for a cause that is already there: it only gets a place before it. */
#define UETD_FAIL_PREFIX(error, ...) (uetd_error_prefix(error, __VA_ARGS__), false)

/* Zeroed memory to free(). NULL, with the error set, when it runs out. */
UETD_MUST_USE void *uetd_allocate(size_t size, struct uetd_error *error);

#endif
