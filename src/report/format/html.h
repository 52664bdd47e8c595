/* index.html: one file that needs no network. It is printed from the results alone. */
#ifndef UETD_REPORT_FORMAT_HTML_H
#define UETD_REPORT_FORMAT_HTML_H

#include "report/results.h"

/* The captures of findings are taken into the page from `folder`, if it is not NULL. */
UETD_MUST_USE bool uetd_html_report(FILE *page, const json_t *results, const char *folder);

/* The format is markup, and every %s is text that stays text. It knows %s, %zu and %g. */
UETD_PRINTF(2, 3) void uetd_html(FILE *page, const char *format, ...);

/* Text of several lines, folded away under a label. Nothing if there is none. */
void uetd_html_listing(FILE *page, const char *label, const char *text);

/* A verdict, in a word and a colour. */
void uetd_html_badge(FILE *page, const char *verdict);

void uetd_html_begin(FILE *page, const char *title);
void uetd_html_end(FILE *page);

/* The sections. Each prints nothing if it has nothing to show. */
void uetd_html_findings(FILE *page, const json_t *results, const char *folder);
void uetd_html_plots(FILE *page, const json_t *results);
void uetd_html_rules(FILE *page, const json_t *results);
void uetd_html_tests(FILE *page, const json_t *results);

/* The part of the matrix that failed or warned. */
void uetd_html_broken_rules(FILE *page, const json_t *results);

/* Whether a test is among the findings, where it has the anchor "finding-" and its index. */
bool uetd_html_has_card(const json_t *test);
size_t uetd_html_count_cards(const json_t *results);
bool uetd_html_has_plots(const json_t *results);

/* page.css and page.js. */
extern const char uetd_page_css[];
extern const char uetd_page_js[];

#endif
