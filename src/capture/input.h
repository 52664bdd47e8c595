/*
 * A window that moves over the bytes of a file, a pipe or memory. A plain file is mapped, and its
 * pages are given back behind the window; everything else is read, and unpacked if need be.
 */
#ifndef UETD_CAPTURE_INPUT_H
#define UETD_CAPTURE_INPUT_H

#include "capture/decompress.h"

struct uetd_input {
    const char *name;          /* borrowed */
    struct uetd_cursor window; /* the caller moves its offset past what it has used */
    uint64_t size;             /* of the file as stored; 0 if it is not known */
    bool failed;               /* no more bytes come, and `error` says why */
    bool cut;                  /* a compressed stream lacks its end */
    struct uetd_error error;
    uint8_t *map; /* NULL unless the file is mapped; the window then starts here */

    /* The rest is private. */
    uint64_t start; /* position of the window's first byte among the plain bytes */
    int descriptor;
    size_t released;
    uint8_t *buffer;
    size_t capacity;
    struct uetd_decompressor *decompressor;
    struct uetd_cursor packed; /* bytes that were read but are not yet in the window */
    uint8_t *packed_buffer;
    uint64_t taken; /* of the stored bytes */
};

/* "-" is standard input. NULL on an error, which names the file. */
UETD_MUST_USE struct uetd_input *uetd_input_open(const char *path, struct uetd_error *error);

/* The bytes must outlive it. */
UETD_MUST_USE struct uetd_input *uetd_input_from_memory(const char *name, const uint8_t *bytes,
                                                        size_t length, struct uetd_error *error);
void uetd_input_close(struct uetd_input *input);

/*
 * Tries to have `count` bytes in the window; false if fewer are left. Earlier pointers die. A
 * signal that interrupts a read ends the input.
 */
bool uetd_input_fill(struct uetd_input *input, size_t count);

/* The next `count` bytes, without moving on; NULL if fewer are left. */
static inline const uint8_t *uetd_input_peek(struct uetd_input *input, size_t count)
{
    if (count > uetd_cursor_left(&input->window) && !uetd_input_fill(input, count))
        return NULL;
    return input->window.bytes + input->window.offset;
}

/* Of the next byte, among the plain bytes. */
static inline uint64_t uetd_input_position(const struct uetd_input *input)
{
    return input->start + input->window.offset;
}

/* How much of the file was read, from 0 to 1; negative if its size is not known. */
double uetd_input_share(const struct uetd_input *input);

#endif
