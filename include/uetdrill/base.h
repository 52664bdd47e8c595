/* Types that every part of the uetdrill API shares. */
#ifndef UETDRILL_BASE_H
#define UETDRILL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UETD_MUST_USE __attribute__((warn_unused_result))
#define UETD_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Nanoseconds, as an instant or a span. The caller chooses the clock. */
typedef uint64_t uetd_time;
#define UETD_US UINT64_C(1000)
#define UETD_MS UINT64_C(1000000)
#define UETD_SECOND UINT64_C(1000000000)
#define UETD_NEVER UINT64_MAX

/* A function that can fail returns false or NULL, and says why in a buffer that the caller owns. */
struct uetd_error {
    char text[512];
};

/* A value of up to 128 bits. An IPv4 address is the low 32. */
struct uetd_wide {
    uint64_t high;
    uint64_t low;
};

static inline bool uetd_wide_equal(struct uetd_wide a, struct uetd_wide b)
{
    return a.high == b.high && a.low == b.low;
}

#endif
