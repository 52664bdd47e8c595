#include "report/store/diff.h"

#include "base/error.h"
#include "report/format/print.h"
#include "report/store/shape.h"

#include <inttypes.h>
#include <string.h>

enum change {
    BROKE,
    MENDED,
    LOST, /* it had a verdict and now has none */
    OTHER,
    UNCHANGED
};

struct changed_test {
    const char *id, *before, *after;
    struct uetd_texts newly_broken, no_longer_broken;
};

struct difference {
    struct uetd_arena arena;
    uint64_t schema;
    bool complete;
    UETD_ARRAY(struct changed_test) changes[UNCHANGED];
    uint64_t unchanged;
};

/* clang-format off */
#define SHAPED struct changed_test
UETD_SHAPE(changed,
    {UETD_MEMBER("id", TEXT, id)},
    {UETD_MEMBER("old", TEXT, before)},
    {UETD_MEMBER("new", TEXT, after)},
    {UETD_MEMBER("newly_broken", LIST, newly_broken), .item = &uetd_text_item},
    {UETD_MEMBER("no_longer_broken", LIST, no_longer_broken), .item = &uetd_text_item});
#undef SHAPED

#define SHAPED struct difference
UETD_SHAPE(document,
    {UETD_MEMBER("schema", COUNT, schema)},
    {UETD_MEMBER("complete", FLAG, complete)},
    {UETD_MEMBER("broke", LIST, changes[BROKE]), .item = &changed_item},
    {UETD_MEMBER("mended", LIST, changes[MENDED]), .item = &changed_item},
    {UETD_MEMBER("lost", LIST, changes[LOST]), .item = &changed_item},
    {UETD_MEMBER("other", LIST, changes[OTHER]), .item = &changed_item},
    {UETD_MEMBER("unchanged", COUNT, unchanged)});
#undef SHAPED
/* clang-format on */

/* A test that a run lacks counts as skipped. */
static enum uetd_verdict verdict_of(const struct uetd_test_record *test)
{
    return test ? test->verdict : UETD_VERDICT_SKIP;
}

static bool is_judged(enum uetd_verdict verdict)
{
    return verdict != UETD_VERDICT_SKIP && verdict != UETD_VERDICT_INCONCLUSIVE;
}

/* Lists the rules that `test` breaks more gravely than `other`. Returns whether any of them fails.
 */
static bool list_graver(struct uetd_arena *arena, const struct uetd_test_record *test,
                        const struct uetd_test_record *other, struct uetd_texts *rules)
{
    bool any_fails = false;
    if (!test)
        return false;
    UETD_EACH (here, test->coverage) {
        if (!uetd_verdict_is_breach(here->verdict))
            continue;
        const struct uetd_rule_record *there =
            other ? uetd_test_record_rule(other, here->rule) : NULL;
        if (there && (there->verdict == here->verdict || there->verdict == UETD_VERDICT_FAIL))
            continue;
        any_fails |= here->verdict == UETD_VERDICT_FAIL;
        UETD_APPEND(arena, rules, here->rule);
    }
    return any_fails;
}

static enum change classify(enum uetd_verdict before, enum uetd_verdict after, bool fails_anew,
                            bool rules_differ)
{
    /* An old failure must not hide a new one in the same test. */
    if (after == UETD_VERDICT_FAIL && (before != UETD_VERDICT_FAIL || fails_anew))
        return BROKE;
    if (is_judged(before) && !is_judged(after))
        return LOST;
    if (before == after)
        return rules_differ ? OTHER : UNCHANGED;
    bool eased =
        before == UETD_VERDICT_FAIL || (before == UETD_VERDICT_WARN && after == UETD_VERDICT_PASS);
    return eased ? MENDED : OTHER;
}

static const char *state_of(const struct uetd_test_record *test)
{
    return test ? uetd_verdict_names[test->verdict] : "absent";
}

/* Either test may be NULL. */
static void compare(struct difference *diff, const char *id, const struct uetd_test_record *before,
                    const struct uetd_test_record *after)
{
    struct changed_test entry = {.id = id, .before = state_of(before), .after = state_of(after)};
    bool fails_anew = list_graver(&diff->arena, after, before, &entry.newly_broken);
    list_graver(&diff->arena, before, after, &entry.no_longer_broken);
    enum change change = classify(verdict_of(before), verdict_of(after), fails_anew,
                                  entry.newly_broken.count || entry.no_longer_broken.count);
    if (change == UNCHANGED)
        diff->unchanged++;
    else
        UETD_APPEND(&diff->arena, &diff->changes[change], entry);
}

/* Of several tests with one id, the worst counts. NULL if there is none. */
static const struct uetd_test_record *worst_named(const struct uetd_results *results,
                                                  const char *id)
{
    const struct uetd_test_record *worst = NULL;
    UETD_EACH (test, results->tests)
        if (strcmp(test->id, id) == 0 &&
            (!worst || uetd_verdict_worse(worst->verdict, test->verdict) != worst->verdict))
            worst = test;
    return worst;
}

/* The capture with that path, or else with that name in another folder. NULL if there is none. */
static const struct uetd_test_record *capture_named(const struct uetd_results *results,
                                                    const char *path)
{
    const struct uetd_test_record *moved = NULL;
    UETD_EACH (capture, results->captures) {
        if (strcmp(capture->test.id, path) == 0)
            return &capture->test;
        if (strcmp(basename(capture->test.id), basename(path)) == 0)
            moved = &capture->test;
    }
    return moved;
}

/* Two runs of `check` that have no capture in common are compared by their rules alone. */
static bool share_a_capture(const struct uetd_results *before, const struct uetd_results *after)
{
    UETD_EACH (capture, after->captures)
        if (capture_named(before, capture->test.id))
            return true;
    return false;
}

static void compare_all(struct difference *diff, const struct uetd_results *before,
                        const struct uetd_results *after)
{
    bool by_capture = share_a_capture(before, after);
    UETD_EACH (test, after->tests)
        if (test == worst_named(after, test->id) && (!by_capture || uetd_test_record_is_rule(test)))
            compare(diff, test->id, worst_named(before, test->id), test);
    UETD_EACH (test, before->tests)
        if (test == worst_named(before, test->id) && !uetd_results_test(after, test->id) &&
            (!by_capture || uetd_test_record_is_rule(test)))
            compare(diff, test->id, test, NULL);
    if (!by_capture)
        return;
    UETD_EACH (capture, after->captures)
        compare(diff, capture->test.id, capture_named(before, capture->test.id), &capture->test);
    UETD_EACH (capture, before->captures)
        if (!capture_named(after, capture->test.id))
            compare(diff, capture->test.id, &capture->test, NULL);
}

static void print_text(FILE *stream, const struct difference *diff)
{
    static const char *const labels[] = {"BROKE", "MENDED", "LOST", "CHANGED"};
    struct uetd_printer printer = uetd_printer_for(stream, NULL);
    for (enum change change = BROKE; change < UNCHANGED; change++) {
        UETD_EACH (entry, diff->changes[change]) {
            uetd_print_line(&printer, "%s %s  %s -> %s", labels[change], entry->id, entry->before,
                            entry->after);
            uetd_print_ids(&printer, "  newly broken", &entry->newly_broken, SIZE_MAX);
            if (change != LOST)
                uetd_print_ids(&printer, "  no longer broken", &entry->no_longer_broken, SIZE_MAX);
        }
    }
    if (!diff->complete)
        uetd_print_line(&printer, "One of the runs did not finish: this comparison is incomplete.");
    uetd_print_line(&printer,
                    "%zu broke, %zu mended, %zu lost, %zu otherwise changed, %" PRIu64 " unchanged",
                    diff->changes[BROKE].count, diff->changes[MENDED].count,
                    diff->changes[LOST].count, diff->changes[OTHER].count, diff->unchanged);
}

enum uetd_exit uetd_diff_print(FILE *stream, enum uetd_format format,
                               const struct uetd_results *before, const struct uetd_results *after,
                               struct uetd_error *error)
{
    struct difference diff = {.schema = UETD_RESULTS_SCHEMA,
                              .complete = before->complete && after->complete};
    compare_all(&diff, before, after);
    bool printed = !diff.arena.out_of_memory || UETD_FAIL_MEMORY(error);
    if (printed && format == UETD_FORMAT_TEXT)
        print_text(stream, &diff);
    else if (printed && !uetd_json_print(stream, uetd_shape_write(&document, &diff, false)))
        printed = UETD_FAIL(error, "standard output could not be written");
    uetd_pool_free(&diff.arena.pool);
    if (!printed)
        return UETD_EXIT_ERROR;
    if (diff.changes[BROKE].count)
        return UETD_EXIT_FAILURE;
    return diff.changes[LOST].count || !diff.complete ? UETD_EXIT_UNDECIDED : UETD_EXIT_OK;
}
