#include "report/folder.h"

#include "base/error.h"
#include "io/paths.h"
#include "report/print.h"

#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEM_LIMIT = 200,
    OPEN_FOLDERS = 8
};

/* results.json comes last: it vouches for the rest. */
static const struct {
    const char *name;
    bool (*print)(FILE *stream, const json_t *results);
} formats[] = {{"junit.xml", uetd_print_junit}, {UETD_RESULTS_FILE, uetd_print_json}};

static bool blame(const char *path, struct uetd_error *error)
{
    return UETD_FAIL(error, "%s: %s", path, strerror(errno));
}

static bool join(const char *folder, const char *name, char path[PATH_MAX],
                 struct uetd_error *error)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ||
           UETD_FAIL(error, "%.80s...: the name is too long", folder);
}

/* Also makes the folders that lead to it. */
static bool prepare(const char *folder, const char *name, char path[PATH_MAX],
                    struct uetd_error *error)
{
    char parent[PATH_MAX];
    return join(folder, name, path, error) && join(folder, name, parent, error) &&
           uetd_make_directory(dirname(parent), error);
}

bool uetd_folder_open(struct uetd_folder *folder, const char *path, struct uetd_error *error)
{
    char draft[PATH_MAX];
    if (!uetd_make_directory(path, error) || !join(path, "incomplete.XXXXXX", draft, error))
        return false;
    if (!mkdtemp(draft))
        return blame(path, error);
    memcpy(folder->draft, draft, sizeof draft);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(folder->path, sizeof folder->path, "%.*s", (int)length, path);
    return true;
}

/* A relative path that stays inside the folder and needs no quoting. */
static void tame(const char *stem, char name[STEM_LIMIT + 1])
{
    size_t used = 0;
    for (; *stem && used < STEM_LIMIT; stem++) {
        bool starts_part = !used || name[used - 1] == '/';
        bool plain = isalnum((unsigned char)*stem) || (!starts_part && strchr("/.-=+,", *stem));
        name[used++] = (char)(plain ? *stem : '_');
    }
    name[used] = '\0';
}

static bool is_taken(const struct uetd_folder *folder, const char *name)
{
    for (size_t i = 0; i < folder->files.count; i++)
        if (strcmp(name, folder->files.items[i]) == 0)
            return true;
    return false;
}

const char *uetd_folder_add(struct uetd_folder *folder, const char *stem, const char *ending,
                            char path[PATH_MAX], struct uetd_error *error)
{
    char tamed[STEM_LIMIT + 1];
    char name[NAME_MAX];
    tame(stem, tamed);
    snprintf(name, sizeof name, "%s%s", tamed, ending);
    for (unsigned copy = 2; is_taken(folder, name); copy++)
        snprintf(name, sizeof name, "%s-%u%s", tamed, copy, ending);
    if (!prepare(folder->draft, name, path, error))
        return NULL;
    char *kept = strdup(name);
    char **slot = kept ? UETD_PUSH(&folder->files) : NULL;
    if (!slot) {
        free(kept);
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    *slot = kept;
    return kept;
}

static bool save_format(const struct uetd_folder *folder, size_t format, const json_t *results,
                        struct uetd_error *error)
{
    char partial[PATH_MAX];
    char path[PATH_MAX];
    if (!join(folder->draft, ".partial", partial, error) ||
        !join(folder->draft, formats[format].name, path, error))
        return false;
    FILE *file = fopen(partial, "we");
    if (!file)
        return blame(path, error);
    bool written = (formats[format].print(file, results) && fflush(file) == 0 &&
                    (!uetd_results_complete(results) || fsync(fileno(file)) == 0)) ||
                   blame(path, error);
    if (fclose(file) != 0 && written)
        written = blame(path, error);
    written = written && (rename(partial, path) == 0 || blame(path, error));
    if (!written)
        unlink(partial);
    return written;
}

bool uetd_folder_save(const struct uetd_folder *folder, const json_t *results,
                      struct uetd_error *error)
{
    for (size_t i = 0; i < UETD_COUNT(formats); i++)
        if (!save_format(folder, i, results, error))
            return false;
    return true;
}

/* A file that was never written is passed over. */
static bool move(const struct uetd_folder *folder, const char *name, struct uetd_error *error)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    return join(folder->draft, name, from, error) && prepare(folder->path, name, to, error) &&
           (rename(from, to) == 0 || errno == ENOENT || blame(to, error));
}

bool uetd_folder_publish(const struct uetd_folder *folder, struct uetd_error *error)
{
    /* The earlier results go first, so that they never stand beside this run's captures. */
    for (size_t i = UETD_COUNT(formats); i-- > 0;) {
        char path[PATH_MAX];
        if (!join(folder->path, formats[i].name, path, error))
            return false;
        if (unlink(path) != 0 && errno != ENOENT)
            return blame(path, error);
    }
    for (size_t i = 0; i < folder->files.count; i++)
        if (!move(folder, folder->files.items[i], error))
            return false;
    for (size_t i = 0; i < UETD_COUNT(formats); i++)
        if (!move(folder, formats[i].name, error))
            return false;
    return true;
}

static int remove_if_empty(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)place;
    if (type == FTW_DP)
        rmdir(path);
    return 0;
}

void uetd_folder_close(struct uetd_folder *folder)
{
    if (*folder->draft)
        nftw(folder->draft, remove_if_empty, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < folder->files.count; i++)
        free(folder->files.items[i]);
    free(folder->files.items);
}
