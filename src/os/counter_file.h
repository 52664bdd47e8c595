/* One record of used TSS counters, as a text file of ranges. It is locked while it is open. */
#ifndef UETD_OS_COUNTER_FILE_H
#define UETD_OS_COUNTER_FILE_H

#include "base/array.h"

#include <limits.h>

/* The packets that would share IVs if they shared counters. */
struct uetd_counter_space {
    uint64_t key; /* a digest of it */
    uint32_t source;
    uint16_t epoch;
};

struct uetd_counter_range {
    struct uetd_counter_space space;
    uint64_t first, end;
};

struct uetd_counter_file {
    char path[PATH_MAX];
    int lock;
    bool writable;
    UETD_ARRAY(struct uetd_counter_range) ranges;
};

static inline bool uetd_counter_space_equal(struct uetd_counter_space a,
                                            struct uetd_counter_space b)
{
    return a.key == b.key && a.source == b.source && a.epoch == b.epoch;
}

/*
 * Waits for other processes, then reads it. One that cannot be made is empty and not `writable`.
 * False if it is damaged. Close it either way.
 */
UETD_MUST_USE bool uetd_counter_file_open(struct uetd_counter_file *file, const char *path,
                                          struct uetd_error *error);

/* Joins the range with those that it touches, and returns only once that is on the disk. */
UETD_MUST_USE bool uetd_counter_file_add(struct uetd_counter_file *file,
                                         struct uetd_counter_range range, struct uetd_error *error);

void uetd_counter_file_close(struct uetd_counter_file *file);

#endif
