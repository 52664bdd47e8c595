#include "cli/interrupt.h"
#include "cli/session_options.h"
#include "runner/selection.h"

#include <limits.h>

static enum uetd_exit run_tests(const struct uetd_arguments *arguments,
                                struct uetd_session *session,
                                const struct uetd_selection *selection, struct uetd_report *report,
                                struct uetd_error *error)
{
    struct uetd_error fault = {""};
    bool going = true;
    size_t done = 0;
    /* The present test still closes what it opened. */
    const volatile sig_atomic_t *interrupted = uetd_catch_interrupt(true);
    for (; going && !*interrupted && done < selection->tests.count; done++) {
        const struct uetd_test *test = selection->tests.items[done];
        struct uetd_outcome outcome;
        going = uetd_session_run(session, test, &outcome, error);
        if (going) {
            char again[2 * PATH_MAX];
            struct uetd_result result = uetd_outcome_result(&outcome, test);
            uetd_session_command(arguments, session, test->id, again, sizeof again);
            result.again = again;
            going = uetd_report_add(report, &result, error);
        }
        if (!going || (outcome.tester_fault && !*fault.text))
            fault = going ? outcome.reason : *error;
        uetd_outcome_free(&outcome);
    }
    *error->text = '\0';
    enum uetd_exit status =
        uetd_report_close(report, going && done == selection->tests.count, error);
    if (!*fault.text)
        return status;
    *error = fault;
    return UETD_EXIT_ERROR;
}

static bool select_tests(const struct uetd_arguments *arguments, const struct uetd_library *library,
                         uint64_t seed, struct uetd_selection *selection, struct uetd_error *error)
{
    const char *shard = uetd_argument(arguments, "shard");
    if (!arguments->operand_count && !uetd_selection_add(selection, library, "*", error))
        return false;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!uetd_selection_add(selection, library, arguments->operands[i], error))
            return false;
    if (shard && !uetd_selection_shard(selection, shard, error))
        return false;
    if (uetd_argument(arguments, "shuffle"))
        uetd_selection_shuffle(selection, seed);
    return true;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    struct uetd_session session = {.seed = 1};
    struct uetd_selection selection = {0};
    struct uetd_library *library =
        uetd_arguments_report(arguments, &config, error) ? uetd_library_load(error) : NULL;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (library && uetd_arguments_session(arguments, library, &session, &config, error) &&
        select_tests(arguments, library, session.seed, &selection, error) &&
        uetd_session_open(&session, error)) {
        config.shard = uetd_argument(arguments, "shard");
        struct uetd_report *report = uetd_report_open(&config, error);
        if (report)
            status = run_tests(arguments, &session, &selection, report, error);
    }
    uetd_session_close(&session);
    if (session.profile)
        uetd_profile_free(session.profile);
    uetd_selection_free(&selection);
    uetd_library_free(library);
    return status;
}

const struct uetd_command uetd_command_run = {
    .name = "run",
    .operands = "[SUITE|TEST|GLOB|RULE|FILE.uet]...",
    .summary = "Run conformance tests against a device, or against the model",
    .example = "uetdrill run pds ses --dut nic.ini --out out",
    .options =
        (const struct uetd_cli_option[]){
            UETD_SESSION_OPTIONS,
            {"shard", "I/N", "run the Ith of N equal parts"},
            {"shuffle", NULL, "run the tests in an order drawn from the seed"},
            {"keep-model", NULL, "use one model for all tests, never reset"},
            {"opt-in", NULL, "also run tests that can stall or lock out a real device"},
            UETD_VERDICT_OPTIONS,
            {NULL, NULL, NULL},
        },
    .run = run,
};
