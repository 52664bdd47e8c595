/* What a checker has found: by index while it runs, and as a report and files at its end. */
#include "kit/checker.h"

#include <stdlib.h>
#include <string.h>

#define FRAMES_FILE "frames.pcapng"

static const uint8_t *overrides_of(const struct uetd_checker *checker)
{
    return checker->profile ? checker->profile->overrides : NULL;
}

struct uetd_checker_totals uetd_checker_totals(const struct uetd_checker *checker)
{
    struct uetd_checker_totals totals = {0};
    if (!checker)
        return totals;
    if (checker->oracle) {
        struct uetd_oracle_counts counts = uetd_oracle_counts(checker->oracle);
        totals.packets = counts.packets;
        totals.messages = counts.messages;
    }
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (uetd_override_of(overrides_of(checker), rule) == UETD_OVERRIDE_OFF)
            continue;
        for (enum uetd_severity severity = 0; severity <= UETD_SEVERITY_FAIL; severity++) {
            bool fails = uetd_rule_fails(overrides_of(checker), rule, severity);
            uint64_t *total = fails ? &totals.failures : &totals.warnings;
            *total += checker->ledger->breaches[rule][severity];
        }
    }
    return totals;
}

bool uetd_checker_finding(const struct uetd_checker *checker, size_t index,
                          struct uetd_checker_finding *finding)
{
    if (!checker || !finding || index >= checker->ledger->findings.count)
        return false;
    size_t shown = 0;
    UETD_EACH (own, checker->ledger->findings) {
        shown += uetd_override_of(overrides_of(checker), own->rule) != UETD_OVERRIDE_OFF;
        if (shown <= index)
            continue;
        bool fails = uetd_rule_fails(overrides_of(checker), own->rule, own->severity);
        *finding = (struct uetd_checker_finding){uetd_rules[own->rule].id, fails, own->frame,
                                                 own->message};
        return true;
    }
    return false;
}

bool uetd_checker_finding_parts(const struct uetd_checker *checker, uint32_t index,
                                const char **rule, bool *fails, uint64_t *frame,
                                const char **message)
{
    struct uetd_checker_finding finding = {.rule = "", .message = ""};
    if (!rule || !fails || !frame || !message)
        return false;
    /* A simulator copies its output arguments whatever the result. */
    bool found = uetd_checker_finding(checker, index, &finding);
    *rule = finding.rule;
    *fails = finding.fails;
    *frame = finding.frame;
    *message = finding.message;
    return found;
}

bool uetd_checker_exercised(const struct uetd_checker *checker, uint32_t index, const char **rule,
                            uint64_t *occasions, uint64_t *breaches)
{
    if (!rule || !occasions || !breaches)
        return false;
    *rule = "";
    size_t shown = 0;
    for (enum uetd_rule_id id = 0; checker && id < UETD_RULE_COUNT; id++) {
        *occasions = checker->ledger->occasions[id];
        *breaches = uetd_ledger_breaches(checker->ledger, id);
        shown += *occasions || *breaches;
        if (shown > index) {
            *rule = uetd_rules[id].id;
            return true;
        }
    }
    return false;
}

const char *uetd_checker_note(const struct uetd_checker *checker, size_t index)
{
    if (!checker || index >= checker->ledger->notes.count)
        return NULL;
    return checker->ledger->notes.items[index].text;
}

static bool open_files(struct uetd_checker *checker, struct uetd_error *error)
{
    struct uetd_checker_results *results = &checker->results;
    char path[PATH_MAX];
    uetd_ledger_want_plot(checker->ledger);
    results->excerpt = uetd_excerpt_new(results->report, checker->ledger, overrides_of(checker));
    if (!results->excerpt)
        return UETD_FAIL_MEMORY(error);
    if (!uetd_report_file(results->report, FRAMES_FILE, path, error))
        return false;
    results->frames = uetd_pcapng_create(path, error);
    return results->frames != NULL;
}

bool uetd_checker_results_start(struct uetd_checker *checker, const char *folder,
                                struct uetd_error *error)
{
    struct uetd_checker_results *results = &checker->results;
    const struct uetd_profile *profile = checker->profile;
    results->stream = open_memstream(&results->text, &results->length);
    results->folder = folder ? strdup(folder) : NULL;
    if (!results->stream || (folder && !results->folder))
        return UETD_FAIL_MEMORY(error);
    struct uetd_report_config config = {.command = "check",
                                        .dut = profile ? profile->name : "testbench",
                                        .declared = profile,
                                        .out = results->folder,
                                        .stream = results->stream};
    results->report = uetd_report_open(&config, error);
    return results->report && (!folder || open_files(checker, error));
}

bool uetd_checker_results_frame(struct uetd_checker *checker, enum uetd_end from,
                                const struct uetd_seen *seen, struct uetd_error *error)
{
    struct uetd_checker_results *results = &checker->results;
    if (!results->frames)
        return true;
    uetd_excerpt_add(results->excerpt, seen);
    return uetd_pcapng_write(results->frames, 0, seen->frame.time, seen->frame.bytes,
                             from == UETD_END_DEVICE ? "from the device" : NULL, error);
}

/* Closes both, even if the first fails. */
static bool close_files(struct uetd_checker_results *results, struct uetd_error *error)
{
    struct uetd_error later;
    bool sound = !results->excerpt || uetd_excerpt_close(results->excerpt, error);
    if (results->frames && !uetd_pcapng_close(results->frames, sound ? error : &later))
        sound = false;
    results->excerpt = NULL;
    results->frames = NULL;
    return sound;
}

/* Whether the verdict can be trusted to cover all that happened; if not, the report says why. */
static bool is_whole(struct uetd_checker *checker)
{
    if (checker->refused) {
        uetd_ledger_note(checker->ledger, "an input was refused: %s", checker->first_refusal.text);
        return false;
    }
    if (checker->profile && !checker->heard_device) {
        uetd_ledger_note(checker->ledger, "the device sent no UET packet, so little was judged");
        return false;
    }
    if (checker->memory_pending) {
        uetd_ledger_note(checker->ledger, "memory does not yet hold all that the device "
                                          "acknowledged; call settle before finish");
        return false;
    }
    if (checker->oracle && uetd_oracle_doubts_key(checker->oracle)) {
        uetd_ledger_note(checker->ledger, "the keys opened no packet");
        return false;
    }
    /* The scoreboard has made its own note. */
    return !checker->board || !uetd_scoreboard_gave_up(checker->board);
}

static enum uetd_exit close_report(struct uetd_checker *checker, bool whole,
                                   struct uetd_error *error)
{
    struct uetd_checker_results *results = &checker->results;
    struct uetd_checker_totals totals = uetd_checker_totals(checker);
    struct uetd_error later;
    bool sound = close_files(results, error);
    uetd_report_count(results->report, "packets", totals.packets);
    uetd_report_count(results->report, "messages", totals.messages);
    uetd_report_count(results->report, "frames", checker->frames);
    if (!uetd_report_add_rules(results->report, checker->ledger, sound ? error : &later))
        sound = false;
    enum uetd_exit status =
        uetd_report_close(results->report, sound && whole, sound ? error : &later);
    results->report = NULL;
    return sound ? status : UETD_EXIT_ERROR;
}

bool uetd_checker_results_finish(struct uetd_checker *checker, struct uetd_error *error)
{
    struct uetd_checker_results *results = &checker->results;
    if (!results->report && !uetd_checker_results_start(checker, NULL, error))
        return false;
    enum uetd_exit status = close_report(checker, is_whole(checker), error);
    if (fflush(results->stream) != 0 || checker->ledger->out_of_memory)
        return UETD_FAIL_MEMORY(error);
    if (checker->refused)
        return UETD_FAIL(error, "an input was refused: %.480s", checker->first_refusal.text);
    results->status = status;
    return status != UETD_EXIT_ERROR;
}

void uetd_checker_results_free(struct uetd_checker *checker)
{
    struct uetd_checker_results *results = &checker->results;
    struct uetd_error ignored;
    /* A testbench that ends abruptly still leaves its evidence, marked as incomplete. */
    if (results->report)
        close_report(checker, false, &ignored);
    if (results->stream)
        fclose(results->stream);
    free(results->text);
    free(results->folder);
}

const char *uetd_checker_report(const struct uetd_checker *checker)
{
    return checker && checker->finished && checker->results.text ? checker->results.text : "";
}

int uetd_checker_status(const struct uetd_checker *checker)
{
    return checker ? (int)checker->results.status : UETD_EXIT_ERROR;
}
