#include "report/verdict.h"

#include "report/format/plot.h"

#include <math.h>

static const char waived[] = "the profile turns this rule off";

struct ruling {
    enum uetd_verdict verdict;
    const char *reason;
};

static enum uetd_override override_of(const struct uetd_policy *policy, enum uetd_rule_id rule)
{
    return rule < UETD_RULE_COUNT ? policy->overrides[rule] : UETD_OVERRIDE_NONE;
}

static bool is_waived(const struct uetd_policy *policy, enum uetd_rule_id rule)
{
    return override_of(policy, rule) == UETD_OVERRIDE_OFF;
}

static enum uetd_verdict weigh(const struct uetd_policy *policy, const struct uetd_ledger *ledger,
                               enum uetd_rule_id rule, enum uetd_severity severity)
{
    bool strict = policy->strict == UETD_STRICT_ALL ||
                  (policy->strict == UETD_STRICT_MUST &&
                   uetd_ledger_rule(ledger, rule)->level == UETD_LEVEL_MUST);
    bool fails = override_of(policy, rule) == UETD_OVERRIDE_NONE
                     ? severity == UETD_SEVERITY_FAIL
                     : override_of(policy, rule) == UETD_OVERRIDE_FAIL;
    return strict || fails ? UETD_VERDICT_FAIL : UETD_VERDICT_WARN;
}

static struct ruling rule_on(const struct uetd_policy *policy, const struct uetd_ledger *ledger,
                             enum uetd_rule_id rule)
{
    const char *lacking = ledger->skipped[rule];
    if (is_waived(policy, rule))
        return (struct ruling){UETD_VERDICT_SKIP, waived};
    if (ledger->breaches[rule][UETD_SEVERITY_FAIL])
        return (struct ruling){weigh(policy, ledger, rule, UETD_SEVERITY_FAIL), NULL};
    if (ledger->breaches[rule][UETD_SEVERITY_WARN])
        return (struct ruling){weigh(policy, ledger, rule, UETD_SEVERITY_WARN), NULL};
    if (ledger->occasions[rule])
        return (struct ruling){UETD_VERDICT_PASS, lacking};
    return (struct ruling){UETD_VERDICT_SKIP, lacking ? lacking : "no occasion to check it arose"};
}

bool uetd_verdict_arose(const struct uetd_ledger *ledger, enum uetd_rule_id rule)
{
    return ledger->occasions[rule] || uetd_ledger_breaches(ledger, rule) || ledger->skipped[rule];
}

static bool put_ruling(json_t *object, struct ruling ruling)
{
    return uetd_json_put_text(object, "verdict", uetd_verdict_names[ruling.verdict]) &&
           uetd_json_put_text(object, "reason", ruling.reason);
}

static bool add_coverage(json_t *test, const struct uetd_ledger *ledger, enum uetd_rule_id rule,
                         struct ruling ruling)
{
    static const char *const names[] = {"wire", "simulation", "self-reported"};
    enum uetd_evidence evidence =
        ledger->self_reported[rule] ? UETD_EVIDENCE_SELF_REPORTED : ledger->evidence;
    json_t *shown = json_pack("{ss}", "rule", uetd_ledger_rule(ledger, rule)->id);
    bool hushed = ledger->breaches[rule][UETD_SEVERITY_FAIL] && ruling.verdict != UETD_VERDICT_FAIL;
    return uetd_json_push(test, "coverage", shown) &&
           (!hushed || uetd_json_put(shown, "failure_overridden", json_true())) &&
           put_ruling(shown, ruling) &&
           (rule < UETD_RULE_COUNT ||
            uetd_results_describe_rule(shown, uetd_ledger_rule(ledger, rule))) &&
           uetd_json_put_count(shown, "occasions", ledger->occasions[rule]) &&
           uetd_json_put_count(shown, "breaches", uetd_ledger_breaches(ledger, rule)) &&
           uetd_json_put_text(shown, "evidence", names[evidence]);
}

static bool add_findings(json_t *test, const struct uetd_policy *policy,
                         const struct uetd_ledger *ledger, enum uetd_rule_id rule)
{
    for (size_t i = 0; i < ledger->findings.count && !is_waived(policy, rule); i++) {
        const struct uetd_finding *finding = &ledger->findings.items[i];
        if (finding->rule != rule)
            continue;
        json_t *entry =
            json_pack("{ss ss sI}", "rule", uetd_ledger_rule(ledger, rule)->id, "severity",
                      uetd_verdict_names[weigh(policy, ledger, rule, finding->severity)], "frame",
                      (json_int_t)finding->frame);
        if (!uetd_json_push(test, "findings", entry) ||
            !uetd_json_put_text(entry, "message", finding->message) ||
            !uetd_json_put_text(entry, "test", uetd_json_text(test, "id")))
            return false;
    }
    return true;
}

bool uetd_verdict_remarks(json_t *object, const struct uetd_ledger *ledger)
{
    bool whole = true;
    for (size_t i = 0; whole && i < ledger->notes.count; i++)
        whole = uetd_json_push(object, "notes", uetd_foreign_json(ledger->notes.items[i].text));
    for (size_t i = 0; whole && i < ledger->measurements.count; i++) {
        const struct uetd_measurement *figure = &ledger->measurements.items[i];
        json_t *name = uetd_foreign_json(figure->name);
        /* JSON has no infinity and no NaN. */
        whole =
            name && uetd_json_put(json_object_get(object, "measurements"), json_string_value(name),
                                  isfinite(figure->value) ? json_real(figure->value) : json_null());
        json_decref(name);
    }
    return whole && uetd_plot_describe(object, ledger->plot);
}

static json_t *new_test(const char *id, const char *title)
{
    json_t *test = json_pack("{so ss s[] s[] s[]}", "id", uetd_foreign_json(id), "verdict", "",
                             "rules", "findings", "coverage");
    return uetd_json_whole(test, uetd_json_put_text(test, "title", title));
}

json_t *uetd_verdict_of_rule(const struct uetd_policy *policy, const struct uetd_ledger *ledger,
                             enum uetd_rule_id rule)
{
    struct ruling ruling = rule_on(policy, ledger, rule);
    json_t *test = new_test(uetd_ledger_rule(ledger, rule)->id, NULL);
    return uetd_json_whole(
        test, put_ruling(test, ruling) &&
                  uetd_json_push(test, "rules", json_string(uetd_ledger_rule(ledger, rule)->id)) &&
                  add_coverage(test, ledger, rule, ruling) &&
                  add_findings(test, policy, ledger, rule));
}

static bool covers(const struct uetd_result *result, enum uetd_rule_id rule)
{
    for (size_t i = 0; i < result->rule_count; i++)
        if (result->rules[i] == rule)
            return true;
    return false;
}

static bool is_breach(enum uetd_verdict verdict)
{
    return verdict == UETD_VERDICT_FAIL || verdict == UETD_VERDICT_WARN;
}

static struct ruling own_ruling(const struct uetd_policy *policy, const struct uetd_result *result,
                                const struct uetd_ledger *ledger)
{
    struct ruling own = {result->outcome, result->reason};
    if (own.verdict == UETD_VERDICT_WARN && policy->strict == UETD_STRICT_ALL)
        own.verdict = UETD_VERDICT_FAIL;
    /* What a test is about was broken, so it has not passed, even though nobody is blamed. */
    for (size_t i = 0; i < result->rule_count && own.verdict == UETD_VERDICT_PASS; i++)
        if (is_waived(policy, result->rules[i]) && uetd_ledger_breaches(ledger, result->rules[i]))
            own =
                (struct ruling){UETD_VERDICT_SKIP, "the profile turns off the rule that it broke"};
    return own;
}

static bool put_cause(json_t *test, const struct uetd_result *result)
{
    return !result->cause ||
           uetd_json_put(test, "cause",
                         json_pack("{ss so}", "rule", uetd_rules[result->cause_rule].id, "message",
                                   uetd_foreign_json(result->cause)));
}

json_t *uetd_verdict_of_result(const struct uetd_policy *policy, const struct uetd_result *result)
{
    static const struct uetd_ledger empty;
    const struct uetd_ledger *ledger = result->ledger ? result->ledger : &empty;
    const struct ruling outcome = {result->outcome, result->reason};
    bool undecided =
        outcome.verdict == UETD_VERDICT_SKIP || outcome.verdict == UETD_VERDICT_INCONCLUSIVE;
    struct ruling overall = own_ruling(policy, result, ledger);
    json_t *test = new_test(result->id, result->title);
    bool whole =
        overall.verdict != UETD_VERDICT_FAIL || uetd_json_put(test, "failed_itself", json_true());
    for (size_t i = 0; whole && i < result->rule_count; i++)
        whole = uetd_json_push(test, "rules",
                               json_string(uetd_ledger_rule(ledger, result->rules[i])->id));
    for (enum uetd_rule_id rule = 0; whole && rule < (unsigned)UETD_RULE_SLOTS; rule++) {
        bool covered = covers(result, rule) && (result->ledger || undecided);
        if (!covered && !uetd_verdict_arose(ledger, rule))
            continue;
        struct ruling ruling = rule_on(policy, ledger, rule);
        if (is_breach(ruling.verdict))
            overall.verdict = uetd_verdict_worse(overall.verdict, ruling.verdict);
        else if (covered && undecided && !(result->partial && ledger->occasions[rule]))
            ruling = outcome;
        whole =
            add_coverage(test, ledger, rule, ruling) && add_findings(test, policy, ledger, rule);
    }
    whole = whole && put_ruling(test, overall) && uetd_json_put(test, "notes", json_array()) &&
            uetd_json_put(test, "measurements", json_object()) &&
            uetd_verdict_remarks(test, ledger) &&
            (!result->exempt || overall.verdict != UETD_VERDICT_SKIP ||
             uetd_json_put(test, "exempt", json_true())) &&
            (result->messages == UETD_MESSAGES_NOT_APPLICABLE ||
             uetd_json_put(test, "completed_message",
                           json_boolean(result->messages == UETD_MESSAGES_SOME))) &&
            uetd_json_put_text(test, "untried", result->untried) &&
            uetd_json_put_text(test, "blocked_by", result->blocked_by) && put_cause(test, result) &&
            uetd_json_put_text(test, "again", result->again) &&
            uetd_json_put_text(test, "script", result->script) &&
            uetd_json_put_text(test, "reproducer", result->reproducer) &&
            uetd_json_put_text(test, "output", result->output);
    return uetd_json_whole(test, whole);
}
