#include "capture/decompress.h"

#include "base/array.h"
#include "base/error.h"

#include <stdlib.h>

enum {
    GZIP_WRAPPER = 16 /* added to zlib's window size */
};

static bool is_zstd(const uint8_t *magic)
{
    uint32_t word = __builtin_bswap32((uint32_t)uetd_load(magic, UETD_COMPRESSION_MAGIC));
    return word == ZSTD_MAGICNUMBER ||
           (word & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool refuse_others(const uint8_t *magic, struct uetd_error *error)
{
    static const struct {
        const char *magic, *tool;
    } others[] = {{"\3757zX", "xz"}, {"BZh", "bzip2"}, {"\004\042M\030", "lz4"}};
    for (size_t i = 0; i < UETD_COUNT(others); i++)
        if (memcmp(magic, others[i].magic, strlen(others[i].magic)) == 0)
            return UETD_FAIL(error, "only gzip and zstd are unpacked; pipe it through `%s -dc`",
                             others[i].tool);
    return true;
}

bool uetd_decompressor_new(const uint8_t magic[UETD_COMPRESSION_MAGIC],
                           struct uetd_decompressor **decompressor, struct uetd_error *error)
{
    *decompressor = NULL;
    bool gzip = memcmp(magic, "\037\213", 2) == 0;
    if (!gzip && !is_zstd(magic))
        return refuse_others(magic, error);
    struct uetd_decompressor *made = calloc(1, sizeof *made);
    if (made && (gzip ? inflateInit2(&made->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK
                      : (made->zstd = ZSTD_createDStream()) != NULL)) {
        *decompressor = made;
        return true;
    }
    free(made);
    return UETD_FAIL_MEMORY(error);
}

void uetd_decompressor_free(struct uetd_decompressor *decompressor)
{
    if (decompressor && decompressor->zstd)
        ZSTD_freeDStream(decompressor->zstd);
    else if (decompressor)
        inflateEnd(&decompressor->gzip);
    free(decompressor);
}

static bool unpack_gzip(struct uetd_decompressor *decompressor, struct uetd_cursor *packed,
                        uint8_t *plain, size_t *length, struct uetd_error *error)
{
    z_stream *stream = &decompressor->gzip;
    /* One file may hold several members, and zeros that pad it to a block. */
    if (decompressor->whole) {
        while (uetd_cursor_left(packed) && !packed->bytes[packed->offset])
            packed->offset++;
        if (!uetd_cursor_left(packed)) {
            *length = 0;
            return true;
        }
        inflateReset(stream);
    }
    stream->next_in = packed->bytes + packed->offset;
    stream->avail_in = (uInt)UETD_MIN(uetd_cursor_left(packed), UINT32_MAX);
    stream->next_out = plain;
    stream->avail_out = (uInt)UETD_MIN(*length, UINT32_MAX);
    int result = inflate(stream, Z_NO_FLUSH);
    packed->offset = (size_t)(stream->next_in - packed->bytes);
    *length = (size_t)(stream->next_out - plain);
    decompressor->whole = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR ||
           UETD_FAIL(error, "damaged gzip data: %s", stream->msg ? stream->msg : zError(result));
}

bool uetd_decompress(struct uetd_decompressor *decompressor, struct uetd_cursor *packed,
                     uint8_t *plain, size_t *length, struct uetd_error *error)
{
    if (!decompressor->zstd)
        return unpack_gzip(decompressor, packed, plain, length, error);
    ZSTD_outBuffer out = {plain, *length, 0};
    ZSTD_inBuffer in = {packed->bytes, packed->length, packed->offset};
    size_t result = ZSTD_decompressStream(decompressor->zstd, &out, &in);
    if (out.pos || in.pos != packed->offset)
        decompressor->whole = result == 0;
    packed->offset = in.pos;
    *length = out.pos;
    return !ZSTD_isError(result) ||
           UETD_FAIL(error, "zstd cannot unpack it: %s", ZSTD_getErrorName(result));
}
