#include "inline/inline.h"
#include "base/foreign.h"
#include "cli/interrupt.h"
#include "cli/options/session.h"
#include "runner/selection.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct inline_job {
    const struct uetd_arguments *arguments;
    struct uetd_session session;
    struct uetd_inline in_line;
    struct uetd_selection selection;
    struct uetd_report *report;
};

static bool add_by_rule(struct uetd_selection *selection, const struct uetd_library *library,
                        enum uetd_rule_id rule, struct uetd_error *error)
{
    bool found = false;
    for (size_t i = 0; i < library->tests.count; i++) {
        const struct uetd_test *test = library->tests.items[i];
        if (!uetd_test_is_scenario(test) || !uetd_test_covers(test, rule))
            continue;
        found = true;
        if (!uetd_selection_add(selection, library, test->id, error))
            return false;
    }
    return found || UETD_FAIL(error, "no scenario covers %s", uetd_rules[rule].id);
}

/* The name of the suite may be left out. */
static bool add_scenarios(struct uetd_selection *selection, const struct uetd_library *library,
                          const char *selector, struct uetd_error *error)
{
    enum uetd_rule_id rule;
    if (uetd_rule_find(selector, &rule, error))
        return add_by_rule(selection, library, rule, error);
    bool is_whole = strchr(selector, '/') || strcmp(selector, UETD_SCENARIO_SUITE) == 0 ||
                    uetd_is_script_name(selector);
    char id[PATH_MAX];
    snprintf(id, sizeof id, "%s%s", is_whole ? "" : UETD_SCENARIO_SUITE "/", selector);
    return uetd_selection_add(selection, library, id, error);
}

static bool select_scenarios(struct inline_job *job, const struct uetd_library *library,
                             struct uetd_error *error)
{
    const struct uetd_arguments *arguments = job->arguments;
    if (!arguments->operand_count)
        return add_scenarios(&job->selection, library, UETD_SCENARIO_SUITE, error);
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!add_scenarios(&job->selection, library, arguments->operands[i], error))
            return false;
    for (size_t i = 0; i < job->selection.tests.count; i++)
        if (!uetd_test_is_scenario(job->selection.tests.items[i]))
            return UETD_FAIL(error,
                             "%s is a test for `uetdrill run`; a scenario says `bench inline`",
                             job->selection.tests.items[i]->id);
    return true;
}

/* False if no scenario can go on. A mistake in this one is kept in `mistake`, if it is the first.
 */
static bool run_scenario(struct inline_job *job, const struct uetd_test *test,
                         struct uetd_error *mistake, struct uetd_error *error)
{
    struct uetd_outcome outcome;
    bool going = uetd_session_run(&job->session, test, &outcome, error);
    if (going) {
        char again[3 * PATH_MAX];
        struct uetd_result result = uetd_outcome_result(&outcome, test);
        uetd_session_command(job->arguments, &job->session, test->id, again, sizeof again);
        result.again = again;
        uetd_inline_tally(&job->in_line, outcome.ledger);
        going = uetd_report_add(job->report, &result, error);
    }
    if (outcome.tester_fault && !*mistake->text)
        *mistake = outcome.reason;
    uetd_outcome_free(&outcome);
    return going;
}

static bool add_figures(struct inline_job *job, struct uetd_error *error)
{
    struct uetd_ledger *ledger = uetd_ledger_new();
    struct uetd_chart *charts = calloc(UETD_FIGURE_CHARTS, sizeof *charts);
    bool added = (ledger && charts) || UETD_FAIL_MEMORY(error);
    if (added) {
        uetd_inline_sum_up(&job->in_line, job->session.profile, ledger);
        uetd_figures_draw(job->in_line.figures, charts);
        added = uetd_report_add_figures(job->report, ledger, charts, UETD_FIGURE_CHARTS, error);
    }
    free(charts);
    uetd_ledger_free(ledger);
    return added;
}

static enum uetd_exit run_scenarios(struct inline_job *job, struct uetd_error *error)
{
    struct uetd_inline *in_line = &job->in_line;
    struct uetd_error mistake = {""};
    bool going = true;
    size_t done = 0;
    while (going && done < job->selection.tests.count && !*in_line->interrupted &&
           !*in_line->over.text)
        going = run_scenario(job, job->selection.tests.items[done++], &mistake, error);
    uetd_inline_stop(in_line);
    if (*in_line->interrupted && done < job->selection.tests.count)
        uetd_error_set(&in_line->over, "the run was interrupted");
    going = going && add_figures(job, error);
    bool complete = done == job->selection.tests.count && !*in_line->over.text;
    enum uetd_exit status = uetd_cli_close_report(job->report, going, complete, error);
    if (status == UETD_EXIT_ERROR)
        return status;
    /* It is said even where a failure gives the exit status. */
    if (*in_line->over.text)
        uetd_foreign_line(stderr, "uetdrill inline: %s", in_line->over.text);
    *error = mistake;
    return *mistake.text ? UETD_EXIT_ERROR : status;
}

static bool read_peer(struct inline_job *job, struct uetd_error *error)
{
    const char *path = uetd_argument(job->arguments, "peer");
    if (!uetd_argument_time(job->arguments, "wait", &job->in_line.patience, error))
        return false;
    if (job->in_line.patience > UETD_SECOND * 3600 * 24)
        return UETD_FAIL(error, "--wait is at most 24h");
    if (!path && !uetd_argument(job->arguments, "dut"))
        fputs("note: without --dut and --peer, this runs between two built-in models\n", stderr);
    return uetd_argument_profile(job->arguments, "peer", &job->in_line.peer, error);
}

static bool open_report(struct inline_job *job, const struct uetd_report_config *config,
                        struct uetd_error *error)
{
    job->report = uetd_report_open(config, error);
    if (!job->report)
        return false;
    if (uetd_report_input(job->report, "peer", ".ini", uetd_argument(job->arguments, "peer"),
                          error))
        return true;
    uetd_cli_close_report(job->report, false, false, error);
    return false;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    struct inline_job job = {.arguments = arguments, .in_line.patience = UETD_INLINE_PATIENCE};
    if (!uetd_arguments_session(arguments, &job.session, &config, error))
        return UETD_EXIT_ERROR;
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    enum uetd_exit status = UETD_EXIT_ERROR;
    job.in_line.interrupted = uetd_catch_interrupt(true);
    if (library && select_scenarios(&job, library, error) && read_peer(&job, error) &&
        uetd_inline_open(&job.in_line, &job.session, error) && open_report(&job, &config, error))
        status = run_scenarios(&job, error);
    uetd_inline_close(&job.in_line);
    uetd_session_close(&job.session);
    uetd_selection_free(&job.selection);
    return status;
}

const struct uetd_command uetd_command_inline = {
    .name = "inline",
    .operands = "[SCENARIO|GLOB|RULE|FILE.uet]...",
    .summary = "Stand between two devices, disturb their traffic, and judge both",
    .details =
        "With attachment = raw it bridges the tester.interface of the two profiles. With "
        "attachment = udp it relays between the two dut.ip, and each device sends to its own "
        "profile's tester.ip. The devices' own programs make the traffic; where both have an "
        "agent, uetdrill does.",
    .example = "uetdrill inline --dut a.ini --peer b.ini --out out",
    .options =
        (const struct uetd_cli_option[]){
            UETD_SESSION_OPTIONS,
            {"peer", "FILE.ini", "the other device's profile"},
            {"wait", "TIME",
             "how long to wait for a scenario's traffic, and for a silent device (default: 5s)"},
            UETD_VERDICT_OPTIONS,
            {0}},
    .run = run,
};
