#include "report/store/files.h"

#include "base/error.h"
#include "os/output.h"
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
    return UETD_FAIL(error, "%.400s: %s", path, strerror(errno));
}

struct uetd_path uetd_path_in(const char *folder, const char *name)
{
    struct uetd_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

bool uetd_file_prepare(const char *folder, const char *name, char path[PATH_MAX],
                       struct uetd_error *error)
{
    struct uetd_path parent = uetd_path_in(folder, name);
    if (snprintf(path, PATH_MAX, "%s", parent.text) >= PATH_MAX)
        return UETD_FAIL(error, "%.80s...: the name is too long", folder);
    return uetd_make_directory(dirname(parent.text), error);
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

/*
 * The type of the first part of the name that is no folder, or of the last; 0 if it is missing.
 * What is in the way of a later part counts as a folder, unless it is a link.
 */
static mode_t type_on_the_way(const char *folder, const char *name)
{
    struct uetd_path path = uetd_path_in(folder, name);
    struct stat status;
    for (size_t end = strlen(folder) + 1; end < strlen(path.text); end++) {
        if (path.text[end] != '/')
            continue;
        path.text[end] = '\0';
        if (lstat(path.text, &status) != 0)
            return 0;
        if (!S_ISDIR(status.st_mode))
            return S_ISLNK(status.st_mode) ? S_IFLNK : S_IFDIR;
        path.text[end] = '/';
    }
    return lstat(path.text, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

bool uetd_file_find(const char *folder, const char *name, struct uetd_error *error)
{
    if (!is_inside(name))
        return UETD_FAIL(error, "%.200s: '%.200s' lies outside it", folder, name);
    struct uetd_path path = uetd_path_in(folder, name);
    mode_t type = type_on_the_way(folder, name);
    if (!type)
        return uetd_file_blame(path.text, error);
    if (type == S_IFLNK)
        return UETD_FAIL(error, "%.300s: a folder of results may hold no links", path.text);
    return type == S_IFREG || UETD_FAIL(error, "%.300s: not a regular file", path.text);
}

bool uetd_file_is_free(const char *folder, const char *name)
{
    return !type_on_the_way(folder, name);
}

/* Anything but a regular file, a pipe above all, might never end. */
static bool is_readable(const char *path, size_t limit, size_t *size, struct uetd_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return uetd_file_blame(path, error);
    if (!S_ISREG(status.st_mode))
        return UETD_FAIL(error, "%s: not a regular file", path);
    *size = (size_t)status.st_size;
    return *size <= limit || UETD_FAIL(error, "%s: too large", path);
}

char *uetd_file_read(const char *path, size_t limit, size_t *length, struct uetd_error *error)
{
    char *bytes =
        is_readable(path, limit, length, error) ? uetd_allocate(*length + 1, error) : NULL;
    if (!bytes)
        return NULL;
    FILE *stream = fopen(path, "rbe");
    if (stream)
        *length = fread(bytes, 1, *length, stream);
    if (!stream || ferror(stream)) {
        uetd_file_blame(path, error);
        free(bytes);
        bytes = NULL;
    }
    if (stream)
        fclose(stream);
    return bytes;
}

bool uetd_file_copy(const char *from, const char *to, struct uetd_error *error)
{
    FILE *source = fopen(from, "rbe");
    if (!source)
        return uetd_file_blame(from, error);
    struct uetd_output copy;
    char block[COPY_BLOCK];
    bool sound = uetd_output_begin(&copy, to, error);
    while (sound && !feof(source) && !ferror(copy.stream)) {
        fwrite(block, 1, fread(block, 1, sizeof block, source), copy.stream);
        sound = !ferror(source) || uetd_file_blame(from, error);
    }
    sound = sound && uetd_output_close(&copy, error);
    uetd_output_discard(&copy);
    fclose(source);
    return sound;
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
