#include "report/certify.h"

#include "base/text.h"
#include "rules/clauses.h"

#include <string.h>

enum {
    IDS_SHOWN = 12
};

const char *const uetd_target_names[] = {"ai-base", "ai-full", "hpc", "switch", NULL};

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
    const json_t *results;
    enum uetd_edition edition;
    json_t *obstacles;
    enum standing standing[UETD_RULE_COUNT];
    const char *lacking[UETD_RULE_COUNT]; /* why it is unobserved */
    bool demanded[UETD_RULE_COUNT];       /* it is the rule of a feature that the target requires */
    bool foreign[UETD_RULE_COUNT];        /* of an undeclared one that only other targets require */
    bool fails;
    bool whole;
};

enum uetd_uec_profile uetd_target_profile(enum uetd_target target)
{
    return target == UETD_TARGET_SWITCH ? UETD_UEC_NONE
                                        : (enum uetd_uec_profile)(UETD_UEC_AI_BASE + target);
}

static bool in_scope(enum uetd_target target, const char *rule)
{
    static const char *const endpoint[] = {"WIRE-", "PDS-", "SES-", "CMS-", "TSS-", NULL};
    static const char *const fabric[] = {"SW-", NULL};
    for (const char *const *family = target == UETD_TARGET_SWITCH ? fabric : endpoint; *family;
         family++)
        if (strncmp(rule, *family, strlen(*family)) == 0)
            return true;
    return false;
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

static void add_once(struct review *review, json_t *obstacle, const char *key, const char *id)
{
    if (id && !uetd_json_lists(json_object_get(obstacle, key), id))
        review->whole &= uetd_json_push(obstacle, key, json_string(id));
}

/* Like obstacles share an entry, and failures come first. The rule and the test may be NULL. */
static void obstruct(struct review *review, const char *cause, const char *reason, const char *rule,
                     const char *test)
{
    json_t *obstacle;
    UETD_JSON_EACH (obstacle, review->obstacles)
        if (uetd_json_is(obstacle, "cause", cause) && uetd_json_is(obstacle, "reason", reason))
            break;
    if (!obstacle) {
        obstacle = json_pack("{ss ss s[] s[]}", "cause", cause, "reason", reason, "rules", "tests");
        size_t place = strcmp(cause, "failed") == 0 ? 0 : json_array_size(review->obstacles);
        if (json_array_insert_new(review->obstacles, place, obstacle) != 0) {
            review->whole = false;
            return;
        }
    }
    add_once(review, obstacle, "rules", rule);
    add_once(review, obstacle, "tests", test);
}

static void leave_open(struct review *review, const char *cause, const char *reason,
                       enum uetd_rule_id rule, const char *test)
{
    raise_to(review, rule, OPEN);
    obstruct(review, cause, reason, uetd_rules[rule].id, test);
}

static bool declares(const json_t *results, const struct uetd_feature *feature)
{
    return uetd_json_lists(json_object_get(json_object_get(results, "device"), "features"),
                           feature->name);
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
        if (declares(review->results, feature))
            continue;
        review->foreign[feature->rule] |= !required && feature->required_by;
        if (!required)
            continue;
        bool fails = !uetd_rule_why_it_warns(&uetd_rules[feature->rule], review->edition);
        review->fails |= fails;
        raise_to(review, feature->rule, fails ? FAILED : WARNED);
        obstruct(review, "undeclared", feature->name, uetd_rules[feature->rule].id, NULL);
    }
}

static void review_overrides(struct review *review)
{
    const json_t *overrides = json_object_get(review->results, "overrides");
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (!is_mandatory(review, rule))
            continue;
        if (uetd_json_is(overrides, uetd_rules[rule].id, "off"))
            leave_open(review, "waived", "", rule, NULL);
        else if (uetd_json_is(overrides, uetd_rules[rule].id, "warn"))
            leave_open(review, "downgraded", "", rule, NULL);
    }
}

static void review_failure(struct review *review, enum uetd_rule_id rule, const char *test)
{
    if (review->foreign[rule]) {
        obstruct(review, "skipped", "it ended for want of a feature of another UEC profile", NULL,
                 test);
        return;
    }
    review->fails = true;
    raise_to(review, rule, FAILED);
    obstruct(review, "failed", "", uetd_rules[rule].id, test);
}

/* The rule may well bind the device, so the warning has to be settled by someone with the text. */
static void review_warning(struct review *review, enum uetd_rule_id rule, const char *test)
{
    const char *why = uetd_rule_why_it_warns(&uetd_rules[rule], review->edition);
    if (!uetd_rule_may_bind(&uetd_rules[rule]) || review->foreign[rule])
        return;
    obstruct(review, "warned", why ? why : "the sources or the evidence leave this case open",
             uetd_rules[rule].id, test);
}

/* A pass in one test does not make up for a gap in another: that may be the DUT's other role. */
static void review_covered(struct review *review, const json_t *test, const json_t *shown,
                           enum uetd_rule_id rule)
{
    enum uetd_verdict verdict = uetd_results_verdict(shown);
    const char *gap = *uetd_json_text(shown, "reason") ? uetd_json_text(shown, "reason")
                                                       : uetd_json_text(test, "untried");
    if (json_is_true(json_object_get(test, "exempt")))
        raise_to(review, rule, NOT_APPLICABLE);
    else if (*gap)
        leave_open(review, verdict == UETD_VERDICT_INCONCLUSIVE ? "inconclusive" : "skipped", gap,
                   rule, uetd_json_text(test, "id"));
}

static void review_rule(struct review *review, const json_t *test, const json_t *shown)
{
    const char *id = uetd_json_text(shown, "rule");
    const json_t *overrides = json_object_get(review->results, "overrides");
    bool waived = uetd_json_is(overrides, id, "off");
    enum uetd_verdict verdict = uetd_results_verdict(shown);
    enum uetd_rule_id rule;
    struct uetd_error unknown;
    if (!uetd_rule_find(id, &rule, &unknown))
        return;
    if (verdict == UETD_VERDICT_FAIL)
        review_failure(review, rule, uetd_json_text(test, "id"));
    /* A wrong layout fails whatever the level of its rule, so it cannot be waived either. */
    if (json_is_true(json_object_get(shown, "failure_overridden")))
        leave_open(review, waived ? "waived" : "downgraded", "", rule, uetd_json_text(test, "id"));
    else if (verdict == UETD_VERDICT_WARN)
        review_warning(review, rule, uetd_json_text(test, "id"));
    if (!is_mandatory(review, rule) || waived)
        return;
    if (verdict == UETD_VERDICT_PASS || verdict == UETD_VERDICT_WARN)
        raise_to(review, rule, verdict == UETD_VERDICT_PASS ? HELD : WARNED);
    if (uetd_json_lists(json_object_get(test, "rules"), id)) {
        review_covered(review, test, shown, rule);
    } else if (verdict == UETD_VERDICT_SKIP) {
        raise_to(review, rule, UNOBSERVED);
        review->lacking[rule] = uetd_json_text(shown, "reason");
    }
}

static void review_test(struct review *review, const json_t *test)
{
    const char *first = json_string_value(json_array_get(json_object_get(test, "rules"), 0));
    if (first ? !in_scope(review->target, first) : review->target == UETD_TARGET_SWITCH)
        return;
    const json_t *shown;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage"))
        review_rule(review, test, shown);
    /* Whatever it covers, the oracle may have had a finding that was then discarded. */
    if (uetd_results_verdict(test) == UETD_VERDICT_INCONCLUSIVE)
        obstruct(review, "inconclusive", uetd_json_text(test, "reason"), NULL,
                 uetd_json_text(test, "id"));
}

static void review_absent(struct review *review, const json_t *ran, const struct uetd_test *test)
{
    if (!uetd_target_needs(review->target, test) || json_object_get(ran, test->id))
        return;
    obstruct(review, "not-run", "", NULL, test->id);
    for (size_t i = 0; i < test->cover_count; i++)
        if (is_mandatory(review, test->covers[i]))
            leave_open(review, "not-run", "", test->covers[i], NULL);
}

static void review_rest(struct review *review)
{
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        enum standing standing = review->standing[rule];
        if (!is_mandatory(review, rule))
            continue;
        if (standing == UNSEEN)
            leave_open(review, "skipped", "no test covers it", rule, NULL);
        else if (standing == UNOBSERVED)
            leave_open(review, "skipped", review->lacking[rule], rule, NULL);
        else if (standing == NOT_APPLICABLE && review->demanded[rule])
            leave_open(review, "skipped", "no test of this required feature fits the device", rule,
                       NULL);
    }
}

static json_t *count_rules(const struct review *review)
{
    int counts[STANDING_COUNT] = {0};
    int uncheckable = 0;
    int in_part = 0;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        if (is_mandatory(review, rule))
            counts[review->standing[rule]]++;
        else
            uncheckable += is_must(review, rule);
        in_part += review->standing[rule] == HELD && uetd_rule_is_checked_in_part(rule);
    }
    return json_pack("{si si si si si si si}", "held", counts[HELD], "held_in_part", in_part,
                     "warned", counts[WARNED], "failed", counts[FAILED], "open", counts[OPEN],
                     "not_applicable", counts[NOT_APPLICABLE], "uncheckable", uncheckable);
}

static json_t *judge(enum uetd_target target, const json_t *results, const json_t *ran,
                     const struct uetd_library *library)
{
    struct review review = {.target = target,
                            .results = results,
                            .edition = uetd_results_edition(results),
                            .obstacles = json_array(),
                            .whole = true};
    if (!uetd_results_complete(results))
        obstruct(&review, "unfinished", "", NULL, NULL);
    review_features(&review);
    review_overrides(&review);
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        review_test(&review, test);
    for (size_t i = 0; i < library->tests.count; i++)
        review_absent(&review, ran, library->tests.items[i]);
    review_rest(&review);
    const char *verdict = review.fails                        ? "fails"
                          : json_array_size(review.obstacles) ? "incomplete"
                                                              : "conforms";
    json_t *entry =
        json_pack("{ss ss so so}", "profile", uetd_target_names[target], "verdict", verdict,
                  "must_rules", count_rules(&review), "obstacles", review.obstacles);
    return uetd_json_whole(entry, review.whole);
}

/* A device does not fail a profile that nobody says it has. */
static bool is_claimed(enum uetd_target target, const json_t *results)
{
    const json_t *device = json_object_get(results, "device");
    if (uetd_json_is(json_object_get(results, "certification"), "profile",
                     uetd_target_names[target]))
        return true;
    if (uetd_json_is(device, "kind", target == UETD_TARGET_SWITCH ? "endpoint" : "switch"))
        return false;
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
        if (is_required(target, &uetd_features[i]) && !declares(results, &uetd_features[i]))
            return uetd_json_is(device, "uec_profile", uetd_target_names[target]);
    return true;
}

bool uetd_certify(json_t *results, const struct uetd_library *library)
{
    json_t *ran = json_object();
    bool whole = uetd_json_put(results, "profiles", json_array());
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        whole = whole && uetd_json_put(ran, uetd_json_text(test, "id"), json_true());
    for (enum uetd_target target = 0; whole && target < UETD_TARGET_COUNT; target++)
        whole = uetd_json_push(results, "profiles",
                               is_claimed(target, results)
                                   ? judge(target, results, ran, library)
                                   : json_pack("{ss ss}", "profile", uetd_target_names[target],
                                               "verdict", "not-claimed"));
    json_decref(ran);
    const json_t *asked = uetd_certified_profile(results);
    return whole && (!asked || uetd_json_put_text(json_object_get(results, "certification"),
                                                  "verdict", uetd_json_text(asked, "verdict")));
}

const json_t *uetd_certified_profile(const json_t *results)
{
    const char *name = uetd_json_text(json_object_get(results, "certification"), "profile");
    const json_t *entry;
    UETD_JSON_EACH (entry, json_object_get(results, "profiles"))
        if (uetd_json_is(entry, "profile", name))
            return entry;
    return NULL;
}

void uetd_obstacle_text(const json_t *obstacle, char *text, size_t size)
{
    static const char *const wordings[][2] = {
        {"unfinished", "the run did not finish"},
        {"undeclared", "a required feature is not declared"},
        {"not-run", "not run"},
        {"waived", "waived by the profile"},
        {"downgraded", "downgraded to a warning by the profile"},
    };
    const char *cause = uetd_json_text(obstacle, "cause");
    const char *reason = uetd_json_text(obstacle, "reason");
    for (size_t i = 0; i < UETD_COUNT(wordings); i++)
        if (uetd_json_is(obstacle, "cause", wordings[i][0]))
            cause = wordings[i][1];
    snprintf(text, size, "%s%s%s", cause, *reason ? ": " : "", reason);
}

static void print_ids(const struct uetd_printer *printer, const json_t *obstacle, const char *key)
{
    char text[UETD_RULE_LIST_TEXT] = "";
    const json_t *ids = json_object_get(obstacle, key);
    size_t count = json_array_size(ids);
    for (size_t i = 0; i < UETD_MIN(count, IDS_SHOWN); i++)
        uetd_text_append(text, sizeof text, " %s", uetd_json_string(json_array_get(ids, i)));
    if (count > IDS_SHOWN)
        uetd_text_append(text, sizeof text, " and %zu more", count - IDS_SHOWN);
    if (count)
        uetd_print_line(printer, "    %s:%s", key, text);
}

void uetd_print_obstacles(const struct uetd_printer *printer, const json_t *results)
{
    const json_t *profile = uetd_certified_profile(results);
    if (!profile)
        return;
    const char *rule;
    json_t *value;
    json_object_foreach (json_object_get(results, "overrides"), rule, value)
        uetd_print_line(printer, "override: %s = %s", rule, uetd_json_string(value));
    const json_t *obstacle;
    UETD_JSON_EACH (obstacle, json_object_get(profile, "obstacles")) {
        char text[2 * UETD_MESSAGE_TEXT];
        if (!obstacle_index)
            uetd_print_line(printer, "In the way of %s:", uetd_json_text(profile, "profile"));
        uetd_obstacle_text(obstacle, text, sizeof text);
        uetd_print_line(printer, "  %s", text);
        print_ids(printer, obstacle, "rules");
        print_ids(printer, obstacle, "tests");
    }
    const json_t *counts = json_object_get(profile, "must_rules");
    char text[UETD_MESSAGE_TEXT];
    uetd_must_rules_text(counts, text, sizeof text);
    uetd_print_line(printer, "MUST rules: %s", text);
}

void uetd_must_rules_text(const json_t *counts, char *text, size_t size)
{
    static const char *const words[][2] = {{"held", "held"},
                                           {"held_in_part", "of them checked in part"},
                                           {"warned", "warned"},
                                           {"failed", "failed"},
                                           {"open", "open"},
                                           {"not_applicable", "not applicable"},
                                           {"uncheckable", "with no check of their own"}};
    *text = '\0';
    for (size_t i = 0; i < UETD_COUNT(words); i++) {
        size_t count = uetd_json_count(counts, words[i][0]);
        if (count || !i)
            uetd_text_append(text, size, "%s%zu %s", i ? ", " : "", count, words[i][1]);
    }
}
