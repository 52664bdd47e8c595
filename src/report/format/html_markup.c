#include "report/format/html.h"

#include <stdarg.h>
#include <string.h>

static void print_text(FILE *page, const char *text)
{
    if (text)
        uetd_foreign_print(page, text, UETD_QUOTE_XML);
}

void uetd_html(FILE *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%')); format = mark + (mark[1] == 'z' ? 3 : 2)) {
        fwrite(format, 1, (size_t)(mark - format), page);
        if (mark[1] == 's')
            print_text(page, va_arg(arguments, const char *));
        else if (mark[1] == 'z')
            fprintf(page, "%zu", va_arg(arguments, size_t));
        else if (mark[1] == 'g')
            fprintf(page, "%.4g", va_arg(arguments, double));
        else
            fputc('%', page);
    }
    fputs(format, page);
    va_end(arguments);
}

void uetd_html_listing(FILE *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    uetd_html(page, "<details><summary>%s</summary><pre>\n", label);
    uetd_foreign_print(page, text, UETD_QUOTE_LISTING);
    uetd_html(page, "</pre></details>\n");
}

void uetd_html_row(FILE *page, const char *label, const char *text)
{
    if (text && *text)
        uetd_html(page, "<div><dt>%s<dd>%s</div>\n", label, text);
}

void uetd_html_badge(FILE *page, const char *verdict)
{
    char words[32];
    snprintf(words, sizeof words, "%s", verdict);
    for (char *dash = words; (dash = strchr(dash, '-'));)
        *dash = ' ';
    uetd_html(page, "<b class='badge %s'>%s</b>", verdict, words);
}

void uetd_html_begin(FILE *page, const char *title)
{
    uetd_html(page,
              "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
              "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
              "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src "
              "data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
              "<link rel=icon href=data:,>\n<title>uetdrill: %s</title>\n<style>\n",
              title);
    fputs(uetd_page_css, page);
    uetd_html(page, "</style>\n<body>\n");
}

void uetd_html_end(FILE *page)
{
    uetd_html(page, "<footer>The rules come from public sources, not from the text of the "
                    "specification. This is not a certification by the Ultra Ethernet "
                    "Consortium.</footer>\n<script>\n");
    fputs(uetd_page_js, page);
    uetd_html(page, "</script>\n</html>\n");
}
