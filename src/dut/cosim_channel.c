#include "dut/cosim_channel.h"

#include "base/error.h"
#include "base/units.h"
#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define RETRY_TIME (5 * UETD_MS)

/* A simulator takes a while to load, so what is not there yet is tried again. */
enum attempt {
    ATTACHED,
    NOT_YET,
    NEVER,
};

static enum attempt refused(int problem, struct uetd_error *error)
{
    uetd_error_set(error, "%s", strerror(problem));
    bool may_come = problem == ENOENT || problem == ECONNREFUSED || problem == EAGAIN;
    return may_come ? NOT_YET : NEVER;
}

/* Returns 0 or an errno value. */
static int await_connection(int descriptor, uetd_time deadline)
{
    int problem = ETIMEDOUT;
    socklen_t size = sizeof problem;
    if (uetd_clock_poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, deadline) > 0)
        getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &problem, &size);
    return problem;
}

static enum attempt connect_to(struct uetd_cosim_channel *channel, const struct sockaddr *address,
                               socklen_t size, uetd_time deadline, struct uetd_error *error)
{
    int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return refused(errno, error);
    int problem = connect(descriptor, address, size) == 0 ? 0 : errno;
    if (problem == EINPROGRESS)
        problem = await_connection(descriptor, deadline);
    if (problem) {
        close(descriptor);
        return refused(problem, error);
    }
    if (address->sa_family != AF_UNIX)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    channel->requests = descriptor;
    channel->answers.fd = descriptor;
    return ATTACHED;
}

static enum attempt try_socket(struct uetd_cosim_channel *channel, const char *path,
                               uetd_time deadline, struct uetd_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    if (strlen(path) >= sizeof address.sun_path)
        return refused(ENAMETOOLONG, error);
    if (stat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return refused(ENOTSOCK, error);
    memcpy(address.sun_path, path, strlen(path));
    return connect_to(channel, (struct sockaddr *)&address, sizeof address, deadline, error);
}

static enum attempt try_tcp(struct uetd_cosim_channel *channel, const char *place,
                            uetd_time deadline, struct uetd_error *error)
{
    char host[NI_MAXHOST];
    const char *colon = strrchr(place, ':'); /* the profile has checked the form */
    int bracket = *place == '[';
    snprintf(host, sizeof host, "%.*s", (int)(colon - place) - 2 * bracket, place + bracket);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int problem = getaddrinfo(host, colon + 1, &wanted, &found);
    if (problem) {
        uetd_error_set(error, "%s", gai_strerror(problem));
        return NEVER;
    }
    enum attempt best = NEVER;
    for (const struct addrinfo *each = found; each && best != ATTACHED; each = each->ai_next) {
        enum attempt attempt =
            connect_to(channel, each->ai_addr, each->ai_addrlen, deadline, error);
        best = UETD_MIN(best, attempt);
    }
    freeaddrinfo(found);
    return best;
}

static enum attempt open_fifo(const char *stem, const char *ending, int mode, int *descriptor,
                              struct uetd_error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (*descriptor >= 0)
        return ATTACHED;
    if (snprintf(path, sizeof path, "%s%s", stem, ending) >= (int)sizeof path)
        return refused(ENAMETOOLONG, error);
    if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode)) {
        uetd_error_set(error, "%.300s is not a FIFO; make it with mkfifo", path);
        return NEVER;
    }
    *descriptor = open(path, mode | O_NONBLOCK | O_CLOEXEC);
    if (*descriptor >= 0)
        return ATTACHED;
    if (errno == ENXIO) {
        uetd_error_set(error, "nothing reads %.300s", path);
        return NOT_YET;
    }
    enum attempt attempt = refused(errno, error);
    uetd_error_prefix(error, "%.300s: ", path);
    return attempt;
}

/* Our reading end stays open between attempts, so the simulation may open either FIFO first. */
static enum attempt try_fifos(struct uetd_cosim_channel *channel, const char *stem,
                              struct uetd_error *error)
{
    enum attempt attempt = open_fifo(stem, ".out", O_RDONLY, &channel->answers.fd, error);
    if (attempt != ATTACHED)
        return attempt;
    return open_fifo(stem, ".in", O_WRONLY, &channel->requests, error);
}

static enum attempt try_once(struct uetd_cosim_channel *channel, const struct uetd_profile *profile,
                             uetd_time deadline, struct uetd_error *error)
{
    if (profile->cosim.socket)
        return try_socket(channel, profile->cosim.socket, deadline, error);
    if (profile->cosim.tcp)
        return try_tcp(channel, profile->cosim.tcp, deadline, error);
    return try_fifos(channel, profile->cosim.fifo, error);
}

bool uetd_cosim_channel_attach(struct uetd_cosim_channel *channel,
                               const struct uetd_profile *profile, struct uetd_error *error)
{
    uetd_time deadline = uetd_clock_now() + profile->cosim.timeout;
    char span[UETD_TIME_TEXT];
    for (;;) {
        enum attempt attempt = try_once(channel, profile, deadline, error);
        if (attempt != NOT_YET)
            return attempt == ATTACHED;
        if (uetd_clock_now() >= deadline)
            break;
        if (uetd_clock_poll(NULL, 0, uetd_clock_now() + RETRY_TIME) < 0)
            return UETD_FAIL(error, "interrupted while waiting for the simulation");
    }
    uetd_error_prefix(error, "no simulation within %s (cosim.timeout); is it running? ",
                      uetd_format_time(profile->cosim.timeout, span));
    return false;
}

/* A FIFO has no connections: the next session must not begin before this one's end was seen. */
static void await_hang_up(struct uetd_cosim_channel *channel)
{
    uetd_time deadline = uetd_clock_now() + UETD_COSIM_PATIENCE;
    char *line;
    while (uetd_lines_next(&channel->answers, deadline, &line) == UETD_LINE_READ)
        if (uetd_clock_now() > deadline)
            return;
}

void uetd_cosim_channel_close(struct uetd_cosim_channel *channel)
{
    if (channel->requests >= 0 && channel->requests != channel->answers.fd) {
        close(channel->requests);
        await_hang_up(channel);
    }
    if (channel->answers.fd >= 0)
        close(channel->answers.fd);
}
