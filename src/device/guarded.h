/*
 * The memory of an upper side's buffer. Guard bytes stand on both sides of it, so that a device
 * which leaves the buffer leaves a trace. A long buffer of zeros takes memory only where it is
 * used.
 */
#ifndef UETD_DEVICE_GUARDED_H
#define UETD_DEVICE_GUARDED_H

#include <uetdrill/base.h>

enum {
    UETD_BUFFER_GUARD = 64,
    UETD_BUFFER_SPARE = 32, /* after the second guard, for the owner's own use */
};

/* A region beyond this is sparse: it starts as zeros, and nobody fills or reads all of it. */
#define UETD_LONGEST_DENSE (UINT64_C(256) << 20)
#define UETD_LONGEST_BUFFER (UINT64_C(64) << 30)

/* The guard of a buffer that has changed. An id of 0 means none. */
struct uetd_overrun {
    uint32_t id;
    bool before; /* else the one behind it */
};

/*
 * Bytes that hold the pattern. `alignment` is a power of two, and no more than a page. NULL if
 * there is no memory, or the length is beyond UETD_LONGEST_BUFFER.
 */
UETD_MUST_USE uint8_t *uetd_guarded_new(uint64_t length, size_t alignment, uint32_t pattern);
void uetd_guarded_free(uint8_t *bytes);

/* What has become of the guards of the buffer `id`. */
struct uetd_overrun uetd_guarded_check(const uint8_t *bytes, uint32_t id);

#endif
