/* What the harnesses share. */
#ifndef UETD_FUZZ_HARNESS_H
#define UETD_FUZZ_HARNESS_H

#include <uetdrill/fuzz.h>

#include <string.h>

/* A macro, so that a failure names its line. */
#define REQUIRE(condition)                                                           \
    do {                                                                             \
        if (!(condition)) {                                                          \
            fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
            abort();                                                                 \
        }                                                                            \
    } while (0)

/* In an allocation of its own, so that a sanitizer sees a read past its end. */
static inline uint8_t *harness_copy(const uint8_t *bytes, size_t length)
{
    uint8_t *copy = malloc(length);
    REQUIRE(copy);
    return memcpy(copy, bytes, length);
}

/* How the packet harnesses carry UET: format.c. */
extern const struct uetd_fuzz_format harness_format;

#endif
