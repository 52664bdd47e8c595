/* What the formats share. */
#include "report/format/print.h"

#include "base/text.h"
#include "os/progress.h"
#include "report/certify.h"
#include "report/store/stored.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct uetd_printer uetd_printer_for(FILE *stream, const char *folder)
{
    const char *no_colour = getenv("NO_COLOR");
    bool colour = uetd_is_capable_terminal(stream) && !(no_colour && *no_colour);
    return (struct uetd_printer){stream, folder, "", UETD_QUOTE_LINE, colour, false};
}

void uetd_print_line(const struct uetd_printer *printer, const char *format, ...)
{
    char line[UETD_LINE_TEXT];
    UETD_FORMAT(line, sizeof line, format);
    fputs(printer->margin, printer->stream);
    uetd_foreign_print(printer->stream, line, printer->quoting);
    fputc('\n', printer->stream);
}

void uetd_print_ids(const struct uetd_printer *printer, const char *label,
                    const struct uetd_texts *ids, size_t most)
{
    char text[UETD_RULE_LIST_TEXT] = "";
    for (size_t i = 0; i < UETD_MIN(ids->count, most); i++)
        uetd_text_append(text, sizeof text, " %s", ids->items[i]);
    if (ids->count > most)
        uetd_text_append(text, sizeof text, " and %zu more", ids->count - most);
    if (ids->count)
        uetd_print_line(printer, "%s:%s", label, text);
}

void uetd_append_count(char *text, size_t size, uint64_t count, const char *what)
{
    if (count)
        uetd_text_append(text, size, "%s%" PRIu64 " %s", *text ? ", " : "", count, what);
}

void uetd_rule_weight_text(const struct uetd_rule_record *shown, char *text, size_t size)
{
    struct uetd_rule rule = uetd_rule_record_rule(shown);
    snprintf(text, size, "%s", uetd_level_name(rule.level));
    if (shown->id < UETD_RULE_COUNT)
        uetd_text_append(text, size, ", grade %s", uetd_grade_name(rule.grade));
}

void uetd_finding_place_text(const struct uetd_finding_record *finding, char *text, size_t size)
{
    *text = '\0';
    if (uetd_finding_place(finding))
        snprintf(text, size, "%sframe %" PRIu64, finding->frame ? "" : "after ",
                 uetd_finding_place(finding));
}

size_t uetd_findings_shown(const struct uetd_test_record *test, const char *rule,
                           const struct uetd_finding_record *shown[UETD_FINDINGS_SHOWN])
{
    static const enum uetd_verdict order[] = {UETD_VERDICT_FAIL, UETD_VERDICT_WARN};
    size_t count = 0;
    for (size_t i = 0; i < UETD_COUNT(order); i++)
        UETD_EACH (finding, test->findings)
            if (count < UETD_FINDINGS_SHOWN && finding->severity == order[i] &&
                strcmp(finding->rule, rule) == 0)
                shown[count++] = finding;
    return count;
}

bool uetd_results_are_hollow(const struct uetd_results *results, char *text, size_t size)
{
    if (!results->complete)
        snprintf(text, size, "The run did not finish: these results are incomplete.");
    else if (!uetd_results_judged(results))
        snprintf(text, size, "Nothing could be judged.");
    else if (uetd_results_lack_message(results))
        snprintf(text, size,
                 "No message was completed, so this run shows next to nothing. To test more: %s.",
                 results->skips.count ? results->skips.items[0].remedy
                                      : "see why the tests were skipped");
    else
        return false;
    return true;
}

/* "FAIL id  what". */
static void print_heading(const struct uetd_printer *printer, enum uetd_verdict verdict,
                          const struct uetd_test_record *test, const char *what)
{
    static const char *const labels[] = {"PASS", "FAIL", "WARN", "SKIP", "INCONCLUSIVE"};
    static const char *const colours[] = {"32", "1;31", "33", "36", "35"};
    bool expected = verdict == UETD_VERDICT_FAIL && test->expected_failure;
    const char *label = expected ? "XFAIL" : labels[verdict];
    char margin[64];
    if (printer->colour)
        snprintf(margin, sizeof margin, "%s\033[%sm%s\033[0m ", printer->margin, colours[verdict],
                 label);
    else
        snprintf(margin, sizeof margin, "%s%s ", printer->margin, label);
    struct uetd_printer labelled = *printer;
    labelled.margin = margin;
    const char *id = test->id;
    size_t length = strlen(id);
    /* In `check` the test is the rule, whose id need not be said twice. */
    if (strncmp(what, id, length) == 0 && strncmp(what + length, " (", 2) == 0)
        uetd_print_line(&labelled, "%s", what);
    else
        uetd_print_line(&labelled, "%s%s%s", id, *what ? "  " : "", what);
}

/* Link verdicts say what they rest on, since a cable shows little of that layer. */
static bool is_of_link(const struct uetd_rule_record *shown)
{
    return fnmatch("@(LLR|CBFC|NEG|PFC)-*", shown->rule, FNM_EXTMATCH) == 0;
}

static void print_breach(const struct uetd_printer *printer, const struct uetd_test_record *test,
                         const struct uetd_rule_record *shown)
{
    char part[UETD_MESSAGE_TEXT];
    char what[UETD_LINE_TEXT];
    uetd_rule_weight_text(shown, part, sizeof part);
    snprintf(what, sizeof what, "%s (%s): %s", shown->rule, part,
             uetd_rule_record_rule(shown).text);
    print_heading(printer, shown->verdict, test, what);
    const struct uetd_finding_record *findings[UETD_FINDINGS_SHOWN];
    size_t count = uetd_findings_shown(test, shown->rule, findings);
    for (size_t i = 0; i < count; i++) {
        uetd_finding_place_text(findings[i], part, sizeof part);
        uetd_print_line(printer, "  %s%s%s", part, *part ? ": " : "", findings[i]->message);
    }
    if (shown->breaches > count)
        uetd_print_line(printer, "  and %" PRIu64 " more", shown->breaches - count);
    if (shown->occasions > 1 && shown->occasions >= shown->breaches)
        uetd_print_line(printer, "  broken on %" PRIu64 " of %" PRIu64 " occasions",
                        shown->breaches, shown->occasions);
    if (is_of_link(shown))
        uetd_print_line(printer, "  evidence: %s", uetd_evidence_names[shown->evidence]);
}

/* Whether any rule had this verdict. */
static bool print_breaches(const struct uetd_printer *printer, const struct uetd_test_record *test,
                           enum uetd_verdict verdict)
{
    bool any = false;
    UETD_EACH (shown, test->coverage) {
        if (shown->verdict == verdict) {
            print_breach(printer, test, shown);
            any = true;
        }
    }
    return any;
}

/* "title [SES-021 x3, SES-033 x1]": how often each rule that it covers was put to the test. */
static void print_pass(const struct uetd_printer *printer, const struct uetd_test_record *test)
{
    char rules[PATH_MAX] = "";
    char what[UETD_LINE_TEXT];
    UETD_EACH (id, test->rules) {
        const struct uetd_rule_record *shown = uetd_test_record_rule(test, *id);
        if (!shown)
            continue;
        uetd_text_append(rules, sizeof rules, "%s%s x%" PRIu64, *rules ? ", " : "", *id,
                         shown->occasions);
        if (is_of_link(shown))
            uetd_text_append(rules, sizeof rules, " %s", uetd_evidence_names[shown->evidence]);
    }
    snprintf(what, sizeof what, "%s", test->title ? test->title : "");
    if (*rules)
        uetd_text_append(what, sizeof what, "%s[%s]", *what ? " " : "", rules);
    print_heading(printer, UETD_VERDICT_PASS, test, what);
}

static void print_reproducer(const struct uetd_printer *printer, const char *text)
{
    for (const char *label = "script:"; *text; label = "") {
        size_t length = strcspn(text, "\n");
        uetd_print_line(printer, "  %-9s%.*s", label, (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void print_row(const struct uetd_printer *printer, const char *label, const char *text)
{
    if (text && *text)
        uetd_print_line(printer, "  %-9s%s", label, text);
}

void uetd_print_details(const struct uetd_printer *printer, const struct uetd_test_record *test)
{
    if (test->verdict == UETD_VERDICT_PASS) {
        print_pass(printer, test);
        return;
    }
    bool failed = print_breaches(printer, test, UETD_VERDICT_FAIL);
    bool warned = print_breaches(printer, test, UETD_VERDICT_WARN);
    if (failed || (warned && test->verdict == UETD_VERDICT_WARN))
        print_row(printer, "reason:", test->reason);
    else
        print_heading(printer, test->verdict, test, test->reason ? test->reason : "");
    if (test->verdict == UETD_VERDICT_SKIP)
        return;
    UETD_EACH (note, test->remarks.notes)
        print_row(printer, "note:", *note);
    print_row(printer, "known:", test->expected_failure);
    /* That of a capture is the command that has just been typed. */
    if (printer->quoting == UETD_QUOTE_XML || test->capture || !uetd_test_record_is_rule(test))
        print_row(printer, "again:", test->again);
    if (test->capture && printer->folder)
        uetd_print_line(printer, "  capture: %s/%s", printer->folder, test->capture);
    else
        print_row(printer, "capture:", test->capture);
    if (test->verdict == UETD_VERDICT_FAIL && test->reproducer)
        print_reproducer(printer, test->reproducer);
}

void uetd_print_remarks(const struct uetd_printer *printer, const struct uetd_results *results)
{
    char hollow[2 * UETD_MESSAGE_TEXT];
    UETD_EACH (note, results->remarks.notes)
        uetd_print_line(printer, "note: %s", *note);
    UETD_EACH (pass, results->unexpected_passes)
        uetd_print_line(printer, "XPASS %s  unexpected pass; line %" PRIu64 " expects failure: %s",
                        pass->pattern, pass->line, pass->reason);
    uetd_print_obstacles(printer, results);
    if (uetd_results_are_hollow(results, hollow, sizeof hollow))
        uetd_print_line(printer, "%s", hollow);
}

void uetd_print_test(const struct uetd_printer *printer, enum uetd_format format,
                     const struct uetd_results *results, size_t index)
{
    if (format == UETD_FORMAT_TEXT)
        uetd_print_text_test(printer, results, index);
    else if (format == UETD_FORMAT_TAP)
        uetd_print_tap_test(printer, &results->tests.items[index], index + 1);
}

bool uetd_print_end(const struct uetd_printer *printer, enum uetd_format format,
                    const struct uetd_results *results)
{
    if (format == UETD_FORMAT_JSON)
        return uetd_results_print_json(printer->stream, results);
    if (format == UETD_FORMAT_JUNIT)
        return uetd_print_junit(printer->stream, results);
    if (format == UETD_FORMAT_TAP)
        uetd_print_tap_end(printer, results);
    else
        uetd_print_text_end(printer, results);
    return !ferror(printer->stream);
}
