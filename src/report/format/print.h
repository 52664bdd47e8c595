/* The formats. Text and TAP are printed test by test; JSON and JUnit need all the results. */
#ifndef UETD_REPORT_FORMAT_PRINT_H
#define UETD_REPORT_FORMAT_PRINT_H

#include "base/foreign.h"
#include "report/results.h"

enum {
    UETD_LINE_TEXT = 2 * PATH_MAX,
    UETD_FINDINGS_SHOWN = 5,
    UETD_RULE_LIST_TEXT = UETD_RULE_COUNT * sizeof " SWITCH-000" /* holds the id of every rule */
};

struct uetd_printer {
    FILE *stream;
    const char *folder; /* of the captures, or NULL */
    const char *margin; /* starts every line of text */
    enum uetd_quoting quoting;
    bool colour;
    bool repeats_causes; /* at the end, since the opening lacked some or is out of sight */
};

/* For text on this stream: colour only on a terminal, and never with NO_COLOR. */
struct uetd_printer uetd_printer_for(FILE *stream, const char *folder);

/* Each of the tests in turn, and then the tallied results. False if output was lost. */
void uetd_print_test(const struct uetd_printer *printer, enum uetd_format format,
                     const struct uetd_results *results, size_t index);
UETD_MUST_USE bool uetd_print_end(const struct uetd_printer *printer, enum uetd_format format,
                                  const struct uetd_results *results);

/*
 * The text of `run` and `check` opens with the causes, so its tests wait until those are known.
 * The opening has the causes of tallied results, and all their tests so far.
 */
bool uetd_print_waits_for_causes(enum uetd_format format, const struct uetd_results *results);
void uetd_print_opening(struct uetd_printer *printer, const struct uetd_results *results);

/* One line; all of its text is taken as foreign. */
UETD_PRINTF(2, 3) void uetd_print_line(const struct uetd_printer *printer, const char *format, ...);

/* A line such as "rules: A B and 3 more", with at most so many ids. Nothing if there are none. */
void uetd_print_ids(const struct uetd_printer *printer, const char *label,
                    const struct uetd_texts *ids, size_t most);

/* Adds "3 warned" to a list with commas, unless the count is 0. */
void uetd_append_count(char *text, size_t size, uint64_t count, const char *what);

/* "MUST, grade A". A script's own rule has no grade. */
void uetd_rule_weight_text(const struct uetd_rule_record *shown, char *text, size_t size);

/* "frame 7", "after frame 6", or "" for a finding that came before any frame. */
void uetd_finding_place_text(const struct uetd_finding_record *finding, char *text, size_t size);

/* The first few findings under a rule, failures before warnings. Returns how many. */
size_t uetd_findings_shown(const struct uetd_test_record *test, const char *rule,
                           const struct uetd_finding_record *shown[UETD_FINDINGS_SHOWN]);

/* Why tallied results decide nothing, as a sentence; false if they do decide. */
bool uetd_results_are_hollow(const struct uetd_results *results, char *text, size_t size);

/* The findings of a test, why it has its verdict, and how to repeat it. */
void uetd_print_details(const struct uetd_printer *printer, const struct uetd_test_record *test);

/* Notes on the whole run, unexpected passes, and why the results decide nothing if they do not. */
void uetd_print_remarks(const struct uetd_printer *printer, const struct uetd_results *results);

void uetd_print_text_test(const struct uetd_printer *printer, const struct uetd_results *results,
                          size_t index);
void uetd_print_text_end(const struct uetd_printer *printer, const struct uetd_results *results);

void uetd_print_tap_test(const struct uetd_printer *printer, const struct uetd_test_record *test,
                         size_t number);
void uetd_print_tap_end(const struct uetd_printer *printer, const struct uetd_results *results);

/* False if the output is not whole. */
UETD_MUST_USE bool uetd_print_junit(FILE *stream, const struct uetd_results *results);

#endif
