/*
 * Tests the tests. Every fault must be caught under its rules, every test must catch a fault, and
 * no legal variant may upset one. draws.c goes on to combinations, and rules.c to the catalogue.
 */
#include "runner/selftest/state.h"

#include "base/random.h"
#include "rules/clauses.h"
#include "runner/basics/control.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool uetd_selftest_has_suite(const struct uetd_selftest *selftest, const char *suite)
{
    for (size_t i = 0; i < selftest->suite_count; i++)
        if (uetd_text_same(suite, selftest->suites[i]))
            return true;
    return !selftest->suite_count;
}

static uint64_t digest(const struct uetd_outcome *outcome)
{
    uint64_t sum = outcome->digest;
    UETD_EACH (frame, outcome->recording.frames)
        sum = uetd_mix(sum + frame->time) + uetd_crc32c(frame->bytes, frame->length);
    return sum;
}

void uetd_selftest_describe(const struct uetd_outcome *outcome, struct uetd_error *problem)
{
    const struct uetd_finding *finding = outcome->ledger->findings.items;
    *problem->text = '\0';
    if (outcome->ledger->findings.count)
        uetd_error_set(problem, "%s, frame %llu: %s",
                       uetd_ledger_rule(outcome->ledger, finding->rule)->id,
                       (unsigned long long)finding->frame, finding->message);
    else if (outcome->verdict != UETD_VERDICT_PASS)
        uetd_error_set(problem, "%s: %s",
                       outcome->verdict == UETD_VERDICT_SKIP ? "skipped" : "inconclusive",
                       outcome->reason.text);
}

/* Runs a test for its traffic and its first problem. */
static bool try_test(struct uetd_selftest *selftest, size_t index,
                     const struct uetd_deviation *deviation, uint64_t *traffic,
                     struct uetd_error *problem)
{
    struct uetd_outcome outcome;
    selftest->session.deviation = deviation;
    bool ran = uetd_session_run(&selftest->session, selftest->library->tests.items[index], &outcome,
                                selftest->error);
    if (ran) {
        *traffic = digest(&outcome);
        uetd_selftest_describe(&outcome, problem);
        /* A variant may declare a device that the test is not about. */
        if (deviation && outcome.skip == UETD_SKIP_NOT_APPLICABLE &&
            !outcome.ledger->findings.count &&
            uetd_statement_find(deviation->definition->body, "declare"))
            *problem->text = '\0';
    }
    uetd_outcome_free(&outcome);
    return ran;
}

static const struct uetd_selftest_standing *baseline(struct uetd_selftest *selftest, size_t index)
{
    struct uetd_selftest_standing *standing = &selftest->standings[index];
    if (!standing->has_baseline &&
        !try_test(selftest, index, NULL, &standing->traffic, &standing->problem))
        return NULL;
    standing->has_baseline = true;
    return standing;
}

bool uetd_selftest_add_line(struct uetd_selftest *selftest, const char *kind, const char *name,
                            struct uetd_result result, const char *problem)
{
    char id[256];
    snprintf(id, sizeof id, "%s/%s", kind, name);
    result.id = id;
    result.outcome = *problem ? UETD_VERDICT_FAIL : UETD_VERDICT_PASS;
    result.reason = *problem ? problem : NULL;
    return uetd_report_add(selftest->report, &result, selftest->error);
}

static bool aims_at(const struct uetd_deviation *fault, const struct uetd_test *test)
{
    for (size_t i = 0; i < fault->break_count; i++)
        if (uetd_deviation_applies(fault, test->tree->dialect) &&
            uetd_test_covers(test, fault->breaks[i]))
            return true;
    return false;
}

static void note_severity(struct uetd_selftest *selftest, const struct uetd_ledger *ledger,
                          enum uetd_rule_id rule)
{
    struct uetd_selftest_proof *proof = &selftest->proofs[rule];
    bool should_fail = uetd_ledger_severity(ledger, rule, UETD_BREACH_PLAIN) == UETD_SEVERITY_FAIL;
    bool failed = ledger->breaches[rule][UETD_SEVERITY_FAIL] != 0;
    proof->caught = true;
    proof->failed |= failed;
    proof->harmed |= failed && !should_fail;
    proof->spared |= !failed && should_fail;
}

/* Notes under which of the fault's rules this test catches it. */
static bool try_fault(struct uetd_selftest *selftest, const struct uetd_deviation *fault,
                      size_t index, unsigned caught[UETD_RULE_COUNT], struct uetd_error *mistake)
{
    const struct uetd_test *test = selftest->library->tests.items[index];
    const struct uetd_selftest_standing *plain = baseline(selftest, index);
    if (!plain || *plain->problem.text)
        return plain != NULL; /* a test that does not pass the plain model proves nothing */
    struct uetd_outcome outcome;
    selftest->session.deviation = fault;
    bool ran = uetd_session_run(&selftest->session, test, &outcome, selftest->error);
    if (ran && outcome.tester_fault)
        *mistake = outcome.reason;
    for (size_t i = 0; ran && i < test->cover_count; i++) {
        enum uetd_rule_id rule = test->covers[i];
        if (uetd_deviation_breaks(fault, rule) && uetd_ledger_breaches(outcome.ledger, rule)) {
            selftest->standings[index].caught |= UETD_BIT(i);
            note_severity(selftest, outcome.ledger, rule);
            caught[rule]++;
        }
    }
    uetd_outcome_free(&outcome);
    return ran;
}

static bool proves_a_clause(const struct uetd_deviation *fault, enum uetd_rule_id rule)
{
    size_t count;
    const struct uetd_clause *clauses = uetd_rule_clauses(rule, &count);
    for (size_t i = 0; i < count; i++)
        if (clauses[i].fault && strcmp(clauses[i].fault, fault->name) == 0)
            return true;
    return false;
}

/*
 * A clause may be about a packet that a device is free not to send, so that no test can cover it.
 * The oracle judges it wherever it comes. The families are left out only to save time.
 */
static bool seek_elsewhere(struct uetd_selftest *selftest, const struct uetd_deviation *fault,
                           enum uetd_rule_id rule, unsigned *caught)
{
    for (size_t i = selftest->library->tests.count; i-- > 0 && !*caught;) {
        const struct uetd_test *test = selftest->library->tests.items[i];
        if (test->tree->dialect != fault->dialect ||
            uetd_statement_find(test->tree->statements, "family"))
            continue;
        struct uetd_outcome outcome;
        selftest->session.deviation = fault;
        bool ran = uetd_session_run(&selftest->session, test, &outcome, selftest->error);
        if (ran && uetd_ledger_breaches(outcome.ledger, rule)) {
            note_severity(selftest, outcome.ledger, rule);
            ++*caught;
        }
        uetd_outcome_free(&outcome);
        if (!ran)
            return false;
    }
    return true;
}

static bool judge_fault(struct uetd_selftest *selftest, const struct uetd_deviation *fault)
{
    bool own = uetd_selftest_has_suite(selftest, fault->suite);
    bool wanted = own;
    for (size_t i = 0; i < fault->break_count; i++)
        wanted |= selftest->wanted[fault->breaks[i]];
    if (!wanted)
        return true;
    unsigned caught[UETD_RULE_COUNT] = {0};
    struct uetd_error problem = {""};
    for (size_t i = 0; i < selftest->library->tests.count; i++)
        if (aims_at(fault, selftest->library->tests.items[i]) &&
            !try_fault(selftest, fault, i, caught, &problem))
            return false;
    char title[UETD_MESSAGE_TEXT] = "caught under";
    for (size_t i = 0; i < fault->break_count; i++) {
        enum uetd_rule_id rule = fault->breaks[i];
        if (proves_a_clause(fault, rule) && !seek_elsewhere(selftest, fault, rule, &caught[rule]))
            return false;
        unsigned tests = caught[rule];
        const char *id = uetd_rules[rule].id;
        uetd_text_append(title, sizeof title, "%s %s by %u test%s", i ? "," : "", id, tests,
                         tests == 1 ? "" : "s");
        if (!tests)
            uetd_text_append(problem.text, sizeof problem.text, "%sno test catches it under %s",
                             *problem.text ? "; " : "", id);
    }
    return !own || uetd_selftest_add_line(selftest, "fault", fault->name,
                                          (struct uetd_result){.title = title,
                                                               .rules = fault->breaks,
                                                               .rule_count = fault->break_count},
                                          problem.text);
}

static bool judge_variant(struct uetd_selftest *selftest, const struct uetd_deviation *variant)
{
    bool own = uetd_selftest_has_suite(selftest, variant->suite);
    bool changed = false;
    size_t tried = 0;
    size_t upset = 0;
    char problem[4 * UETD_MESSAGE_TEXT] = "";
    for (size_t i = 0; i < selftest->library->tests.count; i++) {
        const struct uetd_test *test = selftest->library->tests.items[i];
        bool selected = selftest->standings[i].selected;
        if (!uetd_deviation_applies(variant, test->tree->dialect) ||
            (!selected && (changed || !own)))
            continue;
        const struct uetd_selftest_standing *plain = baseline(selftest, i);
        uint64_t traffic;
        struct uetd_error trouble;
        if (!plain || !try_test(selftest, i, variant, &traffic, &trouble))
            return false;
        changed |= traffic != plain->traffic;
        tried += selected;
        if (!selected || *plain->problem.text || !*trouble.text)
            continue;
        if (upset++)
            uetd_text_append(problem, sizeof problem, "%s %s", upset == 2 ? "; also" : ",",
                             test->id);
        else
            uetd_text_append(problem, sizeof problem, "%s does not pass: %s", test->id,
                             trouble.text);
    }
    if (own && !changed && !upset)
        uetd_text_append(problem, sizeof problem, "it changes the traffic of no test");
    char title[UETD_MESSAGE_TEXT];
    snprintf(title, sizeof title, "passed by %zu of %zu tests", tried - upset, tried);
    return (!own && !tried) ||
           uetd_selftest_add_line(selftest, "variant", variant->name,
                                  (struct uetd_result){.title = title}, problem);
}

static bool judge_test(struct uetd_selftest *selftest, size_t index)
{
    const struct uetd_test *test = selftest->library->tests.items[index];
    const struct uetd_selftest_standing *standing = baseline(selftest, index);
    if (!standing)
        return false;
    struct uetd_error problem = standing->problem;
    if (*problem.text)
        uetd_error_prefix(&problem, "with the plain model: ");
    else if (!test->cover_count)
        uetd_error_set(&problem, "it covers no rule");
    for (size_t i = 0; i < test->cover_count && !*standing->problem.text; i++) {
        /* No fault can name a script's own rule. */
        if (test->covers[i] >= UETD_RULE_COUNT)
            continue;
        const struct uetd_rule *rule = &uetd_rules[test->covers[i]];
        if (rule->why_not || !UETD_IN(i, standing->caught))
            uetd_text_append(problem.text, sizeof problem.text, "%s%s %s",
                             *problem.text ? "; " : "",
                             rule->why_not ? "the catalogue says that nothing can check"
                                           : "it catches no fault under",
                             rule->id);
    }
    return uetd_selftest_add_line(selftest, "test", test->id,
                                  (struct uetd_result){.title = test->title,
                                                       .rules = test->covers,
                                                       .rule_count = test->cover_count},
                                  problem.text);
}

static bool select_work(struct uetd_selftest *selftest)
{
    const struct uetd_library *library = selftest->library;
    for (size_t i = 0; i < library->tests.count; i++) {
        const struct uetd_test *test = library->tests.items[i];
        char suite[UETD_WORD_TEXT];
        snprintf(suite, sizeof suite, "%.*s", (int)strcspn(test->id, "/"), test->id);
        selftest->standings[i].selected = uetd_selftest_has_suite(selftest, suite);
        for (size_t j = 0; selftest->standings[i].selected && j < test->cover_count; j++)
            selftest->wanted[test->covers[j]] = true;
    }
    uetd_selftest_want_rules(selftest);
    for (size_t i = 0; i < selftest->suite_count; i++) {
        struct uetd_nearest nearest = {.typed = selftest->suites[i]};
        bool known = false;
        uetd_selftest_offer_suites(&nearest);
        for (size_t j = 0; j < library->tests.count; j++)
            known |= !strchr(nearest.typed, '/') && !strchr(nearest.typed, '*') &&
                     uetd_test_is_selected(library->tests.items[j], nearest.typed);
        if (!known && nearest.distance)
            return uetd_nearest_error(&nearest, "suite", selftest->error);
    }
    return true;
}

static bool judge_all(struct uetd_selftest *selftest)
{
    const struct uetd_library *library = selftest->library;
    for (size_t i = 0; i < library->deviations.count; i++)
        if (library->deviations.items[i].is_fault &&
            !judge_fault(selftest, &library->deviations.items[i]))
            return false;
    for (size_t i = 0; i < library->tests.count; i++)
        if (selftest->standings[i].selected && !judge_test(selftest, i))
            return false;
    for (size_t i = 0; i < library->deviations.count; i++)
        if (!library->deviations.items[i].is_fault &&
            !judge_variant(selftest, &library->deviations.items[i]))
            return false;
    UETD_EACH (fault, library->deviations)
        if (uetd_control_is_crude(fault) && uetd_selftest_has_suite(selftest, fault->suite) &&
            !uetd_control_judge(library, &selftest->session, fault, selftest->report,
                                selftest->error))
            return false;
    return uetd_selftest_draws(selftest) && uetd_selftest_rules(selftest);
}

bool uetd_selftest(const struct uetd_library *library, char *const *suites, size_t suite_count,
                   uint64_t seed, struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_selftest selftest = {.library = library,
                                     .suites = suites,
                                     .suite_count = suite_count,
                                     .report = report,
                                     .error = error};
    selftest.session = (struct uetd_session){
        .profile = uetd_profile_load(NULL, error), .seed = seed, .effort = UETD_EFFORT_LIGHT};
    if (!selftest.session.profile)
        return false;
    selftest.standings = calloc(library->tests.count + 1, sizeof *selftest.standings);
    bool done = (selftest.standings || UETD_FAIL_MEMORY(error)) && select_work(&selftest) &&
                uetd_session_open(&selftest.session, error) && judge_all(&selftest);
    uetd_session_close(&selftest.session);
    uetd_profile_free(selftest.session.profile);
    free(selftest.standings);
    return done;
}
