#include "device/guarded.h"

#include "base/array.h"
#include "device/verbs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LEAST_MARGIN = 2 * UETD_BUFFER_GUARD,
    LEAST_MAPPED = 1 << 20,
    GUARD_PATTERN = 0x6a7d,
};

/* It stands before the first guard. */
struct allocation {
    void *start;
    size_t mapped_size; /* 0 if it is from the heap */
    uint64_t length;
};

static const struct allocation *allocation_of(const uint8_t *bytes)
{
    return (const void *)(bytes - LEAST_MARGIN);
}

static void *map_zeros(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

uint8_t *uetd_guarded_new(uint64_t length, size_t alignment, uint32_t pattern)
{
    if (length > UETD_MIN(UETD_LONGEST_BUFFER, (uint64_t)SIZE_MAX / 2))
        return NULL;
    size_t margin = UETD_MAX(alignment, (size_t)LEAST_MARGIN);
    size_t size = margin + (size_t)length + UETD_BUFFER_GUARD + UETD_BUFFER_SPARE;
    struct allocation allocation = {.length = length};
    if (!pattern && length >= LEAST_MAPPED) {
        allocation.start = map_zeros(size);
        allocation.mapped_size = size;
    } else if (posix_memalign(&allocation.start, UETD_MAX(alignment, sizeof(void *)), size) != 0) {
        return NULL;
    }
    if (!allocation.start)
        return NULL;
    uint8_t *bytes = (uint8_t *)allocation.start + margin;
    memcpy(bytes - LEAST_MARGIN, &allocation, sizeof allocation);
    uetd_pattern_fill(GUARD_PATTERN, 0, bytes - UETD_BUFFER_GUARD, UETD_BUFFER_GUARD);
    memcpy(bytes + length, bytes - UETD_BUFFER_GUARD, UETD_BUFFER_GUARD);
    if (pattern)
        uetd_pattern_fill(pattern, 0, bytes, (size_t)length);
    else if (!allocation.mapped_size)
        memset(bytes, 0, (size_t)length);
    return bytes;
}

void uetd_guarded_free(uint8_t *bytes)
{
    if (!bytes)
        return;
    struct allocation allocation = *allocation_of(bytes);
    if (allocation.mapped_size)
        munmap(allocation.start, allocation.mapped_size);
    else
        free(allocation.start);
}

struct uetd_overrun uetd_guarded_check(const uint8_t *bytes, uint32_t id)
{
    uint8_t guard[UETD_BUFFER_GUARD];
    uetd_pattern_fill(GUARD_PATTERN, 0, guard, sizeof guard);
    if (memcmp(bytes - UETD_BUFFER_GUARD, guard, sizeof guard) != 0)
        return (struct uetd_overrun){id, true};
    if (memcmp(bytes + allocation_of(bytes)->length, guard, sizeof guard) != 0)
        return (struct uetd_overrun){id, false};
    return (struct uetd_overrun){0};
}
