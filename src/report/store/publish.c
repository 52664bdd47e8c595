/*
 * Puts a finished draft in the place of an earlier report. Many files cannot be swapped in one
 * step, so the earlier report first gets second names in DIR/earlier.XXXXXX. Whatever stops the
 * swap, it is whole there; and DIR has no results.json until all else has arrived.
 */
#include "report/store/folder.h"

#include "base/error.h"
#include "report/store/files.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What vouches for other files comes after them. */
static const char *const fixed[] = {UETD_JUNIT_FILE, UETD_PAGE_FILE, UETD_RESULTS_FILE,
                                    UETD_MANIFEST_FILE, UETD_SIGNATURE_FILE};

/* A regular one, and with no link on the way: it is about to be removed. */
static bool is_file(const char *folder, const char *name)
{
    char real_folder[PATH_MAX];
    char path[PATH_MAX];
    char real_path[PATH_MAX];
    struct uetd_error ignored;
    struct stat status;
    return realpath(folder, real_folder) &&
           uetd_file_join(strcmp(real_folder, "/") == 0 ? "" : real_folder, name, path, &ignored) &&
           realpath(path, real_path) && strcmp(path, real_path) == 0 && lstat(path, &status) == 0 &&
           S_ISREG(status.st_mode);
}

static bool add_if_there(json_t *names, const char *folder, const char *name)
{
    return !is_file(folder, name) || uetd_json_lists(names, name) ||
           json_array_append_new(names, json_string(name)) == 0;
}

/* NULL if there are none that can be read. */
static json_t *results_in(const char *folder)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    bool there = is_file(folder, UETD_RESULTS_FILE) &&
                 uetd_file_join(folder, UETD_RESULTS_FILE, path, &ignored);
    return there ? json_load_file(path, 0, NULL) : NULL;
}

/* The files of the report in a folder, by its own account. NULL when memory runs out. */
static json_t *files_of(const char *folder, const json_t *results)
{
    json_t *names = json_array();
    bool whole = true;
    const json_t *name;
    UETD_JSON_EACH (name, json_object_get(results, "files"))
        whole = whole && add_if_there(names, folder, uetd_json_string(name));
    for (size_t i = 0; i < UETD_COUNT(fixed); i++)
        whole = whole && add_if_there(names, folder, fixed[i]);
    return uetd_json_whole(names, whole);
}

/* All that takes room on the disk happens here, while the earlier report is untouched. */
static bool get_ready(const struct uetd_folder *folder, const json_t *old, const json_t *new,
                      const char *spare, struct uetd_error *error)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    const json_t *name;
    UETD_JSON_EACH (name, new) {
        struct stat status;
        if (!uetd_file_prepare(folder->path, json_string_value(name), to, error))
            return false;
        if (lstat(to, &status) == 0 && S_ISDIR(status.st_mode))
            return UETD_FAIL(error, "%s: is a folder", to);
    }
    UETD_JSON_EACH (name, old)
        if (!uetd_file_join(folder->path, json_string_value(name), from, error) ||
            !uetd_file_prepare(spare, json_string_value(name), to, error) ||
            (link(from, to) != 0 && !uetd_file_copy(from, to, error)))
            return false;
    return true;
}

static bool swap(const struct uetd_folder *folder, const json_t *old, const json_t *new,
                 struct uetd_error *error)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    for (size_t i = json_array_size(old); i-- > 0;) {
        if (!uetd_file_join(folder->path, json_string_value(json_array_get(old, i)), to, error))
            return false;
        if (unlink(to) != 0 && errno != ENOENT)
            return uetd_file_blame(to, error);
    }
    const json_t *name;
    UETD_JSON_EACH (name, new) {
        if (!uetd_file_join(folder->draft, json_string_value(name), from, error) ||
            !uetd_file_join(folder->path, json_string_value(name), to, error))
            return false;
        if (rename(from, to) != 0)
            return uetd_file_blame(to, error);
    }
    return true;
}

static void remove_emptied_folders(const char *folder, const json_t *old)
{
    const json_t *name;
    UETD_JSON_EACH (name, old) {
        char path[PATH_MAX];
        struct uetd_error ignored;
        bool going = uetd_file_join(folder, json_string_value(name), path, &ignored);
        while (going && strlen(dirname(path)) > strlen(folder))
            going = rmdir(path) == 0;
    }
}

static bool replace(const struct uetd_folder *folder, const json_t *old, const json_t *new,
                    struct uetd_error *error)
{
    char spare[PATH_MAX];
    if (!uetd_file_join(folder->path, "earlier.XXXXXX", spare, error))
        return false;
    if (!mkdtemp(spare))
        return uetd_file_blame(folder->path, error);
    bool ready = get_ready(folder, old, new, spare, error);
    bool swapped = ready && swap(folder, old, new, error);
    if (ready && !swapped && json_array_size(old))
        uetd_error_prefix(error, "the earlier report is now in %s, since ", spare);
    else
        uetd_file_remove_tree(spare, true);
    if (swapped)
        remove_emptied_folders(folder->path, old);
    return swapped;
}

bool uetd_folder_publish(const struct uetd_folder *folder, const json_t *results,
                         struct uetd_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    json_t *earlier = results_in(folder->path);
    json_t *old = files_of(folder->path, earlier);
    json_t *new = files_of(folder->draft, results);
    bool done = ((old && new) || UETD_FAIL_MEMORY(error)) && replace(folder, old, new, error);
    json_decref(earlier);
    json_decref(old);
    json_decref(new);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}
