/* Text from a DUT, a profile or a file name may hold any bytes. Here it stays text. */
#ifndef UETD_BASE_FOREIGN_H
#define UETD_BASE_FOREIGN_H

#include <uetdrill/base.h>

#include <stdio.h>

enum uetd_quoting {
    UETD_QUOTE_LINE,    /* control characters, line ends among them, become \xNN */
    UETD_QUOTE_TAP,     /* and '#' cannot start a directive */
    UETD_QUOTE_XML,     /* and markup is escaped, for content and attributes, in HTML too */
    UETD_QUOTE_LISTING, /* likewise, but line ends and tabs stay */
};

void uetd_foreign_print(FILE *stream, const char *text, enum uetd_quoting quoting);

/* One line for a terminal, in place of fprintf wherever an argument is not uetdrill's own text. */
UETD_PRINTF(2, 3) void uetd_foreign_line(FILE *stream, const char *format, ...);

/* A copy in which bytes that are not UTF-8 read \xNN. NULL when memory runs out. */
UETD_MUST_USE char *uetd_foreign_utf8(const char *text);

#endif
