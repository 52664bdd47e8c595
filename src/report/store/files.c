#include "report/store/files.h"

#include "base/error.h"
#include "os/paths.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 8,
    COPY_BLOCK = 1 << 16
};

bool uetd_file_blame(const char *path, struct uetd_error *error)
{
    return UETD_FAIL(error, "%s: %s", path, strerror(errno));
}

bool uetd_file_join(const char *folder, const char *name, char path[PATH_MAX],
                    struct uetd_error *error)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ||
           UETD_FAIL(error, "%.80s...: the name is too long", folder);
}

bool uetd_file_prepare(const char *folder, const char *name, char path[PATH_MAX],
                       struct uetd_error *error)
{
    char parent[PATH_MAX];
    return uetd_file_join(folder, name, path, error) &&
           uetd_file_join(folder, name, parent, error) &&
           uetd_make_directory(dirname(parent), error);
}

static bool is_inside(const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");
        if (!length || strncmp(part, "..", length) == 0)
            return false;
        part += length;
        if (!*part)
            return true;
    }
}

/* The type of the first part of the name that is no folder, or of the last; 0 if it is missing. */
static mode_t type_on_the_way(char *path, size_t start, bool *is_last)
{
    struct stat status;
    for (char *slash = strchr(path + start, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mode_t type = lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
        *slash = '/';
        if (type != S_IFDIR) {
            *is_last = false;
            return type;
        }
    }
    *is_last = true;
    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

bool uetd_file_find(const char *folder, const char *name, char path[PATH_MAX],
                    struct uetd_error *error)
{
    if (!is_inside(name))
        return UETD_FAIL(error, "%.200s: '%.200s' lies outside it", folder, name);
    if (!uetd_file_join(folder, name, path, error))
        return false;
    bool is_last;
    mode_t type = type_on_the_way(path, strlen(folder) + 1, &is_last);
    if (!type)
        return uetd_file_blame(path, error);
    if (type == S_IFLNK)
        return UETD_FAIL(error, "%.300s: a folder of results may hold no links", path);
    return (is_last && type == S_IFREG) || UETD_FAIL(error, "%.300s: not a regular file", path);
}

bool uetd_file_is_free(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    bool is_last;
    return uetd_file_join(folder, name, path, &ignored) &&
           !type_on_the_way(path, strlen(folder) + 1, &is_last);
}

/* Anything else, a pipe above all, might never end. */
static FILE *open_regular(const char *path, size_t *size, struct uetd_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        uetd_file_blame(path, error);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        uetd_error_set(error, "%s: not a regular file", path);
        return NULL;
    }
    *size = (size_t)status.st_size;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        uetd_file_blame(path, error);
    return stream;
}

char *uetd_file_read(const char *path, size_t limit, size_t *length, struct uetd_error *error)
{
    FILE *stream = open_regular(path, length, error);
    if (!stream)
        return NULL;
    char *bytes = *length <= limit ? calloc(1, *length + 1) : NULL;
    if (bytes)
        *length = fread(bytes, 1, *length, stream);
    bool sound = (bytes || UETD_FAIL(error, "%s: too large", path)) &&
                 (!ferror(stream) || uetd_file_blame(path, error));
    fclose(stream);
    if (sound)
        return bytes;
    free(bytes);
    return NULL;
}

bool uetd_file_close(FILE *stream, const char *path, bool durable, struct uetd_error *error)
{
    bool sound =
        (fflush(stream) == 0 && !ferror(stream) && (!durable || fsync(fileno(stream)) == 0)) ||
        uetd_file_blame(path, error);
    if (fclose(stream) != 0 && sound)
        sound = uetd_file_blame(path, error);
    if (!sound)
        unlink(path);
    return sound;
}

bool uetd_file_write(const char *path, const void *bytes, size_t length, struct uetd_error *error)
{
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        return uetd_file_blame(path, error);
    fwrite(bytes, 1, length, stream);
    return uetd_file_close(stream, path, false, error);
}

static bool pour(FILE *source, const char *from, const char *to, struct uetd_error *error)
{
    FILE *stream = fopen(to, "wbe");
    if (!stream)
        return uetd_file_blame(to, error);
    char block[COPY_BLOCK];
    for (size_t length; !ferror(stream) && (length = fread(block, 1, sizeof block, source));)
        fwrite(block, 1, length, stream);
    bool read = !ferror(source) || uetd_file_blame(from, error);
    return uetd_file_close(stream, to, false, error) && read;
}

bool uetd_file_copy(const char *from, const char *to, struct uetd_error *error)
{
    size_t size;
    FILE *source = open_regular(from, &size, error);
    if (!source)
        return false;
    bool copied = pour(source, from, to, error);
    fclose(source);
    return copied;
}

static int remove_folder(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)place;
    if (type == FTW_DP)
        rmdir(path);
    return 0;
}

static int remove_any(const char *path, const struct stat *status, int type, struct FTW *place)
{
    if (type != FTW_DP)
        unlink(path);
    return remove_folder(path, status, type, place);
}

void uetd_file_remove_tree(const char *path, bool files_too)
{
    nftw(path, files_too ? remove_any : remove_folder, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
