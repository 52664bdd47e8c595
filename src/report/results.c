#include "report/results.h"

#include "base/error.h"
#include "report/causes/causes.h"
#include "report/causes/skips.h"
#include "rules/clauses.h"

#include <stdlib.h>
#include <string.h>

const char *const uetd_verdict_names[] = {"pass", "fail", "warn", "skip", "inconclusive", NULL};
const char *const uetd_evidence_names[] = {"wire", "simulation", "self-reported", NULL};
const char *const uetd_target_names[] = {"ai-base", "ai-full", "hpc", "switch", NULL};
const char *const uetd_conformance_names[] = {"incomplete", "conforms", "fails", "not-claimed",
                                              NULL};
const char *const uetd_obstacle_names[] = {"failed",       "undeclared", "warned",     "skipped",
                                           "inconclusive", "waived",     "downgraded", "not-run",
                                           "unfinished",   NULL};
const char *const uetd_override_names[] = {"", "fail", "warn", "off", NULL};
const char *const uetd_strict_names[] = {"off", "all", "must", NULL};
const char *const uetd_device_kind_names[] = {"", "endpoint", "switch", NULL};
const char *const uetd_uec_profile_names[] = {"none", "ai-base", "ai-full", "hpc", NULL};
const char *const uetd_protect_names[] = {"none", "crc", "tss", NULL};

enum uetd_verdict uetd_verdict_worse(enum uetd_verdict a, enum uetd_verdict b)
{
    static const int weight[] = {[UETD_VERDICT_SKIP] = 0,
                                 [UETD_VERDICT_PASS] = 1,
                                 [UETD_VERDICT_WARN] = 2,
                                 [UETD_VERDICT_INCONCLUSIVE] = 3,
                                 [UETD_VERDICT_FAIL] = 4};
    return weight[b] > weight[a] ? b : a;
}

const struct uetd_rule_record *uetd_test_record_rule(const struct uetd_test_record *test,
                                                     const char *rule)
{
    UETD_EACH (shown, test->coverage)
        if (strcmp(shown->rule, rule) == 0)
            return shown;
    return NULL;
}

bool uetd_test_record_is_rule(const struct uetd_test_record *test)
{
    return test->rules.count && strcmp(test->id, test->rules.items[0]) == 0;
}

void uetd_rule_record_describe(struct uetd_rule_record *record, const struct uetd_rule *rule)
{
    record->level = uetd_level_name(rule->level);
    record->grade = uetd_grade_name(rule->grade);
    record->text = rule->text;
}

struct uetd_rule uetd_rule_record_rule(const struct uetd_rule_record *record)
{
    if (record->id < UETD_RULE_COUNT)
        return uetd_rules[record->id];
    return (struct uetd_rule){.id = record->rule,
                              .level = uetd_level_named(record->level ? record->level : ""),
                              .grade = UETD_GRADE_A,
                              .text = record->text ? record->text : ""};
}

void uetd_results_free(struct uetd_results *results)
{
    if (!results)
        return;
    uetd_pool_free(&results->arena.pool);
    uetd_pool_free(&results->sums.pool);
    free(results);
}

bool uetd_results_are_whole(const struct uetd_results *results, struct uetd_error *error)
{
    if (results->arena.out_of_memory || results->sums.out_of_memory)
        return UETD_FAIL_MEMORY(error);
    return true;
}

const struct uetd_test_record *uetd_results_test(const struct uetd_results *results, const char *id)
{
    UETD_EACH (test, results->tests)
        if (strcmp(test->id, id) == 0)
            return test;
    return NULL;
}

const uint64_t *uetd_results_total(const struct uetd_results *results, const char *name)
{
    const uint64_t *latest = NULL;
    UETD_EACH (total, results->totals)
        if (strcmp(total->name, name) == 0)
            latest = &total->count;
    return latest;
}

bool uetd_results_are_of_capture(const struct uetd_results *results)
{
    return strcmp(results->command, "check") == 0;
}

enum uetd_edition uetd_results_edition(const struct uetd_results *results)
{
    return uetd_edition_named(results->device ? results->device->edition : "");
}

/* Folds what one test showed of a rule into the rule's line of the whole run. */
static void fold_rule(struct uetd_rule_record *sum, const struct uetd_rule_record *shown)
{
    if (!sum->rule) {
        *sum = *shown;
        return;
    }
    if (uetd_verdict_worse(sum->verdict, shown->verdict) != sum->verdict) {
        sum->verdict = shown->verdict;
        sum->reason = shown->reason;
        sum->evidence = shown->evidence;
    }
    sum->failure_overridden |= shown->failure_overridden;
    sum->occasions += shown->occasions;
    sum->breaches += shown->breaches;
}

static void add_other_rule(struct uetd_results *results, const struct uetd_rule_record *shown)
{
    UETD_EACH (sum, results->rules) {
        if (strcmp(sum->rule, shown->rule) == 0) {
            fold_rule(sum, shown);
            return;
        }
    }
    UETD_APPEND(&results->sums, &results->rules, *shown);
}

/* Those of the catalogue come first, in its order. */
static void sum_rules(struct uetd_results *results)
{
    struct uetd_rule_record sums[UETD_RULE_COUNT] = {0};
    UETD_EACH (test, results->tests)
        UETD_EACH (shown, test->coverage)
            if (shown->id < UETD_RULE_COUNT)
                fold_rule(&sums[shown->id], shown);
    for (size_t id = 0; id < UETD_RULE_COUNT; id++)
        if (sums[id].rule)
            UETD_APPEND(&results->sums, &results->rules, sums[id]);
    UETD_EACH (test, results->tests)
        UETD_EACH (shown, test->coverage)
            if (shown->id >= UETD_RULE_COUNT)
                add_other_rule(results, shown);
    UETD_EACH (sum, results->rules) {
        struct uetd_rule rule = uetd_rule_record_rule(sum);
        bool warns = uetd_rule_why_it_warns(&rule, uetd_results_edition(results));
        uetd_rule_record_describe(sum, &rule);
        sum->severity = warns ? UETD_VERDICT_WARN : UETD_VERDICT_FAIL;
        sum->checked_in_part = sum->id < UETD_RULE_COUNT && uetd_rule_is_checked_in_part(sum->id);
    }
}

/* So that each can be read, or passed on, without its test. */
static void list_findings(struct uetd_results *results, const struct uetd_test_record *test)
{
    UETD_EACH (finding, test->findings) {
        const struct uetd_rule_record *shown = uetd_test_record_rule(test, finding->rule);
        finding->expected = shown ? shown->text : NULL;
        finding->again = test->again;
        UETD_APPEND(&results->sums, &results->findings, *finding);
    }
}

void uetd_results_tally(struct uetd_results *results, bool complete)
{
    uetd_pool_free(&results->sums.pool);
    memset(&results->summary, 0, sizeof results->summary);
    memset(&results->causes, 0, sizeof results->causes);
    memset(&results->skips, 0, sizeof results->skips);
    memset(&results->findings, 0, sizeof results->findings);
    memset(&results->rules, 0, sizeof results->rules);
    results->expected_failures = 0;
    results->complete = complete;
    UETD_EACH (test, results->tests) {
        results->summary.tests[test->verdict]++;
        results->expected_failures += test->verdict == UETD_VERDICT_FAIL && test->expected_failure;
        list_findings(results, test);
    }
    sum_rules(results);
    uetd_causes_find(results);
    uetd_skips_group(results);
}

bool uetd_results_judged(const struct uetd_results *results)
{
    return results->summary.tests[UETD_VERDICT_PASS] || results->summary.tests[UETD_VERDICT_FAIL] ||
           results->summary.tests[UETD_VERDICT_WARN];
}

bool uetd_results_lack_message(const struct uetd_results *results)
{
    bool skipped = false;
    UETD_EACH (test, results->tests) {
        if (test->messages == UETD_MESSAGES_SOME)
            return false;
        skipped |= test->messages == UETD_MESSAGES_NONE && test->verdict == UETD_VERDICT_SKIP;
    }
    return skipped;
}

enum uetd_exit uetd_results_status(const struct uetd_results *results)
{
    const struct uetd_certification *certification = results->certification;
    if (results->summary.tests[UETD_VERDICT_FAIL] > results->expected_failures)
        return UETD_EXIT_FAILURE;
    if (certification && certification->verdict == UETD_CONFORMANCE_FAILS)
        return UETD_EXIT_FAILURE;
    if (certification && certification->verdict != UETD_CONFORMANCE_CONFORMS)
        return UETD_EXIT_UNDECIDED;
    if (!results->complete || !uetd_results_judged(results) || uetd_results_lack_message(results))
        return UETD_EXIT_UNDECIDED;
    return results->summary.tests[UETD_VERDICT_INCONCLUSIVE] ? UETD_EXIT_UNDECIDED : UETD_EXIT_OK;
}
