#include "report/store/manifest.h"

#include "base/error.h"
#include "report/format/print.h"
#include "report/store/files.h"
#include "report/store/folder.h"
#include "report/store/signature.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* sha256sum takes this line for a comment. Each further one is "DIGEST *NAME". */
#define FORMAT_NAME "# uetdrill manifest "
#define FIRST_LINE FORMAT_NAME "1\n"

enum {
    MANIFEST_LIMIT = 256 << 20,
    NAME_OFFSET = UETD_DIGEST_DIGITS + sizeof " *" - 1
};

struct manifest_entry {
    char *name;
    bool regular; /* not a link, a pipe or a device */
    bool listed;  /* in the manifest */
    dev_t device;
    ino_t inode;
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
    *entry = (struct manifest_entry){kept, node->fts_info == FTS_F, false, node->fts_statp->st_dev,
                                     node->fts_statp->st_ino};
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
static bool check_report(const struct contents *contents, struct uetd_error *error)
{
    json_t *results = uetd_results_read(contents->folder, error);
    bool sound = results && (uetd_results_complete(results) ||
                             UETD_FAIL(error, "%s: the run did not finish", contents->folder));
    const json_t *name;
    UETD_JSON_EACH (name, json_object_get(results, "files"))
        sound = sound &&
                (find(contents, uetd_json_string(name)) ||
                 UETD_FAIL(error, "%s: %s is missing", contents->folder, uetd_json_string(name)));
    json_decref(results);
    return sound;
}

static bool check_entries(const struct contents *contents, const char *private_key,
                          struct uetd_error *error)
{
    struct stat key;
    if (stat(private_key, &key) != 0)
        return uetd_file_blame(private_key, error);
    for (size_t i = 0; i < contents->entries.count; i++) {
        const struct manifest_entry *entry = &contents->entries.items[i];
        if (strpbrk(entry->name, "\n\r\\"))
            return UETD_FAIL(error, "%s: a file has a line end or a backslash in its name",
                             contents->folder);
        if (!entry->regular)
            return UETD_FAIL(error, "%s/%s: not a regular file", contents->folder, entry->name);
        if (entry->device == key.st_dev && entry->inode == key.st_ino)
            return UETD_FAIL(error, "%s/%s is the private key, and would be handed over with it",
                             contents->folder, entry->name);
    }
    return true;
}

static bool write_lines(const struct contents *contents, char **text, size_t *length,
                        struct uetd_error *error)
{
    FILE *lines = open_memstream(text, length);
    if (!lines)
        return UETD_FAIL_MEMORY(error);
    bool sound = true;
    fputs(FIRST_LINE, lines);
    for (size_t i = 0; sound && i < contents->entries.count; i++) {
        char hex[UETD_DIGEST_DIGITS + 1];
        sound = digest_entry(contents, &contents->entries.items[i], hex, error);
        if (sound)
            fprintf(lines, "%s *%s\n", hex, contents->entries.items[i].name);
    }
    bool kept = !ferror(lines);
    return (fclose(lines) == 0 && kept) ? sound : UETD_FAIL_MEMORY(error);
}

/* Both are whole before either replaces an earlier one. */
static bool store(const char *folder, const char *text, size_t length,
                  const uint8_t signature[UETD_SIGNATURE_SIZE], struct uetd_error *error)
{
    static const char *const names[] = {UETD_MANIFEST_FILE, UETD_SIGNATURE_FILE,
                                        ".manifest.partial", ".signature.partial"};
    char paths[UETD_COUNT(names)][PATH_MAX];
    for (size_t i = 0; i < UETD_COUNT(names); i++)
        if (!uetd_file_join(folder, names[i], paths[i], error))
            return false;
    bool stored = uetd_file_write(paths[2], text, length, error) &&
                  uetd_file_write(paths[3], signature, UETD_SIGNATURE_SIZE, error);
    for (size_t i = 0; i < 2; i++) {
        stored =
            stored && (rename(paths[i + 2], paths[i]) == 0 || uetd_file_blame(paths[i], error));
        unlink(paths[i + 2]);
    }
    return stored;
}

bool uetd_manifest_sign(const char *folder, const char *private_key, FILE *stream,
                        struct uetd_error *error)
{
    struct uetd_printer printer = uetd_printer_for(stream, NULL);
    struct contents contents = {.folder = folder};
    char *text = NULL;
    size_t length = 0;
    uint8_t signature[UETD_SIGNATURE_SIZE];
    EVP_PKEY *key = uetd_key_read(private_key, true, error);
    bool done = key && list_contents(&contents, error) &&
                check_entries(&contents, private_key, error) && check_report(&contents, error) &&
                write_lines(&contents, &text, &length, error) &&
                uetd_sign(key, text, length, signature, error) &&
                store(folder, text, length, signature, error);
    if (done)
        uetd_print_line(&printer, "%s: %zu files signed", folder, contents.entries.count);
    free(text);
    free_contents(&contents);
    EVP_PKEY_free(key);
    return done;
}

struct inspection {
    struct contents contents;
    struct uetd_printer printer;
    size_t differences;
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

static bool compare_line(struct inspection *inspection, const char *line, struct uetd_error *error)
{
    char hex[UETD_DIGEST_DIGITS + 1];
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
    struct inspection inspection = {{.folder = folder}, uetd_printer_for(stream, NULL), 0};
    EVP_PKEY *key = uetd_key_read(public_key, false, error);
    bool sound =
        key && list_contents(&inspection.contents, error) && inspect(&inspection, key, error);
    if (sound && inspection.differences)
        uetd_print_line(&inspection.printer, "%s is not what this key signed", folder);
    else if (sound)
        uetd_print_line(&inspection.printer, "%s: the signature is good, and all %zu files match",
                        folder, inspection.contents.entries.count);
    free_contents(&inspection.contents);
    EVP_PKEY_free(key);
    return !sound ? UETD_EXIT_ERROR : inspection.differences ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
}
