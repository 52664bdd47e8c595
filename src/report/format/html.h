/* index.html: one file that needs no network. It is printed from the results alone. */
#ifndef UETD_REPORT_FORMAT_HTML_H
#define UETD_REPORT_FORMAT_HTML_H

#include "report/format/print.h"

/* The captures of findings are taken into the page from `folder`, if it is not NULL. */
UETD_MUST_USE bool uetd_html_report(FILE *page, const struct uetd_results *results,
                                    const char *folder);

/* The format is markup, and every %s is text that stays text, or NULL. It knows %s, %zu and %g. */
UETD_PRINTF(2, 3) void uetd_html(FILE *page, const char *format, ...);

/* Text of several lines, folded away under a label. Nothing if there is none. */
void uetd_html_listing(FILE *page, const char *label, const char *text);

/* A verdict, in a word and a colour. */
void uetd_html_badge(FILE *page, const char *verdict);

void uetd_html_begin(FILE *page, const char *title);
void uetd_html_end(FILE *page);

/* A row of a <dl>. Nothing if the text is NULL or empty. */
void uetd_html_row(FILE *page, const char *label, const char *text);

/* An item of a list of causes. */
enum {
    UETD_CAUSES_ON_FIRST_SCREEN = 5
};
void uetd_html_cause(FILE *page, const struct uetd_results *results,
                     const struct uetd_cause *cause);

/* "AI Base". */
const char *uetd_html_target_name(enum uetd_target target);

/* What the page is about: the device by its [report] or its name, or else the model as such. */
void uetd_html_subject(const struct uetd_results *results, char *text, size_t size);

/* The sections. Each prints nothing if it has nothing to show. */
void uetd_html_first_screen(FILE *page, const struct uetd_results *results);
void uetd_html_findings(FILE *page, const struct uetd_results *results, const char *folder);
void uetd_html_plots(FILE *page, const struct uetd_results *results);
void uetd_html_rules(FILE *page, const struct uetd_results *results);
void uetd_html_tests(FILE *page, const struct uetd_results *results);

/* Whether a test is among the findings, where it has the anchor "finding-" and its index. */
bool uetd_html_has_card(const struct uetd_test_record *test);
/* The id of a test, as a link to its findings if it has any. */
void uetd_html_test_link(FILE *page, const struct uetd_results *results,
                         const struct uetd_test_record *test);
size_t uetd_html_count_cards(const struct uetd_results *results);
bool uetd_html_has_plots(const struct uetd_results *results);

/* page.css and page.js. */
extern const char uetd_page_css[];
extern const char uetd_page_js[];

#endif
