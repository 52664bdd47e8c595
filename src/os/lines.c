#include "os/lines.h"

#include "os/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool take_line(struct uetd_lines *lines, char **line)
{
    *line = lines->buffer + lines->start;
    char *end = memchr(*line, '\n', lines->end - lines->start);
    if (!end)
        return false;
    lines->start = (size_t)(end + 1 - lines->buffer);
    end[end > *line && end[-1] == '\r' ? -1 : 0] = '\0';
    return true;
}

enum uetd_line_status uetd_lines_next(struct uetd_lines *lines, uetd_time deadline, char **line)
{
    while (!take_line(lines, line)) {
        lines->end -= lines->start;
        *line = memmove(lines->buffer, *line, lines->end);
        lines->start = 0;
        lines->buffer[lines->end] = '\0';
        if (lines->end == UETD_LINE_LIMIT)
            return UETD_LINE_TOO_LONG;
        int ready = uetd_clock_poll(&(struct pollfd){lines->fd, POLLIN, 0}, 1, deadline);
        if (ready == 0)
            return UETD_LINE_TIMEOUT;
        ssize_t count =
            ready < 0 ? -1
                      : read(lines->fd, lines->buffer + lines->end, UETD_LINE_LIMIT - lines->end);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            return UETD_LINE_END;
        for (; count > 0; count--, lines->end++)
            if (!lines->buffer[lines->end])
                lines->buffer[lines->end] = '?';
    }
    return UETD_LINE_READ;
}

bool uetd_lines_write(int fd, const void *bytes, size_t length, uetd_time deadline)
{
    /* A reader that has died must not take us along by SIGPIPE. */
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, &before);
    size_t done = 0;
    while (done < length) {
        ssize_t count = write(fd, (const char *)bytes + done, length - done);
        if (count >= 0)
            done += (size_t)count;
        else if ((errno != EAGAIN && errno != EINTR) ||
                 uetd_clock_poll(&(struct pollfd){fd, POLLOUT, 0}, 1, deadline) == 0)
            break;
    }
    if (done < length)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0, 0});
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done == length;
}
