#include "report/results.h"

#include "base/error.h"
#include "report/causes/causes.h"
#include "report/causes/skips.h"
#include "report/store/files.h"
#include "rules/clauses.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

const char *const uetd_verdict_names[] = {"pass", "fail", "warn", "skip", "inconclusive", NULL};

static bool find_verdict(const json_t *object, enum uetd_verdict *verdict)
{
    for (*verdict = UETD_VERDICT_PASS; uetd_verdict_names[*verdict]; ++*verdict)
        if (strcmp(uetd_json_text(object, "verdict"), uetd_verdict_names[*verdict]) == 0)
            return true;
    return false;
}

enum uetd_verdict uetd_results_verdict(const json_t *object)
{
    enum uetd_verdict verdict;
    return find_verdict(object, &verdict) ? verdict : UETD_VERDICT_INCONCLUSIVE;
}

enum uetd_verdict uetd_verdict_worse(enum uetd_verdict a, enum uetd_verdict b)
{
    static const int weight[] = {[UETD_VERDICT_SKIP] = 0,
                                 [UETD_VERDICT_PASS] = 1,
                                 [UETD_VERDICT_WARN] = 2,
                                 [UETD_VERDICT_INCONCLUSIVE] = 3,
                                 [UETD_VERDICT_FAIL] = 4};
    return weight[b] > weight[a] ? b : a;
}

/* Many JSON readers round whole numbers past 2^53, and a rounded seed repeats nothing. */
static json_t *seed_value(uint64_t seed)
{
    return seed >> 53 ? json_sprintf("%" PRIu64, seed) : json_integer((json_int_t)seed);
}

static json_t *describe_overrides(const uint8_t *overrides)
{
    static const char *const names[] = {
        [UETD_OVERRIDE_FAIL] = "fail", [UETD_OVERRIDE_WARN] = "warn", [UETD_OVERRIDE_OFF] = "off"};
    json_t *object = json_object();
    bool whole = true;
    for (size_t rule = 0; overrides && rule < UETD_RULE_COUNT; rule++)
        whole = whole && uetd_json_put_text(object, uetd_rules[rule].id, names[overrides[rule]]);
    return uetd_json_whole(object, whole);
}

static json_t *describe_device(const struct uetd_device *device, const char *kind)
{
    static const char *const editions[] = {"1.0", "1.0.1", "1.0.2", "1.0.3"};
    static const char *const profiles[] = {"none", "ai-base", "ai-full", "hpc"};
    static const char *const protections[] = {"none", "crc", "tss"};
    json_t *object =
        json_pack("{ss ss ss ss ss sI s[]}", "edition", editions[device->edition], "uec_profile",
                  profiles[device->profile], "ip", device->ipv6 ? "ipv6" : "ipv4", "carrier",
                  device->native ? "native" : "udp", "protect", protections[device->protect],
                  "payload_mtu", (json_int_t)device->payload_mtu, "features");
    bool whole = uetd_json_put_text(object, "kind", kind);
    for (enum uetd_feature_id id = 0; id < UETD_FEATURE_COUNT; id++)
        if (uetd_device_has(device, id))
            whole =
                whole && uetd_json_push(object, "features", json_string(uetd_features[id].name));
    return uetd_json_whole(object, whole);
}

static json_t *present_time(void)
{
    char text[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t seconds = time(NULL);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return json_string(text);
}

json_t *uetd_results_new(const struct uetd_report_config *config)
{
    static const char *const strictness[] = {"off", "all", "must"};
    json_t *results = json_pack("{si sb s{} s[] s[] ss}", "schema", UETD_RESULTS_SCHEMA, "complete",
                                false, "summary", "causes", "skips", "version", PACKAGE_VERSION);
    bool whole =
        uetd_json_put_text(results, "command", config->command) &&
        uetd_json_put_text(results, "dut", config->dut) &&
        uetd_json_put_text(results, "profile", config->profile) &&
        (!config->device ||
         uetd_json_put(results, "device", describe_device(config->device, config->kind))) &&
        uetd_json_put(results, "seed", seed_value(config->seed)) &&
        uetd_json_put_text(results, "fault", config->fault) &&
        uetd_json_put_text(results, "variant", config->variant) &&
        (!config->dated || uetd_json_put(results, "started", present_time())) &&
        uetd_json_put_text(results, "shard", config->shard) &&
        uetd_json_put_text(results, "plan", config->plan) &&
        (!config->certify || uetd_json_put(results, "certification",
                                           json_pack("{ss ss}", "profile", config->certify,
                                                     "verdict", "incomplete"))) &&
        uetd_json_put_text(results, "strict", strictness[config->strict]) &&
        uetd_json_put(results, "overrides", describe_overrides(config->overrides)) &&
        uetd_json_put(results, "notes", json_array()) &&
        uetd_json_put(results, "measurements", json_object()) &&
        uetd_json_put(results, "tests", json_array());
    return uetd_json_whole(results, whole);
}

static bool add_count(json_t *sum, const json_t *part, const char *key)
{
    return uetd_json_put_count(sum, key, uetd_json_count(sum, key) + uetd_json_count(part, key));
}

/* Folds what one test showed of a rule into the rule's line of the whole run. */
static bool fold_rule(json_t *rules, json_t *shown)
{
    const char *id = uetd_json_text(shown, "rule");
    json_t *sum = json_object_get(rules, id);
    if (!sum)
        return uetd_json_put(rules, id, json_copy(shown));
    if (json_object_get(shown, "failure_overridden") &&
        !uetd_json_put(sum, "failure_overridden", json_true()))
        return false;
    enum uetd_verdict before = uetd_results_verdict(sum);
    if (uetd_verdict_worse(before, uetd_results_verdict(shown)) != before) {
        json_object_del(sum, "reason");
        static const char *const keys[] = {"verdict", "reason", "evidence"};
        for (size_t i = 0; i < UETD_COUNT(keys); i++)
            if (*uetd_json_text(shown, keys[i]) &&
                !uetd_json_put_text(sum, keys[i], uetd_json_text(shown, keys[i])))
                return false;
    }
    return add_count(sum, shown, "occasions") && add_count(sum, shown, "breaches");
}

bool uetd_results_describe_rule(json_t *shown, const struct uetd_rule *rule)
{
    return uetd_json_put_text(shown, "level", uetd_level_name(rule->level)) &&
           uetd_json_put_text(shown, "grade", uetd_grade_name(rule->grade)) &&
           uetd_json_put_text(shown, "text", rule->text);
}

struct uetd_rule uetd_results_rule(const json_t *shown)
{
    enum uetd_rule_id id;
    struct uetd_error unknown;
    if (uetd_rule_find(uetd_json_text(shown, "rule"), &id, &unknown))
        return uetd_rules[id];
    return (struct uetd_rule){.id = uetd_json_text(shown, "rule"),
                              .level = uetd_level_named(uetd_json_text(shown, "level")),
                              .grade = UETD_GRADE_A,
                              .text = uetd_json_text(shown, "text")};
}

enum uetd_edition uetd_results_edition(const json_t *results)
{
    return uetd_edition_named(uetd_json_text(json_object_get(results, "device"), "edition"));
}

static bool list_rule(json_t *list, json_t *sum, const struct uetd_rule *rule,
                      const json_t *results)
{
    bool fails = !uetd_rule_why_it_warns(rule, uetd_results_edition(results));
    return uetd_results_describe_rule(sum, rule) &&
           uetd_json_put_text(sum, "severity", fails ? "fail" : "warn") &&
           json_array_append(list, sum) == 0;
}

/* Those of the catalogue in its order, then the scripts' own. */
static json_t *list_rules(const json_t *results)
{
    const json_t *tests = json_object_get(results, "tests");
    json_t *by_id = json_object();
    json_t *list = json_array();
    json_t *test;
    json_t *shown;
    bool whole = by_id != NULL;
    UETD_JSON_EACH (test, tests)
        UETD_JSON_EACH (shown, json_object_get(test, "coverage"))
            whole = whole && fold_rule(by_id, shown);
    for (size_t i = 0; whole && i < UETD_RULE_COUNT; i++) {
        json_t *sum = json_object_get(by_id, uetd_rules[i].id);
        if (!sum)
            continue;
        whole = list_rule(list, sum, &uetd_rules[i], results) &&
                (!uetd_rule_is_checked_in_part(i) ||
                 uetd_json_put(sum, "checked_in_part", json_true()));
        json_object_del(by_id, uetd_rules[i].id);
    }
    const char *id;
    json_object_foreach (by_id, id, shown) {
        struct uetd_rule rule = uetd_results_rule(shown);
        whole = whole && list_rule(list, shown, &rule, results);
    }
    json_decref(by_id);
    return uetd_json_whole(list, whole);
}

bool uetd_results_tally(json_t *results, bool complete)
{
    const json_t *tests = json_object_get(results, "tests");
    uint64_t counts[UETD_VERDICT_COUNT] = {0};
    uint64_t expected = 0;
    bool whole = uetd_json_put(results, "findings", json_array());
    json_t *test;
    UETD_JSON_EACH (test, tests) {
        counts[uetd_results_verdict(test)]++;
        expected += uetd_results_verdict(test) == UETD_VERDICT_FAIL &&
                    json_object_get(test, "expected_failure");
        json_t *findings = json_object_get(test, "findings");
        if (findings && json_array_extend(json_object_get(results, "findings"), findings) != 0)
            whole = false;
    }
    json_t *summary = json_object_get(results, "summary");
    for (size_t i = 0; i < UETD_VERDICT_COUNT; i++)
        whole = whole && uetd_json_put_count(summary, uetd_verdict_names[i], counts[i]);
    return whole && uetd_json_put_count(results, "expected_failures", expected) &&
           uetd_json_put(results, "causes", uetd_causes_of(tests)) &&
           uetd_json_put(results, "skips", uetd_skips_of(tests)) &&
           uetd_json_put(results, "rules", list_rules(results)) &&
           uetd_json_put(results, "complete", json_boolean(complete));
}

uint64_t uetd_results_count(const json_t *results, enum uetd_verdict verdict)
{
    return uetd_json_count(json_object_get(results, "summary"), uetd_verdict_names[verdict]);
}

bool uetd_results_complete(const json_t *results)
{
    return json_is_true(json_object_get(results, "complete"));
}

bool uetd_results_judged(const json_t *results)
{
    return uetd_results_count(results, UETD_VERDICT_PASS) ||
           uetd_results_count(results, UETD_VERDICT_FAIL) ||
           uetd_results_count(results, UETD_VERDICT_WARN);
}

bool uetd_results_lack_message(const json_t *results)
{
    bool skipped = false;
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests")) {
        const json_t *completed = json_object_get(test, "completed_message");
        if (json_is_true(completed))
            return false;
        skipped |= completed && uetd_results_verdict(test) == UETD_VERDICT_SKIP;
    }
    return skipped;
}

enum uetd_exit uetd_results_status(const json_t *results)
{
    const json_t *certification = json_object_get(results, "certification");
    if (uetd_results_count(results, UETD_VERDICT_FAIL) >
            uetd_json_count(results, "expected_failures") ||
        uetd_json_is(certification, "verdict", "fails"))
        return UETD_EXIT_FAILURE;
    bool decided = (!certification || uetd_json_is(certification, "verdict", "conforms")) &&
                   uetd_results_complete(results) && uetd_results_judged(results) &&
                   !uetd_results_lack_message(results) &&
                   !uetd_results_count(results, UETD_VERDICT_INCONCLUSIVE);
    return decided ? UETD_EXIT_OK : UETD_EXIT_UNDECIDED;
}

static bool validate(const json_t *results, struct uetd_error *error)
{
    uint64_t schema = uetd_json_count(results, "schema");
    const json_t *tests = json_object_get(results, "tests");
    if (schema > UETD_RESULTS_SCHEMA)
        return UETD_FAIL(error, "schema %" PRIu64 " is newer than this program, which reads %d",
                         schema, UETD_RESULTS_SCHEMA);
    if (!schema || !json_is_array(tests) || !json_is_object(json_object_get(results, "summary")))
        return UETD_FAIL(error, "not uetdrill results: it lacks schema, summary or tests");
    const json_t *test;
    UETD_JSON_EACH (test, tests) {
        enum uetd_verdict verdict;
        if (!*uetd_json_text(test, "id") || !find_verdict(test, &verdict))
            return UETD_FAIL(error, "test %zu lacks an id or a known verdict", test_index + 1);
    }
    return true;
}

json_t *uetd_results_read(const char *path, struct uetd_error *error)
{
    struct stat status;
    bool folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", path);
    if (folder && !uetd_file_find(path, UETD_RESULTS_FILE, name, error))
        return NULL;
    FILE *file = fopen(name, "rbe");
    if (!file) {
        uetd_error_set(error, "%s: %s", name, strerror(errno));
        return NULL;
    }
    json_error_t problem;
    json_t *results = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    fclose(file);
    if (!results) {
        uetd_error_set(error, "%s:%d: not JSON: %s", name, problem.line, problem.text);
        return NULL;
    }
    /* The totals are worked out again: the exit status must follow from the tests. */
    bool valid = validate(results, error) &&
                 (uetd_results_tally(results, uetd_results_complete(results)) ||
                  UETD_FAIL(error, "its findings are not lists, or memory ran out"));
    if (!valid)
        uetd_error_prefix(error, "%s: ", name);
    return uetd_json_whole(results, valid);
}
