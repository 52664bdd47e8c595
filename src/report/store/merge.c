#include "report/store/merge.h"

#include "base/error.h"
#include "base/text.h"
#include "os/output.h"
#include "os/text_file.h"
#include "report/store/files.h"
#include "report/store/folder.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MISSING_NAMED = 10
};

struct shard {
    const char *folder;
    json_t *results;
    size_t index, count;
};

bool uetd_shard_parse(const char *text, size_t *index, size_t *count)
{
    char *rest;
    *index = strtoul(text, &rest, 10);
    *count = *rest == '/' && isdigit((unsigned char)rest[1]) ? strtoul(rest + 1, &rest, 10) : 0;
    return isdigit((unsigned char)*text) && !*rest && *index && *index <= *count;
}

/* A shard may be somebody else's, so all that it lists must be a file of a report, within it. */
static bool check_files(const struct shard *shard, struct uetd_error *error)
{
    char path[PATH_MAX];
    const json_t *listed;
    UETD_JSON_EACH (listed, json_object_get(shard->results, "files")) {
        const char *name = uetd_json_string(listed);
        if (!uetd_file_find(shard->folder, name, path, error))
            return false;
        if (!uetd_owned_is_ours(shard->folder, name))
            return UETD_FAIL(error, "%.300s: not a file that uetdrill wrote", path);
    }
    if (!uetd_file_join(shard->folder, UETD_RESULTS_FILE, path, error))
        return false;
    uetd_output_protect(path);
    return true;
}

static bool read_shard(struct shard *shard, const char *folder, struct uetd_error *error)
{
    struct stat status;
    shard->folder = folder;
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return UETD_FAIL(error, "%s: --merge takes the folders that --out wrote", folder);
    if (!(shard->results = uetd_results_read(folder, error)))
        return false;
    if (!uetd_shard_parse(uetd_json_text(shard->results, "shard"), &shard->index, &shard->count))
        return UETD_FAIL(error, "%s: not the results of `run --shard`", folder);
    if (!uetd_results_complete(shard->results))
        return UETD_FAIL(error, "%s: shard %zu/%zu did not finish", folder, shard->index,
                         shard->count);
    return check_files(shard, error);
}

static bool agree(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

static bool differ(const struct shard *a, const struct shard *b, const char *what,
                   struct uetd_error *error)
{
    return UETD_FAIL(error, "%s and %s are not shards of one run: they differ in %s", a->folder,
                     b->folder, what);
}

static bool has_input(const struct shard *shard, const char *name)
{
    return uetd_json_lists(json_object_get(shard->results, "files"), name);
}

/* Whether both keep this file with the same bytes, or neither keeps it. */
static bool same_input(const struct shard *a, const struct shard *b, const char *name)
{
    const struct shard *both[] = {a, b};
    char *bytes[2] = {NULL, NULL};
    size_t lengths[2] = {0, 0};
    if (!has_input(a, name) || !has_input(b, name))
        return has_input(a, name) == has_input(b, name);
    for (size_t i = 0; i < 2; i++) {
        char path[PATH_MAX];
        struct uetd_error ignored;
        if (uetd_file_join(both[i]->folder, name, path, &ignored))
            bytes[i] = uetd_file_read(path, UETD_TEXT_FILE_LIMIT, &lengths[i], &ignored);
    }
    bool same = bytes[0] && bytes[1] && lengths[0] == lengths[1] &&
                memcmp(bytes[0], bytes[1], lengths[0]) == 0;
    free(bytes[0]);
    free(bytes[1]);
    return same;
}

/* The profiles may differ in how the device is reached, as they do on several rigs. */
static bool check_alike(const struct shard *a, const struct shard *b, struct uetd_error *error)
{
    static const char *const keys[][2] = {
        {"version", "the version of uetdrill"},
        {"dut", "the device's name"},
        {"seed", "--seed"},
        {"fault", "--fault"},
        {"variant", "--variant"},
        {"strict", "--strict"},
        {"overrides", "the profile's [rules]"},
        {"device", "what the device declares"},
        {"plan", "their tests, or the order of them"},
    };
    if (a->count != b->count)
        return differ(a, b, "the number of shards", error);
    if (!agree(json_object_get(json_object_get(a->results, "certification"), "profile"),
               json_object_get(json_object_get(b->results, "certification"), "profile")))
        return differ(a, b, "--certify", error);
    for (size_t i = 0; i < UETD_COUNT(keys); i++)
        if (!agree(json_object_get(a->results, keys[i][0]),
                   json_object_get(b->results, keys[i][0])))
            return differ(a, b, keys[i][1], error);
    return same_input(a, b, UETD_INPUTS "expected.txt") || differ(a, b, "--expect", error);
}

static int by_index(const void *a, const void *b)
{
    const struct shard *left = a;
    const struct shard *right = b;
    return (left->index > right->index) - (left->index < right->index);
}

/* They are sorted, and none is there twice. */
static bool check_none_missing(const struct shard *shards, size_t count, struct uetd_error *error)
{
    size_t missing = shards->count - count;
    char list[UETD_MESSAGE_TEXT] = "";
    for (size_t index = 1, next = 0, named = 0; named < UETD_MIN(missing, MISSING_NAMED); index++) {
        if (next < count && shards[next].index == index)
            next++;
        else
            uetd_text_append(list, sizeof list, "%s%zu/%zu", named++ ? ", " : "", index,
                             shards->count);
    }
    return !missing || UETD_FAIL(error, "missing shard%s: %s%s", missing > 1 ? "s" : "", list,
                                 missing > MISSING_NAMED ? ", ..." : "");
}

static bool check_set(struct shard *shards, size_t count, struct uetd_error *error)
{
    qsort(shards, count, sizeof *shards, by_index);
    for (size_t i = 1; i < count; i++) {
        if (!check_alike(shards, &shards[i], error))
            return false;
        if (shards[i].index == shards[i - 1].index)
            return UETD_FAIL(error, "%s and %s are both shard %zu/%zu", shards[i - 1].folder,
                             shards[i].folder, shards[i].index, shards[i].count);
    }
    /* The verdicts on the UEC profiles are worked out again, from this version's rules. */
    if (!uetd_json_is(shards->results, "version", PACKAGE_VERSION))
        return UETD_FAIL(error, "%s is from uetdrill %s; merge it with that version",
                         shards->folder, uetd_json_text(shards->results, "version"));
    return check_none_missing(shards, count, error);
}

/* What the one run would have had before its first test. */
static json_t *make_head(const struct shard *shards, size_t count)
{
    static const char *const dropped[] = {"shard",    "plan",  "findings", "expected_failures",
                                          "profiles", "rules", "files",    "unexpected_passes"};
    json_t *head = json_copy(shards->results);
    bool whole = uetd_json_put(head, "tests", json_array());
    for (size_t i = 0; i < UETD_COUNT(dropped); i++)
        json_object_del(head, dropped[i]);
    for (size_t i = 1; whole && i < count; i++) {
        const char *started = uetd_json_text(shards[i].results, "started");
        if (*started && strcmp(started, uetd_json_text(head, "started")) < 0)
            whole = uetd_json_put_text(head, "started", started);
    }
    return uetd_json_whole(head, whole);
}

/* The first shard's copy of an input; NULL if it has none. */
static const char *input_path(const struct shard *shard, const char *name, char path[PATH_MAX])
{
    struct uetd_error ignored;
    return has_input(shard, name) && uetd_file_join(shard->folder, name, path, &ignored) ? path
                                                                                         : NULL;
}

static bool keep_other_inputs(struct uetd_report *report, const struct shard *shards, size_t count,
                              struct uetd_error *error)
{
    static const char *const inputs[][2] = {{"profile", ".ini"}, {"setup", ".uet"}};
    for (size_t i = 1; i < count; i++) {
        for (size_t kind = 0; kind < UETD_COUNT(inputs); kind++) {
            char name[NAME_MAX];
            char stem[NAME_MAX];
            char path[PATH_MAX];
            snprintf(name, sizeof name, UETD_INPUTS "%s%s", inputs[kind][0], inputs[kind][1]);
            snprintf(stem, sizeof stem, "%s-of-shard-%zu", inputs[kind][0], i + 1);
            if (!same_input(shards, &shards[i], name) &&
                !uetd_report_input(report, stem, inputs[kind][1],
                                   input_path(&shards[i], name, path), error))
                return false;
        }
    }
    return true;
}

/* The tests were dealt out in turn. */
static bool add_tests(struct uetd_report *report, const struct shard *shards, size_t count,
                      struct uetd_error *error)
{
    bool any = true;
    for (size_t round = 0; any; round++) {
        any = false;
        for (size_t i = 0; i < count; i++) {
            const json_t *test = json_array_get(json_object_get(shards[i].results, "tests"), round);
            if (test && !uetd_report_add_stored(report, test, shards[i].folder, error))
                return false;
            any |= test != NULL;
        }
    }
    return true;
}

static enum uetd_exit combine(const struct shard *shards, size_t count,
                              const struct uetd_report_config *given, struct uetd_error *error)
{
    char paths[3][PATH_MAX];
    json_t *head = make_head(shards, count);
    struct uetd_report_config config = {
        .format = given->format,
        .out = given->out,
        .keep_commands = given->keep_commands,
        .library = given->library,
        .head = head,
        .profile = input_path(shards, UETD_INPUTS "profile.ini", paths[0]),
        .setup_script = input_path(shards, UETD_INPUTS "setup.uet", paths[1]),
        .expect = input_path(shards, UETD_INPUTS "expected.txt", paths[2])};
    struct uetd_report *report =
        head || UETD_FAIL_MEMORY(error) ? uetd_report_open(&config, error) : NULL;
    json_decref(head);
    if (!report)
        return UETD_EXIT_ERROR;
    bool done =
        keep_other_inputs(report, shards, count, error) && add_tests(report, shards, count, error);
    struct uetd_error later;
    enum uetd_exit status = uetd_report_close(report, done, done ? error : &later);
    return done ? status : UETD_EXIT_ERROR;
}

enum uetd_exit uetd_merge(char *const *folders, size_t count,
                          const struct uetd_report_config *config, struct uetd_error *error)
{
    struct shard *shards = calloc(count, sizeof *shards);
    bool sound = shards || UETD_FAIL_MEMORY(error);
    for (size_t i = 0; sound && i < count; i++)
        sound = read_shard(&shards[i], folders[i], error);
    enum uetd_exit status = sound && check_set(shards, count, error)
                                ? combine(shards, count, config, error)
                                : UETD_EXIT_ERROR;
    for (size_t i = 0; shards && i < count; i++)
        json_decref(shards[i].results);
    free(shards);
    return status;
}
