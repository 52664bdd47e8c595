#include "report/store/owned.h"

#include "capture/pcapng_writer.h"
#include "os/output.h"
#include "report/store/files.h"
#include "report/store/signature.h"
#include "report/store/stored.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

const char *const uetd_fixed_files[] = {UETD_JUNIT_FILE, UETD_PAGE_FILE, UETD_RESULTS_FILE,
                                        UETD_MANIFEST_FILE, UETD_SIGNATURE_FILE};

bool uetd_file_names_have(const struct uetd_file_names *names, const char *name)
{
    for (size_t i = 0; i < names->list.count; i++)
        if (strcmp(name, names->list.items[i]) == 0)
            return true;
    return false;
}

const char *uetd_file_names_add(struct uetd_file_names *names, const char *name)
{
    for (size_t i = 0; i < names->list.count; i++)
        if (strcmp(name, names->list.items[i]) == 0)
            return names->list.items[i];
    char *copy = strdup(name);
    if (!copy)
        return NULL;
    char **slot = UETD_PUSH(&names->list);
    if (!slot) {
        free(copy);
        return NULL;
    }
    *slot = copy;
    return copy;
}

void uetd_file_names_free(struct uetd_file_names *names)
{
    for (size_t i = 0; i < names->list.count; i++)
        free(names->list.items[i]);
    free((void *)names->list.items);
    *names = (struct uetd_file_names){0};
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool has_ending(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ending) == 0;
}

static bool is_our_signature(const char *folder, const char *path)
{
    char bytes[2 * UETD_SIGNATURE_SIZE];
    char manifest[PATH_MAX];
    struct uetd_error ignored;
    return uetd_output_peek(path, bytes, sizeof bytes) == UETD_SIGNATURE_SIZE &&
           uetd_file_find(folder, UETD_MANIFEST_FILE, manifest, &ignored) &&
           uetd_output_has_mark(manifest, UETD_MANIFEST_MARK);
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
    char path[PATH_MAX];
    struct uetd_error ignored;
    if (!uetd_file_find(folder, name, path, &ignored))
        return false;
    if (strcmp(name, UETD_RESULTS_FILE) == 0)
        return are_our_results(folder);
    if (strcmp(name, UETD_JUNIT_FILE) == 0)
        return uetd_output_has_mark(path, "<testsuite name=\"uetdrill\"");
    if (strcmp(name, UETD_PAGE_FILE) == 0)
        return uetd_output_has_mark(path, UETD_PAGE_MARK);
    if (strcmp(name, UETD_MANIFEST_FILE) == 0)
        return uetd_output_has_mark(path, UETD_MANIFEST_MARK);
    if (strcmp(name, UETD_SIGNATURE_FILE) == 0)
        return is_our_signature(folder, path);
    if (has_ending(name, ".pcapng"))
        return uetd_pcapng_is_ours(path);
    if (!starts_with(name, UETD_INPUTS))
        return false;
    return has_ending(name, ".uet") ||
           (starts_with(name, UETD_INPUTS "expected") && has_ending(name, ".txt")) ||
           (starts_with(name, UETD_INPUTS "profile") && has_ending(name, ".ini")) ||
           (starts_with(name, UETD_INPUTS "peer") && has_ending(name, ".ini"));
}

static bool add_if_ours(struct uetd_file_names *names, const char *folder, const char *name)
{
    return !uetd_owned_is_ours(folder, name) || uetd_file_names_add(names, name);
}

/* Those in `folder` that the results in `place` list. */
static bool add_listed(struct uetd_file_names *names, const char *folder, const char *place)
{
    struct uetd_error ignored;
    struct uetd_results *results = uetd_results_read(place, &ignored);
    bool whole = true;
    if (results && (results->complete || strcmp(folder, place) == 0))
        UETD_EACH (name, results->files)
            whole = whole && add_if_ours(names, folder, *name);
    uetd_results_free(results);
    return whole;
}

/* A power cut during a swap leaves files of two reports, whose lists are in these folders. */
static bool add_leftovers(struct uetd_file_names *names, const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return true;
    bool whole = true;
    for (const struct dirent *entry = readdir(entries); whole && entry; entry = readdir(entries)) {
        char place[PATH_MAX];
        struct uetd_error ignored;
        bool is_spare =
            starts_with(entry->d_name, "earlier.") || starts_with(entry->d_name, "incomplete.");
        if (is_spare && uetd_file_join(folder, entry->d_name, place, &ignored))
            whole = add_listed(names, folder, place);
    }
    closedir(entries);
    return whole;
}

bool uetd_owned_list(const char *folder, struct uetd_file_names *names)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    bool whole = uetd_file_find(folder, UETD_RESULTS_FILE, path, &ignored)
                     ? add_listed(names, folder, folder)
                     : add_leftovers(names, folder);
    for (size_t i = 0; whole && i < UETD_FIXED_FILE_COUNT; i++)
        whole = add_if_ours(names, folder, uetd_fixed_files[i]);
    return whole;
}
