#include "report/store/merge.h"

#include "base/error.h"
#include "base/text.h"
#include "os/output.h"
#include "report/store/files.h"
#include "report/store/folder.h"
#include "report/store/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MISSING_NAMED = 10
};

struct shard {
    const char *folder;
    struct uetd_results *results;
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
    UETD_EACH (name, shard->results->files) {
        if (!uetd_file_find(shard->folder, *name, error))
            return false;
        if (!uetd_owned_is_ours(shard->folder, *name))
            return UETD_FAIL(error, "%.200s/%.200s: not a file that uetdrill wrote", shard->folder,
                             *name);
    }
    uetd_output_protect(uetd_path_in(shard->folder, UETD_RESULTS_FILE).text);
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
    if (!shard->results->shard ||
        !uetd_shard_parse(shard->results->shard, &shard->index, &shard->count))
        return UETD_FAIL(error, "%s: not the results of `run --shard`", folder);
    if (!shard->results->complete)
        return UETD_FAIL(error, "%s: shard %zu/%zu did not finish", folder, shard->index,
                         shard->count);
    return check_files(shard, error);
}

static bool has_input(const struct shard *shard, const char *name)
{
    return uetd_texts_have(&shard->results->files, name);
}

/* Whether both keep this file with the same bytes, or neither keeps it. */
static bool same_input(const struct shard *a, const struct shard *b, const char *name)
{
    char digests[2][UETD_DIGEST_DIGITS + 1];
    struct uetd_error ignored;
    if (!has_input(a, name) || !has_input(b, name))
        return has_input(a, name) == has_input(b, name);
    return uetd_digest_file(a->folder, name, digests[0], &ignored) &&
           uetd_digest_file(b->folder, name, digests[1], &ignored) &&
           strcmp(digests[0], digests[1]) == 0;
}

static bool same_device(const struct uetd_device_record *a, const struct uetd_device_record *b)
{
    if (!a || !b)
        return a == b;
    UETD_EACH (feature, a->features)
        if (!uetd_texts_have(&b->features, *feature))
            return false;
    return a->features.count == b->features.count && a->kind == b->kind &&
           a->uec_profile == b->uec_profile && a->protect == b->protect &&
           a->payload_mtu == b->payload_mtu && uetd_same_text(a->edition, b->edition) &&
           uetd_same_text(a->ip, b->ip) && uetd_same_text(a->carrier, b->carrier);
}

static bool is_model(const struct uetd_results *results)
{
    return results->conditions && results->conditions->is_model;
}

static enum uetd_target certified(const struct uetd_results *results)
{
    return results->certification ? results->certification->target : UETD_TARGET_COUNT;
}

/* The profiles may differ in how the device is reached, as they do on several rigs. */
static bool check_alike(const struct shard *first, const struct shard *other,
                        struct uetd_error *error)
{
    const struct uetd_results *a = first->results;
    const struct uetd_results *b = other->results;
    const struct {
        bool same;
        const char *what;
    } aspects[] = {
        {first->count == other->count, "the number of shards"},
        {certified(a) == certified(b), "--certify"},
        {uetd_same_text(a->version, b->version), "the version of uetdrill"},
        {uetd_same_text(a->dut, b->dut), "the device's name"},
        {uetd_same_text(a->identity.vendor, b->identity.vendor), "report.vendor"},
        {uetd_same_text(a->identity.model, b->identity.model), "report.model"},
        {uetd_same_text(a->identity.firmware, b->identity.firmware), "report.firmware"},
        {is_model(a) == is_model(b), "whether they tested the model"},
        {a->seed == b->seed, "--seed"},
        {uetd_same_text(a->fault, b->fault), "--fault"},
        {uetd_same_text(a->variant, b->variant), "--variant"},
        {a->strict == b->strict, "--strict"},
        {memcmp(a->overrides, b->overrides, sizeof a->overrides) == 0, "the profile's [rules]"},
        {same_device(a->device, b->device), "what the device declares"},
        {uetd_same_text(a->plan, b->plan), "their tests, or the order of them"},
        {same_input(first, other, UETD_INPUTS "expected.txt"), "--expect"},
    };
    for (size_t i = 0; i < UETD_COUNT(aspects); i++)
        if (!aspects[i].same)
            return UETD_FAIL(error, "%s and %s are not shards of one run: they differ in %s",
                             first->folder, other->folder, aspects[i].what);
    return true;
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
    if (strcmp(shards->results->version, PACKAGE_VERSION) != 0)
        return UETD_FAIL(error, "%s is from uetdrill %s; merge it with that version",
                         shards->folder, shards->results->version);
    return check_none_missing(shards, count, error);
}

/* Adds a name to a list such as "A1, A2", unless it is there. */
static const char *join(struct uetd_arena *arena, const char *list, const char *name)
{
    if (!list || !name)
        return list ? list : name;
    if (strstr(uetd_arena_format(arena, ", %s, ", list), uetd_arena_format(arena, ", %s, ", name)))
        return list;
    return uetd_arena_format(arena, "%s, %s", list, name);
}

static bool same_conditions(const struct uetd_conditions *a, const struct uetd_conditions *b)
{
    if (!a || !b)
        return a == b;
    if (a->timers_ns.count != b->timers_ns.count)
        return false;
    for (size_t i = 0; i < a->timers_ns.count; i++)
        if (strcmp(a->timers_ns.items[i].name, b->timers_ns.items[i].name) != 0 ||
            a->timers_ns.items[i].value != b->timers_ns.items[i].value)
            return false;
    return uetd_same_text(a->attachment, b->attachment) && a->time_scale == b->time_scale;
}

/* Makes the head of the first shard that of the whole run. */
static void join_heads(const struct shard *shards, size_t count)
{
    struct uetd_results *head = shards->results;
    struct uetd_arena *arena = &head->arena;
    head->shard = head->plan = NULL;
    for (size_t i = 1; i < count; i++) {
        const struct uetd_results *other = shards[i].results;
        if (head->started && other->started && strcmp(other->started, head->started) < 0)
            head->started = other->started;
        head->identity.serial = join(arena, head->identity.serial, other->identity.serial);
        head->identity.lab = join(arena, head->identity.lab, other->identity.lab);
        head->identity.tested_by = join(arena, head->identity.tested_by, other->identity.tested_by);
        if (!same_conditions(head->conditions, other->conditions))
            UETD_APPEND(arena, &head->remarks.notes,
                        uetd_arena_format(arena,
                                          "shard %zu had another attachment or other timers than "
                                          "those shown; its profile is among the inputs",
                                          i + 1));
    }
}

/* A shard's copy of an input; NULL if it has none. */
static const char *input_path(const struct shard *shard, const char *name, struct uetd_path *path)
{
    *path = uetd_path_in(shard->folder, name);
    return has_input(shard, name) ? path->text : NULL;
}

static bool keep_other_inputs(struct uetd_report *report, const struct shard *shards, size_t count,
                              struct uetd_error *error)
{
    static const char *const inputs[][2] = {{"profile", ".ini"}, {"setup", ".uet"}};
    for (size_t i = 1; i < count; i++) {
        for (size_t kind = 0; kind < UETD_COUNT(inputs); kind++) {
            char name[NAME_MAX];
            char stem[NAME_MAX];
            struct uetd_path path;
            snprintf(name, sizeof name, UETD_INPUTS "%s%s", inputs[kind][0], inputs[kind][1]);
            snprintf(stem, sizeof stem, "%s-of-shard-%zu", inputs[kind][0], i + 1);
            if (!same_input(shards, &shards[i], name) &&
                !uetd_report_input(report, stem, inputs[kind][1],
                                   input_path(&shards[i], name, &path), error))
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
            const struct uetd_results *results = shards[i].results;
            if (round >= results->tests.count)
                continue;
            if (!uetd_report_add_stored(report, &results->tests.items[round], shards[i].folder,
                                        error))
                return false;
            any = true;
        }
    }
    return true;
}

static enum uetd_exit combine(const struct shard *shards, size_t count,
                              const struct uetd_report_config *given, struct uetd_error *error)
{
    struct uetd_path paths[3];
    join_heads(shards, count);
    if (!uetd_results_are_whole(shards->results, error))
        return UETD_EXIT_ERROR;
    struct uetd_report_config config = {
        .format = given->format,
        .out = given->out,
        .keep_commands = given->keep_commands,
        .library = given->library,
        .head = shards->results,
        .profile = input_path(shards, UETD_PROFILE_COPY, &paths[0]),
        .setup_script = input_path(shards, UETD_INPUTS "setup.uet", &paths[1]),
        .expect = input_path(shards, UETD_INPUTS "expected.txt", &paths[2])};
    struct uetd_report *report = uetd_report_open(&config, error);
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
        uetd_results_free(shards[i].results);
    free(shards);
    return status;
}
