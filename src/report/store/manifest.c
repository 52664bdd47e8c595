#include "report/store/manifest.h"

#include "base/error.h"
#include "base/foreign.h"
#include "base/text.h"
#include "os/output.h"
#include "report/store/files.h"
#include "report/store/folder.h"
#include "report/store/key_material.h"
#include "report/store/signature.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* sha256sum takes both for comments. Every other line is "DIGEST *NAME". */
#define FIRST_LINE UETD_MANIFEST_MARK "1\n"
#define NOT_SIGNED "# not signed: "

enum {
    MANIFEST_LIMIT = 256 << 20,
    NAME_OFFSET = UETD_DIGEST_DIGITS + sizeof " *" - 1
};

struct manifest_entry {
    const char *name;
    bool regular; /* not a link, a pipe or a device */
    bool listed;  /* in the manifest */
};

/* All that a folder holds but folders, the manifest and its signature; sorted by name. */
struct contents {
    const char *folder;
    struct uetd_arena *arena;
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
    struct manifest_entry entry = {.name = uetd_arena_copy(contents->arena, name, strlen(name) + 1),
                                   .regular = node->fts_info == FTS_F};
    if (entry.name)
        UETD_APPEND(contents->arena, &contents->entries, entry);
    return !contents->arena->out_of_memory || UETD_FAIL_MEMORY(error);
}

static bool list_contents(struct contents *contents, struct uetd_error *error)
{
    struct uetd_path root = uetd_path_in(contents->folder, ".");
    struct stat status;
    FTS *walk = *contents->folder && stat(root.text, &status) == 0
                    ? fts_open((char *[]){root.text, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
                    : NULL;
    if (!walk)
        return uetd_file_blame(contents->folder, error);
    bool sound = true;
    for (const FTSENT *node; sound && (errno = 0, node = fts_read(walk));)
        sound = take(contents, node, strlen(root.text) + 1, error);
    sound = sound && (!errno || uetd_file_blame(contents->folder, error));
    fts_close(walk);
    if (contents->entries.count)
        qsort(contents->entries.items, contents->entries.count, sizeof(struct manifest_entry),
              by_name);
    return sound;
}

static struct manifest_entry *find(const struct contents *contents, const char *name)
{
    struct manifest_entry wanted = {.name = name};
    return contents->entries.count ? bsearch(&wanted, contents->entries.items,
                                             contents->entries.count, sizeof wanted, by_name)
                                   : NULL;
}

/* A signature must not vouch for a report that is unfinished, or lacks its evidence. */
static bool check_report(const struct contents *contents, const struct uetd_texts *own,
                         struct uetd_error *error)
{
    struct uetd_results *results = uetd_results_read(contents->folder, error);
    if (!results)
        return false;
    bool sound =
        results->complete || UETD_FAIL(error, "%s: the run did not finish", contents->folder);
    UETD_EACH (name, results->files)
        if (sound && !uetd_texts_have(own, *name))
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
        if (!uetd_key_material_refuse(uetd_path_in(contents->folder, entry->name).text, error))
            return false;
    }
    return true;
}

static bool write_lines(const struct contents *contents, const struct uetd_texts *own, char **text,
                        size_t *length, struct uetd_error *error)
{
    FILE *lines = open_memstream(text, length);
    if (!lines)
        return UETD_FAIL_MEMORY(error);
    bool sound = true;
    fputs(FIRST_LINE, lines);
    UETD_EACH (entry, contents->entries) {
        char hex[UETD_DIGEST_DIGITS + 1];
        entry->listed = uetd_texts_have(own, entry->name);
        if (!entry->listed)
            fprintf(lines, NOT_SIGNED "%s\n", entry->name);
        else if (sound && uetd_digest_file(contents->folder, entry->name, hex, error))
            fprintf(lines, "%s *%s\n", hex, entry->name);
        else
            sound = false;
    }
    bool kept = !ferror(lines);
    return (fclose(lines) == 0 && kept) ? sound : UETD_FAIL_MEMORY(error);
}

static bool write_part(struct uetd_output *output, const struct uetd_folder *folder,
                       const char *name, const void *bytes, size_t length, struct uetd_error *error)
{
    struct uetd_path path = uetd_path_in(folder->path, name);
    if (!uetd_folder_has_room(folder, name))
        return UETD_FAIL(error, "%.300s would be replaced, but uetdrill did not write it",
                         path.text);
    if (!uetd_output_open(output, path.text, "", error))
        return false;
    fwrite(bytes, 1, length, output->stream);
    return uetd_output_flush(output, false, error);
}

/* Both are whole before either replaces an earlier one. */
static bool store(const struct uetd_folder *folder, const char *text, size_t length,
                  const uint8_t signature[UETD_SIGNATURE_SIZE], struct uetd_error *error)
{
    struct uetd_output manifest = {0};
    struct uetd_output seal = {0};
    bool stored =
        write_part(&manifest, folder, UETD_MANIFEST_FILE, text, length, error) &&
        write_part(&seal, folder, UETD_SIGNATURE_FILE, signature, UETD_SIGNATURE_SIZE, error) &&
        uetd_output_close(&manifest, error) && uetd_output_close(&seal, error);
    uetd_output_discard(&manifest);
    uetd_output_discard(&seal);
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

static bool sign_with(EVP_PKEY *key, struct uetd_folder *folder, const char *path, FILE *stream,
                      struct uetd_error *error)
{
    struct contents contents = {.folder = path, .arena = &folder->arena};
    char *text = NULL;
    size_t length = 0;
    uint8_t signature[UETD_SIGNATURE_SIZE];
    folder->earlier = uetd_owned_list(path, &folder->arena);
    bool done = list_contents(&contents, error) && check_entries(&contents, error) &&
                check_report(&contents, &folder->earlier, error) &&
                write_lines(&contents, &folder->earlier, &text, &length, error) &&
                uetd_sign(key, text, length, signature, error) &&
                store(folder, text, length, signature, error);
    if (done)
        print_signed(stream, &contents);
    free(text);
    return done;
}

bool uetd_manifest_sign(const char *folder, const char *private_key, FILE *stream,
                        struct uetd_error *error)
{
    struct uetd_folder locked = {0};
    EVP_PKEY *key = uetd_key_read(private_key, true, error);
    bool done = key && uetd_folder_lock(&locked, folder, error) &&
                sign_with(key, &locked, folder, stream, error);
    uetd_folder_close(&locked);
    EVP_PKEY_free(key);
    return done;
}

struct inspection {
    struct contents contents;
    FILE *stream;
    size_t differences;
    size_t unsigned_files;
};

static void differ(struct inspection *inspection, const char *how, const char *name)
{
    uetd_foreign_line(inspection->stream, "%s %s", how, name);
    inspection->differences++;
}

/* Sets *bytes to NULL, and says so, if the file is gone. */
static bool read_part(struct inspection *inspection, const char *name, char **bytes, size_t *length,
                      struct uetd_error *error)
{
    struct uetd_path path = uetd_path_in(inspection->contents.folder, name);
    struct stat status;
    bool gone = lstat(path.text, &status) != 0;
    if (gone && errno != ENOENT)
        return uetd_file_blame(path.text, error);
    if (gone || !S_ISREG(status.st_mode) || status.st_size > MANIFEST_LIMIT) {
        differ(inspection, gone ? "REMOVED" : "CHANGED", name);
        return true;
    }
    return (*bytes = uetd_file_read(path.text, MANIFEST_LIMIT, length, error)) != NULL;
}

/* It was there when the report was signed. Nobody vouches for it, so it may change or go. */
static void pass_over(struct inspection *inspection, const char *name)
{
    struct manifest_entry *entry = find(&inspection->contents, name);
    if (!entry)
        return;
    entry->listed = true;
    inspection->unsigned_files++;
    uetd_foreign_line(inspection->stream, "NOT SIGNED %s", name);
}

static bool compare_line(struct inspection *inspection, const char *line, struct uetd_error *error)
{
    char hex[UETD_DIGEST_DIGITS + 1];
    if (uetd_text_starts(line, NOT_SIGNED)) {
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
    if (entry->regular && !uetd_digest_file(inspection->contents.folder, entry->name, hex, error))
        return false;
    if (!entry->regular || memcmp(hex, line, UETD_DIGEST_DIGITS) != 0)
        differ(inspection, "CHANGED", entry->name);
    return true;
}

static bool compare(struct inspection *inspection, char *text, struct uetd_error *error)
{
    if (!uetd_text_starts(text, FIRST_LINE))
        return UETD_FAIL(error, "%s: not of version 1, the only one that this uetdrill reads",
                         UETD_MANIFEST_FILE);
    text += strlen(FIRST_LINE);
    while (text && *text)
        if (!compare_line(inspection, strsep(&text, "\n"), error))
            return false;
    UETD_EACH (entry, inspection->contents.entries)
        if (!entry->listed)
            differ(inspection, "ADDED", entry->name);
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
    struct uetd_arena arena = {0};
    struct inspection inspection = {.contents = {.folder = folder, .arena = &arena},
                                    .stream = stream};
    EVP_PKEY *key = uetd_key_read(public_key, false, error);
    bool sound =
        key && list_contents(&inspection.contents, error) && inspect(&inspection, key, error);
    if (sound && inspection.differences)
        uetd_foreign_line(stream, "%s is not what this key signed", folder);
    else if (sound)
        uetd_foreign_line(stream, "%s: the signature is good, and all %zu files match", folder,
                          inspection.contents.entries.count - inspection.unsigned_files);
    uetd_pool_free(&arena.pool);
    EVP_PKEY_free(key);
    return !sound ? UETD_EXIT_ERROR : inspection.differences ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
}
