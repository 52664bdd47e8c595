#include "report/store/folder.h"

#include "base/error.h"
#include "os/output.h"
#include "os/paths.h"
#include "report/format/html.h"
#include "report/format/print.h"
#include "report/store/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEM_LIMIT = 200,
    LAST_COPY = 9999
};

enum format {
    JUNIT,
    PAGE,
    RESULTS, /* last: it vouches for the rest */
    FORMAT_COUNT
};

static const char *const names[] = {UETD_JUNIT_FILE, UETD_PAGE_FILE, UETD_RESULTS_FILE};
static const char *const partial_names[] = {".junit.partial", ".page.partial", ".results.partial"};

int uetd_folder_lock(const char *path, struct uetd_error *error)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        uetd_file_blame(path, error);
        return -1;
    }
    /* Some network file systems lock no folder. That is no reason to refuse them. */
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return lock;
    close(lock);
    uetd_error_set(error, "%.300s: another uetdrill is writing there; give each run its own folder",
                   path);
    return -1;
}

static bool is_available(const char *folder, const struct uetd_file_names *earlier,
                         const char *name)
{
    return uetd_file_names_have(earlier, name) || uetd_file_is_free(folder, name);
}

static bool refuse(const char *folder, const char *name, struct uetd_error *error)
{
    return UETD_FAIL(error,
                     "%.200s/%s would be replaced, but uetdrill did not write it; move it away, or "
                     "give --out another folder",
                     folder, name);
}

bool uetd_folder_survey(const char *path, struct uetd_file_names *earlier, struct uetd_error *error)
{
    if (!uetd_owned_list(path, earlier))
        return UETD_FAIL_MEMORY(error);
    for (size_t i = 0; i < earlier->list.count; i++) {
        char file[PATH_MAX];
        if (!uetd_file_join(path, earlier->list.items[i], file, error) ||
            !uetd_output_check(file, "", error))
            return false;
    }
    for (size_t i = 0; i < UETD_FIXED_FILE_COUNT; i++)
        if (!is_available(path, earlier, uetd_fixed_files[i]))
            return refuse(path, uetd_fixed_files[i], error);
    return true;
}

bool uetd_folder_check(const char *path, struct uetd_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISDIR(status.st_mode))
        return UETD_FAIL(error, "'%s' is not a folder", path);
    int lock = uetd_folder_lock(path, error);
    if (lock < 0)
        return false;
    struct uetd_file_names earlier = {0};
    bool usable = uetd_folder_survey(path, &earlier, error);
    uetd_file_names_free(&earlier);
    close(lock);
    return usable;
}

bool uetd_folder_open(struct uetd_folder *folder, const char *path, struct uetd_error *error)
{
    char draft[PATH_MAX];
    if (!uetd_make_directory(path, error) ||
        !uetd_file_join(path, "incomplete.XXXXXX", draft, error))
        return false;
    folder->lock = uetd_folder_lock(path, error);
    if (folder->lock < 0)
        return false;
    if (!uetd_folder_survey(path, &folder->earlier, error) ||
        !(mkdtemp(draft) || uetd_file_blame(path, error))) {
        close(folder->lock);
        return false;
    }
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
    return uetd_file_names_have(&folder->files, name) ||
           !is_available(folder->path, &folder->earlier, name);
}

static bool find_name(const struct uetd_folder *folder, const char *stem, const char *ending,
                      char name[NAME_MAX])
{
    snprintf(name, NAME_MAX, "%.*s%s", STEM_LIMIT, stem, ending);
    for (unsigned copy = 2; copy <= LAST_COPY && is_taken(folder, name); copy++)
        snprintf(name, NAME_MAX, "%.*s-%u%s", STEM_LIMIT, stem, copy, ending);
    return !is_taken(folder, name);
}

const char *uetd_folder_add(struct uetd_folder *folder, const char *stem, const char *ending,
                            char path[PATH_MAX], struct uetd_error *error)
{
    char tamed[STEM_LIMIT + 1];
    char name[NAME_MAX];
    tame(stem, tamed);
    /* No name is free where a file or a link has the name of a folder on the way. */
    if (!find_name(folder, tamed, ending, name)) {
        uetd_error_set(error, "%.200s: a file or a link is in the way of %s%s", folder->path, tamed,
                       ending);
        return NULL;
    }
    if (!uetd_file_prepare(folder->draft, name, path, error))
        return NULL;
    const char *kept = uetd_file_names_add(&folder->files, name);
    if (!kept)
        uetd_error_set(error, "out of memory");
    return kept;
}

static bool write_partial(const struct uetd_folder *folder, enum format format,
                          const struct uetd_results *results, struct uetd_error *error)
{
    char path[PATH_MAX];
    if (!uetd_file_join(folder->draft, partial_names[format], path, error))
        return false;
    FILE *file = fopen(path, "we");
    if (!file)
        return uetd_file_blame(path, error);
    bool complete = results->complete;
    bool printed = format == JUNIT ? uetd_print_junit(file, results)
                   : format == PAGE
                       ? uetd_html_report(file, results, complete ? folder->draft : NULL)
                       : uetd_results_print_json(file, results);
    return uetd_file_close(file, path, complete, error) && (printed || UETD_FAIL_MEMORY(error));
}

/* Gives a partial file its name; or removes it, and returns false. */
static bool settle_partial(const struct uetd_folder *folder, enum format format, bool wanted,
                           struct uetd_error *error)
{
    char partial[PATH_MAX];
    char path[PATH_MAX];
    if (!uetd_file_join(folder->draft, partial_names[format], partial, error))
        return false;
    wanted = wanted && uetd_file_join(folder->draft, names[format], path, error) &&
             (rename(partial, path) == 0 || uetd_file_blame(path, error));
    if (!wanted)
        unlink(partial);
    return wanted;
}

bool uetd_folder_save(const struct uetd_folder *folder, const struct uetd_results *results,
                      struct uetd_error *error)
{
    bool saved = true;
    for (enum format format = 0; saved && format < FORMAT_COUNT; format++)
        saved = write_partial(folder, format, results, error);
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        saved = settle_partial(folder, format, saved, error);
    return saved;
}

void uetd_folder_close(struct uetd_folder *folder)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    if (*folder->draft && uetd_file_join(folder->draft, UETD_RESULTS_FILE, path, &ignored))
        uetd_file_remove_tree(folder->draft, access(path, F_OK) != 0);
    if (*folder->draft)
        close(folder->lock);
    uetd_file_names_free(&folder->earlier);
    uetd_file_names_free(&folder->files);
}
