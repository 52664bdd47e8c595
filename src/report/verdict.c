#include "report/verdict.h"

#include "report/format/plot.h"

/* What a ledger is judged by, and where the outcome is kept. */
struct judging {
    struct uetd_results *results;
    struct uetd_arena *arena;
    const struct uetd_ledger *ledger;
};

struct ruling {
    enum uetd_verdict verdict;
    const char *reason;
};

static bool is_waived(struct judging judging, enum uetd_rule_id rule)
{
    return uetd_override_of(judging.results->overrides, rule) == UETD_OVERRIDE_OFF;
}

static const char *id_of(struct judging judging, enum uetd_rule_id rule)
{
    const char *id = uetd_ledger_rule(judging.ledger, rule)->id;
    return rule < UETD_RULE_COUNT ? id : uetd_arena_text(judging.arena, id);
}

static enum uetd_verdict weigh(struct judging judging, enum uetd_rule_id rule,
                               enum uetd_severity severity)
{
    enum uetd_strict strict = judging.results->strict;
    bool is_must = uetd_ledger_rule(judging.ledger, rule)->level == UETD_LEVEL_MUST;
    if (strict == UETD_STRICT_ALL || (strict == UETD_STRICT_MUST && is_must))
        return UETD_VERDICT_FAIL;
    return uetd_rule_fails(judging.results->overrides, rule, severity) ? UETD_VERDICT_FAIL
                                                                       : UETD_VERDICT_WARN;
}

static struct ruling rule_on(struct judging judging, enum uetd_rule_id rule)
{
    const struct uetd_ledger *ledger = judging.ledger;
    const char *lacking = ledger->skipped[rule];
    if (is_waived(judging, rule))
        return (struct ruling){UETD_VERDICT_SKIP, "the profile turns this rule off"};
    if (ledger->breaches[rule][UETD_SEVERITY_FAIL])
        return (struct ruling){weigh(judging, rule, UETD_SEVERITY_FAIL), NULL};
    if (ledger->breaches[rule][UETD_SEVERITY_WARN])
        return (struct ruling){weigh(judging, rule, UETD_SEVERITY_WARN), NULL};
    if (ledger->occasions[rule])
        return (struct ruling){UETD_VERDICT_PASS, lacking};
    return (struct ruling){UETD_VERDICT_SKIP, lacking ? lacking : "no occasion to check it arose"};
}

bool uetd_verdict_arose(const struct uetd_ledger *ledger, enum uetd_rule_id rule)
{
    return ledger->occasions[rule] || uetd_ledger_breaches(ledger, rule) || ledger->skipped[rule];
}

static void add_coverage(struct judging judging, struct uetd_test_record *test,
                         enum uetd_rule_id rule, struct ruling ruling)
{
    const struct uetd_ledger *ledger = judging.ledger;
    struct uetd_rule_record shown = {
        .rule = id_of(judging, rule),
        .id = UETD_MIN(rule, (enum uetd_rule_id)UETD_RULE_COUNT),
        .verdict = ruling.verdict,
        .reason = uetd_arena_text(judging.arena, ruling.reason),
        .occasions = ledger->occasions[rule],
        .breaches = uetd_ledger_breaches(ledger, rule),
        .evidence = ledger->self_reported[rule] ? UETD_EVIDENCE_SELF_REPORTED : ledger->evidence,
        .failure_overridden =
            ledger->breaches[rule][UETD_SEVERITY_FAIL] && ruling.verdict != UETD_VERDICT_FAIL};
    if (shown.breaches || rule >= UETD_RULE_COUNT) {
        uetd_rule_record_describe(&shown, uetd_ledger_rule(ledger, rule));
        shown.text = uetd_arena_text(judging.arena, shown.text);
    }
    UETD_APPEND(judging.arena, &test->coverage, shown);
}

static void add_findings(struct judging judging, struct uetd_test_record *test,
                         enum uetd_rule_id rule)
{
    if (is_waived(judging, rule))
        return;
    UETD_EACH (finding, judging.ledger->findings) {
        if (finding->rule != rule)
            continue;
        struct uetd_finding_record record = {.rule = id_of(judging, rule),
                                             .test = test->id,
                                             .severity = weigh(judging, rule, finding->severity),
                                             .frame = finding->frame,
                                             .after_frame = finding->after_frame,
                                             .message =
                                                 uetd_arena_text(judging.arena, finding->message)};
        UETD_APPEND(judging.arena, &test->findings, record);
    }
}

void uetd_verdict_remarks(struct uetd_arena *arena, struct uetd_remarks *remarks,
                          const struct uetd_ledger *ledger)
{
    UETD_EACH (note, ledger->notes)
        UETD_APPEND(arena, &remarks->notes, uetd_arena_text(arena, note->text));
    UETD_EACH (measured, ledger->measurements) {
        struct uetd_figure_record figure = {uetd_arena_text(arena, measured->name),
                                            measured->value};
        UETD_APPEND(arena, &remarks->measurements, figure);
    }
    if (ledger->plot)
        remarks->plot = uetd_plot_describe(arena, ledger->plot);
}

struct uetd_test_record uetd_verdict_of_rule(struct uetd_results *results,
                                             const struct uetd_ledger *ledger,
                                             enum uetd_rule_id rule)
{
    struct judging judging = {results, &results->arena, ledger};
    struct ruling ruling = rule_on(judging, rule);
    struct uetd_test_record test = {.id = id_of(judging, rule),
                                    .verdict = ruling.verdict,
                                    .reason = uetd_arena_text(judging.arena, ruling.reason)};
    UETD_APPEND(judging.arena, &test.rules, test.id);
    add_coverage(judging, &test, rule, ruling);
    add_findings(judging, &test, rule);
    return test;
}

static struct ruling own_ruling(struct judging judging, const struct uetd_result *result)
{
    if (result->outcome == UETD_VERDICT_WARN && judging.results->strict == UETD_STRICT_ALL)
        return (struct ruling){UETD_VERDICT_FAIL, result->reason};
    /* What a test is about was broken, so it has not passed, even though nobody is blamed. */
    for (size_t i = 0; i < result->rule_count && result->outcome == UETD_VERDICT_PASS; i++)
        if (is_waived(judging, result->rules[i]) &&
            uetd_ledger_breaches(judging.ledger, result->rules[i]))
            return (struct ruling){UETD_VERDICT_SKIP,
                                   "the profile turns off the rule that it broke"};
    return (struct ruling){result->outcome, result->reason};
}

static void add_rules(struct judging judging, struct uetd_test_record *test,
                      const struct uetd_result *result)
{
    const struct uetd_ledger *ledger = judging.ledger;
    bool undecided =
        result->outcome == UETD_VERDICT_SKIP || result->outcome == UETD_VERDICT_INCONCLUSIVE;
    for (size_t i = 0; i < result->rule_count; i++)
        UETD_APPEND(judging.arena, &test->rules, id_of(judging, result->rules[i]));
    for (unsigned rule = 0; rule < UETD_RULE_SLOTS; rule++) {
        bool covered =
            UETD_AMONG(rule, result->rules, result->rule_count) && (result->ledger || undecided);
        if (!covered && !uetd_verdict_arose(ledger, rule))
            continue;
        struct ruling ruling = rule_on(judging, rule);
        if (uetd_verdict_is_breach(ruling.verdict))
            test->verdict = uetd_verdict_worse(test->verdict, ruling.verdict);
        else if (covered && undecided && !(result->partial && ledger->occasions[rule]))
            ruling = (struct ruling){result->outcome, result->reason};
        add_coverage(judging, test, rule, ruling);
        add_findings(judging, test, rule);
    }
}

struct uetd_test_record uetd_verdict_of_result(struct uetd_results *results,
                                               const struct uetd_result *result)
{
    static const struct uetd_ledger empty;
    struct uetd_arena *arena = &results->arena;
    struct judging judging = {results, arena, result->ledger ? result->ledger : &empty};
    struct ruling own = own_ruling(judging, result);
    struct uetd_test_record test = {.id = uetd_arena_text(arena, result->id),
                                    .title = uetd_arena_text(arena, result->title),
                                    .verdict = own.verdict,
                                    .reason = uetd_arena_text(arena, own.reason),
                                    .failed_itself = own.verdict == UETD_VERDICT_FAIL,
                                    .messages = result->messages,
                                    .untried = uetd_arena_text(arena, result->untried),
                                    .blocked_by = uetd_arena_text(arena, result->blocked_by),
                                    .again = uetd_arena_text(arena, result->again),
                                    .script = uetd_arena_text(arena, result->script),
                                    .reproducer = uetd_arena_text(arena, result->reproducer),
                                    .output = uetd_arena_text(arena, result->output)};
    add_rules(judging, &test, result);
    test.exempt = result->exempt && test.verdict == UETD_VERDICT_SKIP;
    if (result->cause) {
        struct uetd_broken_basic basic = {uetd_rules[result->cause_rule].id,
                                          uetd_arena_text(arena, result->cause)};
        test.cause = uetd_arena_copy(arena, &basic, sizeof basic);
    }
    uetd_verdict_remarks(arena, &test.remarks, judging.ledger);
    return test;
}
