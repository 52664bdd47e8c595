#include "report/store/stored.h"

#include "base/error.h"
#include "base/text.h"
#include "report/store/files.h"
#include "report/store/shape.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MEMBER UETD_MEMBER
#define OPTIONAL .flags = UETD_MEMBER_OPTIONAL
#define REQUIRED .flags = UETD_MEMBER_REQUIRED
#define DERIVED .flags = UETD_MEMBER_DERIVED
#define VERBATIM .flags = (UETD_MEMBER_OPTIONAL | UETD_MEMBER_VERBATIM)
#define VERDICT(key, member) MEMBER(key, CHOICE, member), REQUIRED, .names = uetd_verdict_names
#define TEXTS(key, member) MEMBER(key, LIST, member), .item = &uetd_text_item
#define COUNTS(key, member) MEMBER(key, LIST, member), .item = &uetd_count_item
#define FIGURES(key, member) \
    MEMBER(key, OTHER, member), .write = write_figures, .read = read_figures
#define REMARKS                                                                       \
    {TEXTS("notes", remarks.notes)}, {FIGURES("measurements", remarks.measurements)}, \
    {                                                                                 \
        MEMBER("plot", POINTER, remarks.plot), .shape = &plot                         \
    }

static json_t *write_figures(const void *member)
{
    const struct uetd_figure_records *figures = member;
    json_t *object = json_object();
    UETD_EACH (figure, *figures)
        object = uetd_json_with(object, figure->name,
                                isfinite(figure->value) ? json_real(figure->value) : json_null());
    return object;
}

static bool read_figures(struct uetd_arena *arena, const json_t *object, void *member)
{
    struct uetd_figure_records *figures = member;
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)object, name, value) {
        struct uetd_figure_record figure = {uetd_arena_text(arena, name),
                                            json_is_number(value) ? json_number_value(value) : NAN};
        UETD_APPEND(arena, figures, figure);
    }
    return json_is_object(object);
}

json_t *uetd_overrides_write(const void *member)
{
    const uint8_t *overrides = member;
    json_t *object = json_object();
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (overrides[rule])
            object = uetd_json_with(object, uetd_rules[rule].id,
                                    json_string(uetd_override_names[overrides[rule]]));
    return object;
}

static bool read_overrides(struct uetd_arena *arena, const json_t *object, void *member)
{
    uint8_t *overrides = member;
    (void)arena;
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++) {
        const char *name = json_string_value(json_object_get(object, uetd_rules[rule].id));
        unsigned override = UETD_OVERRIDE_NONE;
        struct uetd_error unknown;
        if (name && !uetd_text_choose(name, uetd_override_names, &override, &unknown))
            return false;
        overrides[rule] = (uint8_t) override;
    }
    return json_is_object(object);
}

static json_t *write_messages(const void *member)
{
    return json_boolean(*(const enum uetd_messages *)member == UETD_MESSAGES_SOME);
}

static bool read_messages(struct uetd_arena *arena, const json_t *value, void *member)
{
    (void)arena;
    *(enum uetd_messages *)member = json_is_true(value) ? UETD_MESSAGES_SOME : UETD_MESSAGES_NONE;
    return json_is_boolean(value);
}

/* clang-format off */
#define SHAPED struct uetd_finding_record
UETD_SHAPE(finding,
    {MEMBER("rule", TEXT, rule)},
    {VERDICT("severity", severity)},
    {MEMBER("frame", COUNT, frame)},
    {MEMBER("after_frame", COUNT, after_frame), OPTIONAL},
    {MEMBER("message", TEXT, message)},
    {MEMBER("expected", TEXT, expected), VERBATIM},
    {MEMBER("cause", TEXT, cause), OPTIONAL},
    {MEMBER("test", TEXT, test), .flags = UETD_MEMBER_VERBATIM},
    {MEMBER("again", TEXT, again), VERBATIM});
#undef SHAPED

#define SHAPED struct uetd_rule_record
UETD_SHAPE(coverage,
    {MEMBER("rule", TEXT, rule)},
    {VERDICT("verdict", verdict)},
    {MEMBER("reason", TEXT, reason), OPTIONAL},
    {MEMBER("occasions", COUNT, occasions)},
    {MEMBER("breaches", COUNT, breaches)},
    {MEMBER("evidence", CHOICE, evidence), .names = uetd_evidence_names},
    {MEMBER("failure_overridden", FLAG, failure_overridden), OPTIONAL},
    {MEMBER("severity", CHOICE, severity), OPTIONAL, .names = uetd_verdict_names},
    {MEMBER("checked_in_part", FLAG, checked_in_part), OPTIONAL},
    {MEMBER("level", TEXT, level), OPTIONAL},
    {MEMBER("grade", TEXT, grade), OPTIONAL},
    {MEMBER("text", TEXT, text), VERBATIM});
#undef SHAPED

#define SHAPED struct uetd_rung
UETD_SHAPE(rung,
    {MEMBER("frame", COUNT, frame)},
    {MEMBER("time_ns", COUNT, time_ns)},
    {MEMBER("port", COUNT, port)},
    {MEMBER("from", TEXT, from)},
    {MEMBER("to", TEXT, to), OPTIONAL},
    {MEMBER("length", COUNT, length)},
    {MEMBER("summary", TEXT, summary), OPTIONAL});
#undef SHAPED

#define SHAPED struct uetd_series_record
UETD_SHAPE(series, {COUNTS("at", at)}, {COUNTS("least", least)}, {COUNTS("most", most)});
#undef SHAPED

#define SHAPED struct uetd_plot_record
UETD_SHAPE(plot,
    {MEMBER("requests", COUNT, requests)},
    {MEMBER("entropy_values", COUNT, entropy_values)},
    {COUNTS("time_ns", time_ns)},
    {MEMBER("in_flight", OBJECT, in_flight), .shape = &series},
    {MEMBER("rtt_ns", OBJECT, rtt_ns), .shape = &series},
    {MEMBER("entropy", OBJECT, entropy), .shape = &series});
#undef SHAPED

static const char *const chart_units[] = {"ns", "bytes", "packets", "percent", NULL};

#define SHAPED struct uetd_chart_record
UETD_SHAPE(chart,
    {MEMBER("title", TEXT, title)},
    {MEMBER("unit", CHOICE, unit), .names = chart_units},
    {MEMBER("across", TEXT, across)},
    {MEMBER("samples", COUNT, samples)},
    {COUNTS("at", bars.at)},
    {COUNTS("least", bars.least)},
    {COUNTS("most", bars.most)});
#undef SHAPED

#define SHAPED struct uetd_broken_basic
UETD_SHAPE(basic, {MEMBER("rule", TEXT, rule)}, {MEMBER("message", TEXT, message)});
#undef SHAPED

#define SHAPED struct uetd_test_record
UETD_SHAPE(test,
    {MEMBER("id", TEXT, id), .flags = UETD_MEMBER_REQUIRED | UETD_MEMBER_VERBATIM},
    {VERDICT("verdict", verdict)},
    {MEMBER("title", TEXT, title), VERBATIM},
    {MEMBER("reason", TEXT, reason), OPTIONAL},
    {TEXTS("rules", rules)},
    {MEMBER("findings", LIST, findings), .item = &finding_item},
    {MEMBER("coverage", LIST, coverage), .item = &coverage_item},
    {MEMBER("failed_itself", FLAG, failed_itself), OPTIONAL},
    {MEMBER("exempt", FLAG, exempt), OPTIONAL},
    {MEMBER("completed_message", OTHER, messages), OPTIONAL, .write = write_messages, .read = read_messages},
    {MEMBER("untried", TEXT, untried), OPTIONAL},
    {MEMBER("blocked_by", TEXT, blocked_by), OPTIONAL},
    {MEMBER("cause", POINTER, cause), .shape = &basic},
    {MEMBER("expected_failure", TEXT, expected_failure), VERBATIM},
    {MEMBER("unexpected_pass", TEXT, unexpected_pass), VERBATIM},
    {MEMBER("again", TEXT, again), VERBATIM},
    {MEMBER("script", TEXT, script), VERBATIM},
    {MEMBER("reproducer", TEXT, reproducer), VERBATIM},
    {MEMBER("output", TEXT, output), .flags = UETD_MEMBER_OPTIONAL | UETD_MEMBER_PRIVATE},
    {MEMBER("capture", TEXT, capture), VERBATIM},
    {MEMBER("ladder", LIST, ladder), OPTIONAL, .item = &rung_item},
    REMARKS);
#undef SHAPED

#define SHAPED struct uetd_capture_record
UETD_SHAPE(capture,
    {MEMBER("id", TEXT, test.id), .flags = UETD_MEMBER_REQUIRED | UETD_MEMBER_VERBATIM},
    {VERDICT("verdict", test.verdict)},
    {MEMBER("reason", TEXT, test.reason), OPTIONAL},
    {TEXTS("files", files)},
    {MEMBER("findings", LIST, test.findings), .item = &finding_item},
    {MEMBER("coverage", LIST, test.coverage), .item = &coverage_item},
    {MEMBER("expected_failure", TEXT, test.expected_failure), VERBATIM});
#undef SHAPED

#define SHAPED struct uetd_cause
UETD_SHAPE(cause,
    {MEMBER("rule", TEXT, rule)},
    {MEMBER("message", TEXT, message)},
    {VERDICT("verdict", verdict)},
    {MEMBER("blocked", COUNT, blocked)},
    {TEXTS("tests", tests)},
    {MEMBER("evidence", POINTER, evidence), .shape = &finding});
#undef SHAPED

#define SHAPED struct uetd_skip_group
UETD_SHAPE(skip_group, {MEMBER("remedy", TEXT, remedy)}, {TEXTS("tests", tests)});
#undef SHAPED

#define SHAPED struct uetd_obstacle
UETD_SHAPE(obstacle,
    {MEMBER("cause", CHOICE, kind), REQUIRED, .names = uetd_obstacle_names},
    {MEMBER("reason", TEXT, reason)},
    {TEXTS("rules", rules)},
    {TEXTS("tests", tests)});
#undef SHAPED

#define SHAPED struct uetd_must_counts
UETD_SHAPE(must_counts,
    {MEMBER("held", COUNT, held)},
    {MEMBER("held_in_part", COUNT, held_in_part)},
    {MEMBER("warned", COUNT, warned)},
    {MEMBER("failed", COUNT, failed)},
    {MEMBER("open", COUNT, open)},
    {MEMBER("not_applicable", COUNT, not_applicable)},
    {MEMBER("uncheckable", COUNT, uncheckable)});
#undef SHAPED

#define SHAPED struct uetd_target_record
UETD_SHAPE(target,
    {MEMBER("profile", CHOICE, target), REQUIRED, .names = uetd_target_names},
    {MEMBER("verdict", CHOICE, verdict), REQUIRED, .names = uetd_conformance_names},
    {MEMBER("must_rules", POINTER, must_rules), .shape = &must_counts},
    {MEMBER("obstacles", LIST, obstacles), .item = &obstacle_item});
#undef SHAPED

#define SHAPED struct uetd_certification
UETD_SHAPE(certification,
    {MEMBER("profile", CHOICE, target), REQUIRED, .names = uetd_target_names},
    {MEMBER("verdict", CHOICE, verdict), REQUIRED, .names = uetd_conformance_names});
#undef SHAPED

#define SHAPED struct uetd_checklist_record
UETD_SHAPE(checklist_row,
    {MEMBER("id", TEXT, id)},
    {MEMBER("feature", TEXT, feature)},
    {VERDICT("verdict", verdict)},
    {MEMBER("reason", TEXT, reason), OPTIONAL},
    {TEXTS("rules", rules)});
#undef SHAPED

#define SHAPED struct uetd_identity
UETD_SHAPE(identity,
    {MEMBER("vendor", TEXT, vendor), VERBATIM},
    {MEMBER("model", TEXT, model), VERBATIM},
    {MEMBER("firmware", TEXT, firmware), VERBATIM},
    {MEMBER("serial", TEXT, serial), VERBATIM},
    {MEMBER("lab", TEXT, lab), VERBATIM},
    {MEMBER("operator", TEXT, tested_by), VERBATIM});
#undef SHAPED

#define SHAPED struct uetd_device_record
UETD_SHAPE(device,
    {MEMBER("edition", TEXT, edition)},
    {MEMBER("uec_profile", CHOICE, uec_profile), .names = uetd_uec_profile_names},
    {MEMBER("ip", TEXT, ip)},
    {MEMBER("carrier", TEXT, carrier)},
    {MEMBER("protect", CHOICE, protect), .names = uetd_protect_names},
    {MEMBER("payload_mtu", COUNT, payload_mtu)},
    {TEXTS("features", features)},
    {MEMBER("kind", CHOICE, kind), OPTIONAL, .names = uetd_device_kind_names});
#undef SHAPED

#define SHAPED struct uetd_conditions
UETD_SHAPE(conditions,
    {MEMBER("attachment", TEXT, attachment), OPTIONAL},
    {MEMBER("is_model", FLAG, is_model)},
    {FIGURES("timers_ns", timers_ns)},
    {MEMBER("time_scale", REAL, time_scale)});
#undef SHAPED

#define SHAPED struct uetd_unexpected_pass
UETD_SHAPE(unexpected_pass,
    {MEMBER("pattern", TEXT, pattern)},
    {MEMBER("line", COUNT, line)},
    {MEMBER("reason", TEXT, reason), .flags = UETD_MEMBER_VERBATIM});
#undef SHAPED

#define SHAPED struct uetd_summary
UETD_SHAPE(summary,
    {MEMBER("pass", COUNT, tests[UETD_VERDICT_PASS])},
    {MEMBER("fail", COUNT, tests[UETD_VERDICT_FAIL])},
    {MEMBER("warn", COUNT, tests[UETD_VERDICT_WARN])},
    {MEMBER("skip", COUNT, tests[UETD_VERDICT_SKIP])},
    {MEMBER("inconclusive", COUNT, tests[UETD_VERDICT_INCONCLUSIVE])});
#undef SHAPED

#define SHAPED struct uetd_results
UETD_SHAPE(whole,
    {MEMBER("schema", COUNT, schema), REQUIRED},
    {MEMBER("complete", FLAG, complete)},
    {MEMBER("summary", OBJECT, summary), .flags = UETD_MEMBER_REQUIRED | UETD_MEMBER_DERIVED, .shape = &summary},
    {MEMBER("causes", LIST, causes), DERIVED, .item = &cause_item},
    {MEMBER("skips", LIST, skips), DERIVED, .item = &skip_group_item},
    {MEMBER("version", TEXT, version)},
    {MEMBER("command", TEXT, command)},
    {MEMBER("dut", TEXT, dut), VERBATIM},
    {MEMBER("report", OBJECT, identity), .shape = &identity},
    {MEMBER("profile", TEXT, profile), VERBATIM},
    {MEMBER("device", POINTER, device), .shape = &device},
    {MEMBER("conditions", POINTER, conditions), .shape = &conditions},
    {MEMBER("seed", COUNT, seed)},
    {MEMBER("fault", TEXT, fault), OPTIONAL},
    {MEMBER("variant", TEXT, variant), OPTIONAL},
    {MEMBER("started", TEXT, started), OPTIONAL},
    {MEMBER("shard", TEXT, shard), OPTIONAL},
    {MEMBER("plan", TEXT, plan), OPTIONAL},
    {MEMBER("certification", POINTER, certification), .shape = &certification},
    {MEMBER("checklist", LIST, checklist), OPTIONAL, .item = &checklist_row_item},
    {MEMBER("strict", CHOICE, strict), .names = uetd_strict_names},
    {MEMBER("overrides", OTHER, overrides), .write = uetd_overrides_write, .read = read_overrides},
    REMARKS,
    {MEMBER("charts", LIST, charts), OPTIONAL, .item = &chart_item},
    {MEMBER("tests", LIST, tests), REQUIRED, .item = &test_item},
    {MEMBER("captures", LIST, captures), OPTIONAL, .item = &capture_item},
    {MEMBER("findings", LIST, findings), DERIVED, .item = &finding_item},
    {MEMBER("expected_failures", COUNT, expected_failures), DERIVED},
    {MEMBER("rules", LIST, rules), DERIVED, .item = &coverage_item},
    {MEMBER("profiles", LIST, profiles), OPTIONAL, .item = &target_item},
    {MEMBER("unexpected_passes", LIST, unexpected_passes), .item = &unexpected_pass_item},
    {TEXTS("files", files)});
#undef SHAPED
/* clang-format on */

json_t *uetd_summary_write(const void *member)
{
    return uetd_shape_write(&summary, member, false);
}

/* The totals stand at the top level, among the members. */
static json_t *write_results(const struct uetd_results *results, bool safe)
{
    json_t *value = uetd_shape_write(&whole, results, safe);
    UETD_EACH (total, results->totals)
        value = uetd_json_with(value, total->name, json_integer((json_int_t)total->count));
    return value;
}

bool uetd_results_print_json(FILE *stream, const struct uetd_results *results)
{
    return uetd_json_print(stream, write_results(results, false));
}

static void read_totals(struct uetd_results *results, const json_t *value)
{
    const char *name;
    const json_t *count;
    json_object_foreach ((json_t *)value, name, count) {
        const struct uetd_member *member = whole.members;
        while (member->key && strcmp(member->key, name) != 0)
            member++;
        if (member->key || !json_is_integer(count))
            continue;
        struct uetd_total total = {uetd_arena_text(&results->arena, name),
                                   (uint64_t)json_integer_value(count)};
        UETD_APPEND(&results->arena, &results->totals, total);
    }
}

/* A test lists its rules in the order of the catalogue, so the search starts at the last one. */
static void find_in_catalogue(struct uetd_test_record *record)
{
    size_t last = 0;
    UETD_EACH (shown, record->coverage) {
        shown->id = UETD_RULE_COUNT;
        for (size_t step = 0; step < UETD_RULE_COUNT && shown->id == UETD_RULE_COUNT; step++) {
            size_t id = (last + step) % UETD_RULE_COUNT;
            if (strcmp(uetd_rules[id].id, shown->rule) == 0)
                shown->id = (enum uetd_rule_id)id;
        }
        last = shown->id;
        if (!shown->text && shown->breaches && shown->id < UETD_RULE_COUNT)
            uetd_rule_record_describe(shown, &uetd_rules[shown->id]);
    }
}

static bool read_results(struct uetd_results *results, const json_t *value,
                         struct uetd_error *error)
{
    json_int_t schema = json_integer_value(json_object_get(value, "schema"));
    if (schema > UETD_RESULTS_SCHEMA)
        return UETD_FAIL(error, "schema %lld is newer than this program, which reads %d", schema,
                         UETD_RESULTS_SCHEMA);
    if (schema < 1)
        return UETD_FAIL(error, "not uetdrill results: it lacks a schema");
    if (!uetd_shape_read(&whole, value, &results->arena, results, error))
        return UETD_FAIL_PREFIX(error, "not uetdrill results: ");
    read_totals(results, value);
    UETD_EACH (record, results->tests)
        find_in_catalogue(record);
    uetd_results_tally(results, results->complete);
    return uetd_results_are_whole(results, error);
}

/* Takes the value over. NULL means that memory ran out. */
static struct uetd_results *results_of(json_t *value, struct uetd_error *error)
{
    struct uetd_results *results = value ? calloc(1, sizeof *results) : NULL;
    if (!results) {
        uetd_error_set(error, "out of memory");
    } else if (!read_results(results, value, error)) {
        uetd_results_free(results);
        results = NULL;
    }
    json_decref(value);
    return results;
}

struct uetd_results *uetd_results_safe_copy(const struct uetd_results *results,
                                            struct uetd_error *error)
{
    return results_of(write_results(results, true), error);
}

struct uetd_results *uetd_results_read(const char *path, struct uetd_error *error)
{
    struct stat status;
    bool folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    struct uetd_path in_folder = uetd_path_in(path, UETD_RESULTS_FILE);
    const char *name = folder ? in_folder.text : path;
    if (folder && !uetd_file_find(path, UETD_RESULTS_FILE, error))
        return NULL;
    FILE *file = fopen(name, "rbe");
    if (!file) {
        uetd_file_blame(name, error);
        return NULL;
    }
    json_error_t problem;
    json_t *value = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    fclose(file);
    if (!value) {
        uetd_error_set(error, "%s:%d: not JSON: %s", name, problem.line, problem.text);
        return NULL;
    }
    struct uetd_results *results = results_of(value, error);
    if (!results)
        uetd_error_prefix(error, "%s: ", name);
    return results;
}
