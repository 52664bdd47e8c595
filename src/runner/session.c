#include "runner/session.h"

#include "base/random.h"
#include "ledger/plot.h"
#include "profile/declare.h"
#include "runner/basics/basics.h"
#include "runner/cases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A test whose findings the tester itself could have caused is run again, so often in all. */
enum {
    ATTEMPTS = 3
};

static const struct uetd_bench *const benches[] = {
#define BENCH(name) &uetd_bench_##name,
#include "script/benches.def"
};

static bool is_model(const struct uetd_profile *profile)
{
    return profile->has_attachment && profile->attachment == UETD_ATTACH_MODEL;
}

bool uetd_session_open(struct uetd_session *session, struct uetd_error *error)
{
    struct uetd_profile *profile = session->profile;
    if (profile->setup_script &&
        !(session->setup = uetd_test_load("setup", profile->setup_script, error)))
        return false;
    if (is_model(profile) || (profile->has_attachment && profile->attachment == UETD_ATTACH_COSIM))
        return true;
    session->dut = uetd_dut_open(profile, NULL, session->seed, error);
    return session->dut != NULL;
}

void uetd_session_close(struct uetd_session *session)
{
    if (session->dut)
        uetd_dut_close(session->dut);
    if (session->kept_profile)
        uetd_profile_free(session->kept_profile);
    uetd_test_free(session->setup);
    uetd_basics_free(session->basics);
}

static bool declares(const struct uetd_test *test)
{
    return uetd_statement_find(test->tree->statements, "declare") ||
           uetd_statement_find(test->tree->statements, "prefer");
}

struct uetd_dut *uetd_case_dut(struct uetd_case *run)
{
    struct uetd_session *session = run->session;
    struct uetd_error *error = run->scope.error;
    if (run->dut)
        return run->dut;
    if (!is_model(run->profile)) {
        if (!session->dut)
            session->dut = uetd_dut_open(session->profile, NULL, session->seed, error);
        run->dut = session->dut;
    } else if (!session->keep_model || declares(run->test)) {
        run->dut = uetd_dut_open(run->profile, run->deviation, uetd_mix(run->seed), error);
    } else {
        if (!session->kept_profile && !(session->kept_profile = uetd_profile_copy(run->profile)))
            uetd_error_set(error, "out of memory");
        if (!session->dut && session->kept_profile)
            session->dut =
                uetd_dut_open(session->kept_profile, run->deviation, session->seed, error);
        run->dut = session->dut;
    }
    run->fatal = !run->dut;
    return run->dut;
}

/*
 * Declarations that the plain model takes are no mistake of the script's: they clash with the
 * user's profile, as IPv6 does with its IPv4 addresses.
 */
static bool only_clashes(const struct uetd_case *run)
{
    const struct uetd_statement *lines = run->test->tree->statements;
    struct uetd_error ignored;
    struct uetd_profile *plain = uetd_profile_load(NULL, &ignored);
    bool taken = plain && uetd_declare(plain, lines, "prefer", &ignored) &&
                 uetd_declare(plain, lines, "declare", &ignored);
    uetd_profile_free(plain);
    return taken;
}

static bool skip_if_clashing(struct uetd_case *run)
{
    return !run->ended && only_clashes(run) &&
           uetd_case_exempt(run, "needs another kind of device: %s", run->scope.error->text);
}

/* A real device cannot be set up from here: it must already declare what the test does. */
static bool check_declarations(struct uetd_case *run, struct uetd_profile *wanted)
{
    const struct uetd_statement *line = run->test->tree->statements;
    /* The bench has the plainer reason. */
    if (run->test->tree->dialect == &uetd_dialect_switch && !run->profile->is_switch)
        return true;
    for (; (line = uetd_statement_find(line, "declare")); line = line->next) {
        const char *key = line->arguments->name;
        struct uetd_error ignored;
        uint64_t value;
        uint64_t declared;
        if (!uetd_declare_line(wanted, line, run->scope.error))
            return only_clashes(run) &&
                   uetd_case_exempt(run, "needs a device whose profile has %s", line->rest);
        bool stated = uetd_profile_number(wanted, key, &value, &ignored) &&
                      uetd_profile_number(run->profile, key, &declared, &ignored);
        if (stated && value == declared)
            continue;
        /* The rules for atomics hold in either byte order; it is our tests that know only one. */
        bool by_choice = stated && !uetd_text_same(key, "ses.atomics_little_endian");
        return (by_choice ? uetd_case_exempt
                          : uetd_case_skip)(run, "needs a device whose profile has %s", line->rest);
    }
    return true;
}

/* `copy` is the test's own profile, for the model; for a real device it is scratch space. */
static bool declare(struct uetd_case *run, struct uetd_profile *copy)
{
    const struct uetd_statement *lines = run->test->tree->statements;
    if (!is_model(copy))
        return check_declarations(run, copy) &&
               (!run->test->optin || run->session->opt_in ||
                uetd_case_skip(run, "runs only with --opt-in: %s", run->test->optin));
    run->profile = copy;
    return uetd_declare(copy, lines, "prefer", run->scope.error) &&
           (!run->deviation ||
            uetd_declare(copy, run->deviation->definition->body, "declare", run->scope.error)) &&
           uetd_declare(copy, lines, "declare", run->scope.error);
}

static bool has_failure(const struct uetd_ledger *ledger)
{
    for (size_t i = 0; i < ledger->findings.count; i++)
        if (ledger->findings.items[i].severity == UETD_SEVERITY_FAIL)
            return true;
    return false;
}

static bool execute(struct uetd_case *run)
{
    const struct uetd_session *session = run->session;
    return session->drive ? session->drive(run, session->drive_context)
                          : uetd_case_execute(run, run->test->tree->statements);
}

/* Runs case `number`; false on an error. */
static bool run_case(struct uetd_case *run, uint64_t number, uint64_t *count)
{
    struct uetd_ledger *ledger = run->outcome->ledger;
    size_t earlier = ledger->findings.count;
    char label[UETD_MESSAGE_TEXT / 2];
    run->variables.count = 0;
    run->steps = 0;
    run->ended = run->exempt = false;
    run->verdict = UETD_VERDICT_PASS;
    run->state = NULL;
    uetd_plot_clear(ledger->plot); /* the last case is the one that failed, if any did */
    if (!uetd_cases_choose(run, number, count, label, sizeof label))
        return run->ended;
    bool executed =
        (uetd_basics_admit_case(run) && run->bench->begin(run) && execute(run)) || run->ended;
    struct uetd_error first = *run->scope.error;
    bool closed = run->bench->end(run);
    if (!executed)
        *run->scope.error = first;
    for (size_t i = earlier; *label && i < ledger->findings.count; i++)
        uetd_text_append(ledger->findings.items[i].message, UETD_MESSAGE_TEXT, " [%s]", label);
    if (*label && run->verdict == UETD_VERDICT_INCONCLUSIVE)
        uetd_text_append(run->reason.text, sizeof run->reason.text, " [%s]", label);
    return executed && closed;
}

static bool any_occasion(const struct uetd_ledger *ledger)
{
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        if (ledger->occasions[i])
            return true;
    return false;
}

/* A rule passes only if its precondition occurred. */
static void demand_occasions(const struct uetd_test *test, struct uetd_outcome *outcome,
                             const char *skipped_case)
{
    const struct uetd_ledger *ledger = outcome->ledger;
    if (!test->cover_count && !any_occasion(ledger)) {
        outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
        uetd_error_set(&outcome->reason, "it put no rule to the test");
    }
    bool unobserved = *outcome->untried.text;
    for (size_t i = 0; i < test->cover_count && outcome->verdict != UETD_VERDICT_INCONCLUSIVE;
         i++) {
        enum uetd_rule_id rule = test->covers[i];
        const char *why = ledger->skipped[rule] ? ledger->skipped[rule] : skipped_case;
        if (ledger->occasions[rule])
            continue;
        unobserved |= ledger->skipped[rule] || !why;
        outcome->exempt = !unobserved;
        outcome->partial = why != NULL;
        outcome->verdict = why ? UETD_VERDICT_SKIP : UETD_VERDICT_INCONCLUSIVE;
        uetd_error_set(&outcome->reason, "%s was not put to the test%s%s", uetd_rules[rule].id,
                       why ? ": " : "", why ? why : "");
    }
}

static bool run_cases(struct uetd_case *run, uint64_t seed)
{
    struct uetd_outcome *outcome = run->outcome;
    uint64_t count = 1;
    uint64_t skipped = 0;
    struct uetd_error why_skipped = {""};
    for (uint64_t number = 0; number < count && !has_failure(outcome->ledger); number++) {
        run->seed = uetd_mix(seed + number);
        size_t earlier = outcome->ledger->findings.count;
        if (!run_case(run, number, &count))
            return false;
        uetd_cases_keep_reproducer(run, earlier, seed + number);
        if (run->verdict == UETD_VERDICT_INCONCLUSIVE) {
            outcome->verdict = run->verdict;
            outcome->reason = run->reason;
            return true;
        }
        if (run->verdict == UETD_VERDICT_SKIP && !skipped++)
            why_skipped = run->reason;
        if (run->verdict == UETD_VERDICT_SKIP && !run->exempt && !*outcome->untried.text)
            outcome->untried = why_skipped = run->reason;
    }
    if (has_failure(outcome->ledger))
        return true;
    if (skipped == count) {
        outcome->verdict = UETD_VERDICT_SKIP;
        outcome->reason = why_skipped;
        outcome->exempt = !*outcome->untried.text;
        return true;
    }
    if (skipped)
        uetd_ledger_note(outcome->ledger, "%" PRIu64 " of %" PRIu64 " cases were skipped: %s",
                         skipped, count, why_skipped.text);
    /* A warning ends its case early, so other rules may have had no turn. */
    if (!outcome->ledger->findings.count && !run->session->probing)
        demand_occasions(run->test, outcome, skipped ? why_skipped.text : NULL);
    return true;
}

static bool is_in_doubt(const struct uetd_case *run)
{
    return run->doubt && (run->outcome->ledger->findings.count ||
                          run->outcome->verdict == UETD_VERDICT_INCONCLUSIVE);
}

static bool run_attempts(struct uetd_case *run)
{
    struct uetd_outcome *outcome = run->outcome;
    uint64_t seed = run->test->has_seed ? run->test->seed
                                        : uetd_random_derive(run->session->seed, run->test->id);
    for (unsigned attempt = 1; run_cases(run, seed); attempt++) {
        if (!is_in_doubt(run))
            return true;
        const struct uetd_ledger *ledger = outcome->ledger;
        struct uetd_error seen = outcome->reason;
        if (ledger->findings.count)
            uetd_error_set(&seen, "%s: %s", uetd_rules[ledger->findings.items[0].rule].id,
                           ledger->findings.items[0].message);
        uetd_ledger_reset(outcome->ledger);
        if (attempt == ATTEMPTS) {
            outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
            uetd_error_set(&outcome->reason, "%s; that could explain this: %s", run->doubt,
                           seen.text);
            return true;
        }
        uetd_ledger_note(outcome->ledger, "run again, since %s", run->doubt);
        uetd_recording_free(&outcome->recording);
        outcome->verdict = UETD_VERDICT_PASS;
        outcome->exempt = outcome->partial = false;
        *outcome->untried.text = '\0';
        run->doubt = NULL;
        seed = uetd_mix(seed);
    }
    return false;
}

static const struct uetd_bench *find_bench(const struct uetd_dialect *dialect)
{
    size_t i = 0;
    while (i + 1 < UETD_COUNT(benches) && benches[i]->dialect != dialect)
        i++;
    return benches[i];
}

static bool is_about_congestion(const struct uetd_test *test)
{
    for (size_t i = 0; i < test->cover_count; i++)
        if (strncmp(uetd_rules[test->covers[i]].id, "CMS-", strlen("CMS-")) == 0)
            return true;
    return false;
}

bool uetd_session_run(struct uetd_session *session, const struct uetd_test *test,
                      struct uetd_outcome *outcome, struct uetd_error *error)
{
    *outcome = (struct uetd_outcome){.ledger = uetd_ledger_new()};
    struct uetd_profile *copy = outcome->ledger ? uetd_profile_copy(session->profile) : NULL;
    if (!copy)
        return UETD_FAIL_MEMORY(error);
    if (session->plots && is_about_congestion(test))
        uetd_ledger_want_plot(outcome->ledger);
    const struct uetd_dialect *dialect = test->tree->dialect;
    struct uetd_error problem = {""};
    struct uetd_case run = {.session = session,
                            .test = test,
                            .bench = find_bench(dialect),
                            .profile = session->profile,
                            .outcome = outcome};
    run.deviation =
        session->deviation && session->deviation->dialect == dialect ? session->deviation : NULL;
    run.scope = (struct uetd_scope){uetd_case_look_up, &run, NULL, &problem};
    if (declare(&run, copy) || skip_if_clashing(&run)) {
        outcome->ledger->edition = run.profile->device.edition;
        outcome->tester_fault = !run_attempts(&run);
    } else {
        outcome->tester_fault = !run.ended;
        outcome->verdict = run.verdict;
        outcome->reason = run.reason;
        outcome->exempt = run.exempt;
    }
    if (is_model(run.profile))
        outcome->ledger->evidence = UETD_EVIDENCE_SIMULATION;
    outcome->wire = uetd_device_wire(&run.profile->device);
    if (outcome->ledger->findings.count &&
        !uetd_device_cipher(&run.profile->device, &outcome->cipher))
        outcome->ledger->out_of_memory = true;
    if (outcome->ledger->out_of_memory)
        outcome->tester_fault = !UETD_FAIL_MEMORY(&problem);
    if (outcome->tester_fault) {
        outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
        outcome->reason = *error = problem;
    }
    if (run.dut && *uetd_dut_output(run.dut))
        outcome->output = strdup(uetd_dut_output(run.dut));
    if (run.dut && run.dut != session->dut)
        uetd_dut_close(run.dut);
    free(run.variables.items);
    uetd_cases_free(&run);
    uetd_profile_free(copy);
    return !run.fatal;
}

void uetd_outcome_free(struct uetd_outcome *outcome)
{
    uetd_ledger_free(outcome->ledger);
    uetd_recording_free(&outcome->recording);
    uetd_cipher_free(outcome->cipher);
    free(outcome->output);
    free(outcome->reproducer);
}

struct uetd_result uetd_outcome_result(const struct uetd_outcome *outcome,
                                       const struct uetd_test *test)
{
    return (struct uetd_result){
        .id = test->id,
        .title = test->title,
        .outcome = outcome->verdict,
        .reason = outcome->verdict == UETD_VERDICT_PASS ? NULL : outcome->reason.text,
        .exempt = outcome->exempt,
        .partial = outcome->partial,
        .untried = *outcome->untried.text ? outcome->untried.text : NULL,
        .rules = test->covers,
        .rule_count = test->cover_count,
        .ledger = outcome->ledger,
        .script = test->tree->text,
        .reproducer = outcome->ledger->findings.count ? outcome->reproducer : NULL,
        .output = outcome->output,
        .recording = &outcome->recording,
        .wire = &outcome->wire,
        .cipher = outcome->cipher,
    };
}
