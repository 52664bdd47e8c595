#include "cli/interrupt.h"
#include "cli/session_options.h"
#include "runner/basics/basics.h"
#include "runner/selection.h"

#include <inttypes.h>
#include <limits.h>

/* A test that the user names, or picks by its rule, runs whatever the basics say. */
static bool may_block(const struct uetd_arguments *arguments, const struct uetd_test *test)
{
    if (test->tree->dialect != &uetd_dialect_endpoint || uetd_argument(arguments, "no-blocking"))
        return false;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        enum uetd_rule_id rule;
        struct uetd_error unknown;
        if (strcmp(arguments->operands[i], test->id) == 0 ||
            (uetd_rule_find(arguments->operands[i], &rule, &unknown) &&
             uetd_test_covers(test, rule)))
            return false;
    }
    return true;
}

/* Those that hold are no news, unless they were asked for. */
static bool run_basics(const struct uetd_arguments *arguments, struct uetd_session *session,
                       const struct uetd_selection *selection, struct uetd_report *report,
                       const volatile sig_atomic_t *interrupted, struct uetd_error *error)
{
    bool needed = selection->wants_basics;
    for (size_t i = 0; i < selection->tests.count; i++)
        needed |= may_block(arguments, selection->tests.items[i]);
    if (!needed)
        return true;
    if (!uetd_basics_establish(session, interrupted, error))
        return false;
    char again[2 * PATH_MAX];
    struct uetd_result result;
    uetd_session_command(arguments, session, UETD_BASICS_SUITE, again, sizeof again);
    for (size_t i = 0; uetd_basics_result(session->basics, i, &result); i++) {
        result.again = again;
        if ((result.cause || selection->wants_basics) && !uetd_report_add(report, &result, error))
            return false;
    }
    return true;
}

static enum uetd_exit run_tests(const struct uetd_arguments *arguments,
                                struct uetd_session *session,
                                const struct uetd_selection *selection, struct uetd_report *report,
                                struct uetd_error *error)
{
    struct uetd_error fault = {""};
    size_t done = 0;
    /* The present test still closes what it opened. */
    const volatile sig_atomic_t *interrupted = uetd_catch_interrupt(true);
    bool going = run_basics(arguments, session, selection, report, interrupted, error);
    if (!going)
        fault = *error;
    for (; going && !*interrupted && done < selection->tests.count; done++) {
        const struct uetd_test *test = selection->tests.items[done];
        struct uetd_outcome outcome;
        uetd_basics_before_test(session->basics, may_block(arguments, test));
        going = uetd_session_run(session, test, &outcome, error);
        if (going) {
            char again[2 * PATH_MAX];
            struct uetd_result result = uetd_outcome_result(&outcome, test);
            uetd_session_command(arguments, session, test->id, again, sizeof again);
            result.again = again;
            uetd_basics_after_test(session->basics, &result);
            going = uetd_report_add(report, &result, error);
        }
        if (!going || (outcome.tester_fault && !*fault.text))
            fault = going ? outcome.reason : *error;
        uetd_outcome_free(&outcome);
    }
    if (session->profile->attachment == UETD_ATTACH_COSIM && session->dut)
        uetd_report_count(report, "simulated_ns", uetd_dut_now(session->dut));
    *error->text = '\0';
    bool complete = going && done == selection->tests.count && (done || !*interrupted);
    enum uetd_exit status = uetd_report_close(report, complete, error);
    if (!*fault.text)
        return status;
    *error = fault;
    return UETD_EXIT_ERROR;
}

/* The device is held to the profile that is to be certified, whichever it claims. */
static bool read_target(const struct uetd_arguments *arguments, struct uetd_session *session,
                        struct uetd_report_config *config, unsigned *target,
                        struct uetd_error *error)
{
    if (!uetd_argument(arguments, "certify"))
        return true;
    if (!uetd_argument_choice(arguments, "certify", uetd_target_names, target, error))
        return false;
    config->certify = uetd_target_names[*target];
    if (!uetd_argument(arguments, "dut"))
        fputs("note: without --dut, this certifies the built-in model\n", stderr);
    struct uetd_device *device = &session->profile->device;
    if (*target != UETD_TARGET_SWITCH && device->profile != uetd_target_profile(*target)) {
        device->profile = uetd_target_profile(*target);
        session->held_to = config->certify;
    }
    return true;
}

static bool select_tests(const struct uetd_arguments *arguments, const struct uetd_library *library,
                         enum uetd_target target, struct uetd_selection *selection,
                         struct uetd_error *error)
{
    if (!arguments->operand_count)
        return target == UETD_TARGET_COUNT
                   ? uetd_selection_add(selection, library, "*", error)
                   : uetd_selection_add_target(selection, library, target, error);
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!uetd_selection_add(selection, library, arguments->operands[i], error))
            return false;
    return true;
}

static enum uetd_exit run_selection(const struct uetd_arguments *arguments,
                                    struct uetd_session *session, struct uetd_selection *selection,
                                    struct uetd_report_config config, struct uetd_error *error)
{
    char plan[sizeof "0123456789abcdef"];
    if (uetd_argument(arguments, "shuffle"))
        uetd_selection_shuffle(selection, session->seed);
    config.shard = uetd_argument(arguments, "shard");
    if (config.shard) {
        snprintf(plan, sizeof plan, "%016" PRIx64, uetd_selection_digest(selection));
        config.plan = plan;
        if (!uetd_selection_shard(selection, config.shard, error))
            return UETD_EXIT_ERROR;
    }
    session->plots = config.out != NULL;
    struct uetd_report *report =
        uetd_session_open(session, error) ? uetd_report_open(&config, error) : NULL;
    return report ? run_tests(arguments, session, selection, report, error) : UETD_EXIT_ERROR;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    struct uetd_session session = {.seed = 1};
    struct uetd_selection selection = {0};
    unsigned target = UETD_TARGET_COUNT;
    struct uetd_library *library =
        uetd_arguments_report(arguments, &config, error) ? uetd_library_load(error) : NULL;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (library && uetd_arguments_session(arguments, library, &session, &config, error) &&
        read_target(arguments, &session, &config, &target, error) &&
        select_tests(arguments, library, target, &selection, error)) {
        config.library = config.out || config.certify ? library : NULL;
        status = run_selection(arguments, &session, &selection, config, error);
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
            {"certify", "ai-base|ai-full|hpc|switch",
             "run all that this UEC profile needs; end in conforms, fails or incomplete"},
            {"shard", "I/N", "run the Ith of N equal parts, for `report --merge`"},
            {"shuffle", NULL, "run the tests in an order drawn from the seed"},
            {"keep-model", NULL, "use one model for all tests, never reset"},
            {"no-blocking", NULL, "also run the tests that depend on a broken basic"},
            {"opt-in", NULL, "also run tests that can stall or lock out a real device"},
            UETD_VERDICT_OPTIONS,
            {NULL, NULL, NULL},
        },
    .run = run,
};
