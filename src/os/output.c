#include "os/output.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MARK_REACH = 1024,
    NAME_TRIES = 100
};

struct file_identity {
    dev_t device;
    ino_t inode;
};

static UETD_ARRAY(struct file_identity) inputs;
static bool keeps_inputs;
static bool inputs_lost; /* memory ran out, so any file may be one */

static bool is_input(const struct stat *status)
{
    UETD_EACH (input, inputs)
        if (input->device == status->st_dev && input->inode == status->st_ino)
            return true;
    return inputs_lost;
}

void uetd_output_keep_inputs(void)
{
    keeps_inputs = true;
}

void uetd_output_protect(const char *input)
{
    struct stat status;
    if (!keeps_inputs || stat(input, &status) != 0 || !S_ISREG(status.st_mode) || is_input(&status))
        return;
    struct file_identity identity = {status.st_dev, status.st_ino};
    inputs_lost |= !UETD_ADD(&inputs, identity);
}

size_t uetd_output_peek(const char *path, char *start, size_t size)
{
    struct stat status;
    *start = '\0';
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return 0;
    size_t length = fread(start, 1, size - 1, file);
    fclose(file);
    start[length] = '\0';
    return length;
}

bool uetd_output_has_mark(const char *path, const char *mark)
{
    char start[MARK_REACH + 1];
    uetd_output_peek(path, start, sizeof start);
    return strstr(start, mark) != NULL;
}

bool uetd_output_check(const char *path, const char *mark, struct uetd_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (is_input(&status))
        return UETD_FAIL(
            error, "%.300s is an input of this command, and would be lost; write elsewhere", path);
    if (status.st_size && !(mark && uetd_output_has_mark(path, mark)))
        return UETD_FAIL(error,
                         "%.300s would be replaced, but uetdrill did not write it; move it away, "
                         "or write elsewhere",
                         path);
    return true;
}

/* A short name, so that it fits wherever the final one does. */
static FILE *open_unfinished(struct uetd_output *output)
{
    const char *slash = strrchr(output->path, '/');
    int folder = slash ? (int)(slash + 1 - output->path) : 0;
    for (unsigned try = 0; try < NAME_TRIES; try++) {
        if (snprintf(output->unfinished, PATH_MAX, "%.*s.uetdrill.%d.%u.part", folder, output->path,
                     getpid(), try) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        FILE *stream = fopen(output->unfinished, "wbxe");
        if (stream || errno != EEXIST)
            return stream;
    }
    return NULL;
}

static bool is_standard_output(const struct stat *status)
{
    struct stat own;
    return fstat(STDOUT_FILENO, &own) == 0 && own.st_dev == status->st_dev &&
           own.st_ino == status->st_ino;
}

static FILE *open_stream(struct uetd_output *output, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return open_unfinished(output);
    /* Renaming would replace a device, a pipe or a loose link, or cut /dev/stdout off its file. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || is_standard_output(&status))
        return fopen(path, "wbe");
    if (!realpath(path, output->path))
        return NULL;
    return open_unfinished(output);
}

bool uetd_output_begin(struct uetd_output *output, const char *path, struct uetd_error *error)
{
    *output = (struct uetd_output){0};
    if (snprintf(output->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return UETD_FAIL(error, "%.300s: %s", path, strerror(ENAMETOOLONG));
    output->stream = strcmp(path, "-") == 0 ? stdout : open_stream(output, path);
    return output->stream || UETD_FAIL(error, "%.300s: %s", path, strerror(errno));
}

bool uetd_output_open(struct uetd_output *output, const char *path, const char *mark,
                      struct uetd_error *error)
{
    *output = (struct uetd_output){0};
    bool may_write = strcmp(path, "-") == 0 || uetd_output_check(path, mark, error);
    return may_write && uetd_output_begin(output, path, error);
}

void uetd_output_discard(struct uetd_output *output)
{
    if (output->stream == stdout)
        fflush(stdout);
    else if (output->stream)
        fclose(output->stream);
    output->stream = NULL;
    if (*output->unfinished)
        unlink(output->unfinished);
    *output->unfinished = '\0';
}

/* After a call that has failed. */
static bool blame(const struct uetd_output *output, struct uetd_error *error)
{
    return UETD_FAIL(error, "%.300s: %s", output->path, strerror(errno ? errno : EIO));
}

bool uetd_output_flush(struct uetd_output *output, bool durable, struct uetd_error *error)
{
    FILE *stream = output->stream;
    if (fflush(stream) != 0 || ferror(stream) || (durable && fsync(fileno(stream)) != 0))
        return blame(output, error);
    return true;
}

static bool give_name(struct uetd_output *output, struct uetd_error *error)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    if (stream != stdout && fclose(stream) != 0)
        return blame(output, error);
    if (*output->unfinished && rename(output->unfinished, output->path) != 0)
        return blame(output, error);
    *output->unfinished = '\0';
    return true;
}

bool uetd_output_close(struct uetd_output *output, struct uetd_error *error)
{
    bool closed = uetd_output_flush(output, false, error) && give_name(output, error);
    uetd_output_discard(output);
    return closed;
}

bool uetd_output_write(const char *path, const char *mark, const void *bytes, size_t length,
                       struct uetd_error *error)
{
    struct uetd_output output;
    if (!uetd_output_open(&output, path, mark, error))
        return false;
    fwrite(bytes, 1, length, output.stream);
    return uetd_output_close(&output, error);
}
