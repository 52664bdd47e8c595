#include "runner/outcome.h"

#include "runner/attempts.h"
#include "runner/cases.h"

#include <inttypes.h>

/* On a real clock each of them may cost a time-out, and a test can have thousands of cases. */
enum {
    UNDECIDED_IN_A_ROW_LIMIT = 16
};

struct case_tally {
    struct uetd_ledger *ledger; /* of all cases so far; the outcome's is that of the present one */
    uint64_t count;
    uint64_t skipped;
    struct uetd_error why_skipped;
    unsigned undecided_in_a_row;
    bool failed;
};

static bool any_occasion(const struct uetd_ledger *ledger)
{
    for (size_t i = 0; i < UETD_RULE_SLOTS; i++)
        if (ledger->occasions[i])
            return true;
    return false;
}

static void demand_occasions(const struct uetd_test *test, struct uetd_outcome *outcome,
                             const char *skipped_case)
{
    const struct uetd_ledger *ledger = outcome->ledger;
    if (!test->cover_count && !any_occasion(ledger)) {
        outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
        uetd_error_set(&outcome->reason, "it put no rule to the test");
        return;
    }
    bool unobserved = *outcome->untried.text;
    for (size_t i = 0; i < test->cover_count; i++) {
        enum uetd_rule_id rule = test->covers[i];
        const char *id = uetd_ledger_rule(ledger, rule)->id;
        const char *why = ledger->skipped[rule] ? ledger->skipped[rule] : skipped_case;
        if (ledger->occasions[rule])
            continue;
        if (!why) {
            outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
            outcome->skip = UETD_SKIP_NONE;
            uetd_error_set(&outcome->reason, "%s was not put to the test", id);
            return;
        }
        unobserved |= ledger->skipped[rule] != NULL;
        outcome->verdict = UETD_VERDICT_SKIP;
        outcome->skip = unobserved ? UETD_SKIP_PART_UNTRIED : UETD_SKIP_PART_NOT_APPLICABLE;
        uetd_error_set(&outcome->reason, "%s was not put to the test: %s", id, why);
    }
}

static void count_skip(struct case_tally *tally, const struct uetd_case *run)
{
    struct uetd_outcome *outcome = run->outcome;
    if (!tally->skipped++)
        tally->why_skipped = run->reason;
    if (run->skip == UETD_SKIP_UNTRIED && !*outcome->untried.text) {
        outcome->untried = run->reason;
        tally->why_skipped = run->reason;
    }
}

static void count_case(struct case_tally *tally, const struct uetd_case *run)
{
    struct uetd_outcome *outcome = run->outcome;
    const struct uetd_ledger *ledger = outcome->ledger;
    for (size_t i = 0; i < ledger->findings.count; i++)
        tally->failed |= uetd_case_fails_on(run, &ledger->findings.items[i]);
    if (run->verdict == UETD_VERDICT_SKIP)
        count_skip(tally, run);
    if (run->verdict != UETD_VERDICT_INCONCLUSIVE) {
        tally->undecided_in_a_row = 0;
        return;
    }
    if (!run->dut || !uetd_dut_is_virtual(run->dut))
        tally->undecided_in_a_row++;
    if (outcome->verdict != UETD_VERDICT_INCONCLUSIVE) {
        outcome->verdict = UETD_VERDICT_INCONCLUSIVE;
        outcome->reason = run->reason;
    }
}

static bool run_cases(struct uetd_case *run, struct case_tally *tally)
{
    const struct uetd_test *test = run->test;
    uint64_t seed = test->has_seed ? test->seed : uetd_random_derive(run->session->seed, test->id);
    for (uint64_t number = 0; number < tally->count && !tally->failed; number++) {
        if (number && uetd_session_is_out_of_time(run->session))
            break;
        if (tally->undecided_in_a_row == UNDECIDED_IN_A_ROW_LIMIT) {
            uetd_ledger_note(tally->ledger,
                             "%" PRIu64 " cases were left out, after %d in a row were inconclusive",
                             tally->count - number, UNDECIDED_IN_A_ROW_LIMIT);
            break;
        }
        run->seed = uetd_mix(seed + number);
        bool ran = uetd_attempts_run(run, number, &tally->count);
        if (ran)
            count_case(tally, run);
        /* A warning does not displace the script of an earlier one. */
        if (ran && (tally->failed || !tally->ledger->findings.count))
            uetd_cases_keep_reproducer(run, seed + number);
        uetd_ledger_merge(tally->ledger, run->outcome->ledger);
        if (!ran || !uetd_cases_conclude(run, number, &tally->count))
            return false;
    }
    return true;
}

/* The outcome keeps the plot of the last case: that is the one that failed, if any did. */
static void hand_over(struct case_tally *tally, struct uetd_outcome *outcome)
{
    struct uetd_ledger *ledger = tally->ledger;
    ledger->plot = outcome->ledger->plot;
    outcome->ledger->plot = NULL;
    uetd_ledger_free(outcome->ledger);
    outcome->ledger = ledger;
    for (unsigned rule = 0; rule < UETD_RULE_SLOTS; rule++)
        if (ledger->unread[rule] && !uetd_ledger_breaches(ledger, rule))
            ledger->occasions[rule] = 0;
}

static void conclude(const struct case_tally *tally, const struct uetd_case *run)
{
    struct uetd_outcome *outcome = run->outcome;
    if (tally->failed) {
        if (outcome->verdict == UETD_VERDICT_INCONCLUSIVE)
            uetd_ledger_note(outcome->ledger, "also inconclusive: %s", outcome->reason.text);
        outcome->verdict = UETD_VERDICT_PASS;
        return;
    }
    if (outcome->verdict == UETD_VERDICT_INCONCLUSIVE)
        return;
    if (tally->skipped == tally->count) {
        outcome->verdict = UETD_VERDICT_SKIP;
        outcome->skip = *outcome->untried.text ? UETD_SKIP_UNTRIED : UETD_SKIP_NOT_APPLICABLE;
        outcome->reason = tally->why_skipped;
        return;
    }
    if (tally->skipped)
        uetd_ledger_note(outcome->ledger, "%" PRIu64 " of %" PRIu64 " cases were skipped: %s",
                         tally->skipped, tally->count, tally->why_skipped.text);
    /* A warning may end its case early, so that other rules have had no turn. */
    if (!outcome->ledger->findings.count && !run->session->probing)
        demand_occasions(run->test, outcome, tally->skipped ? tally->why_skipped.text : NULL);
}

bool uetd_outcome_of_cases(struct uetd_case *run)
{
    const struct uetd_ledger *ledger = run->outcome->ledger;
    struct case_tally tally = {.ledger = uetd_ledger_new(), .count = 1};
    if (!tally.ledger)
        return UETD_FAIL_MEMORY(run->scope.error);
    tally.ledger->edition = ledger->edition;
    tally.ledger->own_rules = ledger->own_rules;
    bool ran = run_cases(run, &tally);
    hand_over(&tally, run->outcome);
    if (ran)
        conclude(&tally, run);
    return ran;
}
