#include "os/counter_file.h"

#include "base/error.h"
#include "base/text.h"
#include "os/output.h"
#include "os/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE "# uetdrill counters 1"

enum {
    FIELDS = 5
};

/* Saving puts a new file in its place, so the one that was waited for may be out of date. */
static int lock(const char *path)
{
    for (;;) {
        struct stat held;
        struct stat named;
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (fd < 0)
            return -1;
        bool locked = flock(fd, LOCK_EX) == 0;
        bool interrupted = !locked && errno == EINTR;
        if (locked && fstat(fd, &held) == 0 && stat(path, &named) == 0 &&
            held.st_ino == named.st_ino)
            return fd;
        close(fd);
        if (!locked && !interrupted)
            return -1;
    }
}

static bool parse_range(char *line, struct uetd_counter_range *range)
{
    uint64_t fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        const char *start = line;
        fields[i] = strtoull(start, &line, 16);
        if (line == start)
            return false;
    }
    *range = (struct uetd_counter_range){
        {fields[0], (uint32_t)fields[1], (uint16_t)fields[2]}, fields[3], fields[4]};
    return !*line && range->first < range->end;
}

static bool parse(struct uetd_counter_file *file, char *text, struct uetd_error *error)
{
    if (*text && strcmp(uetd_text_trim(strsep(&text, "\n")), FIRST_LINE) != 0)
        return UETD_FAIL(error, "%.300s: not a record of used TSS counters, version 1", file->path);
    for (unsigned number = 2; text; number++) {
        char *line = uetd_text_trim(strsep(&text, "\n"));
        if (!*line || *line == '#')
            continue;
        struct uetd_counter_range *range = UETD_PUSH(&file->ranges);
        if (!range)
            return UETD_FAIL_MEMORY(error);
        if (!parse_range(line, range))
            return UETD_FAIL(error, "%.300s:%u: damaged; change the keys, then delete this file",
                             file->path, number);
    }
    return true;
}

/* Not by uetd_text_file_read, which would protect it from being replaced. */
static char *read_text(const char *path, struct uetd_error *error)
{
    struct stat status;
    size_t size = 1;
    if (stat(path, &status) == 0)
        size += (size_t)UETD_MIN(status.st_size, UETD_TEXT_FILE_LIMIT);
    char *bytes = malloc(size);
    if (!bytes) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    size_t length = uetd_output_peek(path, bytes, size);
    char *text = uetd_text_file_clean(path, (const uint8_t *)bytes, length, error);
    free(bytes);
    return text;
}

bool uetd_counter_file_open(struct uetd_counter_file *file, const char *path,
                            struct uetd_error *error)
{
    *file = (struct uetd_counter_file){.lock = lock(path)};
    file->writable = file->lock >= 0;
    snprintf(file->path, sizeof file->path, "%s", path);
    char *text = read_text(path, error);
    bool sound = text && parse(file, text, error);
    free(text);
    return sound;
}

static void print_range(FILE *stream, const struct uetd_counter_range *range)
{
    fprintf(stream, "%016" PRIx64 " %08" PRIx32 " %x %" PRIx64 " %" PRIx64 "\n", range->space.key,
            range->space.source, range->space.epoch, range->first, range->end);
}

bool uetd_counter_file_add(struct uetd_counter_file *file, struct uetd_counter_range range,
                           struct uetd_error *error)
{
    struct uetd_output output;
    if (!uetd_output_open(&output, file->path, "", error))
        return false;
    fputs(FIRST_LINE "\n# Keep this file as long as the keys are in use.\n"
                     "# In hex: digest of the key, source, epoch, first counter, end\n",
          output.stream);
    UETD_EACH (other, file->ranges) {
        if (uetd_counter_space_equal(other->space, range.space) && other->first <= range.end &&
            range.first <= other->end) {
            range.first = UETD_MIN(range.first, other->first);
            range.end = UETD_MAX(range.end, other->end);
        } else {
            print_range(output.stream, other);
        }
    }
    print_range(output.stream, &range);
    bool saved = uetd_output_flush(&output, true, error) && uetd_output_close(&output, error);
    uetd_output_discard(&output);
    return saved;
}

void uetd_counter_file_close(struct uetd_counter_file *file)
{
    if (file->lock >= 0)
        close(file->lock);
    free(file->ranges.items);
}
