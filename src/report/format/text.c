#include "report/format/print.h"

#include "base/text.h"
#include "base/units.h"
#include "report/causes/causes.h"
#include "report/causes/skips.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_FOLDED = 4,
    TESTS_ON_A_SCREEN = 8
};

/* A rule of `check` that nothing broke: there are hundreds, so the end of the output sums them up.
 */
static bool is_quiet(const struct uetd_test_record *test)
{
    return uetd_test_record_is_rule(test) &&
           (test->verdict == UETD_VERDICT_PASS || test->verdict == UETD_VERDICT_SKIP);
}

static bool is_skipped(const struct uetd_test_record *test)
{
    return !is_quiet(test) && test->verdict == UETD_VERDICT_SKIP;
}

/* For the same reason, and in the same suite. */
static bool skipped_alike(const struct uetd_test_record *a, const struct uetd_test_record *b)
{
    return is_skipped(a) && is_skipped(b) && strncmp(a->id, b->id, strcspn(a->id, "/") + 1) == 0 &&
           uetd_same_text(a->reason, b->reason);
}

/* The row of tests that were skipped alike and ends before index `end`, if there is one. */
static void print_skipped(const struct uetd_printer *printer, const struct uetd_test_record *tests,
                          size_t end)
{
    size_t first = end;
    while (first && skipped_alike(&tests[first - 1], &tests[end - 1]))
        first--;
    if (end - first < LEAST_FOLDED) {
        for (size_t i = first; i < end; i++)
            uetd_print_details(printer, &tests[i]);
        return;
    }
    char id[PATH_MAX];
    snprintf(id, sizeof id, "%s and %zu more", tests[first].id, end - first - 1);
    struct uetd_test_record folded = {
        .id = id, .verdict = UETD_VERDICT_SKIP, .reason = tests[first].reason};
    uetd_print_details(printer, &folded);
}

/* A skipped test waits for the end of its row. */
void uetd_print_text_test(const struct uetd_printer *printer, const struct uetd_results *results,
                          size_t index)
{
    const struct uetd_test_record *tests = results->tests.items;
    if (index && !skipped_alike(&tests[index - 1], &tests[index]))
        print_skipped(printer, tests, index);
    if (!is_quiet(&tests[index]) && !is_skipped(&tests[index]))
        uetd_print_details(printer, &tests[index]);
}

bool uetd_print_waits_for_causes(enum uetd_format format, const struct uetd_results *results)
{
    return format == UETD_FORMAT_TEXT &&
           (strcmp(results->command, "run") == 0 || uetd_results_are_of_capture(results));
}

void uetd_print_opening(struct uetd_printer *printer, const struct uetd_results *results)
{
    size_t shown = 0;
    uetd_print_causes(printer, results);
    for (size_t i = 0; i < results->tests.count; i++) {
        uetd_print_text_test(printer, results, i);
        shown += !is_quiet(&results->tests.items[i]);
    }
    printer->repeats_causes = shown > TESTS_ON_A_SCREEN && isatty(fileno(printer->stream));
}

/* One line for all the rules that lacked evidence as this one did, if it is the first of them. */
static void print_gap(const struct uetd_printer *printer, const struct uetd_results *results,
                      const struct uetd_test_record *first)
{
    char ids[UETD_RULE_LIST_TEXT] = "";
    UETD_EACH (test, results->tests) {
        if (!is_quiet(test) || test->verdict != first->verdict ||
            !uetd_same_text(test->reason, first->reason))
            continue;
        if (test < first)
            return;
        uetd_text_append(ids, sizeof ids, " %s", test->id);
    }
    uetd_print_line(printer, "%s%s: %s",
                    first->verdict == UETD_VERDICT_SKIP ? "SKIP" : "note: checked in part:", ids,
                    first->reason);
}

static void print_quiet_rules(const struct uetd_printer *printer,
                              const struct uetd_results *results)
{
    uint64_t rules = 0;
    uint64_t occasions = 0;
    UETD_EACH (test, results->tests) {
        if (!is_quiet(test))
            continue;
        if (test->reason)
            print_gap(printer, results, test);
        if (test->verdict == UETD_VERDICT_PASS && test->coverage.count) {
            rules++;
            occasions += test->coverage.items[0].occasions;
        }
    }
    if (rules)
        uetd_print_line(printer, "Rules that held: %" PRIu64 "; their occasions: %" PRIu64, rules,
                        occasions);
}

/* Which of several captures the findings are in. One that is inconclusive is a test already. */
static void print_captures(const struct uetd_printer *printer, const struct uetd_results *results)
{
    if (results->captures.count < 2)
        return;
    UETD_EACH (capture, results->captures) {
        char ids[UETD_RULE_LIST_TEXT] = "";
        const char *known = capture->test.expected_failure;
        UETD_EACH (finding, capture->test.findings)
            uetd_text_append(ids, sizeof ids, "%s%s from frame %" PRIu64, *ids ? ", " : "",
                             finding->rule, uetd_finding_place(finding));
        if (*ids)
            uetd_print_line(printer, "%s %s %s%s%s", capture->test.id,
                            capture->test.verdict == UETD_VERDICT_FAIL ? "fails:" : "warns:", ids,
                            known ? "; known: " : "", known ? known : "");
    }
}

static void print_totals(const struct uetd_printer *printer, const struct uetd_results *results)
{
    const uint64_t *packets = uetd_results_total(results, "packets");
    const uint64_t *messages = uetd_results_total(results, "messages");
    const uint64_t *simulated = uetd_results_total(results, "simulated_ns");
    char span[UETD_TIME_TEXT];
    if (packets)
        uetd_print_line(printer, "UET packets: %" PRIu64 "; request messages: %" PRIu64, *packets,
                        messages ? *messages : 0);
    if (simulated)
        uetd_print_line(printer, "Simulated time: %s", uetd_format_time(*simulated, span));
}

static void print_summary(const struct uetd_printer *printer, const struct uetd_results *results)
{
    const uint64_t *counts = results->summary.tests;
    char line[UETD_MESSAGE_TEXT] = "";
    uetd_print_line(printer, "%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " skipped",
                    counts[UETD_VERDICT_PASS], counts[UETD_VERDICT_FAIL],
                    counts[UETD_VERDICT_SKIP]);
    uetd_append_count(line, sizeof line, counts[UETD_VERDICT_WARN], "with warnings");
    uetd_append_count(line, sizeof line, counts[UETD_VERDICT_INCONCLUSIVE], "inconclusive");
    uetd_append_count(line, sizeof line, uetd_count_blocked(results),
                      "of the skipped tests blocked");
    uetd_append_count(line, sizeof line, results->expected_failures, "of the failures expected");
    uetd_append_count(line, sizeof line, results->unexpected_passes.count, "unexpectedly passing");
    if (*line)
        uetd_print_line(printer, "%s", line);
    if (results->certification)
        uetd_print_line(printer, "Certification for %s: %s",
                        uetd_target_names[results->certification->target],
                        uetd_conformance_names[results->certification->verdict]);
}

void uetd_print_text_end(const struct uetd_printer *printer, const struct uetd_results *results)
{
    print_skipped(printer, results->tests.items, results->tests.count);
    print_captures(printer, results);
    print_quiet_rules(printer, results);
    print_totals(printer, results);
    uetd_print_skips(printer, results);
    uetd_print_remarks(printer, results);
    if (printer->repeats_causes)
        uetd_print_causes(printer, results);
    /* Noughts would only bury the error that follows. */
    if (results->tests.count || results->complete)
        print_summary(printer, results);
}
