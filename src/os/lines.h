/* Lines of text from a pipe, with deadlines. */
#ifndef UETD_OS_LINES_H
#define UETD_OS_LINES_H

#include <uetdrill/base.h>

enum {
    UETD_LINE_LIMIT = 65536 /* with its line end */
};

/* Set `fd` and zero the rest. */
struct uetd_lines {
    int fd;
    size_t start, end;
    char buffer[UETD_LINE_LIMIT + 1];
};

enum uetd_line_status {
    UETD_LINE_READ,
    UETD_LINE_TIMEOUT,
    UETD_LINE_END,
    UETD_LINE_TOO_LONG,
};

/*
 * Gives a line without its LF or CRLF, even if the deadline is past. Under any other status, *line
 * is the unfinished line so far. It lasts until the next call. A NUL byte is read as '?'.
 */
UETD_MUST_USE enum uetd_line_status uetd_lines_next(struct uetd_lines *lines, uetd_time deadline,
                                                    char **line);

/* To a non-blocking descriptor. False if its reader has gone, or is not done by the deadline. */
UETD_MUST_USE bool uetd_lines_write(int fd, const void *bytes, size_t length, uetd_time deadline);

#endif
