#include "report/report.h"

#include "base/error.h"
#include "capture/pcapng_writer.h"
#include "os/progress.h"
#include "os/text_file.h"
#include "report/causes/diagnosis.h"
#include "report/certify.h"
#include "report/expect.h"
#include "report/format/ladder.h"
#include "report/format/plot.h"
#include "report/frames.h"
#include "report/store/files.h"
#include "report/store/folder.h"
#include "report/store/key_material.h"
#include "report/store/secrets.h"
#include "report/verdict.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    /* A draft is saved after every test, unless saving would take more than a tenth of the run. */
    RUN_PER_SAVE = 10
};

/* A run that takes longer opens with the causes so far, and goes on test by test. */
#define LONGEST_WAIT_FOR_CAUSES (60 * UETD_SECOND)

struct uetd_report {
    enum uetd_format format;
    struct uetd_printer printer;
    struct uetd_policy policy;
    struct uetd_expect *expect;
    json_t *results;
    const struct uetd_library *library;
    const struct uetd_keys *keys; /* to be kept out of it; may be NULL */
    bool keep_commands;
    const char *again;
    const char *excerpt; /* its name in the folder */
    json_t *rungs;       /* of a capture: the frames near its findings */
    bool has_wire;
    struct uetd_wire wire;
    bool has_folder;
    struct uetd_folder folder;
    uetd_time next_save;
    const struct uetd_survey *survey; /* of a capture; may be NULL */
    bool opened;                      /* the text is past its opening */
    uetd_time opening_due;
    struct uetd_progress progress; /* until then */
    struct uetd_error trouble;     /* set once something was lost */
};

static void release(struct uetd_report *report)
{
    uetd_folder_close(&report->folder);
    uetd_expect_free(report->expect);
    json_decref(report->results);
    json_decref(report->rungs);
    free(report);
}

static bool write_input(struct uetd_report *report, const char *stem, const char *ending,
                        const char *bytes, size_t length, struct uetd_error *error)
{
    char name[sizeof UETD_INPUTS + PATH_MAX];
    char path[PATH_MAX];
    snprintf(name, sizeof name, UETD_INPUTS "%s", stem);
    return uetd_folder_add(&report->folder, name, ending, path, error) &&
           uetd_file_write(path, bytes, length, error);
}

/* It keeps its bytes, in whatever encoding, unless something has to go. */
static bool write_safe_part(struct uetd_report *report, const char *stem, const char *ending,
                            const char *text, struct uetd_bytes original, struct uetd_error *error)
{
    bool bare = strcmp(ending, ".ini") == 0 && !report->keep_commands;
    char *safe = bare ? uetd_secrets_bare_profile(text) : strdup(text);
    if (!safe)
        return UETD_FAIL_MEMORY(error);
    uetd_secrets_hide(report->keys, safe);
    bool written;
    if (uetd_key_material_in(safe, strlen(safe)))
        written = UETD_FAIL(error, "%s%s holds a key, so it cannot go into a report", stem, ending);
    else if (strcmp(safe, text) == 0)
        written = write_input(report, stem, ending, (const char *)original.data, original.captured,
                              error);
    else
        written = write_input(report, stem, ending, safe, strlen(safe), error);
    free(safe);
    return written;
}

bool uetd_report_input(struct uetd_report *report, const char *stem, const char *ending,
                       const char *path, struct uetd_error *error)
{
    struct stat status;
    if (!report->has_folder || !path)
        return true;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return uetd_json_push(
                   report->results, "notes",
                   json_sprintf("%s%s is not kept: it was read from a pipe", stem, ending)) ||
               UETD_FAIL_MEMORY(error);
    size_t length = 0;
    char *bytes = uetd_file_read(path, UETD_TEXT_FILE_LIMIT, &length, error);
    char *text = bytes ? uetd_text_file_clean(path, (const uint8_t *)bytes, length, error) : NULL;
    struct uetd_bytes original = {(const uint8_t *)bytes, length, length};
    bool written = text && write_safe_part(report, stem, ending, text, original, error);
    free(bytes);
    free(text);
    return written;
}

static bool set_up(struct uetd_report *report, const struct uetd_report_config *config,
                   struct uetd_error *error)
{
    report->format = config->format;
    report->policy.strict = config->strict;
    if (config->overrides)
        memcpy(report->policy.overrides, config->overrides, sizeof report->policy.overrides);
    report->has_wire = config->device != NULL;
    if (config->device) {
        report->wire = uetd_device_wire(config->device);
        report->keys = config->device->tss.keys;
    }
    report->library = config->library;
    report->again = config->again;
    report->keep_commands = config->keep_commands;
    report->excerpt = UETD_EXCERPT_FILE;
    report->has_folder = config->out != NULL;
    report->printer = uetd_printer_for(config->stream ? config->stream : stdout,
                                       config->out ? report->folder.path : NULL);
    report->results = config->head ? json_deep_copy(config->head) : uetd_results_new(config);
    report->rungs = json_array();
    if (!report->results || !report->rungs ||
        !uetd_secrets_hide_json(report->keys, report->results))
        return UETD_FAIL_MEMORY(error);
    if (config->expect) {
        report->expect = uetd_expect_read(config->expect, error);
        if (!report->expect)
            return false;
        if (config->vet_expect && !config->vet_expect(config->vet_context, report->expect, error))
            return false;
    }
    return !config->out ||
           (uetd_folder_open(&report->folder, config->out, error) &&
            uetd_report_input(report, "profile", ".ini", config->profile, error) &&
            uetd_report_input(report, "setup", ".uet", config->setup_script, error) &&
            uetd_report_input(report, "expected", ".txt", config->expect, error));
}

struct uetd_report *uetd_report_open(const struct uetd_report_config *config,
                                     struct uetd_error *error)
{
    struct uetd_report *report = calloc(1, sizeof *report);
    if (!report) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    if (set_up(report, config, error))
        return report;
    release(report);
    return NULL;
}

static uetd_time now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uetd_time)time.tv_sec * UETD_SECOND + (uetd_time)time.tv_nsec;
}

static bool tally(struct uetd_report *report, bool complete, struct uetd_error *error)
{
    return (uetd_results_tally(report->results, complete) &&
            (!report->library || uetd_certify(report->results, report->library))) ||
           UETD_FAIL_MEMORY(error);
}

/* The terminal may show what stored results must not hold. NULL when memory runs out. */
static json_t *safe_results(const struct uetd_report *report)
{
    if (report->keep_commands)
        return json_incref(report->results);
    json_t *copy = json_deep_copy(report->results);
    return uetd_json_whole(copy, uetd_secrets_drop_output(copy));
}

static bool save(struct uetd_report *report, struct uetd_error *error)
{
    json_t *safe = safe_results(report);
    if (!safe)
        return UETD_FAIL_MEMORY(error);
    bool saved = uetd_folder_save(&report->folder, safe, error);
    json_t *files = json_incref(json_object_get(safe, "files"));
    json_object_del(report->results, "files");
    json_decref(safe);
    return (uetd_json_put(report->results, "files", files) || UETD_FAIL_MEMORY(error)) && saved;
}

static bool save_draft(struct uetd_report *report, struct uetd_error *error)
{
    uetd_time start = now();
    if (!report->has_folder || start < report->next_save)
        return true;
    bool saved = tally(report, false, error) && save(report, error);
    report->next_save = start + (now() - start) * RUN_PER_SAVE;
    return saved;
}

/* Takes the test over; NULL means that memory ran out. */
static bool keep(struct uetd_report *report, json_t *test, struct uetd_error *error)
{
    return (uetd_json_push(report->results, "tests", test) &&
            uetd_secrets_hide_json(report->keys, test) &&
            (!report->expect || uetd_expect_apply(report->expect, test))) ||
           UETD_FAIL_MEMORY(error);
}

static bool flush(const struct uetd_report *report, struct uetd_error *error)
{
    return (fflush(report->printer.stream) == 0 && !ferror(report->printer.stream)) ||
           UETD_FAIL(error, "standard output: %s", strerror(errno));
}

static bool waits_for_causes(const struct uetd_report *report)
{
    return !report->opened && uetd_print_waits_for_causes(report->format, report->results);
}

static void print_opening(struct uetd_report *report)
{
    uetd_progress_erase(&report->progress);
    uetd_print_opening(&report->printer, report->results);
    report->opened = true;
}

static bool hold_back(struct uetd_report *report, size_t count, struct uetd_error *error)
{
    if (!report->opening_due) {
        report->opening_due = now() + LONGEST_WAIT_FOR_CAUSES;
        report->progress =
            (struct uetd_progress){.stream = uetd_progress_terminal(), .unit = "tests"};
    }
    uetd_progress_show(&report->progress, count, -1);
    if (now() < report->opening_due)
        return true;
    if (!tally(report, false, error))
        return false;
    print_opening(report);
    report->printer.repeats_causes = true;
    return flush(report, error);
}

static bool show_latest(struct uetd_report *report, struct uetd_error *error)
{
    const json_t *tests = json_object_get(report->results, "tests");
    if (waits_for_causes(report))
        return hold_back(report, json_array_size(tests), error);
    uetd_print_test(&report->printer, report->format, tests, json_array_size(tests));
    return flush(report, error);
}

static bool attach_script(struct uetd_report *report, const json_t *test, struct uetd_error *error)
{
    const char *script = uetd_json_text(test, "script");
    const char *id = uetd_json_text(test, "id");
    const char *ending = strrchr(id, '.');
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s",
             (int)(ending && strcmp(ending, ".uet") == 0 ? (size_t)(ending - id) : strlen(id)), id);
    return !report->has_folder || !*script ||
           write_input(report, stem, ".uet", script, strlen(script), error);
}

static bool attach_frames(struct uetd_report *report, json_t *test,
                          const struct uetd_result *result, struct uetd_error *error)
{
    const struct uetd_recording *recording = result->recording;
    const struct uetd_wire *usual = report->has_wire ? &report->wire : NULL;
    if (!recording || !recording->frames.count)
        return true;
    const struct uetd_wire *wire = result->wire ? result->wire : usual;
    if (!uetd_ladder_of_recording(test, recording, wire, result->cipher) ||
        !uetd_diagnose_test(test, recording, wire))
        return UETD_FAIL_MEMORY(error);
    if (!report->has_folder)
        return true;
    char path[PATH_MAX];
    const char *name =
        uetd_folder_add(&report->folder, uetd_json_text(test, "id"), ".pcapng", path, error);
    return name && uetd_frames_write(path, recording, test, error) &&
           (uetd_json_put_text(test, "capture", name) || UETD_FAIL_MEMORY(error));
}

static bool is_whole(const struct uetd_ledger *ledger, struct uetd_error *error)
{
    return !ledger || !ledger->out_of_memory ||
           UETD_FAIL(error, "out of memory; findings were lost");
}

/* Remembers a failure, so that the results can no longer end as complete. */
static bool settle(struct uetd_report *report, bool done, const struct uetd_error *error)
{
    if (!done && !*report->trouble.text)
        report->trouble = *error;
    return done;
}

bool uetd_report_add(struct uetd_report *report, const struct uetd_result *result,
                     struct uetd_error *error)
{
    if (!is_whole(result->ledger, error))
        return settle(report, false, error);
    json_t *test = uetd_verdict_of_result(&report->policy, result);
    bool done = keep(report, test, error) && attach_frames(report, test, result, error) &&
                attach_script(report, test, error) && show_latest(report, error) &&
                save_draft(report, error);
    return settle(report, done, error);
}

static bool copy_capture(struct uetd_report *report, json_t *test, const char *folder,
                         struct uetd_error *error)
{
    const char *stored = uetd_json_text(test, "capture");
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (!*stored)
        return true;
    if (!uetd_file_find(folder, stored, from, error))
        return false;
    if (!uetd_pcapng_is_ours(from))
        return UETD_FAIL(error, "%.300s: not a capture that uetdrill wrote", from);
    if (!report->has_folder)
        return uetd_json_put_text(test, "capture", from) || UETD_FAIL_MEMORY(error);
    const char *name =
        uetd_folder_add(&report->folder, uetd_json_text(test, "id"), ".pcapng", to, error);
    return name && uetd_file_copy(from, to, error) &&
           (uetd_json_put_text(test, "capture", name) || UETD_FAIL_MEMORY(error));
}

bool uetd_report_add_stored(struct uetd_report *report, const json_t *stored, const char *folder,
                            struct uetd_error *error)
{
    /* Every shard establishes the basics. */
    const json_t *earlier;
    UETD_JSON_EACH (earlier, json_object_get(report->results, "tests"))
        if (json_object_get(stored, "cause") &&
            uetd_json_is(earlier, "id", uetd_json_text(stored, "id")))
            return true;
    json_t *test = json_deep_copy(stored);
    bool done = keep(report, test, error) && copy_capture(report, test, folder, error) &&
                attach_script(report, test, error) && show_latest(report, error);
    return settle(report, done, error);
}

void uetd_report_frame(struct uetd_report *report, const struct uetd_frame *frame,
                       const struct uetd_packet *packet)
{
    if (json_array_append_new(report->rungs, uetd_ladder_rung(frame, packet)) != 0)
        uetd_error_set(&report->trouble, "out of memory");
}

void uetd_report_survey(struct uetd_report *report, const struct uetd_survey *survey)
{
    report->survey = survey;
}

/* Of a rule that a capture breaks. */
static bool attach_excerpt(struct uetd_report *report, json_t *test, struct uetd_error *error)
{
    if (!json_array_size(json_object_get(test, "findings")))
        return true;
    bool excerpted = json_array_size(report->rungs) != 0;
    return (uetd_json_put_text(test, "again", report->again) &&
            (!report->survey || uetd_diagnose_findings(test, report->survey)) &&
            (!excerpted || (uetd_ladder_of_rungs(test, report->rungs) &&
                            uetd_json_put_text(test, "capture", report->excerpt)))) ||
           UETD_FAIL_MEMORY(error);
}

bool uetd_report_add_rules(struct uetd_report *report, const struct uetd_ledger *ledger,
                           struct uetd_error *error)
{
    bool done = is_whole(ledger, error) &&
                (uetd_verdict_remarks(report->results, ledger) || UETD_FAIL_MEMORY(error));
    for (enum uetd_rule_id rule = 0; done && rule < UETD_RULE_COUNT; rule++) {
        if (!uetd_verdict_arose(ledger, rule))
            continue;
        json_t *test = uetd_verdict_of_rule(&report->policy, ledger, rule);
        done = keep(report, test, error) && attach_excerpt(report, test, error) &&
               show_latest(report, error);
    }
    return settle(report, done, error);
}

bool uetd_report_add_figures(struct uetd_report *report, const struct uetd_ledger *ledger,
                             const struct uetd_chart *charts, size_t count,
                             struct uetd_error *error)
{
    bool added = uetd_verdict_remarks(report->results, ledger) &&
                 uetd_charts_describe(report->results, charts, count);
    return settle(report, is_whole(ledger, error) && (added || UETD_FAIL_MEMORY(error)), error);
}

void uetd_report_count(struct uetd_report *report, const char *name, uint64_t count)
{
    if (!uetd_json_put_count(report->results, name, count))
        uetd_error_set(&report->trouble, "out of memory");
}

bool uetd_report_file(struct uetd_report *report, const char *name, char path[PATH_MAX],
                      struct uetd_error *error)
{
    if (!report->has_folder)
        return UETD_FAIL(error, "%s needs --out", name);
    char stem[NAME_MAX];
    const char *ending = name + strcspn(name, ".");
    snprintf(stem, sizeof stem, "%.*s", (int)(ending - name), name);
    const char *given = uetd_folder_add(&report->folder, stem, ending, path, error);
    if (given && strcmp(name, UETD_EXCERPT_FILE) == 0)
        report->excerpt = given;
    return settle(report, given != NULL, error);
}

static bool conclude(struct uetd_report *report, bool complete, struct uetd_error *error)
{
    return tally(report, complete, error) &&
           (!report->expect || uetd_expect_conclude(report->expect, report->results) ||
            UETD_FAIL_MEMORY(error));
}

static bool store(struct uetd_report *report, struct uetd_error *error)
{
    bool complete = uetd_results_complete(report->results);
    if (!report->has_folder ||
        (!complete && !json_array_size(json_object_get(report->results, "tests"))))
        return true;
    if (!save(report, error))
        return false;
    if (complete)
        return uetd_folder_publish(&report->folder, error);
    char note[PATH_MAX + 64];
    snprintf(note, sizeof note, "the results so far, and their captures, are in %s",
             report->folder.draft);
    return uetd_json_push(report->results, "notes", uetd_foreign_json(note)) ||
           UETD_FAIL_MEMORY(error);
}

static bool print_end(struct uetd_report *report, struct uetd_error *error)
{
    if (waits_for_causes(report))
        print_opening(report);
    bool for_people = report->format == UETD_FORMAT_TEXT || report->format == UETD_FORMAT_TAP;
    json_t *shown = for_people ? json_incref(report->results) : safe_results(report);
    bool printed = shown && uetd_print_end(&report->printer, report->format, shown);
    json_decref(shown);
    return flush(report, error) && (printed || UETD_FAIL_MEMORY(error));
}

enum uetd_exit uetd_report_close(struct uetd_report *report, bool complete,
                                 struct uetd_error *error)
{
    struct uetd_error problem;
    if (settle(report, conclude(report, complete && !*report->trouble.text, &problem), &problem)) {
        /* Results that could not be stored must not end as if all was well. */
        if (!settle(report, store(report, &problem), &problem) && conclude(report, false, &problem))
            (void)store(report, &problem);
        settle(report, print_end(report, &problem), &problem);
    }
    enum uetd_exit status = uetd_results_status(report->results);
    if (*report->trouble.text) {
        *error = report->trouble;
        status = UETD_EXIT_ERROR;
    }
    release(report);
    return status;
}
