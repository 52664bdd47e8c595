/*
 * The contents of a buffer of any size. It starts as a pattern, and only the pages that change take
 * memory. A byte may be unknown, and then agrees with everything.
 */
#ifndef UETD_SCOREBOARD_IMAGE_H
#define UETD_SCOREBOARD_IMAGE_H

#include "base/table.h"

enum {
    UETD_IMAGE_PAGE = 1024
};

/* Zeroed but for the pattern is untouched. */
struct uetd_image {
    uint32_t pattern;
    struct uetd_table pages;
};

struct uetd_wrong_bytes {
    uint64_t count;  /* of bytes that differ */
    uint64_t offset; /* of the first */
    uint8_t expected, seen;
};

/* NULL bytes make the span unknown. False when memory runs out. */
UETD_MUST_USE bool uetd_image_write(struct uetd_image *image, uint64_t offset, const uint8_t *bytes,
                                    uint64_t length);

/* Fills `bytes`, and returns whether all of them are known. */
bool uetd_image_read(const struct uetd_image *image, uint64_t offset, uint8_t *bytes,
                     size_t length);

/* Adds to *difference the known bytes that differ from `seen`. */
void uetd_image_compare(const struct uetd_image *image, uint64_t offset, const uint8_t *seen,
                        size_t length, struct uetd_wrong_bytes *difference);

/* The same for plain bytes, which stand at `offset`. */
void uetd_bytes_compare(const uint8_t *expected, uint64_t offset, const uint8_t *seen,
                        size_t length, struct uetd_wrong_bytes *difference);

/* The offset of each page that was written, in no order. Start with *position 0. */
UETD_MUST_USE bool uetd_image_next_page(const struct uetd_image *image, size_t *position,
                                        uint64_t *offset);

void uetd_image_free(struct uetd_image *image);

#endif
