#include "report/store/manifest.h"

#include "base/error.h"
#include "os/output.h"
#include "report/format/print.h"
#include "report/store/files.h"
#include "report/store/folder.h"
#include "report/store/key_material.h"
#include "report/store/signature.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* sha256sum takes both for comments. Every other line is "DIGEST *NAME". */
#define FIRST_LINE UETD_MANIFEST_MARK "1\n"
#define NOT_SIGNED "# not signed: "

enum {
    MANIFEST_LIMIT = 256 << 20,
    NAME_OFFSET = UETD_DIGEST_DIGITS + sizeof " *" - 1
};

struct manifest_entry {
    char *name;
    bool regular; /* not a link, a pipe or a device */
    bool listed;  /* in the manifest */
};

/* All that a folder holds but folders, the manifest and its signature; sorted by name. */
struct contents {
    const char *folder;
    UETD_ARRAY(struct manifest_entry) entries;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct manifest_entry *)a)->name,
                  ((const struct manifest_entry *)b)->name);
}

static bool take(struct contents *contents, const FTSENT *node, size_t prefix,
                 struct uetd_error *error)
{
    if (node->fts_info == FTS_DNR || node->fts_info == FTS_ERR || node->fts_info == FTS_NS)
        return UETD_FAIL(error, "%s: %s", node->fts_path, strerror(node->fts_errno));
    if (node->fts_info == FTS_D || node->fts_info == FTS_DP)
        return true;
    const char *name = node->fts_path + prefix;
    if (strcmp(name, UETD_MANIFEST_FILE) == 0 || strcmp(name, UETD_SIGNATURE_FILE) == 0)
        return true;
    char *kept = strdup(name);
    struct manifest_entry *entry = kept ? UETD_PUSH(&contents->entries) : NULL;
    if (!entry) {
        free(kept);
        return UETD_FAIL_MEMORY(error);
    }
    *entry = (struct manifest_entry){.name = kept, .regular = node->fts_info == FTS_F};
    return true;
}

static bool list_contents(struct contents *contents, struct uetd_error *error)
{
    char root[PATH_MAX];
    struct stat status;
    if (!uetd_file_join(contents->folder, ".", root, error))
        return false;
    FTS *walk = *contents->folder && stat(root, &status) == 0
                    ? fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
                    : NULL;
    if (!walk)
        return uetd_file_blame(contents->folder, error);
    bool sound = true;
    for (const FTSENT *node; sound && (errno = 0, node = fts_read(walk));)
        sound = take(contents, node, strlen(root) + 1, error);
    sound = sound && (!errno || uetd_file_blame(contents->folder, error));
    fts_close(walk);
    if (contents->entries.count)
        qsort(contents->entries.items, contents->entries.count, sizeof(struct manifest_entry),
              by_name);
    return sound;
}

static struct manifest_entry *find(const struct contents *contents, const char *name)
{
    struct manifest_entry wanted = {.name = (char *)name};
    return contents->entries.count ? bsearch(&wanted, contents->entries.items,
                                             contents->entries.count, sizeof wanted, by_name)
                                   : NULL;
}

static void free_contents(struct contents *contents)
{
    for (size_t i = 0; i < contents->entries.count; i++)
        free(contents->entries.items[i].name);
    free(contents->entries.items);
}

static bool digest_entry(const struct contents *contents, const struct manifest_entry *entry,
                         char hex[UETD_DIGEST_DIGITS + 1], struct uetd_error *error)
{
    char path[PATH_MAX];
    return uetd_file_join(contents->folder, entry->name, path, error) &&
           uetd_digest_file(path, hex, error);
}

/* A signature must not vouch for a report that is unfinished, or lacks its evidence. */
static bool check_report(const struct contents *contents, const struct uetd_file_names *own,
                         struct uetd_error *error)
{
    struct uetd_results *results = uetd_results_read(contents->folder, error);
    if (!results)
        return false;
    bool sound =
        results->complete || UETD_FAIL(error, "%s: the run did not finish", contents->folder);
    UETD_EACH (name, results->files)
        if (sound && !uetd_file_names_have(own, *name))
            sound = UETD_FAIL(error, "%s: %s is missing, or is not as uetdrill wrote it",
                              contents->folder, *name);
    uetd_results_free(results);
    return sound;
}

static bool check_entries(const struct contents *contents, struct uetd_error *error)
{
    UETD_EACH (entry, contents->entries) {
        if (strpbrk(entry->name, "\n\r\\"))
            return UETD_FAIL(error, "%s: a file has a line end or a backslash in its name",
                             contents->folder);
        if (!entry->regular)
            return UETD_FAIL(error, "%s/%s: not a regular file", contents->folder, entry->name);
        char path[PATH_MAX];
        if (!uetd_file_join(contents->folder, entry->name, path, error) ||
            !uetd_key_material_refuse(path, error))
            return false;
    }
    return true;
}

static bool write_lines(const struct contents *contents, const struct uetd_file_names *own,
                        char **text, size_t *length, struct uetd_error *error)
{
    FILE *lines = open_memstream(text, length);
    if (!lines)
        return UETD_FAIL_MEMORY(error);
    bool sound = true;
    fputs(FIRST_LINE, lines);
    for (size_t i = 0; sound && i < contents->entries.count; i++) {
        char hex[UETD_DIGEST_DIGITS + 1];
        struct manifest_entry *entry = &contents->entries.items[i];
        entry->listed = uetd_file_names_have(own, entry->name);
        if (!entry->listed) {
            fprintf(lines, NOT_SIGNED "%s\n", entry->name);
            continue;
        }
        sound = digest_entry(contents, entry, hex, error);
        if (sound)
            fprintf(lines, "%s *%s\n", hex, entry->name);
    }
    bool kept = !ferror(lines);
    return (fclose(lines) == 0 && kept) ? sound : UETD_FAIL_MEMORY(error);
}

static bool open_part(struct uetd_output *output, const char *folder,
                      const struct uetd_file_names *own, const char *name, struct uetd_error *error)
{
    char path[PATH_MAX];
    if (!uetd_file_join(folder, name, path, error))
        return false;
    if (!uetd_file_names_have(own, name) && !uetd_file_is_free(folder, name))
        return UETD_FAIL(error, "%.300s would be replaced, but uetdrill did not write it", path);
    return uetd_output_open(output, path, "", error);
}

/* Both are whole before either replaces an earlier one. */
static bool store(const char *folder, const struct uetd_file_names *own, const char *text,
                  size_t length, const uint8_t signature[UETD_SIGNATURE_SIZE],
                  struct uetd_error *error)
{
    struct uetd_output manifest = {0};
    struct uetd_output seal = {0};
    bool stored = open_part(&manifest, folder, own, UETD_MANIFEST_FILE, error) &&
                  open_part(&seal, folder, own, UETD_SIGNATURE_FILE, error);
    if (stored) {
        fwrite(text, 1, length, manifest.stream);
        fwrite(signature, 1, UETD_SIGNATURE_SIZE, seal.stream);
        stored = (fflush(seal.stream) == 0 || uetd_file_blame(seal.path, error)) &&
                 uetd_output_close(&manifest, error) && uetd_output_close(&seal, error);
    }
    if (!stored) {
        uetd_output_discard(&manifest);
        uetd_output_discard(&seal);
    }
    return stored;
}

static void print_signed(FILE *stream, const struct contents *contents)
{
    size_t count = 0;
    UETD_EACH (entry, contents->entries) {
        if (entry->listed)
            count++;
        else
            uetd_foreign_line(stream, "NOT SIGNED %s: it is no part of the report", entry->name);
    }
    uetd_foreign_line(stream, "%s: %zu files signed", contents->folder, count);
}

static bool sign_with(EVP_PKEY *key, const char *folder, FILE *stream, struct uetd_error *error)
{
    struct contents contents = {.folder = folder};
    struct uetd_file_names own = {0};
    char *text = NULL;
    size_t length = 0;
    uint8_t signature[UETD_SIGNATURE_SIZE];
    bool done = list_contents(&contents, error) && check_entries(&contents, error) &&
                (uetd_owned_list(folder, &own) || UETD_FAIL_MEMORY(error)) &&
                check_report(&contents, &own, error) &&
                write_lines(&contents, &own, &text, &length, error) &&
                uetd_sign(key, text, length, signature, error) &&
                store(folder, &own, text, length, signature, error);
    if (done)
        print_signed(stream, &contents);
    free(text);
    uetd_file_names_free(&own);
    free_contents(&contents);
    return done;
}

bool uetd_manifest_sign(const char *folder, const char *private_key, FILE *stream,
                        struct uetd_error *error)
{
    EVP_PKEY *key = uetd_key_read(private_key, true, error);
    if (!key)
        return false;
    int lock = uetd_folder_lock(folder, error);
    bool done = lock >= 0 && sign_with(key, folder, stream, error);
    if (lock >= 0)
        close(lock);
    EVP_PKEY_free(key);
    return done;
}

struct inspection {
    struct contents contents;
    struct uetd_printer printer;
    size_t differences;
    size_t unsigned_files;
};

static void differ(struct inspection *inspection, const char *how, const char *name)
{
    uetd_print_line(&inspection->printer, "%s %s", how, name);
    inspection->differences++;
}

/* Sets *bytes to NULL, and says so, if the file is gone. */
static bool read_part(struct inspection *inspection, const char *name, char **bytes, size_t *length,
                      struct uetd_error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (!uetd_file_join(inspection->contents.folder, name, path, error))
        return false;
    bool gone = lstat(path, &status) != 0;
    if (gone && errno != ENOENT)
        return uetd_file_blame(path, error);
    if (gone || !S_ISREG(status.st_mode) || status.st_size > MANIFEST_LIMIT) {
        differ(inspection, gone ? "REMOVED" : "CHANGED", name);
        return true;
    }
    return (*bytes = uetd_file_read(path, MANIFEST_LIMIT, length, error)) != NULL;
}

/* It was there when the report was signed. Nobody vouches for it, so it may change or go. */
static void pass_over(struct inspection *inspection, const char *name)
{
    struct manifest_entry *entry = find(&inspection->contents, name);
    if (!entry)
        return;
    entry->listed = true;
    inspection->unsigned_files++;
    uetd_print_line(&inspection->printer, "NOT SIGNED %s", name);
}

static bool compare_line(struct inspection *inspection, const char *line, struct uetd_error *error)
{
    char hex[UETD_DIGEST_DIGITS + 1];
    if (strncmp(line, NOT_SIGNED, strlen(NOT_SIGNED)) == 0) {
        pass_over(inspection, line + strlen(NOT_SIGNED));
        return true;
    }
    if (strlen(line) <= NAME_OFFSET)
        return UETD_FAIL(error, "%s: a line has no digest and name", UETD_MANIFEST_FILE);
    struct manifest_entry *entry = find(&inspection->contents, line + NAME_OFFSET);
    if (!entry) {
        differ(inspection, "REMOVED", line + NAME_OFFSET);
        return true;
    }
    entry->listed = true;
    if (entry->regular && !digest_entry(&inspection->contents, entry, hex, error))
        return false;
    if (!entry->regular || memcmp(hex, line, UETD_DIGEST_DIGITS) != 0)
        differ(inspection, "CHANGED", entry->name);
    return true;
}

static bool compare(struct inspection *inspection, char *text, struct uetd_error *error)
{
    if (strncmp(text, FIRST_LINE, strlen(FIRST_LINE)) != 0)
        return UETD_FAIL(error, "%s: not of version 1, the only one that this uetdrill reads",
                         UETD_MANIFEST_FILE);
    text += strlen(FIRST_LINE);
    while (text && *text)
        if (!compare_line(inspection, strsep(&text, "\n"), error))
            return false;
    for (size_t i = 0; i < inspection->contents.entries.count; i++)
        if (!inspection->contents.entries.items[i].listed)
            differ(inspection, "ADDED", inspection->contents.entries.items[i].name);
    return true;
}

/* Nothing in a manifest is believed before its signature is. */
static bool inspect(struct inspection *inspection, EVP_PKEY *key, struct uetd_error *error)
{
    char *text = NULL;
    char *signature = NULL;
    size_t length = 0;
    size_t size = 0;
    bool sound = read_part(inspection, UETD_MANIFEST_FILE, &text, &length, error) &&
                 read_part(inspection, UETD_SIGNATURE_FILE, &signature, &size, error);
    if (sound && text && signature) {
        if (size == UETD_SIGNATURE_SIZE &&
            uetd_signature_fits(key, text, length, (const uint8_t *)signature))
            sound = compare(inspection, text, error);
        else
            differ(inspection, "BAD SIGNATURE:",
                   UETD_MANIFEST_FILE " or " UETD_SIGNATURE_FILE
                                      " was changed, or another key signed it");
    }
    free(text);
    free(signature);
    return sound;
}

enum uetd_exit uetd_manifest_verify(const char *folder, const char *public_key, FILE *stream,
                                    struct uetd_error *error)
{
    struct inspection inspection = {.contents.folder = folder,
                                    .printer = uetd_printer_for(stream, NULL)};
    EVP_PKEY *key = uetd_key_read(public_key, false, error);
    bool sound =
        key && list_contents(&inspection.contents, error) && inspect(&inspection, key, error);
    if (sound && inspection.differences)
        uetd_print_line(&inspection.printer, "%s is not what this key signed", folder);
    else if (sound)
        uetd_print_line(&inspection.printer, "%s: the signature is good, and all %zu files match",
                        folder, inspection.contents.entries.count - inspection.unsigned_files);
    free_contents(&inspection.contents);
    EVP_PKEY_free(key);
    return !sound ? UETD_EXIT_ERROR : inspection.differences ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
}
