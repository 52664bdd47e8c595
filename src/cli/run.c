#include "cli/command.h"
#include "runner/selection.h"
#include "runner/session.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
    interrupted = number;
}

/* The first signal lets the present test close what it opened; a second ends the program. */
static void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void add_word(char *command, size_t size, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    bool quoted = word[strspn(word, plain)] != '\0';
    uetd_text_append(command, size, quoted ? " '" : " ");
    for (; *word; word++)
        uetd_text_append(command, size, *word == '\'' ? "%c\\''" : "%c", *word);
    if (quoted)
        uetd_text_append(command, size, "'");
}

static void write_again(const struct uetd_arguments *arguments, const struct uetd_session *session,
                        const char *id, char *command, size_t size)
{
    static const char *const repeated[] = {"--dut", "--fault", "--variant", "--opt-in"};
    *command = '\0';
    uetd_text_append(command, size, "uetdrill run");
    add_word(command, size, id);
    for (size_t i = 0; i < UETD_COUNT(repeated); i++) {
        const char *value = uetd_argument(arguments, repeated[i] + strlen("--"));
        if (value)
            add_word(command, size, repeated[i]);
        if (value && *value)
            add_word(command, size, value);
    }
    uetd_text_append(command, size, " --seed %" PRIu64, session->seed);
}

static enum uetd_exit run_tests(const struct uetd_arguments *arguments,
                                struct uetd_session *session,
                                const struct uetd_selection *selection, struct uetd_report *report,
                                struct uetd_error *error)
{
    struct uetd_error fault = {""};
    bool going = true;
    size_t done = 0;
    catch_interrupts();
    for (; going && !interrupted && done < selection->tests.count; done++) {
        const struct uetd_test *test = selection->tests.items[done];
        struct uetd_outcome outcome;
        going = uetd_session_run(session, test, &outcome, error);
        if (going) {
            char again[2 * PATH_MAX];
            struct uetd_result result = uetd_outcome_result(&outcome, test);
            write_again(arguments, session, test->id, again, sizeof again);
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

static bool set_up(const struct uetd_arguments *arguments, const struct uetd_library *library,
                   struct uetd_session *session, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    const char *variant = uetd_argument(arguments, "variant");
    session->opt_in = uetd_argument(arguments, "opt-in") != NULL;
    session->keep_model = uetd_argument(arguments, "keep-model") != NULL;
    if (!uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &session->seed, error) ||
        !(session->profile = uetd_profile_load(uetd_argument(arguments, "dut"), error)))
        return false;
    if (!fault && !variant)
        return true;
    if (fault && variant)
        return UETD_FAIL(error, "give --fault or --variant, not both");
    if (!session->profile->has_attachment || session->profile->attachment != UETD_ATTACH_MODEL)
        return UETD_FAIL(
            error,
            "--fault and --variant change the model; for this DUT, give them to `uetdrill serve`");
    session->quirk = uetd_library_quirk(library, fault ? fault : variant, fault != NULL, error);
    return session->quirk != NULL;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    struct uetd_session session = {.seed = 1};
    struct uetd_selection selection = {0};
    struct uetd_library *library =
        uetd_arguments_report(arguments, &config, error) ? uetd_library_load(error) : NULL;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (library && set_up(arguments, library, &session, error) &&
        select_tests(arguments, library, session.seed, &selection, error) &&
        uetd_session_open(&session, error)) {
        config.overrides = session.profile->overrides;
        config.dut = session.profile->name;
        config.seed = session.seed;
        config.device = &session.profile->device;
        config.profile = session.profile->path;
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
            {"dut", "FILE.ini", "the device's profile; without it, the model"},
            {"fault", "NAME", "make the model wrong in this way"},
            {"variant", "NAME", "make the model differently right"},
            {"seed", "N", "for PSNs, ids and payloads (default 1)"},
            {"shard", "I/N", "run the Ith of N equal parts"},
            {"shuffle", NULL, "run the tests in an order drawn from the seed"},
            {"keep-model", NULL, "use one model for all tests, never reset"},
            {"opt-in", NULL, "also run tests that can stall or lock out a real device"},
            UETD_VERDICT_OPTIONS,
            {NULL, NULL, NULL},
        },
    .run = run,
};
