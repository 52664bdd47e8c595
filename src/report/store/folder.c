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

/* The first of uetd_fixed_files. */
enum format {
    JUNIT,
    PAGE,
    RESULTS, /* last: it vouches for the rest */
    FORMAT_COUNT
};

bool uetd_folder_lock(struct uetd_folder *folder, const char *path, struct uetd_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(folder->path, sizeof folder->path, "%.*s", (int)length, path);
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return uetd_file_blame(path, error);
    /* Some network file systems lock no folder. That is no reason to refuse them. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    return UETD_FAIL(
        error, "%.300s: another uetdrill is writing there; give each run its own folder", path);
}

bool uetd_folder_has_room(const struct uetd_folder *folder, const char *name)
{
    return uetd_texts_have(&folder->earlier, name) || uetd_file_is_free(folder->path, name);
}

bool uetd_folder_survey(struct uetd_folder *folder, struct uetd_error *error)
{
    folder->earlier = uetd_owned_list(folder->path, &folder->arena);
    if (folder->arena.out_of_memory)
        return UETD_FAIL_MEMORY(error);
    UETD_EACH (name, folder->earlier)
        if (!uetd_output_check(uetd_path_in(folder->path, *name).text, "", error))
            return false;
    for (size_t i = 0; i < UETD_FIXED_FILE_COUNT; i++)
        if (!uetd_folder_has_room(folder, uetd_fixed_files[i]))
            return UETD_FAIL(
                error,
                "%.200s/%s would be replaced, but uetdrill did not write it; move it away, or "
                "give --out another folder",
                folder->path, uetd_fixed_files[i]);
    return true;
}

bool uetd_folder_check(const char *path, struct uetd_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISDIR(status.st_mode))
        return UETD_FAIL(error, "'%s' is not a folder", path);
    struct uetd_folder folder = {0};
    bool usable = uetd_folder_lock(&folder, path, error) && uetd_folder_survey(&folder, error);
    uetd_folder_close(&folder);
    return usable;
}

bool uetd_folder_open(struct uetd_folder *folder, const char *path, struct uetd_error *error)
{
    char draft[PATH_MAX];
    if (!uetd_make_directory(path, error) ||
        !uetd_file_prepare(path, "incomplete.XXXXXX", draft, error) ||
        !uetd_folder_lock(folder, path, error) || !uetd_folder_survey(folder, error))
        return false;
    if (!mkdtemp(draft))
        return uetd_file_blame(path, error);
    memcpy(folder->draft, draft, sizeof draft);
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
    return uetd_texts_have(&folder->files, name) || !uetd_folder_has_room(folder, name);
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
    const char *kept = uetd_arena_text(&folder->arena, name);
    UETD_APPEND(&folder->arena, &folder->files, kept);
    if (!folder->arena.out_of_memory)
        return kept;
    uetd_error_set(error, "out of memory");
    return NULL;
}

static bool write_format(struct uetd_output *output, const char *draft, enum format format,
                         const struct uetd_results *results, struct uetd_error *error)
{
    if (!uetd_output_begin(output, uetd_path_in(draft, uetd_fixed_files[format]).text, error))
        return false;
    bool printed;
    if (format == JUNIT)
        printed = uetd_print_junit(output->stream, results);
    else if (format == PAGE)
        printed = uetd_html_report(output->stream, results, results->complete ? draft : NULL);
    else
        printed = uetd_results_print_json(output->stream, results);
    return uetd_output_flush(output, results->complete, error) &&
           (printed || UETD_FAIL_MEMORY(error));
}

bool uetd_folder_save(const struct uetd_folder *folder, const struct uetd_results *results,
                      struct uetd_error *error)
{
    struct uetd_output outputs[FORMAT_COUNT] = {0};
    bool saved = true;
    for (enum format format = 0; saved && format < FORMAT_COUNT; format++)
        saved = write_format(&outputs[format], folder->draft, format, results, error);
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        saved = saved && uetd_output_close(&outputs[format], error);
        uetd_output_discard(&outputs[format]);
    }
    return saved;
}

void uetd_folder_close(struct uetd_folder *folder)
{
    if (*folder->draft)
        uetd_file_remove_tree(folder->draft, uetd_file_is_free(folder->draft, UETD_RESULTS_FILE));
    if (*folder->path && folder->lock >= 0)
        close(folder->lock);
    uetd_pool_free(&folder->arena.pool);
}
