/* The formats. Text and TAP are printed test by test; JSON and JUnit need all the results. */
#ifndef UETD_REPORT_FORMAT_PRINT_H
#define UETD_REPORT_FORMAT_PRINT_H

#include "report/results.h"

enum {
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

/* Each of the tests in turn, counted from 1, and then the tallied results. False if output was
 * lost. */
void uetd_print_test(const struct uetd_printer *printer, enum uetd_format format,
                     const json_t *tests, size_t number);
UETD_MUST_USE bool uetd_print_end(const struct uetd_printer *printer, enum uetd_format format,
                                  const json_t *results);

/*
 * The text of `run` and `check` opens with the causes, so its tests wait until those are known.
 * The opening has the causes of tallied results, and all their tests so far.
 */
bool uetd_print_waits_for_causes(enum uetd_format format, const json_t *results);
void uetd_print_opening(struct uetd_printer *printer, const json_t *results);

/* One line; all of its text is taken as foreign. */
UETD_PRINTF(2, 3) void uetd_print_line(const struct uetd_printer *printer, const char *format, ...);

/* The findings of a test, why it has its verdict, and how to repeat it. */
void uetd_print_details(const struct uetd_printer *printer, const json_t *test);

/* Notes on the whole run, unexpected passes, and why the results decide nothing if they do not. */
void uetd_print_remarks(const struct uetd_printer *printer, const json_t *results);

void uetd_print_text_test(const struct uetd_printer *printer, const json_t *tests, size_t number);
void uetd_print_text_end(const struct uetd_printer *printer, const json_t *results);

void uetd_print_tap_test(const struct uetd_printer *printer, const json_t *test, size_t number);
void uetd_print_tap_end(const struct uetd_printer *printer, const json_t *results);

/* Both are false if the output is not whole. */
UETD_MUST_USE bool uetd_print_json(FILE *stream, const json_t *results);
UETD_MUST_USE bool uetd_print_junit(FILE *stream, const json_t *results);

#endif
