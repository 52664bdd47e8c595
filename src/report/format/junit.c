/* JUnit XML, in the subset that Jenkins and GitLab both read. */
#include "report/certify.h"

#include <string.h>

static void print_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    uetd_foreign_print(stream, value, UETD_QUOTE_XML);
    fputc('"', stream);
}

/* The element of a case that carries its verdict. */
enum junit_outcome {
    JUNIT_PASSED,
    JUNIT_FAILURE,
    JUNIT_ERROR,
    JUNIT_SKIPPED,
    JUNIT_OUTCOMES
};

static const char *const elements[] = {"system-out", "failure", "error", "skipped"};

/* An expected failure must not turn a build red. */
static enum junit_outcome outcome_of(const struct uetd_test_record *test)
{
    if (test->expected_failure || test->verdict == UETD_VERDICT_SKIP)
        return JUNIT_SKIPPED;
    if (test->verdict == UETD_VERDICT_FAIL)
        return JUNIT_FAILURE;
    return test->verdict == UETD_VERDICT_INCONCLUSIVE ? JUNIT_ERROR : JUNIT_PASSED;
}

static enum junit_outcome outcome_of_certification(const struct uetd_certification *certification)
{
    if (certification->verdict == UETD_CONFORMANCE_FAILS)
        return JUNIT_FAILURE;
    return certification->verdict == UETD_CONFORMANCE_CONFORMS ? JUNIT_PASSED : JUNIT_ERROR;
}

static void describe(const struct uetd_test_record *test, char *text, size_t size)
{
    if (test->expected_failure) {
        snprintf(text, size, "expected failure: %s", test->expected_failure);
        return;
    }
    UETD_EACH (finding, test->findings) {
        if (finding->severity == UETD_VERDICT_FAIL) {
            snprintf(text, size, "%s: %s", finding->rule, finding->message);
            return;
        }
    }
    snprintf(text, size, "%s%s", test->verdict == UETD_VERDICT_INCONCLUSIVE ? "inconclusive: " : "",
             test->reason ? test->reason : "");
}

static void begin_case(FILE *stream, const char *class_name, const char *name,
                       enum junit_outcome outcome, const char *message)
{
    fputs("    <testcase", stream);
    print_attribute(stream, "classname", class_name);
    print_attribute(stream, "name", name);
    fprintf(stream, ">\n      <%s", elements[outcome]);
    if (outcome != JUNIT_PASSED)
        print_attribute(stream, "message", message);
    fputc('>', stream);
}

static void end_case(FILE *stream, enum junit_outcome outcome)
{
    fprintf(stream, "</%s>\n    </testcase>\n", elements[outcome]);
}

static void print_case(const struct uetd_printer *printer, const struct uetd_test_record *test)
{
    char class_name[UETD_MESSAGE_TEXT];
    char message[2 * UETD_MESSAGE_TEXT];
    size_t length = strcspn(test->id, strchr(test->id, '/') ? "/" : "-");
    snprintf(class_name, sizeof class_name, "uetdrill.%.*s", (int)length, test->id);
    describe(test, message, sizeof message);
    begin_case(printer->stream, class_name, test->id, outcome_of(test), message);
    uetd_print_details(printer, test);
    end_case(printer->stream, outcome_of(test));
}

static void print_certification(const struct uetd_printer *printer,
                                const struct uetd_results *results)
{
    const struct uetd_certification *certification = results->certification;
    enum junit_outcome outcome = outcome_of_certification(certification);
    begin_case(printer->stream, "uetdrill.certification", uetd_target_names[certification->target],
               outcome, uetd_conformance_names[certification->verdict]);
    uetd_print_obstacles(printer, results);
    end_case(printer->stream, outcome);
}

bool uetd_print_junit(FILE *stream, const struct uetd_results *results)
{
    const struct uetd_printer printer = {stream, NULL, "", UETD_QUOTE_XML, false, false};
    size_t counts[JUNIT_OUTCOMES] = {0};
    char why[2 * UETD_MESSAGE_TEXT];
    UETD_EACH (test, results->tests)
        counts[outcome_of(test)]++;
    /* Readers of JUnit see no exit status, so a run that proves nothing is an error of its own. */
    bool hollow = uetd_results_are_hollow(results, why, sizeof why) &&
                  (!results->complete || !counts[JUNIT_ERROR]);
    counts[JUNIT_ERROR] += hollow;
    if (results->certification)
        counts[outcome_of_certification(results->certification)]++;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"uetdrill\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
            "skipped=\"%zu\">\n",
            results->tests.count + hollow + (results->certification != NULL), counts[JUNIT_FAILURE],
            counts[JUNIT_ERROR], counts[JUNIT_SKIPPED]);
    UETD_EACH (test, results->tests)
        print_case(&printer, test);
    if (results->certification)
        print_certification(&printer, results);
    if (hollow) {
        begin_case(stream, "uetdrill", "whole run", JUNIT_ERROR,
                   results->complete ? "nothing could be judged" : "the run did not finish");
        end_case(stream, JUNIT_ERROR);
    }
    fputs("    <system-out>", stream);
    uetd_print_remarks(&printer, results);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", stream);
    return !ferror(stream);
}
