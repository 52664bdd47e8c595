/* From a sequence that shows something to a short script and a result. */
#include "explore/explorer.h"

#include "os/clock.h"
#include "os/output.h"
#include "os/paths.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_SHRINK_SECONDS = 10
};

struct shrinking {
    struct uetd_explorer *explorer;
    uetd_still_shows *does_it;
    uetd_time deadline;
};

bool uetd_explorer_run(struct uetd_explorer *explorer, struct uetd_session *session,
                       const struct uetd_sequence *sequence, const char *name,
                       struct uetd_test **test, struct uetd_outcome *outcome)
{
    *outcome = (struct uetd_outcome){0};
    *test = uetd_test_parse(name, name, sequence->text, explorer->error);
    if (!*test)
        return false;
    explorer->broken = !uetd_session_run(session, *test, outcome, explorer->error);
    return !explorer->broken && !outcome->tester_fault;
}

static bool shows(const struct uetd_outcome *outcome, struct uetd_sign sign)
{
    if (sign.rule == UETD_SIGN_NONE)
        return outcome->verdict != UETD_VERDICT_INCONCLUSIVE && !outcome->ledger->findings.count;
    if (sign.rule == UETD_SIGN_UNDECIDED)
        return outcome->verdict == UETD_VERDICT_INCONCLUSIVE;
    return outcome->ledger->breaches[sign.rule][sign.severity] > 0;
}

static bool runs_showing(struct uetd_explorer *explorer, struct uetd_session *session,
                         const struct uetd_sequence *sequence, struct uetd_sign sign)
{
    struct uetd_test *test;
    struct uetd_outcome outcome;
    bool shown = uetd_explorer_run(explorer, session, sequence, "sequence", &test, &outcome) &&
                 shows(&outcome, sign);
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return shown;
}

static bool still_shows(void *context, const struct uetd_sequence *candidate)
{
    struct uetd_explorer *explorer = context;
    return runs_showing(explorer, explorer->session, candidate, explorer->sought) &&
           !explorer->session->silent_tests;
}

static bool is_shorter_case(void *context, const struct uetd_sequence *candidate)
{
    const struct shrinking *shrinking = context;
    struct uetd_explorer *explorer = shrinking->explorer;
    if (explorer->broken || explorer->is_down || explorer->session->silent_tests ||
        *explorer->config->stop || uetd_clock_now() >= shrinking->deadline)
        return false;
    return runs_showing(explorer, &explorer->model, candidate,
                        (struct uetd_sign){UETD_SIGN_NONE, 0}) &&
           shrinking->does_it(explorer, candidate);
}

void uetd_explorer_shrink(struct uetd_explorer *explorer, uetd_still_shows *does_it)
{
    uetd_time span = UETD_MAX(explorer->config->time, LEAST_SHRINK_SECONDS * UETD_SECOND);
    struct shrinking shrinking = {explorer, does_it, uetd_clock_now() + span};
    uetd_shrink(&explorer->sequence, is_shorter_case, &shrinking);
}

/* Scripts that only warn, or decide nothing, go into a folder of their own. */
bool uetd_explorer_save(struct uetd_explorer *explorer, const char *name, bool fails,
                        char path[PATH_MAX])
{
    const struct uetd_explore_config *config = explorer->config;
    if (!config->out) {
        snprintf(path, PATH_MAX, "%s.uet", name);
        fprintf(config->log, "# %s\n%s\n", path, explorer->sequence.text);
        return true;
    }
    snprintf(path, PATH_MAX, "%s%s", config->out, fails ? "" : "/warnings");
    if (!uetd_make_directory(path, explorer->error))
        return false;
    uetd_text_append(path, PATH_MAX, "/%s-%" PRIx64 ".uet", name,
                     uetd_random_derive(0, explorer->sequence.text) >> 40);
    /* The name holds a digest of the text, so a file that has it is this script, or an edit of it.
     */
    const char *text = explorer->sequence.text;
    return access(path, F_OK) == 0 ||
           uetd_output_write(path, NULL, text, strlen(text), explorer->error);
}

static const char *name_of(struct uetd_sign sign)
{
    return sign.rule == UETD_SIGN_UNDECIDED ? "inconclusive" : uetd_rules[sign.rule].id;
}

bool uetd_explorer_report(struct uetd_explorer *explorer, struct uetd_sign sign, const char *path,
                          struct uetd_result result)
{
    char id[UETD_WORD_TEXT];
    char again[2 * PATH_MAX];
    enum uetd_rule_id rule = sign.rule;
    bool has_rule = sign.rule != UETD_SIGN_UNDECIDED;
    explorer->reported[sign.rule][sign.severity] = true;
    explorer->failed |= sign.severity == UETD_SEVERITY_FAIL;
    snprintf(id, sizeof id, "explore/%s%s", name_of(sign),
             has_rule && sign.severity == UETD_SEVERITY_WARN ? "-warning" : "");
    explorer->config->command(explorer->config->context, path, again, sizeof again);
    result.id = id;
    result.title = "A generated sequence";
    result.again = again;
    result.rules = &rule;
    result.rule_count = has_rule;
    return uetd_report_add(explorer->report, &result, explorer->error);
}

bool uetd_explorer_hand_back(struct uetd_explorer *explorer, struct uetd_sign sign,
                             const struct uetd_test *first_test, const struct uetd_outcome *first)
{
    char path[PATH_MAX];
    explorer->sought = sign;
    uetd_explorer_shrink(explorer, still_shows);
    if (explorer->broken ||
        !uetd_explorer_save(explorer, name_of(sign), sign.severity == UETD_SEVERITY_FAIL, path))
        return false;
    /* A real device may not do it every time; the first sight of it then stands. */
    struct uetd_test *test;
    struct uetd_outcome outcome;
    bool again = uetd_explorer_run(explorer, explorer->session, &explorer->sequence, path, &test,
                                   &outcome) &&
                 shows(&outcome, sign);
    bool added =
        !explorer->broken && uetd_explorer_report(explorer, sign, path,
                                                  again ? uetd_outcome_result(&outcome, test)
                                                        : uetd_outcome_result(first, first_test));
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return added;
}

struct uetd_sign uetd_explorer_new_sign(const struct uetd_explorer *explorer,
                                        const struct uetd_outcome *outcome)
{
    const uint8_t *overrides = explorer->session->profile->overrides;
    struct uetd_sign sign = {UETD_SIGN_NONE, UETD_SEVERITY_WARN};
    for (size_t i = 0; i < outcome->ledger->findings.count; i++) {
        const struct uetd_finding *finding = &outcome->ledger->findings.items[i];
        if (uetd_override_of(overrides, finding->rule) != UETD_OVERRIDE_OFF &&
            !explorer->reported[finding->rule][finding->severity] &&
            (sign.rule == UETD_SIGN_NONE || finding->severity > sign.severity))
            sign = (struct uetd_sign){finding->rule, finding->severity};
    }
    if (!outcome->ledger->findings.count && outcome->verdict == UETD_VERDICT_INCONCLUSIVE &&
        !explorer->reported[UETD_SIGN_UNDECIDED][0])
        sign.rule = UETD_SIGN_UNDECIDED;
    return sign;
}
