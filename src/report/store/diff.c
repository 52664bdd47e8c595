#include "report/store/diff.h"

#include "base/text.h"
#include "report/format/print.h"

#include <string.h>

enum change {
    BROKE,
    MENDED,
    LOST, /* it had a verdict and now has none */
    OTHER,
    UNCHANGED
};

static const char *const lists[] = {"broke", "mended", "lost", "other"};
static const char *const labels[] = {"BROKE", "MENDED", "LOST", "CHANGED"};

/* A test that a run lacks counts as skipped. */
static enum uetd_verdict verdict_of(const json_t *test)
{
    return test ? uetd_results_verdict(test) : UETD_VERDICT_SKIP;
}

static bool is_judged(enum uetd_verdict verdict)
{
    return verdict != UETD_VERDICT_SKIP && verdict != UETD_VERDICT_INCONCLUSIVE;
}

/* What a test showed of a rule; skip if nothing. */
static enum uetd_verdict rule_verdict(const json_t *test, const char *rule)
{
    const json_t *shown;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage"))
        if (strcmp(uetd_json_text(shown, "rule"), rule) == 0)
            return uetd_results_verdict(shown);
    return UETD_VERDICT_SKIP;
}

/* The rules that are broken in `test`, and more gravely than in `other`. */
static json_t *graver_rules(const json_t *test, const json_t *other, bool *any_fails)
{
    json_t *rules = json_array();
    const json_t *shown;
    bool whole = true;
    *any_fails = false;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage")) {
        const char *rule = uetd_json_text(shown, "rule");
        enum uetd_verdict here = uetd_results_verdict(shown);
        enum uetd_verdict there = rule_verdict(other, rule);
        if (here == there || there == UETD_VERDICT_FAIL ||
            (here != UETD_VERDICT_FAIL && here != UETD_VERDICT_WARN))
            continue;
        *any_fails = *any_fails || here == UETD_VERDICT_FAIL;
        whole = whole && json_array_append_new(rules, json_string(rule)) == 0;
    }
    return uetd_json_whole(rules, whole);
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

static const char *state_of(const json_t *test)
{
    return test ? uetd_json_text(test, "verdict") : "absent";
}

/* Either test may be NULL. */
static bool compare(json_t *diff, const char *id, const json_t *before, const json_t *after)
{
    bool fails_anew;
    bool failed_before;
    json_t *appeared = graver_rules(after, before, &fails_anew);
    json_t *gone = graver_rules(before, after, &failed_before);
    enum change change = classify(verdict_of(before), verdict_of(after), fails_anew,
                                  json_array_size(appeared) || json_array_size(gone));
    json_t *entry = json_pack("{ss ss ss so so}", "id", id, "old", state_of(before), "new",
                              state_of(after), "newly_broken", appeared, "no_longer_broken", gone);
    if (change != UNCHANGED)
        return uetd_json_push(diff, lists[change], entry);
    bool whole = entry != NULL;
    json_decref(entry);
    return whole && uetd_json_put_count(diff, "unchanged", uetd_json_count(diff, "unchanged") + 1);
}

/* Tests by id. Of several with one id, the worst counts. */
static json_t *index_tests(const json_t *results)
{
    json_t *index = json_object();
    json_t *test;
    bool whole = true;
    UETD_JSON_EACH (test, json_object_get(results, "tests")) {
        const char *id = uetd_json_text(test, "id");
        const json_t *twin = json_object_get(index, id);
        if (!twin || uetd_verdict_worse(verdict_of(twin), verdict_of(test)) != verdict_of(twin))
            whole = whole && json_object_set(index, id, test) == 0;
    }
    return uetd_json_whole(index, whole);
}

json_t *uetd_diff_make(const json_t *old_results, const json_t *new_results)
{
    json_t *before = index_tests(old_results);
    json_t *after = index_tests(new_results);
    json_t *diff =
        json_pack("{si sb s[] s[] s[] s[] si}", "schema", UETD_RESULTS_SCHEMA, "complete",
                  uetd_results_complete(old_results) && uetd_results_complete(new_results),
                  lists[BROKE], lists[MENDED], lists[LOST], lists[OTHER], "unchanged", 0);
    bool whole = before && after;
    const char *id;
    json_t *test;
    json_object_foreach (after, id, test)
        whole = whole && compare(diff, id, json_object_get(before, id), test);
    json_object_foreach (before, id, test)
        whole = whole && (json_object_get(after, id) || compare(diff, id, test, NULL));
    json_decref(before);
    json_decref(after);
    return uetd_json_whole(diff, whole);
}

static void print_rules(const struct uetd_printer *printer, const char *label, const json_t *rules)
{
    char ids[UETD_RULE_LIST_TEXT] = "";
    const json_t *rule;
    UETD_JSON_EACH (rule, rules)
        uetd_text_append(ids, sizeof ids, " %s", json_string_value(rule));
    if (*ids)
        uetd_print_line(printer, "  %s:%s", label, ids);
}

static size_t count_of(const json_t *diff, enum change change)
{
    return json_array_size(json_object_get(diff, lists[change]));
}

void uetd_diff_print(FILE *stream, const json_t *diff)
{
    struct uetd_printer printer = uetd_printer_for(stream, NULL);
    for (enum change change = BROKE; change < UNCHANGED; change++) {
        const json_t *entry;
        UETD_JSON_EACH (entry, json_object_get(diff, lists[change])) {
            uetd_print_line(&printer, "%s %s  %s -> %s", labels[change],
                            uetd_json_text(entry, "id"), uetd_json_text(entry, "old"),
                            uetd_json_text(entry, "new"));
            print_rules(&printer, "newly broken", json_object_get(entry, "newly_broken"));
            if (change != LOST)
                print_rules(&printer, "no longer broken",
                            json_object_get(entry, "no_longer_broken"));
        }
    }
    if (!uetd_results_complete(diff))
        uetd_print_line(&printer, "One of the runs did not finish: this comparison is incomplete.");
    uetd_print_line(&printer,
                    "%zu broke, %zu mended, %zu lost, %zu otherwise changed, %zu unchanged",
                    count_of(diff, BROKE), count_of(diff, MENDED), count_of(diff, LOST),
                    count_of(diff, OTHER), (size_t)uetd_json_count(diff, "unchanged"));
}

enum uetd_exit uetd_diff_status(const json_t *diff)
{
    if (count_of(diff, BROKE))
        return UETD_EXIT_FAILURE;
    return count_of(diff, LOST) || !uetd_results_complete(diff) ? UETD_EXIT_UNDECIDED
                                                                : UETD_EXIT_OK;
}
