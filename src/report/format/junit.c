/* JUnit XML, in the subset that Jenkins and GitLab both read. */
#include "report/certify.h"

#include <inttypes.h>
#include <string.h>

static void print_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    uetd_foreign_print(stream, value, UETD_QUOTE_XML);
    fputc('"', stream);
}

/* The element that carries the verdict. An expected failure must not turn a build red. */
static const char *element_of(const json_t *test)
{
    static const char *const elements[] = {"system-out", "failure", "system-out", "skipped",
                                           "error"};
    return json_object_get(test, "expected_failure") ? "skipped"
                                                     : elements[uetd_results_verdict(test)];
}

static void describe(const json_t *test, char *text, size_t size)
{
    const json_t *finding;
    if (json_object_get(test, "expected_failure")) {
        snprintf(text, size, "expected failure: %s", uetd_json_text(test, "expected_failure"));
        return;
    }
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        if (strcmp(uetd_json_text(finding, "severity"), "fail") == 0) {
            snprintf(text, size, "%s: %s", uetd_json_text(finding, "rule"),
                     uetd_json_text(finding, "message"));
            return;
        }
    }
    snprintf(text, size, "%s%s",
             uetd_results_verdict(test) == UETD_VERDICT_INCONCLUSIVE ? "inconclusive: " : "",
             uetd_json_text(test, "reason"));
}

static void print_case(const struct uetd_printer *printer, const json_t *test)
{
    FILE *stream = printer->stream;
    const char *id = uetd_json_text(test, "id");
    const char *element = element_of(test);
    char text[2 * UETD_MESSAGE_TEXT];
    snprintf(text, sizeof text, "uetdrill.%.*s", (int)strcspn(id, strchr(id, '/') ? "/" : "-"), id);
    fputs("    <testcase", stream);
    print_attribute(stream, "classname", text);
    print_attribute(stream, "name", id);
    fprintf(stream, ">\n      <%s", element);
    if (strcmp(element, "system-out") != 0) {
        describe(test, text, sizeof text);
        print_attribute(stream, "message", text);
    }
    fputc('>', stream);
    uetd_print_details(printer, test);
    fprintf(stream, "</%s>\n    </testcase>\n", element);
}

static void print_certification(const struct uetd_printer *printer, const json_t *results,
                                const char *element)
{
    const json_t *certification = json_object_get(results, "certification");
    FILE *stream = printer->stream;
    fputs("    <testcase classname=\"uetdrill.certification\"", stream);
    print_attribute(stream, "name", uetd_json_text(certification, "profile"));
    fprintf(stream, ">\n      <%s", element);
    if (strcmp(element, "system-out") != 0)
        print_attribute(stream, "message", uetd_json_text(certification, "verdict"));
    fputc('>', stream);
    uetd_print_obstacles(printer, results);
    fprintf(stream, "</%s>\n    </testcase>\n", element);
}

bool uetd_print_junit(FILE *stream, const json_t *results)
{
    const struct uetd_printer printer = {stream, NULL, "", UETD_QUOTE_XML, false, false};
    const json_t *tests = json_object_get(results, "tests");
    uint64_t expected = uetd_json_count(results, "expected_failures");
    uint64_t errors = uetd_results_count(results, UETD_VERDICT_INCONCLUSIVE);
    /* Readers of JUnit see no exit status, so a run that proves nothing is an error of its own. */
    bool empty = !uetd_results_judged(results) || uetd_results_lack_message(results);
    bool hollow = !uetd_results_complete(results) || (empty && !errors);
    const json_t *certification = json_object_get(results, "certification");
    bool fails = uetd_json_is(certification, "verdict", "fails");
    bool open = certification && !fails && !uetd_json_is(certification, "verdict", "conforms");
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"uetdrill\" tests=\"%zu\" failures=\"%" PRIu64
            "\" errors=\"%" PRIu64 "\" skipped=\"%" PRIu64 "\">\n",
            json_array_size(tests) + hollow + (certification != NULL),
            uetd_results_count(results, UETD_VERDICT_FAIL) - expected + fails,
            errors + hollow + open, uetd_results_count(results, UETD_VERDICT_SKIP) + expected);
    const json_t *test;
    UETD_JSON_EACH (test, tests)
        print_case(&printer, test);
    if (certification)
        print_certification(&printer, results, fails ? "failure" : open ? "error" : "system-out");
    if (hollow)
        fprintf(stream,
                "    <testcase classname=\"uetdrill\" name=\"whole run\">\n"
                "      <error message=\"%s\"/>\n    </testcase>\n",
                uetd_results_complete(results) ? "nothing could be judged"
                                               : "the run did not finish");
    fputs("    <system-out>", stream);
    uetd_print_remarks(&printer, results);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", stream);
    return !ferror(stream);
}
