#include "report/store/folder.h"

#include "base/error.h"
#include "os/paths.h"
#include "report/format/html.h"
#include "report/format/print.h"
#include "report/store/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEM_LIMIT = 200
};

enum format {
    JUNIT,
    PAGE,
    RESULTS, /* last: it vouches for the rest */
    FORMAT_COUNT
};

static const char *const names[] = {UETD_JUNIT_FILE, UETD_PAGE_FILE, UETD_RESULTS_FILE};
static const char *const partial_names[] = {".junit.partial", ".page.partial", ".results.partial"};

bool uetd_folder_open(struct uetd_folder *folder, const char *path, struct uetd_error *error)
{
    char draft[PATH_MAX];
    if (!uetd_make_directory(path, error) ||
        !uetd_file_join(path, "incomplete.XXXXXX", draft, error))
        return false;
    if (!mkdtemp(draft))
        return uetd_file_blame(path, error);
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
    if (!uetd_file_prepare(folder->draft, name, path, error))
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

static bool write_partial(const struct uetd_folder *folder, enum format format,
                          const json_t *results, struct uetd_error *error)
{
    char path[PATH_MAX];
    if (!uetd_file_join(folder->draft, partial_names[format], path, error))
        return false;
    FILE *file = fopen(path, "we");
    if (!file)
        return uetd_file_blame(path, error);
    bool complete = uetd_results_complete(results);
    bool printed = format == JUNIT ? uetd_print_junit(file, results)
                   : format == PAGE
                       ? uetd_html_report(file, results, complete ? folder->draft : NULL)
                       : uetd_print_json(file, results);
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

bool uetd_folder_save(const struct uetd_folder *folder, json_t *results, struct uetd_error *error)
{
    json_object_del(results, "files"); /* so that it comes last, however often it is saved */
    bool saved = uetd_json_put(results, "files", json_array());
    for (size_t i = 0; saved && i < folder->files.count; i++)
        saved = uetd_json_push(results, "files", json_string(folder->files.items[i]));
    if (!saved)
        return UETD_FAIL_MEMORY(error);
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
    for (size_t i = 0; i < folder->files.count; i++)
        free(folder->files.items[i]);
    free(folder->files.items);
}
