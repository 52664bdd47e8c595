/* TAP 12, which both prove and automake read. The plan comes last, so a killed run has none. */
#include "report/format/print.h"

#include "report/causes/causes.h"

static struct uetd_printer as_comments(const struct uetd_printer *printer)
{
    return (struct uetd_printer){printer->stream, printer->folder, "# ",
                                 UETD_QUOTE_LINE, false,           false};
}

static void print_part(FILE *stream, const char *lead, const char *text)
{
    fputs(lead, stream);
    uetd_foreign_print(stream, text ? text : "", UETD_QUOTE_TAP);
}

void uetd_print_tap_test(const struct uetd_printer *printer, const struct uetd_test_record *test,
                         size_t number)
{
    FILE *stream = printer->stream;
    enum uetd_verdict verdict = test->verdict;
    bool ok = verdict != UETD_VERDICT_FAIL && verdict != UETD_VERDICT_INCONCLUSIVE;
    fprintf(stream, "%sok %zu", ok ? "" : "not ", number);
    print_part(stream, " - ", test->id);
    if (verdict == UETD_VERDICT_INCONCLUSIVE)
        print_part(stream, " is inconclusive: ", test->reason);
    else if (verdict == UETD_VERDICT_SKIP)
        print_part(stream, " # SKIP ", test->reason);
    else if (test->expected_failure)
        print_part(stream, " # TODO ", test->expected_failure);
    else if (test->unexpected_pass)
        print_part(stream, " # TODO ", test->unexpected_pass);
    fputc('\n', stream);
    struct uetd_printer comments = as_comments(printer);
    if (verdict != UETD_VERDICT_PASS && verdict != UETD_VERDICT_SKIP)
        uetd_print_details(&comments, test);
}

void uetd_print_tap_end(const struct uetd_printer *printer, const struct uetd_results *results)
{
    struct uetd_printer comments = as_comments(printer);
    size_t count = results->tests.count;
    uetd_print_causes(&comments, results);
    uetd_print_remarks(&comments, results);
    const struct uetd_certification *certification = results->certification;
    if (certification) {
        count++;
        fprintf(printer->stream, "%sok %zu - certification for %s: %s\n",
                certification->verdict == UETD_CONFORMANCE_CONFORMS ? "" : "not ", count,
                uetd_target_names[certification->target],
                uetd_conformance_names[certification->verdict]);
    }
    /* A plan of "1..0" would read as a success. */
    if (!results->complete)
        fputs("Bail out! the run did not finish\n", printer->stream);
    else if (!count)
        fputs("Bail out! nothing could be judged\n", printer->stream);
    else if (uetd_results_judged(results) && uetd_results_lack_message(results))
        fputs("Bail out! no message was completed\n", printer->stream);
    else
        fprintf(printer->stream, "1..%zu\n", count);
}
