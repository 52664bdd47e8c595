/* gzip and zstd, known by their magic numbers and unpacked piece by piece. */
#ifndef UETD_CAPTURE_DECOMPRESS_H
#define UETD_CAPTURE_DECOMPRESS_H

#include "base/cursor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    UETD_COMPRESSION_MAGIC = 4
};

struct uetd_decompressor {
    ZSTD_DStream *zstd; /* NULL: gzip */
    z_stream gzip;
    bool whole; /* the bytes so far end where a compressed stream may end */
};

/* From a file's first four bytes. *decompressor is NULL if they show no compression. */
UETD_MUST_USE bool uetd_decompressor_new(const uint8_t magic[UETD_COMPRESSION_MAGIC],
                                         struct uetd_decompressor **decompressor,
                                         struct uetd_error *error);
void uetd_decompressor_free(struct uetd_decompressor *decompressor);

/* Takes what it can from `packed`. *length is the room at `plain`, then what was put there. */
UETD_MUST_USE bool uetd_decompress(struct uetd_decompressor *decompressor,
                                   struct uetd_cursor *packed, uint8_t *plain, size_t *length,
                                   struct uetd_error *error);

#endif
