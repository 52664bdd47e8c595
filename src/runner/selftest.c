#include "runner/selftest.h"

#include "base/random.h"
#include "rules/clauses.h"
#include "runner/basics/control.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Which suite answers for which rules. */
static const struct {
    const char *prefix, *suite;
} families[] = {
    {"WIRE", "wire"}, {"PDS", "pds"},   {"SES", "ses"},   {"CMS", "cms"},  {"SW", "switch"},
    {"TSS", "tss"},   {"LLR", "link"},  {"CBFC", "link"}, {"NEG", "link"}, {"PFC", "link"},
    {"PHY", "link"},  {"ROCE", "roce"}, {"FI", "ses"},
};

struct selftest_standing {
    bool selected;
    bool has_baseline;
    uint64_t traffic;          /* a digest, with the plain model */
    struct uetd_error problem; /* with the plain model; empty if it passed */
    uint64_t caught;           /* bit n: it caught a fault under covers[n] */
};

struct selftest {
    const struct uetd_library *library;
    char *const *suites;
    size_t suite_count;
    struct uetd_session session;
    struct selftest_standing *standings; /* one for each test */
    bool wanted[UETD_RULE_COUNT];
    bool shown[UETD_RULE_COUNT];
    struct uetd_report *report;
    struct uetd_error *error;
};

static bool has_suite(const struct selftest *selftest, const char *suite)
{
    for (size_t i = 0; i < selftest->suite_count; i++)
        if (uetd_text_same(suite, selftest->suites[i]))
            return true;
    return !selftest->suite_count;
}

static bool in_family(enum uetd_rule_id rule, size_t family)
{
    size_t length = strlen(families[family].prefix);
    return strncmp(uetd_rules[rule].id, families[family].prefix, length) == 0 &&
           uetd_rules[rule].id[length] == '-';
}

static uint64_t digest(const struct uetd_outcome *outcome)
{
    uint64_t sum = outcome->digest;
    for (size_t i = 0; i < outcome->recording.frames.count; i++) {
        const struct uetd_recorded *frame = &outcome->recording.frames.items[i];
        sum = uetd_mix(sum + frame->time) + uetd_crc32c(frame->bytes, frame->length);
    }
    return sum;
}

/* Empty if the test passed with no warning. */
static void describe(const struct uetd_outcome *outcome, struct uetd_error *problem)
{
    const struct uetd_finding *finding = outcome->ledger->findings.items;
    *problem->text = '\0';
    if (outcome->ledger->findings.count)
        uetd_error_set(problem, "%s, frame %llu: %s", uetd_rules[finding->rule].id,
                       (unsigned long long)finding->frame, finding->message);
    else if (outcome->verdict != UETD_VERDICT_PASS)
        uetd_error_set(problem, "%s: %s",
                       outcome->verdict == UETD_VERDICT_SKIP ? "skipped" : "inconclusive",
                       outcome->reason.text);
}

/* Runs a test for its traffic and its first problem. */
static bool try_test(struct selftest *selftest, size_t index,
                     const struct uetd_deviation *deviation, uint64_t *traffic,
                     struct uetd_error *problem)
{
    struct uetd_outcome outcome;
    selftest->session.deviation = deviation;
    bool ran = uetd_session_run(&selftest->session, selftest->library->tests.items[index], &outcome,
                                selftest->error);
    if (ran) {
        *traffic = digest(&outcome);
        describe(&outcome, problem);
    }
    uetd_outcome_free(&outcome);
    return ran;
}

static const struct selftest_standing *baseline(struct selftest *selftest, size_t index)
{
    struct selftest_standing *standing = &selftest->standings[index];
    if (!standing->has_baseline &&
        !try_test(selftest, index, NULL, &standing->traffic, &standing->problem))
        return NULL;
    standing->has_baseline = true;
    return standing;
}

static bool add_line(struct selftest *selftest, const char *kind, const char *name,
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

/* Notes under which of the fault's rules this test catches it. */
static bool try_fault(struct selftest *selftest, const struct uetd_deviation *fault, size_t index,
                      unsigned caught[UETD_RULE_COUNT], struct uetd_error *mistake)
{
    const struct uetd_test *test = selftest->library->tests.items[index];
    const struct selftest_standing *plain = baseline(selftest, index);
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
            selftest->shown[rule] = true;
            caught[rule]++;
        }
    }
    uetd_outcome_free(&outcome);
    return ran;
}

static bool judge_fault(struct selftest *selftest, const struct uetd_deviation *fault)
{
    bool own = has_suite(selftest, fault->suite);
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
        unsigned tests = caught[fault->breaks[i]];
        const char *id = uetd_rules[fault->breaks[i]].id;
        uetd_text_append(title, sizeof title, "%s %s by %u test%s", i ? "," : "", id, tests,
                         tests == 1 ? "" : "s");
        if (!tests)
            uetd_text_append(problem.text, sizeof problem.text, "%sno test catches it under %s",
                             *problem.text ? "; " : "", id);
    }
    return !own ||
           add_line(selftest, "fault", fault->name,
                    (struct uetd_result){
                        .title = title, .rules = fault->breaks, .rule_count = fault->break_count},
                    problem.text);
}

static bool judge_variant(struct selftest *selftest, const struct uetd_deviation *variant)
{
    bool own = has_suite(selftest, variant->suite);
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
        const struct selftest_standing *plain = baseline(selftest, i);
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
    return (!own && !tried) || add_line(selftest, "variant", variant->name,
                                        (struct uetd_result){.title = title}, problem);
}

static bool judge_test(struct selftest *selftest, size_t index)
{
    const struct uetd_test *test = selftest->library->tests.items[index];
    const struct selftest_standing *standing = baseline(selftest, index);
    if (!standing)
        return false;
    struct uetd_error problem = standing->problem;
    if (*problem.text)
        uetd_error_prefix(&problem, "with the plain model: ");
    else if (!test->cover_count)
        uetd_error_set(&problem, "it covers no rule");
    for (size_t i = 0; i < test->cover_count && !*standing->problem.text; i++) {
        const struct uetd_rule *rule = &uetd_rules[test->covers[i]];
        if (rule->why_not || !UETD_IN(i, standing->caught))
            uetd_text_append(problem.text, sizeof problem.text, "%s%s %s",
                             *problem.text ? "; " : "",
                             rule->why_not ? "the catalogue says that nothing can check"
                                           : "it catches no fault under",
                             rule->id);
    }
    return add_line(selftest, "test", test->id,
                    (struct uetd_result){.title = test->title,
                                         .rules = test->covers,
                                         .rule_count = test->cover_count},
                    problem.text);
}

static bool judge_family(struct selftest *selftest, size_t family)
{
    char problem[4 * UETD_MESSAGE_TEXT] = "";
    size_t checked = 0;
    size_t excused = 0;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        const char *why_not = uetd_rules[rule].why_not;
        if (!in_family(rule, family))
            continue;
        checked += selftest->shown[rule];
        excused += why_not != NULL;
        if (why_not ? uetd_reason_of(why_not) == UETD_REASON_INVALID : !selftest->shown[rule])
            uetd_text_append(problem, sizeof problem, "%s %s",
                             *problem ? "" : "no fault is caught, and no valid why_not given, for",
                             uetd_rules[rule].id);
    }
    char title[UETD_MESSAGE_TEXT];
    snprintf(title, sizeof title, "%zu checked, %zu with a reason why not", checked, excused);
    return add_line(selftest, "rules", families[family].prefix,
                    (struct uetd_result){.title = title}, problem);
}

static bool select_work(struct selftest *selftest)
{
    const struct uetd_library *library = selftest->library;
    for (size_t i = 0; i < library->tests.count; i++) {
        const struct uetd_test *test = library->tests.items[i];
        char suite[UETD_WORD_TEXT];
        snprintf(suite, sizeof suite, "%.*s", (int)strcspn(test->id, "/"), test->id);
        selftest->standings[i].selected = has_suite(selftest, suite);
        for (size_t j = 0; selftest->standings[i].selected && j < test->cover_count; j++)
            selftest->wanted[test->covers[j]] = true;
    }
    for (size_t family = 0; family < UETD_COUNT(families); family++)
        for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++)
            selftest->wanted[rule] |=
                in_family(rule, family) && has_suite(selftest, families[family].suite);
    for (size_t i = 0; i < selftest->suite_count; i++) {
        struct uetd_nearest nearest = {.typed = selftest->suites[i]};
        bool known = false;
        for (size_t family = 0; family < UETD_COUNT(families); family++)
            uetd_nearest_offer(&nearest, families[family].suite);
        for (size_t j = 0; j < library->tests.count; j++)
            known |= !strchr(nearest.typed, '/') && !strchr(nearest.typed, '*') &&
                     uetd_test_is_selected(library->tests.items[j], nearest.typed);
        if (!known && nearest.distance) {
            uetd_nearest_error(&nearest, "suite", selftest->error);
            return false;
        }
    }
    return true;
}

static bool judge_all(struct selftest *selftest)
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
    for (size_t i = 0; i < library->deviations.count; i++) {
        const struct uetd_deviation *fault = &library->deviations.items[i];
        if (uetd_control_is_crude(fault) && has_suite(selftest, fault->suite) &&
            !uetd_control_judge(library, &selftest->session, fault, selftest->report,
                                selftest->error))
            return false;
    }
    for (size_t family = 0; family < UETD_COUNT(families); family++)
        if (has_suite(selftest, families[family].suite) && !judge_family(selftest, family))
            return false;
    return true;
}

bool uetd_selftest(const struct uetd_library *library, char *const *suites, size_t suite_count,
                   uint64_t seed, struct uetd_report *report, struct uetd_error *error)
{
    struct selftest selftest = {.library = library,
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
