#include "report/certify.h"

#include "report/causes/skips.h"
#include "report/checklist.h"
#include "rules/clauses.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    IDS_SHOWN = 12
};

/* Of a rule over the whole run; the later one counts. */
enum standing {
    UNSEEN,
    NOT_APPLICABLE,
    UNOBSERVED, /* it arose, but the evidence was lacking */
    HELD,
    WARNED,
    OPEN,
    FAILED,
    STANDING_COUNT
};

struct review {
    enum uetd_target target;
    const struct uetd_results *results;
    struct uetd_arena *arena;
    enum uetd_edition edition;
    struct uetd_target_record record;
    enum standing standing[UETD_RULE_COUNT];
    const char *lacking[UETD_RULE_COUNT]; /* why it is unobserved */
    bool demanded[UETD_RULE_COUNT];       /* it is the rule of a feature that the target requires */
    bool foreign[UETD_RULE_COUNT];        /* of an undeclared one that only other targets require */
    bool fails;
};

enum uetd_uec_profile uetd_target_profile(enum uetd_target target)
{
    return target == UETD_TARGET_SWITCH ? UETD_UEC_NONE
                                        : (enum uetd_uec_profile)(UETD_UEC_AI_BASE + (int)target);
}

static bool in_scope(enum uetd_target target, const char *rule)
{
    const char *families = target == UETD_TARGET_SWITCH ? "SW-*" : "@(WIRE|PDS|SES|CMS|TSS)-*";
    return fnmatch(families, rule, FNM_EXTMATCH) == 0;
}

bool uetd_target_needs(enum uetd_target target, const struct uetd_test *test)
{
    return test->cover_count && !uetd_test_is_scenario(test) &&
           in_scope(target, uetd_rules[test->covers[0]].id);
}

static bool is_must(const struct review *review, enum uetd_rule_id rule)
{
    return uetd_rules[rule].level == UETD_LEVEL_MUST &&
           in_scope(review->target, uetd_rules[rule].id);
}

static bool is_mandatory(const struct review *review, enum uetd_rule_id rule)
{
    return is_must(review, rule) && !uetd_rules[rule].why_not;
}

static void raise_to(struct review *review, enum uetd_rule_id rule, enum standing standing)
{
    review->standing[rule] = UETD_MAX(review->standing[rule], standing);
}

static struct uetd_obstacle *find_obstacle(const struct review *review,
                                           enum uetd_obstacle_kind kind, const char *reason)
{
    UETD_EACH (obstacle, review->record.obstacles)
        if (obstacle->kind == kind && strcmp(obstacle->reason, reason) == 0)
            return obstacle;
    return NULL;
}

/* Like obstacles share an entry, and failures come first. The last three may be NULL. */
static void obstruct(struct review *review, enum uetd_obstacle_kind kind, const char *reason,
                     const char *rule, const char *test)
{
    struct uetd_obstacle fresh = {.kind = kind, .reason = reason ? reason : ""};
    if (!find_obstacle(review, kind, fresh.reason)) {
        UETD_APPEND(review->arena, &review->record.obstacles, fresh);
        if (review->arena->out_of_memory)
            return;
        struct uetd_obstacle *all = review->record.obstacles.items;
        if (kind == UETD_OBSTACLE_FAILED) {
            memmove(all + 1, all, (review->record.obstacles.count - 1) * sizeof *all);
            all[0] = fresh;
        }
    }
    struct uetd_obstacle *obstacle = find_obstacle(review, kind, fresh.reason);
    uetd_texts_add(review->arena, &obstacle->rules, rule);
    uetd_texts_add(review->arena, &obstacle->tests, test);
}

static void leave_open(struct review *review, enum uetd_obstacle_kind kind, const char *reason,
                       enum uetd_rule_id rule, const char *test)
{
    raise_to(review, rule, OPEN);
    obstruct(review, kind, reason, uetd_rules[rule].id, test);
}

bool uetd_results_declare(const struct uetd_results *results, const char *feature)
{
    return results->device && uetd_texts_have(&results->device->features, feature);
}

static bool is_required(enum uetd_target target, const struct uetd_feature *feature)
{
    return UETD_IN(uetd_target_profile(target), feature->required_by);
}

static void review_features(struct review *review)
{
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++) {
        const struct uetd_feature *feature = &uetd_features[i];
        bool required = is_required(review->target, feature);
        review->demanded[feature->rule] |= required;
        if (uetd_results_declare(review->results, feature->name))
            continue;
        review->foreign[feature->rule] |= !required && feature->required_by;
        if (!required)
            continue;
        bool fails = !uetd_rule_why_it_warns(&uetd_rules[feature->rule], review->edition);
        review->fails |= fails;
        raise_to(review, feature->rule, fails ? FAILED : WARNED);
        obstruct(review, UETD_OBSTACLE_UNDECLARED, feature->name, uetd_rules[feature->rule].id,
                 NULL);
    }
}

static void review_overrides(struct review *review)
{
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (!is_mandatory(review, rule))
            continue;
        if (review->results->overrides[rule] == UETD_OVERRIDE_OFF)
            leave_open(review, UETD_OBSTACLE_WAIVED, NULL, rule, NULL);
        else if (review->results->overrides[rule] == UETD_OVERRIDE_WARN)
            leave_open(review, UETD_OBSTACLE_DOWNGRADED, NULL, rule, NULL);
    }
}

static void review_failure(struct review *review, enum uetd_rule_id rule, const char *test)
{
    if (review->foreign[rule]) {
        obstruct(review, UETD_OBSTACLE_SKIPPED,
                 "it ended for want of a feature of another UEC profile", NULL, test);
        return;
    }
    review->fails = true;
    raise_to(review, rule, FAILED);
    obstruct(review, UETD_OBSTACLE_FAILED, NULL, uetd_rules[rule].id, test);
}

/* The rule may well bind the device, so the warning has to be settled by someone with the text. */
static void review_warning(struct review *review, enum uetd_rule_id rule, const char *test)
{
    const char *why = uetd_rule_why_it_warns(&uetd_rules[rule], review->edition);
    if (!uetd_rule_may_bind(&uetd_rules[rule]) || review->foreign[rule])
        return;
    obstruct(review, UETD_OBSTACLE_WARNED,
             why ? why : "the sources or the evidence leave this case open", uetd_rules[rule].id,
             test);
}

/* A pass in one test does not make up for a gap in another: that may be the DUT's other role. */
static void review_covered(struct review *review, const struct uetd_test_record *test,
                           const struct uetd_rule_record *shown)
{
    const char *gap = shown->reason ? shown->reason : test->untried;
    bool inconclusive = shown->verdict == UETD_VERDICT_INCONCLUSIVE;
    if (test->exempt)
        raise_to(review, shown->id, NOT_APPLICABLE);
    else if (gap && *gap)
        leave_open(review, inconclusive ? UETD_OBSTACLE_INCONCLUSIVE : UETD_OBSTACLE_SKIPPED,
                   uetd_skip_detail(gap), shown->id, test->id);
}

static void review_rule(struct review *review, const struct uetd_test_record *test,
                        const struct uetd_rule_record *shown)
{
    enum uetd_rule_id rule = shown->id;
    if (rule >= UETD_RULE_COUNT)
        return;
    bool waived = review->results->overrides[rule] == UETD_OVERRIDE_OFF;
    if (shown->verdict == UETD_VERDICT_FAIL)
        review_failure(review, rule, test->id);
    /* A wrong layout fails whatever the level of its rule, so it cannot be waived either. */
    if (shown->failure_overridden)
        leave_open(review, waived ? UETD_OBSTACLE_WAIVED : UETD_OBSTACLE_DOWNGRADED, NULL, rule,
                   test->id);
    else if (shown->verdict == UETD_VERDICT_WARN)
        review_warning(review, rule, test->id);
    if (!is_mandatory(review, rule) || waived)
        return;
    if (shown->verdict == UETD_VERDICT_PASS)
        raise_to(review, rule, HELD);
    if (shown->verdict == UETD_VERDICT_WARN)
        raise_to(review, rule, WARNED);
    if (uetd_texts_have(&test->rules, shown->rule)) {
        review_covered(review, test, shown);
    } else if (shown->verdict == UETD_VERDICT_SKIP) {
        raise_to(review, rule, UNOBSERVED);
        review->lacking[rule] = shown->reason;
    }
}

static void review_test(struct review *review, const struct uetd_test_record *test)
{
    if (test->rules.count ? !in_scope(review->target, test->rules.items[0])
                          : review->target == UETD_TARGET_SWITCH)
        return;
    UETD_EACH (shown, test->coverage)
        review_rule(review, test, shown);
    /* Whatever it covers, the oracle may have had a finding that was then discarded. */
    if (test->verdict == UETD_VERDICT_INCONCLUSIVE)
        obstruct(review, UETD_OBSTACLE_INCONCLUSIVE, test->reason, NULL, test->id);
}

static void review_absent(struct review *review, const struct uetd_test *test)
{
    if (!uetd_target_needs(review->target, test) || uetd_results_test(review->results, test->id))
        return;
    obstruct(review, UETD_OBSTACLE_NOT_RUN, NULL, NULL, test->id);
    for (size_t i = 0; i < test->cover_count; i++)
        if (is_mandatory(review, test->covers[i]))
            leave_open(review, UETD_OBSTACLE_NOT_RUN, NULL, test->covers[i], NULL);
}

static void review_rest(struct review *review)
{
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        enum standing standing = review->standing[rule];
        if (!is_mandatory(review, rule))
            continue;
        if (standing == UNSEEN)
            leave_open(review, UETD_OBSTACLE_SKIPPED, "no test covers it", rule, NULL);
        else if (standing == UNOBSERVED)
            leave_open(review, UETD_OBSTACLE_SKIPPED, review->lacking[rule], rule, NULL);
        else if (standing == NOT_APPLICABLE && review->demanded[rule])
            leave_open(review, UETD_OBSTACLE_SKIPPED,
                       "no test of this required feature fits the device", rule, NULL);
    }
}

static const struct uetd_must_counts *count_rules(const struct review *review)
{
    uint64_t standings[STANDING_COUNT] = {0};
    struct uetd_must_counts counts = {0};
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (is_mandatory(review, rule))
            standings[review->standing[rule]]++;
        else
            counts.uncheckable += is_must(review, rule);
        counts.held_in_part += review->standing[rule] == HELD && uetd_rule_is_checked_in_part(rule);
    }
    counts.held = standings[HELD];
    counts.warned = standings[WARNED];
    counts.failed = standings[FAILED];
    counts.open = standings[OPEN];
    counts.not_applicable = standings[NOT_APPLICABLE];
    return uetd_arena_copy(review->arena, &counts, sizeof counts);
}

static struct uetd_target_record judge(enum uetd_target target, struct uetd_results *results,
                                       const struct uetd_library *library)
{
    struct review review = {.target = target,
                            .results = results,
                            .arena = &results->sums,
                            .edition = uetd_results_edition(results),
                            .record = {.target = target, .verdict = UETD_CONFORMANCE_CONFORMS}};
    if (!results->complete)
        obstruct(&review, UETD_OBSTACLE_UNFINISHED, NULL, NULL, NULL);
    review_features(&review);
    review_overrides(&review);
    UETD_EACH (test, results->tests)
        review_test(&review, test);
    for (size_t i = 0; i < library->tests.count; i++)
        review_absent(&review, library->tests.items[i]);
    review_rest(&review);
    review.record.must_rules = count_rules(&review);
    if (review.fails)
        review.record.verdict = UETD_CONFORMANCE_FAILS;
    else if (review.record.obstacles.count)
        review.record.verdict = UETD_CONFORMANCE_INCOMPLETE;
    return review.record;
}

/* A device does not fail a profile that nobody says it has. */
static bool is_claimed(enum uetd_target target, const struct uetd_results *results)
{
    const struct uetd_device_record *device = results->device;
    bool is_switch = target == UETD_TARGET_SWITCH;
    if (results->certification && results->certification->target == target)
        return true;
    if (!device || device->kind == (is_switch ? UETD_DEVICE_ENDPOINT : UETD_DEVICE_SWITCH))
        return false;
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
        if (is_required(target, &uetd_features[i]) &&
            !uetd_results_declare(results, uetd_features[i].name))
            return device->uec_profile == uetd_target_profile(target);
    return true;
}

void uetd_certify(struct uetd_results *results, const struct uetd_library *library)
{
    memset(&results->profiles, 0, sizeof results->profiles);
    memset(&results->checklist, 0, sizeof results->checklist);
    for (enum uetd_target target = 0; target < UETD_TARGET_COUNT; target++) {
        struct uetd_target_record record = {.target = target,
                                            .verdict = UETD_CONFORMANCE_NOT_CLAIMED};
        if (is_claimed(target, results))
            record = judge(target, results, library);
        UETD_APPEND(&results->sums, &results->profiles, record);
    }
    const struct uetd_target_record *asked = uetd_certified_profile(results);
    if (!asked)
        return;
    results->certification->verdict = asked->verdict;
    if (asked->target == UETD_TARGET_AI_BASE)
        uetd_checklist_fill(results, asked);
}

const struct uetd_target_record *uetd_certified_profile(const struct uetd_results *results)
{
    UETD_EACH (record, results->profiles)
        if (results->certification && record->target == results->certification->target)
            return record;
    return NULL;
}

void uetd_obstacle_text(const struct uetd_obstacle *obstacle, char *text, size_t size)
{
    static const char *const wordings[] = {
        [UETD_OBSTACLE_FAILED] = "failed",
        [UETD_OBSTACLE_UNDECLARED] = "a required feature is not declared",
        [UETD_OBSTACLE_WARNED] = "warned",
        [UETD_OBSTACLE_SKIPPED] = "skipped",
        [UETD_OBSTACLE_INCONCLUSIVE] = "inconclusive",
        [UETD_OBSTACLE_WAIVED] = "waived by the profile",
        [UETD_OBSTACLE_DOWNGRADED] = "downgraded to a warning by the profile",
        [UETD_OBSTACLE_NOT_RUN] = "not run",
        [UETD_OBSTACLE_UNFINISHED] = "the run did not finish",
    };
    snprintf(text, size, "%s%s%s", wordings[obstacle->kind], *obstacle->reason ? ": " : "",
             obstacle->reason);
}

void uetd_print_obstacles(const struct uetd_printer *printer, const struct uetd_results *results)
{
    const struct uetd_target_record *profile = uetd_certified_profile(results);
    char text[2 * UETD_MESSAGE_TEXT];
    if (!profile)
        return;
    uetd_print_checklist(printer, results);
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (results->overrides[rule])
            uetd_print_line(printer, "override: %s = %s", uetd_rules[rule].id,
                            uetd_override_names[results->overrides[rule]]);
    if (profile->obstacles.count)
        uetd_print_line(printer, "In the way of %s:", uetd_target_names[profile->target]);
    UETD_EACH (obstacle, profile->obstacles) {
        uetd_obstacle_text(obstacle, text, sizeof text);
        uetd_print_line(printer, "  %s", text);
        uetd_print_ids(printer, "    rules", &obstacle->rules, IDS_SHOWN);
        uetd_print_ids(printer, "    tests", &obstacle->tests, IDS_SHOWN);
    }
    if (!profile->must_rules)
        return;
    uetd_must_rules_text(profile->must_rules, text, sizeof text);
    uetd_print_line(printer, "MUST rules: %s", text);
}

void uetd_must_rules_text(const struct uetd_must_counts *counts, char *text, size_t size)
{
    snprintf(text, size, "%" PRIu64 " held", counts->held);
    uetd_append_count(text, size, counts->held_in_part, "of them checked in part");
    uetd_append_count(text, size, counts->warned, "warned");
    uetd_append_count(text, size, counts->failed, "failed");
    uetd_append_count(text, size, counts->open, "open");
    uetd_append_count(text, size, counts->not_applicable, "not applicable");
    uetd_append_count(text, size, counts->uncheckable, "with no check of their own");
}
