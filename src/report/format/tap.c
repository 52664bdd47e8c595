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
    uetd_foreign_print(stream, text, UETD_QUOTE_TAP);
}

void uetd_print_tap_test(const struct uetd_printer *printer, const json_t *test, size_t number)
{
    FILE *stream = printer->stream;
    enum uetd_verdict verdict = uetd_results_verdict(test);
    bool ok = verdict != UETD_VERDICT_FAIL && verdict != UETD_VERDICT_INCONCLUSIVE;
    fprintf(stream, "%sok %zu", ok ? "" : "not ", number);
    print_part(stream, " - ", uetd_json_text(test, "id"));
    if (verdict == UETD_VERDICT_INCONCLUSIVE)
        print_part(stream, " is inconclusive: ", uetd_json_text(test, "reason"));
    else if (verdict == UETD_VERDICT_SKIP)
        print_part(stream, " # SKIP ", uetd_json_text(test, "reason"));
    else if (json_object_get(test, "expected_failure"))
        print_part(stream, " # TODO ", uetd_json_text(test, "expected_failure"));
    else if (json_object_get(test, "unexpected_pass"))
        print_part(stream, " # TODO ", uetd_json_text(test, "unexpected_pass"));
    fputc('\n', stream);
    struct uetd_printer comments = as_comments(printer);
    if (verdict != UETD_VERDICT_PASS && verdict != UETD_VERDICT_SKIP)
        uetd_print_details(&comments, test);
}

void uetd_print_tap_end(const struct uetd_printer *printer, const json_t *results)
{
    struct uetd_printer comments = as_comments(printer);
    size_t count = json_array_size(json_object_get(results, "tests"));
    uetd_print_causes(&comments, results);
    uetd_print_remarks(&comments, results);
    const json_t *certification = json_object_get(results, "certification");
    if (certification) {
        fprintf(printer->stream, "%sok %zu",
                uetd_json_is(certification, "verdict", "conforms") ? "" : "not ", ++count);
        print_part(printer->stream, " - certification for ",
                   uetd_json_text(certification, "profile"));
        print_part(printer->stream, ": ", uetd_json_text(certification, "verdict"));
        fputc('\n', printer->stream);
    }
    /* A plan of "1..0" would read as a success. */
    if (!uetd_results_complete(results))
        fputs("Bail out! the run did not finish\n", printer->stream);
    else if (!count)
        fputs("Bail out! nothing could be judged\n", printer->stream);
    else if (uetd_results_judged(results) && uetd_results_lack_message(results))
        fputs("Bail out! no message was completed\n", printer->stream);
    else
        fprintf(printer->stream, "1..%zu\n", count);
}
