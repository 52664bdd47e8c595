/*
 * Real devices make many choices at once, and declare any set of features. So every test also runs
 * on models drawn from the seed, a fresh one for each test and round: one with several variants
 * together, and one that lacks some features. Such a model is correct. It may make a test skip, but
 * must draw no finding, and leave none inconclusive.
 */
#include "runner/selftest/state.h"

#include "base/random.h"
#include "script/combination.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 3,
    MOST_VARIANTS = 5,
    DEVICE_TEXT = UETD_COMBINATION_NAME + 64,
    PROBLEM_TEXT = 8 * UETD_MESSAGE_TEXT
};

struct draw {
    struct uetd_selftest *selftest;
    const struct uetd_test *test;
    struct uetd_random random;
    char device[DEVICE_TEXT];  /* how to get it again; empty if there was none to draw */
    struct uetd_error problem; /* empty if there was none */
};

static void run_test(struct draw *draw, struct uetd_session *session)
{
    struct uetd_outcome outcome;
    /* A model that cannot be made for this draw is the draw's problem, and the next may do. */
    bool ran = uetd_session_run(session, draw->test, &outcome, &draw->problem);
    if (ran && (outcome.verdict != UETD_VERDICT_SKIP || outcome.ledger->findings.count))
        uetd_selftest_describe(&outcome, &draw->problem);
    uetd_outcome_free(&outcome);
}

static const struct uetd_deviation *draw_variant(struct draw *draw)
{
    const struct uetd_library *library = draw->selftest->library;
    const struct uetd_deviation *drawn = NULL;
    uint64_t candidates = 0;
    UETD_EACH (variant, library->deviations) {
        if (variant->is_fault || !uetd_deviation_applies(variant, draw->test->tree->dialect))
            continue;
        candidates++;
        if (uetd_random_below(&draw->random, candidates) == 0)
            drawn = variant;
    }
    return drawn;
}

static bool try_combination(struct draw *draw)
{
    struct uetd_combination *combination = calloc(1, sizeof *combination);
    if (!combination)
        return UETD_FAIL_MEMORY(draw->selftest->error);
    const struct uetd_deviation *variants[MOST_VARIANTS];
    size_t count = 0;
    for (uint64_t tries = 2 + uetd_random_below(&draw->random, MOST_VARIANTS - 1); tries; tries--) {
        const struct uetd_deviation *variant = draw_variant(draw);
        struct uetd_error clash;
        if (variant && !UETD_AMONG(variant, variants, count) &&
            uetd_combination_add(combination, variant, &clash))
            variants[count++] = variant;
    }
    if (count > 1) {
        struct uetd_session *session = &draw->selftest->session;
        snprintf(draw->device, sizeof draw->device, "--variant %s", combination->name);
        session->deviation = &combination->deviation;
        run_test(draw, session);
        session->deviation = NULL;
    }
    free(combination);
    return true;
}

/* From one feature in eight missing, to one in two. */
static void draw_features(struct draw *draw, char *list, size_t size)
{
    uint64_t odds = UINT64_C(2) << uetd_random_below(&draw->random, 3);
    snprintf(list, size, "all");
    /* With neither form of address, no buffer could be named. */
    size_t kept =
        uetd_random_below(&draw->random, 2) ? UETD_FEATURE_RELATIVE : UETD_FEATURE_ABSOLUTE;
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
        if (uetd_random_below(&draw->random, odds) == 0 && i != kept)
            uetd_text_append(list, size, ",-%s", uetd_features[i].name);
}

static bool declare_features(struct draw *draw, struct uetd_profile *profile)
{
    struct uetd_error *error = draw->selftest->error;
    char features[UETD_COMBINATION_NAME];
    draw_features(draw, features, sizeof features);
    snprintf(draw->device, sizeof draw->device, "dut.profile = none, dut.features = %s", features);
    if (!uetd_profile_set(profile, "dut.profile", "none", error) ||
        !uetd_profile_set(profile, "dut.features", features, error))
        return false;
    if (uetd_device_has(&profile->device, UETD_FEATURE_RELATIVE))
        return true;
    uetd_text_append(draw->device, sizeof draw->device, ", ses.relative = no");
    return uetd_profile_set(profile, "ses.relative", "no", error);
}

static bool try_features(struct draw *draw)
{
    if (draw->test->tree->dialect != &uetd_dialect_endpoint)
        return true;
    const struct uetd_session *usual = &draw->selftest->session;
    struct uetd_profile *profile = uetd_profile_load(NULL, draw->selftest->error);
    if (!profile)
        return false;
    struct uetd_session session = {
        .profile = profile, .seed = usual->seed, .effort = usual->effort};
    bool ran =
        declare_features(draw, profile) && uetd_session_open(&session, draw->selftest->error);
    if (ran)
        run_test(draw, &session);
    uetd_session_close(&session);
    uetd_profile_free(session.profile);
    return ran;
}

static bool judge_round(struct uetd_selftest *selftest, const char *kind, unsigned round,
                        bool (*attempt)(struct draw *))
{
    char problem[PROBLEM_TEXT] = "";
    size_t tried = 0;
    uint64_t seed = uetd_mix(uetd_random_derive(selftest->session.seed, kind) + round);
    for (size_t i = 0; i < selftest->library->tests.count; i++) {
        const struct uetd_test *test = selftest->library->tests.items[i];
        struct draw draw = {
            .selftest = selftest, .test = test, .random = {uetd_random_derive(seed, test->id)}};
        if (!selftest->standings[i].selected || *selftest->standings[i].problem.text)
            continue;
        if (!attempt(&draw))
            return false;
        tried += *draw.device != '\0';
        if (*draw.problem.text)
            uetd_text_append(problem, sizeof problem, "%s%s does not pass with %s: %s",
                             *problem ? "; also " : "", test->id, draw.device, draw.problem.text);
    }
    char name[sizeof "4294967295"];
    char title[UETD_MESSAGE_TEXT];
    snprintf(name, sizeof name, "%u", round);
    snprintf(title, sizeof title, "no finding in %zu tests, each on a model of its own", tried);
    return !tried || uetd_selftest_add_line(selftest, kind, name,
                                            (struct uetd_result){.title = title}, problem);
}

bool uetd_selftest_draws(struct uetd_selftest *selftest)
{
    for (unsigned round = 1; round <= ROUNDS; round++)
        if (!judge_round(selftest, "combinations", round, try_combination) ||
            !judge_round(selftest, "features", round, try_features))
            return false;
    return true;
}
