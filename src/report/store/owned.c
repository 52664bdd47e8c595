#include "report/store/owned.h"

#include "base/text.h"
#include "capture/pcapng_writer.h"
#include "os/output.h"
#include "report/store/files.h"
#include "report/store/signature.h"
#include "report/store/stored.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

const char *const uetd_fixed_files[] = {UETD_JUNIT_FILE, UETD_PAGE_FILE, UETD_RESULTS_FILE,
                                        UETD_MANIFEST_FILE, UETD_SIGNATURE_FILE};

static bool is_our_signature(const char *folder, const char *path)
{
    char bytes[2 * UETD_SIGNATURE_SIZE];
    return uetd_output_peek(path, bytes, sizeof bytes) == UETD_SIGNATURE_SIZE &&
           uetd_owned_is_ours(folder, UETD_MANIFEST_FILE);
}

static bool are_our_results(const char *folder)
{
    struct uetd_error ignored;
    struct uetd_results *results = uetd_results_read(folder, &ignored);
    bool ours = results != NULL;
    uetd_results_free(results);
    return ours;
}

bool uetd_owned_is_ours(const char *folder, const char *name)
{
    struct uetd_path path = uetd_path_in(folder, name);
    struct uetd_error ignored;
    if (!uetd_file_find(folder, name, &ignored))
        return false;
    if (strcmp(name, UETD_RESULTS_FILE) == 0)
        return are_our_results(folder);
    if (strcmp(name, UETD_JUNIT_FILE) == 0)
        return uetd_output_has_mark(path.text, "<testsuite name=\"uetdrill\"");
    if (strcmp(name, UETD_PAGE_FILE) == 0)
        return uetd_output_has_mark(path.text, UETD_PAGE_MARK);
    if (strcmp(name, UETD_MANIFEST_FILE) == 0)
        return uetd_output_has_mark(path.text, UETD_MANIFEST_MARK);
    if (strcmp(name, UETD_SIGNATURE_FILE) == 0)
        return is_our_signature(folder, path.text);
    if (fnmatch("*.pcapng", name, 0) == 0)
        return uetd_pcapng_is_ours(path.text);
    return fnmatch(UETD_INPUTS "@(*.uet|expected*.txt|profile*.ini|peer*.ini)", name,
                   FNM_EXTMATCH) == 0;
}

struct owned_files {
    const char *folder;
    struct uetd_arena *arena;
    struct uetd_texts names;
};

static void add_if_ours(struct owned_files *files, const char *name)
{
    if (uetd_owned_is_ours(files->folder, name))
        uetd_texts_add(files->arena, &files->names, uetd_arena_text(files->arena, name));
}

/* Those that the results in `place` list. */
static void add_listed(struct owned_files *files, const char *place)
{
    struct uetd_error ignored;
    struct uetd_results *results = uetd_results_read(place, &ignored);
    if (results && (results->complete || strcmp(files->folder, place) == 0))
        UETD_EACH (name, results->files)
            add_if_ours(files, *name);
    uetd_results_free(results);
}

/* A power cut during a swap leaves files of two reports, whose lists are in these folders. */
static void add_leftovers(struct owned_files *files)
{
    DIR *entries = opendir(files->folder);
    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (uetd_text_starts(entry->d_name, "earlier.") ||
            uetd_text_starts(entry->d_name, "incomplete."))
            add_listed(files, uetd_path_in(files->folder, entry->d_name).text);
    closedir(entries);
}

struct uetd_texts uetd_owned_list(const char *folder, struct uetd_arena *arena)
{
    struct owned_files files = {.folder = folder, .arena = arena};
    struct uetd_error ignored;
    if (uetd_file_find(folder, UETD_RESULTS_FILE, &ignored))
        add_listed(&files, folder);
    else
        add_leftovers(&files);
    for (size_t i = 0; i < UETD_FIXED_FILE_COUNT; i++)
        add_if_ours(&files, uetd_fixed_files[i]);
    return files.names;
}
