/* What the formats share. */
#include "report/format/print.h"

#include "base/text.h"
#include "report/causes/skips.h"
#include "report/certify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_TEXT = 2 * PATH_MAX,
    FINDINGS_SHOWN = 5, /* per rule */
    REAL_DIGITS = 15,
};

struct uetd_printer uetd_printer_for(FILE *stream, const char *folder)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool colour = isatty(fileno(stream)) && !(no_colour && *no_colour) &&
                  !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct uetd_printer){stream, folder, "", UETD_QUOTE_LINE, colour, false};
}

void uetd_print_line(const struct uetd_printer *printer, const char *format, ...)
{
    char line[LINE_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs(printer->margin, printer->stream);
    uetd_foreign_print(printer->stream, line, printer->quoting);
    fputc('\n', printer->stream);
}

/* "FAIL id  what". */
static void print_heading(const struct uetd_printer *printer, enum uetd_verdict verdict,
                          const json_t *test, const char *what)
{
    static const char *const labels[] = {"PASS", "FAIL", "WARN", "SKIP", "INCONCLUSIVE"};
    static const char *const colours[] = {"32", "1;31", "33", "36", "35"};
    bool expected = verdict == UETD_VERDICT_FAIL && json_object_get(test, "expected_failure");
    const char *label = expected ? "XFAIL" : labels[verdict];
    char margin[64];
    if (printer->colour)
        snprintf(margin, sizeof margin, "%s\033[%sm%s\033[0m ", printer->margin, colours[verdict],
                 label);
    else
        snprintf(margin, sizeof margin, "%s%s ", printer->margin, label);
    struct uetd_printer labelled = *printer;
    labelled.margin = margin;
    const char *id = uetd_json_text(test, "id");
    size_t length = strlen(id);
    /* In `check` the test is the rule, whose id need not be said twice. */
    if (strncmp(what, id, length) == 0 && strncmp(what + length, " (", 2) == 0)
        uetd_print_line(&labelled, "%s", what);
    else
        uetd_print_line(&labelled, "%s%s%s", id, *what ? "  " : "", what);
}

static void describe_rule(const json_t *shown, char *text, size_t size)
{
    struct uetd_rule rule = uetd_results_rule(shown);
    if (uetd_rule_has_known_family(rule.id))
        snprintf(text, size, "%s (%s, grade %s): %s", rule.id, uetd_level_name(rule.level),
                 uetd_grade_name(rule.grade), rule.text);
    else
        snprintf(text, size, "%s (%s): %s", rule.id, uetd_level_name(rule.level), rule.text);
}

static uint64_t print_findings(const struct uetd_printer *printer, const json_t *test,
                               const json_t *shown, const char *severity, uint64_t printed)
{
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        if (printed == FINDINGS_SHOWN ||
            strcmp(uetd_json_text(finding, "rule"), uetd_json_text(shown, "rule")) != 0 ||
            strcmp(uetd_json_text(finding, "severity"), severity) != 0)
            continue;
        uint64_t frame = uetd_json_count(finding, "frame");
        if (frame)
            uetd_print_line(printer, "  frame %" PRIu64 ": %s", frame,
                            uetd_json_text(finding, "message"));
        else
            uetd_print_line(printer, "  %s", uetd_json_text(finding, "message"));
        printed++;
    }
    return printed;
}

/* Link verdicts say what they rest on, since a cable shows little of that layer. Else "". */
static const char *link_evidence(const json_t *shown)
{
    static const char *const families[] = {"LLR-", "CBFC-", "NEG-", "PFC-"};
    for (size_t i = 0; i < UETD_COUNT(families); i++)
        if (strncmp(uetd_json_text(shown, "rule"), families[i], strlen(families[i])) == 0)
            return uetd_json_text(shown, "evidence");
    return "";
}

static void print_breach(const struct uetd_printer *printer, const json_t *test,
                         const json_t *shown)
{
    char what[LINE_TEXT];
    describe_rule(shown, what, sizeof what);
    print_heading(printer, uetd_results_verdict(shown), test, what);
    uint64_t printed = print_findings(printer, test, shown, "fail", 0);
    printed = print_findings(printer, test, shown, "warn", printed);
    uint64_t breaches = uetd_json_count(shown, "breaches");
    uint64_t occasions = uetd_json_count(shown, "occasions");
    if (breaches > printed)
        uetd_print_line(printer, "  and %" PRIu64 " more", breaches - printed);
    if (occasions > 1 && occasions >= breaches)
        uetd_print_line(printer, "  broken on %" PRIu64 " of %" PRIu64 " occasions", breaches,
                        occasions);
    if (*link_evidence(shown))
        uetd_print_line(printer, "  evidence: %s", link_evidence(shown));
}

/* Whether any rule had this verdict. */
static bool print_breaches(const struct uetd_printer *printer, const json_t *test,
                           enum uetd_verdict verdict)
{
    bool any = false;
    const json_t *shown;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage")) {
        if (uetd_results_verdict(shown) == verdict) {
            print_breach(printer, test, shown);
            any = true;
        }
    }
    return any;
}

/* "title [SES-021 x3, SES-033 x1]": how often each rule that it covers was put to the test. */
static void describe_pass(const json_t *test, char *text, size_t size)
{
    const json_t *id;
    const json_t *shown;
    bool any = false;
    snprintf(text, size, "%s", uetd_json_text(test, "title"));
    UETD_JSON_EACH (id, json_object_get(test, "rules")) {
        UETD_JSON_EACH (shown, json_object_get(test, "coverage")) {
            if (!json_equal(id, json_object_get(shown, "rule")))
                continue;
            uetd_text_append(text, size, "%s%s x%" PRIu64,
                             any     ? ", "
                             : *text ? " ["
                                     : "[",
                             uetd_json_text(shown, "rule"), uetd_json_count(shown, "occasions"));
            if (*link_evidence(shown))
                uetd_text_append(text, size, " %s", link_evidence(shown));
            any = true;
        }
    }
    if (any)
        uetd_text_append(text, size, "]");
}

static void print_notes(const struct uetd_printer *printer, const json_t *object, const char *label)
{
    const json_t *note;
    UETD_JSON_EACH (note, json_object_get(object, "notes"))
        if (json_is_string(note))
            uetd_print_line(printer, "%s%s", label, json_string_value(note));
}

static void print_reproducer(const struct uetd_printer *printer, const char *text)
{
    for (const char *label = "script:"; *text; label = "") {
        size_t length = strcspn(text, "\n");
        uetd_print_line(printer, "  %-9s%.*s", label, (int)length, text);
        text += length + (text[length] != '\0');
    }
}

void uetd_print_details(const struct uetd_printer *printer, const json_t *test)
{
    enum uetd_verdict verdict = uetd_results_verdict(test);
    const char *reason = uetd_json_text(test, "reason");
    if (verdict == UETD_VERDICT_PASS) {
        char what[LINE_TEXT];
        describe_pass(test, what, sizeof what);
        print_heading(printer, verdict, test, what);
        return;
    }
    bool failed = print_breaches(printer, test, UETD_VERDICT_FAIL);
    bool warned = print_breaches(printer, test, UETD_VERDICT_WARN);
    if (!failed && !(warned && verdict == UETD_VERDICT_WARN))
        print_heading(printer, verdict, test, reason);
    else if (*reason)
        uetd_print_line(printer, "  reason:  %s", reason);
    if (verdict == UETD_VERDICT_SKIP)
        return;
    print_notes(printer, test, "  note:    ");
    if (*uetd_json_text(test, "expected_failure"))
        uetd_print_line(printer, "  known:   %s", uetd_json_text(test, "expected_failure"));
    if (*uetd_json_text(test, "again"))
        uetd_print_line(printer, "  again:   %s", uetd_json_text(test, "again"));
    if (*uetd_json_text(test, "capture"))
        uetd_print_line(printer, "  capture: %s%s%s", printer->folder ? printer->folder : "",
                        printer->folder ? "/" : "", uetd_json_text(test, "capture"));
    if (verdict == UETD_VERDICT_FAIL)
        print_reproducer(printer, uetd_json_text(test, "reproducer"));
}

void uetd_print_remarks(const struct uetd_printer *printer, const json_t *results)
{
    print_notes(printer, results, "note: ");
    const json_t *entry;
    UETD_JSON_EACH (entry, json_object_get(results, "unexpected_passes"))
        uetd_print_line(printer, "XPASS %s  unexpected pass; line %" PRIu64 " expects failure: %s",
                        uetd_json_text(entry, "pattern"), uetd_json_count(entry, "line"),
                        uetd_json_text(entry, "reason"));
    uetd_print_obstacles(printer, results);
    if (!uetd_results_complete(results))
        uetd_print_line(printer, "The run did not finish: these results are incomplete.");
    else if (!uetd_results_judged(results))
        uetd_print_line(printer, "Nothing could be judged.");
    else if (uetd_results_lack_message(results))
        uetd_print_line(printer, UETD_NO_MESSAGE_TEXT, uetd_first_remedy(results));
}

bool uetd_print_json(FILE *stream, const json_t *results)
{
    return json_dumpf(results, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(REAL_DIGITS)) == 0 &&
           fputc('\n', stream) != EOF;
}

void uetd_print_test(const struct uetd_printer *printer, enum uetd_format format,
                     const json_t *tests, size_t number)
{
    if (format == UETD_FORMAT_TEXT)
        uetd_print_text_test(printer, tests, number);
    else if (format == UETD_FORMAT_TAP)
        uetd_print_tap_test(printer, json_array_get(tests, number - 1), number);
}

bool uetd_print_end(const struct uetd_printer *printer, enum uetd_format format,
                    const json_t *results)
{
    if (format == UETD_FORMAT_JSON)
        return uetd_print_json(printer->stream, results);
    if (format == UETD_FORMAT_JUNIT)
        return uetd_print_junit(printer->stream, results);
    (format == UETD_FORMAT_TAP ? uetd_print_tap_end : uetd_print_text_end)(printer, results);
    return !ferror(printer->stream);
}
