#include "blackbox/state.h"

#include "base/error.h"
#include "os/output.h"

#include <jansson.h>
#include <limits.h>
#include <string.h>

#define STATE_FILE "fuzz-state.json"
#define STATE_MARK "\"bad_icvs\""

enum {
    STATE_VERSION = 1
};

bool uetd_campaign_write(const char *folder, const char *name, const void *bytes, size_t length,
                         struct uetd_error *error)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return UETD_FAIL(error, "%s: the path is too long", folder);
    /* The other names hold the seed and the round, so no other program's file has them. */
    const char *mark = strcmp(name, STATE_FILE) == 0 ? STATE_MARK : "";
    return uetd_output_write(path, mark, bytes, length, error);
}

bool uetd_campaign_check(const char *folder, struct uetd_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" STATE_FILE, folder);
    return uetd_output_check(path, STATE_MARK, error);
}

static bool read_group(json_t *json, struct uetd_group *group, struct uetd_error *error)
{
    const char *kind, *name, *message;
    const char *rule = uetd_rules[RULE_PDS_008].id;
    int fails;
    json_int_t count;
    json_error_t problem;
    if (json_unpack_ex(json, &problem, 0, "{ss ss ss sb sI s?s}", "kind", &kind, "name", &name,
                       "message", &message, "fails", &fails, "count", &count, "rule", &rule))
        return UETD_FAIL(error, "%s", problem.text);
    snprintf(group->kind, sizeof group->kind, "%s", kind);
    snprintf(group->name, sizeof group->name, "%s", name);
    snprintf(group->message, sizeof group->message, "%s", message);
    group->severity = fails ? UETD_SEVERITY_FAIL : UETD_SEVERITY_WARN;
    group->count = (uint64_t)count;
    return uetd_rule_find(rule, &group->rule, error);
}

static bool read_state(json_t *json, struct uetd_campaign_state *state, struct uetd_error *error)
{
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    json_int_t seed, rounds, packets, bad_icvs;
    json_t *groups;
    json_error_t problem;
    if (version != STATE_VERSION)
        return UETD_FAIL(error, "it has version %lld, but this uetdrill reads version %d",
                         (long long)version, STATE_VERSION);
    if (json_unpack_ex(json, &problem, 0, "{sI sI sI sI so}", "seed", &seed, "rounds", &rounds,
                       "packets", &packets, "bad_icvs", &bad_icvs, "groups", &groups))
        return UETD_FAIL(error, "%s", problem.text);
    *state = (struct uetd_campaign_state){
        (uint64_t)seed, (uint64_t)rounds, (uint64_t)packets, (uint64_t)bad_icvs, {0}};
    for (size_t i = 0; i < json_array_size(groups); i++) {
        struct uetd_group *group = UETD_PUSH(&state->groups);
        if (group ? !read_group(json_array_get(groups, i), group, error) : !UETD_FAIL_MEMORY(error))
            return false;
    }
    return true;
}

bool uetd_campaign_load(const char *folder, struct uetd_campaign_state *state,
                        struct uetd_error *error)
{
    char path[PATH_MAX];
    json_error_t problem;
    snprintf(path, sizeof path, "%s/" STATE_FILE, folder);
    json_t *json = json_load_file(path, 0, &problem);
    bool read = json ? read_state(json, state, error) : UETD_FAIL(error, "%s", problem.text);
    json_decref(json);
    if (!read)
        uetd_error_prefix(error, "cannot resume from %s: ", path);
    return read;
}

bool uetd_campaign_save(const char *folder, const struct uetd_campaign_state *state,
                        struct uetd_error *error)
{
    json_t *groups = json_array();
    bool whole = true;
    UETD_EACH (group, state->groups) {
        whole &= !json_array_append_new(
            groups,
            json_pack("{ss ss ss sb sI ss}", "kind", group->kind, "name", group->name, "message",
                      group->message, "fails", group->severity == UETD_SEVERITY_FAIL, "count",
                      (json_int_t)group->count, "rule", uetd_rules[group->rule].id));
    }
    json_t *json =
        json_pack("{si sI sI sI sI so}", "version", STATE_VERSION, "seed", (json_int_t)state->seed,
                  "rounds", (json_int_t)state->rounds, "packets", (json_int_t)state->packets,
                  "bad_icvs", (json_int_t)state->bad_icvs, "groups", groups);
    char *text = json && whole ? json_dumps(json, JSON_INDENT(2)) : NULL;
    bool saved = text ? uetd_campaign_write(folder, STATE_FILE, text, strlen(text), error)
                      : UETD_FAIL_MEMORY(error);
    free(text);
    json_decref(json);
    return saved;
}
