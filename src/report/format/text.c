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

/* A test of `check`, which is named after its one rule. */
static bool is_rule(const json_t *test)
{
    return json_equal(json_object_get(test, "id"),
                      json_array_get(json_object_get(test, "rules"), 0));
}

/* A rule that nothing broke: there are hundreds, so the end of the output sums them up. */
static bool is_quiet(const json_t *test)
{
    enum uetd_verdict verdict = uetd_results_verdict(test);
    return is_rule(test) && (verdict == UETD_VERDICT_PASS || verdict == UETD_VERDICT_SKIP);
}

static bool is_skipped(const json_t *test)
{
    return test && !is_quiet(test) && uetd_results_verdict(test) == UETD_VERDICT_SKIP;
}

/* For the same reason, and in the same suite. */
static bool skipped_alike(const json_t *a, const json_t *b)
{
    const char *id = uetd_json_text(a, "id");
    return is_skipped(a) && is_skipped(b) &&
           strncmp(id, uetd_json_text(b, "id"), strcspn(id, "/") + 1) == 0 &&
           strcmp(uetd_json_text(a, "reason"), uetd_json_text(b, "reason")) == 0;
}

/* The row of tests that were skipped alike and ends before index `end`, if there is one. */
static void print_skipped(const struct uetd_printer *printer, const json_t *tests, size_t end)
{
    size_t first = end;
    while (first && skipped_alike(json_array_get(tests, first - 1), json_array_get(tests, end - 1)))
        first--;
    const json_t *test = json_array_get(tests, first);
    json_t *folded = end - first < LEAST_FOLDED
                         ? NULL
                         : json_pack("{s:o, s:s, s:s}", "id",
                                     json_sprintf("%s and %zu more", uetd_json_text(test, "id"),
                                                  end - first - 1),
                                     "verdict", uetd_json_text(test, "verdict"), "reason",
                                     uetd_json_text(test, "reason"));
    if (folded)
        uetd_print_details(printer, folded);
    for (size_t i = first; !folded && i < end; i++)
        uetd_print_details(printer, json_array_get(tests, i));
    json_decref(folded);
}

/* A skipped test waits for the end of its row. */
void uetd_print_text_test(const struct uetd_printer *printer, const json_t *tests, size_t number)
{
    const json_t *test = json_array_get(tests, number - 1);
    if (number > 1 && !skipped_alike(json_array_get(tests, number - 2), test))
        print_skipped(printer, tests, number - 1);
    if (!is_quiet(test) && !is_skipped(test))
        uetd_print_details(printer, test);
}

bool uetd_print_waits_for_causes(enum uetd_format format, const json_t *results)
{
    return format == UETD_FORMAT_TEXT &&
           (uetd_json_is(results, "command", "run") || uetd_json_is(results, "command", "check"));
}

void uetd_print_opening(struct uetd_printer *printer, const json_t *results)
{
    const json_t *tests = json_object_get(results, "tests");
    const json_t *test;
    size_t shown = 0;
    uetd_print_causes(printer, results);
    UETD_JSON_EACH (test, tests) {
        uetd_print_text_test(printer, tests, test_index + 1);
        shown += !is_quiet(test);
    }
    printer->repeats_causes = shown > TESTS_ON_A_SCREEN && isatty(fileno(printer->stream));
}

static bool same_gap(const json_t *a, const json_t *b)
{
    return is_quiet(b) && uetd_results_verdict(a) == uetd_results_verdict(b) &&
           strcmp(uetd_json_text(a, "reason"), uetd_json_text(b, "reason")) == 0;
}

/* One line for all the rules that lacked evidence as this one did, if it is the first of them. */
static void print_gap(const struct uetd_printer *printer, const json_t *tests, const json_t *first)
{
    char ids[UETD_RULE_LIST_TEXT] = "";
    const json_t *test;
    UETD_JSON_EACH (test, tests) {
        if (!same_gap(first, test))
            continue;
        if (!*ids && test != first)
            return;
        uetd_text_append(ids, sizeof ids, " %s", uetd_json_text(test, "id"));
    }
    uetd_print_line(
        printer, "%s%s: %s",
        uetd_results_verdict(first) == UETD_VERDICT_SKIP ? "SKIP" : "note: checked in part:", ids,
        uetd_json_text(first, "reason"));
}

static void print_quiet_rules(const struct uetd_printer *printer, const json_t *tests)
{
    uint64_t rules = 0;
    uint64_t occasions = 0;
    const json_t *test;
    UETD_JSON_EACH (test, tests) {
        if (!is_quiet(test))
            continue;
        if (*uetd_json_text(test, "reason"))
            print_gap(printer, tests, test);
        if (uetd_results_verdict(test) == UETD_VERDICT_PASS) {
            rules++;
            occasions +=
                uetd_json_count(json_array_get(json_object_get(test, "coverage"), 0), "occasions");
        }
    }
    if (rules)
        uetd_print_line(printer, "Rules that held: %" PRIu64 "; their occasions: %" PRIu64, rules,
                        occasions);
}

static void add_figure(char *line, size_t size, uint64_t count, const char *what)
{
    if (count)
        uetd_text_append(line, size, "%s%" PRIu64 " %s", *line ? ", " : "", count, what);
}

void uetd_print_text_end(const struct uetd_printer *printer, const json_t *results)
{
    const json_t *tests = json_object_get(results, "tests");
    print_skipped(printer, tests, json_array_size(tests));
    print_quiet_rules(printer, tests);
    if (json_object_get(results, "packets"))
        uetd_print_line(printer, "UET packets: %" PRIu64 "; request messages: %" PRIu64,
                        uetd_json_count(results, "packets"), uetd_json_count(results, "messages"));
    char span[UETD_TIME_TEXT];
    if (json_object_get(results, "simulated_ns"))
        uetd_print_line(printer, "Simulated time: %s",
                        uetd_format_time(uetd_json_count(results, "simulated_ns"), span));
    uetd_print_skips(printer, results);
    uetd_print_remarks(printer, results);
    if (printer->repeats_causes)
        uetd_print_causes(printer, results);
    /* Noughts would only bury the error that follows. */
    if (!json_array_size(tests) && !uetd_results_complete(results))
        return;
    uetd_print_line(printer, "%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " skipped",
                    uetd_results_count(results, UETD_VERDICT_PASS),
                    uetd_results_count(results, UETD_VERDICT_FAIL),
                    uetd_results_count(results, UETD_VERDICT_SKIP));
    char line[256] = "";
    add_figure(line, sizeof line, uetd_results_count(results, UETD_VERDICT_WARN), "with warnings");
    add_figure(line, sizeof line, uetd_results_count(results, UETD_VERDICT_INCONCLUSIVE),
               "inconclusive");
    add_figure(line, sizeof line, uetd_count_blocked(tests), "of the skipped tests blocked");
    add_figure(line, sizeof line, uetd_json_count(results, "expected_failures"),
               "of the failures expected");
    add_figure(line, sizeof line, json_array_size(json_object_get(results, "unexpected_passes")),
               "unexpectedly passing");
    if (*line)
        uetd_print_line(printer, "%s", line);
    const json_t *certification = json_object_get(results, "certification");
    if (certification)
        uetd_print_line(printer, "Certification for %s: %s",
                        uetd_json_text(certification, "profile"),
                        uetd_json_text(certification, "verdict"));
}
