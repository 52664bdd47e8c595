#include "capture/input.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAP_STEP = 2 << 20, /* a multiple of every page size */
    MAP_LAG = 6 << 20,  /* bytes behind the window that other threads may still be reading */
    READ_STEP = 256 << 10,
};

/* Shows the next stretch of a mapped file, and gives back the pages that lie behind. */
static bool slide_map(struct uetd_input *input, size_t count)
{
    struct uetd_cursor *window = &input->window;
    size_t behind = (window->offset - UETD_MIN(window->offset, MAP_LAG)) / MAP_STEP * MAP_STEP;
    if (behind > input->released)
        madvise(input->map + input->released, behind - input->released, MADV_DONTNEED);
    input->released = behind;
    size_t end = (window->offset + count + MAP_STEP - 1) / MAP_STEP * MAP_STEP;
    window->length = UETD_MIN(end, (size_t)input->size);
    return uetd_cursor_left(window) >= count;
}

/* Adds to the packed bytes that wait; false at the end of the file. */
static bool read_more(struct uetd_input *input)
{
    struct uetd_cursor *packed = &input->packed;
    if (input->descriptor < 0)
        return false;
    if (!uetd_cursor_left(packed))
        packed->offset = packed->length = 0;
    ssize_t count =
        read(input->descriptor, input->packed_buffer + packed->length, READ_STEP - packed->length);
    if (count < 0 && errno != EINTR) {
        uetd_error_set(&input->error, "%s", strerror(errno));
        input->failed = true;
    }
    if (count <= 0) {
        /* A terminal or an interrupted pipe would block if it were asked again. */
        close(input->descriptor);
        input->descriptor = -1;
        return false;
    }
    packed->length += (size_t)count;
    input->taken += (size_t)count;
    return true;
}

/* Moves waiting bytes into the window; false if nothing moved and nothing more will come. */
static bool transfer(struct uetd_input *input)
{
    struct uetd_cursor *packed = &input->packed;
    uint8_t *end = input->buffer + input->window.length;
    size_t length = input->capacity - input->window.length;
    size_t before = packed->offset;
    if (input->decompressor) {
        input->failed = !uetd_decompress(input->decompressor, packed, end, &length, &input->error);
    } else {
        length = UETD_MIN(length, uetd_cursor_left(packed));
        memcpy(end, packed->bytes + packed->offset, length);
        packed->offset += length;
    }
    input->window.length += length;
    if (length || packed->offset != before || (!input->failed && read_more(input)))
        return true;
    input->cut = input->decompressor && !input->decompressor->whole;
    return false;
}

static bool slide_buffer(struct uetd_input *input, size_t count)
{
    struct uetd_cursor *window = &input->window;
    size_t left = uetd_cursor_left(window);
    memmove(input->buffer, input->buffer + window->offset, left);
    input->start += window->offset;
    *window = (struct uetd_cursor){input->buffer, left, 0};
    if (count > input->capacity) {
        uint8_t *larger = realloc(input->buffer, count);
        if (!larger) {
            input->failed = true;
            return UETD_FAIL_MEMORY(&input->error);
        }
        window->bytes = input->buffer = larger;
        input->capacity = count;
    }
    while (window->length < count && !input->failed && transfer(input))
        continue;
    return window->length >= count;
}

bool uetd_input_fill(struct uetd_input *input, size_t count)
{
    if (count <= uetd_cursor_left(&input->window))
        return true;
    if (input->map)
        return slide_map(input, count);
    return input->buffer && slide_buffer(input, count);
}

/* A file that cannot be mapped is read instead. */
static bool try_map(struct uetd_input *input)
{
    if (!input->size || input->size != (size_t)input->size)
        return false;
    void *map = mmap(NULL, (size_t)input->size, PROT_READ, MAP_PRIVATE, input->descriptor, 0);
    if (map == MAP_FAILED)
        return false;
    madvise(map, (size_t)input->size, MADV_SEQUENTIAL);
    input->window.bytes = input->map = map;
    return true;
}

/* Chooses how to go on, from the first bytes, which wait in `packed`. */
static bool start(struct uetd_input *input, struct uetd_error *error)
{
    if (input->packed.length >= UETD_COMPRESSION_MAGIC &&
        !uetd_decompressor_new(input->packed.bytes, &input->decompressor, error))
        return false;
    if (!input->decompressor && !input->packed_buffer) {
        input->window = input->packed;
        return true;
    }
    if (!input->decompressor && try_map(input))
        return true;
    input->window.bytes = input->buffer = malloc(READ_STEP);
    input->capacity = READ_STEP;
    return input->buffer || UETD_FAIL_MEMORY(error);
}

static bool start_file(struct uetd_input *input, const char *path, struct uetd_error *error)
{
    input->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return UETD_FAIL(error, "%s", strerror(errno));
    if (isatty(input->descriptor))
        return UETD_FAIL(error, "it is a terminal; pipe a capture in");
    if (S_ISREG(status.st_mode) && lseek(input->descriptor, 0, SEEK_CUR) == 0)
        input->size = (uint64_t)status.st_size;
    input->packed.bytes = input->packed_buffer = malloc(READ_STEP);
    if (!input->packed_buffer)
        return UETD_FAIL_MEMORY(error);
    while (input->packed.length < UETD_COMPRESSION_MAGIC && read_more(input))
        continue;
    return input->failed ? UETD_FAIL(error, "%s", input->error.text) : start(input, error);
}

static struct uetd_input *create(const char *name, struct uetd_error *error)
{
    struct uetd_input *input = uetd_allocate(sizeof *input, error);
    if (!input)
        return NULL;
    input->name = name;
    input->descriptor = -1;
    return input;
}

static struct uetd_input *abandon(struct uetd_input *input, struct uetd_error *error)
{
    uetd_error_prefix(error, "%s: ", input->name);
    uetd_input_close(input);
    return NULL;
}

struct uetd_input *uetd_input_open(const char *path, struct uetd_error *error)
{
    struct uetd_input *input = create(strcmp(path, "-") == 0 ? "standard input" : path, error);
    return !input || start_file(input, path, error) ? input : abandon(input, error);
}

struct uetd_input *uetd_input_from_memory(const char *name, const uint8_t *bytes, size_t length,
                                          struct uetd_error *error)
{
    struct uetd_input *input = create(name, error);
    if (input)
        input->packed = (struct uetd_cursor){bytes, length, 0};
    return !input || start(input, error) ? input : abandon(input, error);
}

void uetd_input_close(struct uetd_input *input)
{
    if (!input)
        return;
    if (input->map)
        munmap(input->map, (size_t)input->size);
    if (input->descriptor >= 0)
        close(input->descriptor);
    uetd_decompressor_free(input->decompressor);
    free(input->buffer);
    free(input->packed_buffer);
    free(input);
}

double uetd_input_share(const struct uetd_input *input)
{
    uint64_t done = input->map ? input->window.offset : input->taken;
    return input->size ? (double)done / (double)input->size : -1;
}
