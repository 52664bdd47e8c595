#include "triage/inputs.h"

#include "base/error.h"
#include "mutate/input.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool add_file(struct uetd_crash_files *found, const FTSENT *entry, struct uetd_error *error)
{
    struct uetd_crash_file file = {strdup(entry->fts_path), (uint64_t)entry->fts_statp->st_size};
    if (file.path && UETD_ADD(&found->files, file))
        return true;
    free(file.path);
    return UETD_FAIL_MEMORY(error);
}

/* AFL++ names the inputs of its queue as it does its crashes. */
static bool is_crash(const FTSENT *entry)
{
    return entry->fts_level == FTS_ROOTLEVEL ||
           (uetd_is_fuzzers_name(entry->fts_name) && !strstr(entry->fts_path, "/queue/"));
}

static bool walk(struct uetd_crash_files *found, const char *path, bool all, bool *has_folders,
                 struct uetd_error *error)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return UETD_FAIL(error, "%s: %s", path, strerror(errno));
    bool sound = true;
    for (const FTSENT *entry; sound && (entry = fts_read(tree));) {
        *has_folders |= entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL;
        if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            sound = UETD_FAIL(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && (all || is_crash(entry)))
            sound = add_file(found, entry, error);
    }
    fts_close(tree);
    return sound;
}

static int compare_files(const void *a, const void *b)
{
    const struct uetd_crash_file *first = a;
    const struct uetd_crash_file *second = b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return strcmp(first->path, second->path);
}

bool uetd_crash_files_add(struct uetd_crash_files *found, const char *path,
                          struct uetd_error *error)
{
    size_t before = found->files.count;
    bool has_folders = false;
    if (!walk(found, path, false, &has_folders, error))
        return false;
    if (found->files.count == before && !has_folders &&
        !walk(found, path, true, &has_folders, error))
        return false;
    if (found->files.count)
        qsort(found->files.items, found->files.count, sizeof *found->files.items, compare_files);
    return true;
}

void uetd_crash_files_free(struct uetd_crash_files *found)
{
    for (size_t i = 0; i < found->files.count; i++)
        free(found->files.items[i].path);
    free(found->files.items);
}
