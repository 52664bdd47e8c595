#include "report/report.h"

#include "base/error.h"
#include "capture/pcapng_writer.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/progress.h"
#include "os/text_file.h"
#include "profile/profile.h"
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

enum {
    /* A draft is saved after every test, unless saving would take more than a tenth of the run. */
    RUN_PER_SAVE = 10
};

/* A run that takes longer opens with the causes so far, and goes on test by test. */
#define LONGEST_WAIT_FOR_CAUSES (60 * UETD_SECOND)

struct uetd_report {
    struct uetd_report_config config; /* of its pointers, `library` and `again` must last */
    struct uetd_printer printer;
    struct uetd_expect *expect;
    struct uetd_results *results;
    const char *excerpt;     /* its name in the folder */
    struct uetd_rungs rungs; /* of a capture: the frames near its findings */
    struct uetd_wire wire;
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
    uetd_results_free(report->results);
    free(report);
}

static bool write_input(struct uetd_report *report, const char *stem, const char *ending,
                        const char *bytes, size_t length, struct uetd_error *error)
{
    char name[sizeof UETD_INPUTS + PATH_MAX];
    char path[PATH_MAX];
    snprintf(name, sizeof name, UETD_INPUTS "%s", stem);
    return uetd_folder_add(&report->folder, name, ending, path, error) &&
           uetd_output_write(path, "", bytes, length, error);
}

/* It keeps its bytes, in whatever encoding, unless something has to go. */
static bool write_safe_part(struct uetd_report *report, const char *stem, const char *ending,
                            const char *text, const char *bytes, size_t length,
                            struct uetd_error *error)
{
    bool bare = strcmp(ending, ".ini") == 0 && !report->config.keep_commands;
    char *safe = bare ? uetd_secrets_bare_profile(text) : strdup(text);
    if (!safe)
        return UETD_FAIL_MEMORY(error);
    uetd_secrets_hide(report->results->arena.keys, safe);
    bool unchanged = strcmp(safe, text) == 0;
    bool written;
    if (uetd_key_material_in(safe, strlen(safe)))
        written = UETD_FAIL(error, "%s%s holds a key, so it cannot go into a report", stem, ending);
    else
        written = write_input(report, stem, ending, unchanged ? bytes : safe,
                              unchanged ? length : strlen(safe), error);
    free(safe);
    return written;
}

bool uetd_report_input(struct uetd_report *report, const char *stem, const char *ending,
                       const char *path, struct uetd_error *error)
{
    struct stat status;
    if (!report->config.out || !path)
        return true;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        struct uetd_arena *arena = &report->results->arena;
        UETD_APPEND(
            arena, &report->results->remarks.notes,
            uetd_arena_format(arena, "%s%s is not kept: it was read from a pipe", stem, ending));
        return true;
    }
    size_t length = 0;
    char *bytes = uetd_file_read(path, UETD_TEXT_FILE_LIMIT, &length, error);
    char *text = bytes ? uetd_text_file_clean(path, (const uint8_t *)bytes, length, error) : NULL;
    bool written = text && write_safe_part(report, stem, ending, text, bytes, length, error);
    free(bytes);
    free(text);
    return written;
}

/* The head of stored results, and none of their tests. It shares their texts. */
static struct uetd_results *go_on_from(const struct uetd_results *head)
{
    struct uetd_results *results = malloc(sizeof *results);
    if (!results)
        return NULL;
    *results = *head;
    results->arena = results->sums = (struct uetd_arena){0};
    memset(&results->tests, 0, sizeof results->tests);
    memset(&results->files, 0, sizeof results->files);
    memset(&results->unexpected_passes, 0, sizeof results->unexpected_passes);
    return results;
}

static bool set_up(struct uetd_report *report, const struct uetd_report_config *config,
                   struct uetd_error *error)
{
    report->config = *config;
    if (config->declared)
        report->wire = uetd_device_wire(&config->declared->device);
    report->excerpt = UETD_EXCERPT_FILE;
    report->printer = uetd_printer_for(config->stream ? config->stream : stdout,
                                       config->out ? report->folder.path : NULL);
    report->results = config->head ? go_on_from(config->head) : uetd_results_new(config);
    if (!report->results)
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
    struct uetd_report *report = uetd_allocate(sizeof *report, error);
    if (!report)
        return NULL;
    if (set_up(report, config, error))
        return report;
    release(report);
    return NULL;
}

static bool tally(struct uetd_report *report, bool complete, struct uetd_error *error)
{
    uetd_results_tally(report->results, complete);
    if (report->config.library)
        uetd_certify(report->results, report->config.library);
    return uetd_results_are_whole(report->results, error);
}

/* The terminal may show what stored results must not hold. Give the answer to drop_safe. */
static struct uetd_results *make_safe(const struct uetd_report *report, struct uetd_error *error)
{
    return report->config.keep_commands ? report->results
                                        : uetd_results_safe_copy(report->results, error);
}

static void drop_safe(const struct uetd_report *report, struct uetd_results *safe)
{
    if (safe != report->results)
        uetd_results_free(safe);
}

static bool save(struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_results *results = report->results;
    results->files = report->folder.files;
    struct uetd_results *safe = make_safe(report, error);
    bool saved = safe && uetd_results_are_whole(results, error) &&
                 uetd_folder_save(&report->folder, safe, error);
    drop_safe(report, safe);
    return saved;
}

static bool save_draft(struct uetd_report *report, struct uetd_error *error)
{
    uetd_time start = uetd_clock_now();
    if (!report->config.out || start < report->next_save)
        return true;
    bool saved = tally(report, false, error) && save(report, error);
    report->next_save = start + (uetd_clock_now() - start) * RUN_PER_SAVE;
    return saved;
}

static bool flush(const struct uetd_report *report, struct uetd_error *error)
{
    return (fflush(report->printer.stream) == 0 && !ferror(report->printer.stream)) ||
           UETD_FAIL(error, "standard output: %s", strerror(errno));
}

static bool waits_for_causes(const struct uetd_report *report)
{
    return !report->opened && uetd_print_waits_for_causes(report->config.format, report->results);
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
        report->opening_due = uetd_clock_now() + LONGEST_WAIT_FOR_CAUSES;
        report->progress =
            (struct uetd_progress){.stream = uetd_progress_terminal(), .unit = "tests"};
    }
    uetd_progress_show(&report->progress, count, -1);
    if (uetd_clock_now() < report->opening_due)
        return true;
    if (!tally(report, false, error))
        return false;
    print_opening(report);
    report->printer.repeats_causes = true;
    return flush(report, error);
}

/* Adds a finished test to the results, and prints it unless the causes come first. */
static bool keep(struct uetd_report *report, struct uetd_test_record *test,
                 struct uetd_error *error)
{
    struct uetd_results *results = report->results;
    if (report->expect)
        uetd_expect_apply(report->expect, results, test);
    UETD_APPEND(&results->arena, &results->tests, *test);
    if (!uetd_results_are_whole(results, error))
        return false;
    if (waits_for_causes(report))
        return hold_back(report, results->tests.count, error);
    uetd_print_test(&report->printer, report->config.format, results, results->tests.count - 1);
    return flush(report, error);
}

static bool attach_script(struct uetd_report *report, const struct uetd_test_record *test,
                          struct uetd_error *error)
{
    if (!report->config.out || !test->script || !*test->script)
        return true;
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s", test->id);
    char *ending = strrchr(stem, '.');
    if (ending && strcmp(ending, ".uet") == 0)
        *ending = '\0';
    return write_input(report, stem, ".uet", test->script, strlen(test->script), error);
}

static bool attach_frames(struct uetd_report *report, struct uetd_test_record *test,
                          const struct uetd_result *result, struct uetd_error *error)
{
    struct uetd_arena *arena = &report->results->arena;
    const struct uetd_recording *recording = result->recording;
    const struct uetd_wire *usual = report->config.declared ? &report->wire : NULL;
    if (!recording || !recording->frames.count)
        return true;
    const struct uetd_wire *wire = result->wire ? result->wire : usual;
    UETD_EACH (finding, test->findings)
        if (!finding->frame && !finding->after_frame)
            finding->after_frame = recording->frames.count;
    uetd_ladder_of_recording(arena, test, recording, wire, result->cipher);
    uetd_diagnose_test(arena, test, recording, wire);
    if (!report->config.out)
        return true;
    char path[PATH_MAX];
    test->capture = uetd_folder_add(&report->folder, test->id, ".pcapng", path, error);
    return test->capture && uetd_frames_write(path, recording, test, error);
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
    struct uetd_test_record test = uetd_verdict_of_result(report->results, result);
    bool done = attach_frames(report, &test, result, error) &&
                attach_script(report, &test, error) && keep(report, &test, error) &&
                save_draft(report, error);
    return settle(report, done, error);
}

static bool copy_capture(struct uetd_report *report, struct uetd_test_record *test,
                         const char *folder, struct uetd_error *error)
{
    char to[PATH_MAX];
    if (!test->capture)
        return true;
    struct uetd_path from = uetd_path_in(folder, test->capture);
    if (!uetd_file_find(folder, test->capture, error))
        return false;
    if (!uetd_pcapng_is_ours(from.text))
        return UETD_FAIL(error, "%.300s: not a capture that uetdrill wrote", from.text);
    if (!report->config.out) {
        test->capture = uetd_arena_text(&report->results->arena, from.text);
        return true;
    }
    test->capture = uetd_folder_add(&report->folder, test->id, ".pcapng", to, error);
    return test->capture && uetd_file_copy(from.text, to, error);
}

bool uetd_report_add_stored(struct uetd_report *report, const struct uetd_test_record *stored,
                            const char *folder, struct uetd_error *error)
{
    /* Every shard establishes the basics. */
    if (stored->cause && uetd_results_test(report->results, stored->id))
        return true;
    struct uetd_test_record test = *stored;
    bool done = copy_capture(report, &test, folder, error) && attach_script(report, &test, error) &&
                keep(report, &test, error);
    return settle(report, done, error);
}

void uetd_report_frame(struct uetd_report *report, const struct uetd_frame *frame,
                       const struct uetd_packet *packet)
{
    struct uetd_arena *arena = &report->results->arena;
    UETD_APPEND(arena, &report->rungs, uetd_ladder_rung(arena, frame, packet));
}

void uetd_report_survey(struct uetd_report *report, const struct uetd_survey *survey)
{
    report->survey = survey;
}

/* Of a rule that a capture breaks. */
static void attach_excerpt(struct uetd_report *report, struct uetd_test_record *test)
{
    struct uetd_arena *arena = &report->results->arena;
    test->again = uetd_arena_text(arena, report->config.again);
    if (report->survey)
        uetd_diagnose_findings(arena, test, report->survey);
    if (!report->rungs.count)
        return;
    uetd_ladder_of_rungs(arena, test, &report->rungs);
    test->capture = report->excerpt;
}

void uetd_report_add_capture(struct uetd_report *report, const struct uetd_result *result,
                             const char *const *files, size_t file_count)
{
    struct uetd_results *results = report->results;
    struct uetd_capture_record capture = {.test = uetd_verdict_of_result(results, result)};
    struct uetd_finding_record *findings = capture.test.findings.items;
    size_t kept = 0;
    UETD_EACH (finding, capture.test.findings)
        if (!kept || strcmp(findings[kept - 1].rule, finding->rule) != 0)
            findings[kept++] = *finding;
    capture.test.findings.count = kept;
    capture.test.remarks = (struct uetd_remarks){0};
    for (size_t i = 0; i < file_count; i++)
        UETD_APPEND(&results->arena, &capture.files, uetd_arena_text(&results->arena, files[i]));
    UETD_APPEND(&results->arena, &results->captures, capture);
}

bool uetd_report_add_rules(struct uetd_report *report, const struct uetd_ledger *ledger,
                           struct uetd_error *error)
{
    bool done = is_whole(ledger, error);
    uetd_verdict_remarks(&report->results->arena, &report->results->remarks, ledger);
    for (enum uetd_rule_id rule = 0; done && rule < UETD_RULE_COUNT; rule++) {
        if (!uetd_verdict_arose(ledger, rule))
            continue;
        struct uetd_test_record test = uetd_verdict_of_rule(report->results, ledger, rule);
        if (test.findings.count)
            attach_excerpt(report, &test);
        done = keep(report, &test, error);
    }
    return settle(report, done, error);
}

bool uetd_report_add_figures(struct uetd_report *report, const struct uetd_ledger *ledger,
                             const struct uetd_chart *charts, size_t count,
                             struct uetd_error *error)
{
    uetd_verdict_remarks(&report->results->arena, &report->results->remarks, ledger);
    uetd_charts_describe(report->results, charts, count);
    return settle(report, is_whole(ledger, error), error);
}

void uetd_report_count(struct uetd_report *report, const char *name, uint64_t count)
{
    struct uetd_results *results = report->results;
    struct uetd_total total = {uetd_arena_text(&results->arena, name), count};
    UETD_APPEND(&results->arena, &results->totals, total);
}

bool uetd_report_file(struct uetd_report *report, const char *name, char path[PATH_MAX],
                      struct uetd_error *error)
{
    if (!report->config.out)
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
    if (report->expect)
        uetd_expect_conclude(report->expect, report->results);
    return tally(report, complete, error);
}

static bool store(struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_results *results = report->results;
    if (!report->config.out || (!results->complete && !results->tests.count))
        return true;
    if (!save(report, error))
        return false;
    if (results->complete)
        return uetd_folder_publish(&report->folder, error);
    UETD_APPEND(&results->arena, &results->remarks.notes,
                uetd_arena_format(&results->arena,
                                  "the results so far, and their captures, are in %s",
                                  report->folder.draft));
    return true;
}

static bool print_end(struct uetd_report *report, struct uetd_error *error)
{
    if (waits_for_causes(report))
        print_opening(report);
    bool for_people =
        report->config.format == UETD_FORMAT_TEXT || report->config.format == UETD_FORMAT_TAP;
    struct uetd_results *shown = for_people ? report->results : make_safe(report, error);
    if (!shown)
        return false;
    bool printed = uetd_print_end(&report->printer, report->config.format, shown);
    drop_safe(report, shown);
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

struct uetd_results *uetd_report_take(struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_results *results = NULL;
    if (*report->trouble.text) {
        *error = report->trouble;
    } else if (conclude(report, true, error)) {
        results = report->results;
        report->results = NULL;
    }
    release(report);
    return results;
}
