#include "check/check.h"

#include "base/error.h"
#include "base/foreign.h"
#include "check/excerpt.h"
#include "check/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_NOTES = UETD_NOTES_LISTED / 2 /* so that there is room for those on the files */
};

/* A recording in which UET was not judged. */
struct undecided {
    const char *name;
    struct uetd_error why;
};

struct check {
    struct uetd_check_shared shared;
    struct uetd_ledger *ledger; /* of all recordings together */
    struct uetd_report *report;
    struct uetd_excerpt *excerpt; /* NULL without --out */
    struct uetd_check_recording *recording;
    struct uetd_link_check traces;
    struct uetd_oracle_counts counts;
    uint64_t folded;
    UETD_ARRAY(struct undecided) undecided;
    struct uetd_error no_uet; /* what to say if nothing at all is judged */
};

static void take_packet(void *context, const struct uetd_seen *seen,
                        const struct uetd_plot_point *point)
{
    struct check *check = context;
    if (check->ledger->plot)
        uetd_plot_add(check->ledger->plot, point);
    if (!seen->is_segment)
        uetd_excerpt_add(check->excerpt, seen);
}

static void take_finding(void *context, const struct uetd_finding *finding)
{
    struct check *check = context;
    if (uetd_ledger_list(check->recording->ledger, finding))
        uetd_ledger_list(check->ledger, finding);
}

static bool judged_anything(const struct uetd_ledger *ledger)
{
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (ledger->occasions[rule] || uetd_ledger_breaches(ledger, rule))
            return true;
    return false;
}

static struct uetd_result result_of(const char *name, const struct uetd_ledger *ledger)
{
    struct uetd_result result = {.id = name, .ledger = ledger};
    if (!judged_anything(ledger)) {
        result.outcome = UETD_VERDICT_SKIP;
        result.reason = "it holds nothing that a rule speaks of";
    }
    return result;
}

static void report_recording(struct check *check, const struct uetd_check_recording *recording)
{
    struct undecided undecided = {.name = recording->files.items[0]};
    struct uetd_result result = result_of(undecided.name, recording->ledger);
    if (uetd_check_recording_is_undecided(recording, &undecided.why)) {
        if (!UETD_ADD(&check->undecided, undecided))
            check->ledger->out_of_memory = true;
        result.outcome = UETD_VERDICT_INCONCLUSIVE;
        result.reason = undecided.why.text;
    }
    uetd_report_add_capture(check->report, &result, recording->files.items, recording->files.count);
}

/* A link trace is a capture of its own. */
static bool take_trace(void *context, struct uetd_input *input, struct uetd_error *error)
{
    struct check *check = context;
    struct uetd_ledger *own = uetd_check_ledger_new(check->shared.config);
    if (!own)
        return UETD_FAIL_MEMORY(error);
    check->traces.ledger = own;
    bool judged = uetd_link_check_trace(&check->traces, input, error);
    struct uetd_result result = result_of(input->name, own);
    uetd_report_add_capture(check->report, &result, &input->name, 1);
    uetd_ledger_merge(check->ledger, own);
    uetd_ledger_free(own);
    return judged;
}

/* Where there are several recordings, each note says which one it is about. */
static void merge_recording(struct check *check, const struct uetd_check_recording *recording)
{
    struct uetd_ledger *own = recording->ledger;
    if (recording->files.count < check->shared.config->traffic.frames.path_count) {
        for (size_t i = 0; i < own->notes.count && check->ledger->notes.count < MOST_NOTES; i++)
            uetd_ledger_note(check->ledger, "%s: %s", recording->files.items[0],
                             own->notes.items[i].text);
        own->notes.count = 0;
    }
    own->findings.count = 0;
    uetd_ledger_merge(check->ledger, own);
    check->counts.packets += recording->counts.packets;
    check->counts.messages += recording->counts.messages;
    check->folded += recording->fold.copies;
}

static void end_recording(struct check *check)
{
    struct uetd_check_recording *recording = check->recording;
    if (!recording)
        return;
    const struct uetd_ledger *own = recording->ledger;
    size_t listed = own->findings.count;
    uetd_check_recording_end(recording);
    for (; listed < own->findings.count; listed++)
        uetd_ledger_list(check->ledger, &own->findings.items[listed]);
    report_recording(check, recording);
    uetd_remarks_explain_no_uet(&recording->remarks, &check->no_uet);
    merge_recording(check, recording);
    uetd_check_recording_free(recording);
    check->recording = NULL;
}

static struct uetd_check_recording *take_file(void *context, const char *name, bool afresh)
{
    struct check *check = context;
    if (afresh)
        end_recording(check);
    struct uetd_check_recording *recording =
        afresh ? uetd_check_recording_new(&check->shared) : check->recording;
    if (recording && UETD_ADD(&recording->files, name)) {
        check->recording = recording;
        return recording;
    }
    if (afresh)
        uetd_check_recording_free(recording);
    return NULL;
}

static void judge_all(struct check *check)
{
    const struct uetd_check_config *config = check->shared.config;
    const struct uetd_pipeline_calls calls = {take_file, check->excerpt ? take_packet : NULL,
                                              take_finding, check};
    if (config->traffic.frames.interface)
        uetd_foreign_line(stderr, "watching %s; Ctrl-C ends it", config->traffic.frames.interface);
    if (!uetd_pipeline_run(check->shared.traffic, config->jobs, config->progress, &calls))
        check->ledger->out_of_memory = true;
    end_recording(check);
    if (config->assume_in_order)
        uetd_in_order_finish(&check->shared.habit, check->ledger);
}

/* What else passed must not vouch for them. */
static bool report_undecided(struct check *check, struct uetd_error *error)
{
    for (size_t i = 0; i < check->undecided.count && judged_anything(check->ledger); i++) {
        const struct undecided *undecided = &check->undecided.items[i];
        struct uetd_result result = {.id = undecided->name,
                                     .outcome = UETD_VERDICT_INCONCLUSIVE,
                                     .reason = undecided->why.text};
        if (!uetd_report_add(check->report, &result, error))
            return false;
    }
    return true;
}

static void explain_undecided(const struct check *check, const struct uetd_frames_totals *totals,
                              struct uetd_error *error)
{
    if (totals->interrupted) {
        uetd_error_set(error, "interrupted after %" PRIu64 " frames", totals->frames);
    } else if (check->undecided.count) {
        *error = check->undecided.items[0].why;
        if (check->shared.config->traffic.frames.path_count > 1)
            uetd_error_prefix(error, "%s: ", check->undecided.items[0].name);
    } else if (!judged_anything(check->ledger) && check->traces.traces) {
        uetd_error_set(error, "the port sends nothing in this trace that a rule speaks of");
    } else if (!judged_anything(check->ledger)) {
        *error = check->no_uet;
    }
}

/* What was judged before an error is still reported. */
static enum uetd_exit run(struct check *check, struct uetd_error *error)
{
    judge_all(check);
    struct uetd_error later;
    struct uetd_traffic_totals totals;
    bool sound = uetd_traffic_close(check->shared.traffic, &totals, error);
    if (check->excerpt)
        sound &= uetd_excerpt_close(check->excerpt, sound ? error : &later);
    uetd_report_count(check->report, "packets", check->counts.packets);
    uetd_report_count(check->report, "messages", check->counts.messages);
    uetd_report_count(check->report, "frames", totals.frames.frames + check->traces.trace_frames);
    uetd_report_count(check->report, "folded", check->folded);
    uetd_report_count(check->report, "dropped", totals.frames.dropped);
    uetd_report_survey(check->report, &check->shared.survey);
    sound &= uetd_report_add_rules(check->report, check->ledger, sound ? error : &later);
    sound &= report_undecided(check, sound ? error : &later);
    enum uetd_exit status = uetd_report_close(check->report, sound && !totals.frames.interrupted,
                                              sound ? error : &later);
    if (sound && status == UETD_EXIT_UNDECIDED)
        explain_undecided(check, &totals.frames, error);
    return sound ? status : UETD_EXIT_ERROR;
}

static enum uetd_exit open_and_run(struct check *check, struct uetd_error *error)
{
    const struct uetd_check_config *config = check->shared.config;
    struct uetd_traffic_config traffic = config->traffic;
    traffic.frames.other_file = take_trace;
    traffic.frames.context = check;
    check->traces = (struct uetd_link_check){.profile = config->profile, .rate = config->link_rate};
    check->shared.traffic = uetd_traffic_open(&traffic, check->ledger, error);
    if (!check->shared.traffic)
        return UETD_EXIT_ERROR;
    check->report = uetd_report_open(&config->report, error);
    if (!check->report) {
        struct uetd_error later;
        struct uetd_traffic_totals totals;
        (void)!uetd_traffic_close(check->shared.traffic, &totals, &later);
        return UETD_EXIT_ERROR;
    }
    if (config->report.out) {
        check->excerpt = uetd_excerpt_new(check->report, check->ledger,
                                          config->profile ? config->profile->overrides : NULL);
        check->ledger->out_of_memory |= !check->excerpt;
        uetd_ledger_want_plot(check->ledger);
    }
    return run(check, error);
}

enum uetd_exit uetd_check(const struct uetd_check_config *config, struct uetd_error *error)
{
    struct check check = {.shared.config = config, .ledger = uetd_check_ledger_new(config)};
    if (!check.ledger) {
        (void)UETD_FAIL_MEMORY(error);
        return UETD_EXIT_ERROR;
    }
    uetd_remarks_explain_no_uet(&(struct uetd_capture_remarks){0}, &check.no_uet);
    enum uetd_exit status = open_and_run(&check, error);
    uetd_in_order_free(&check.shared.habit);
    uetd_ledger_free(check.ledger);
    free(check.undecided.items);
    return status;
}
