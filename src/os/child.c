#include "os/child.h"

#include "base/array.h"
#include "base/error.h"
#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_TO_TERMINATE (2 * UETD_SECOND)

enum {
    SIGNAL_STATUS = 128
};

/*
 * The guard leads the child's process group, and ends the group when its pipe from us closes. That
 * covers Ctrl-C and a crash alike, with no signal handler.
 */
static const char guard_script[] = "read -r line; kill -TERM 0";
static const char child_script[] = "export UETDRILL=\"$2\"; if [ -n \"$3\" ]; then "
                                   "export UETDRILL_PROFILE=\"$3\"; cd \"${3%/*}/\" || exit; fi; "
                                   "exec /bin/sh -c \"$1\"";

struct uetd_child {
    pid_t guard, pid;
    int guard_pipe, input;
    bool ended;
    int status;
    struct uetd_lines lines;
};

/* Returns an errno value. A stream of -1 is /dev/null; a group of 0 is a new one. */
static int spawn(pid_t *pid, pid_t group, const int streams[3], const char *const arguments[])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigmask(&attributes, &none);
    int problem = 0;
    for (int i = 0; i < 3 && !problem; i++)
        problem = streams[i] < 0
                      ? posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0)
                      : posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!problem)
        problem =
            posix_spawn(pid, "/bin/sh", &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static void close_pipe(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int start_guard(struct uetd_child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    child->guard_pipe = ends[1];
    int problem = spawn(&child->guard, 0, (int[]){ends[0], -1, -1},
                        (const char *[]){"sh", "-c", guard_script, NULL});
    close(ends[0]);
    return problem;
}

static int start_command(struct uetd_child *child, const struct uetd_child_config *config)
{
    char self[PATH_MAX];
    char profile[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        strcpy(self, "uetdrill");
    if (!config->profile || !realpath(config->profile, profile))
        *profile = '\0';
    int in[2] = {-1, -1};
    int out[2] = {-1, -1};
    int problem = 0;
    if (config->talks && (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0 ||
                          fcntl(in[1], F_SETFL, O_NONBLOCK) != 0))
        problem = errno;
    else
        problem = spawn(
            &child->pid, child->guard,
            (int[]){in[0], config->talks ? out[1] : config->output, config->output},
            (const char *[]){"sh", "-c", child_script, "sh", config->command, self, profile, NULL});
    child->input = in[1];
    child->lines.fd = out[0];
    close_pipe(&in[0]);
    close_pipe(&out[1]);
    return problem;
}

struct uetd_child *uetd_child_start(const struct uetd_child_config *config,
                                    struct uetd_error *error)
{
    struct uetd_child *child = calloc(1, sizeof *child);
    int problem = ENOMEM;
    if (child) {
        child->guard_pipe = child->input = child->lines.fd = -1;
        problem = start_guard(child);
    }
    if (!problem)
        problem = start_command(child, config);
    if (!problem)
        return child;
    uetd_error_set(error, "cannot start '%.200s': %s", config->command, strerror(problem));
    uetd_child_end(child, 0);
    return NULL;
}

struct uetd_lines *uetd_child_lines(struct uetd_child *child)
{
    return &child->lines;
}

bool uetd_child_write(struct uetd_child *child, const void *bytes, size_t length,
                      uetd_time deadline)
{
    /* A child that has died must not take us along by SIGPIPE. */
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, &before);
    size_t done = 0;
    while (done < length) {
        ssize_t count = write(child->input, (const char *)bytes + done, length - done);
        if (count >= 0)
            done += (size_t)count;
        else if ((errno != EAGAIN && errno != EINTR) ||
                 uetd_clock_poll(&(struct pollfd){child->input, POLLOUT, 0}, 1, deadline) == 0)
            break;
    }
    if (done < length)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0, 0});
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done == length;
}

bool uetd_child_wait(struct uetd_child *child, uetd_time deadline, int *status)
{
    while (!child->ended) {
        int raw = 0;
        uetd_time now = uetd_clock_now();
        child->ended = waitpid(child->pid, &raw, WNOHANG) != 0;
        if (child->ended)
            child->status = WIFSIGNALED(raw) ? SIGNAL_STATUS + WTERMSIG(raw) : WEXITSTATUS(raw);
        else if (now >= deadline)
            return false;
        else
            uetd_clock_poll(NULL, 0, UETD_MIN(deadline, now + UETD_MS));
    }
    *status = child->status;
    return true;
}

void uetd_child_end(struct uetd_child *child, uetd_time patience)
{
    if (!child)
        return;
    int status;
    close_pipe(&child->input);
    bool ended = !child->pid || uetd_child_wait(child, uetd_clock_now() + patience, &status);
    /* The group's id stays ours until the guard is reaped. */
    if (!ended) {
        kill(-child->guard, SIGTERM);
        ended = uetd_child_wait(child, uetd_clock_now() + TIME_TO_TERMINATE, &status);
    }
    if (child->guard) {
        kill(-child->guard, SIGKILL);
        waitpid(child->guard, NULL, 0);
    }
    /* One that runs under sudo takes no signal from us, and is left behind rather than awaited. */
    if (!ended && kill(child->pid, SIGKILL) == 0)
        waitpid(child->pid, NULL, 0);
    close_pipe(&child->guard_pipe);
    close_pipe(&child->lines.fd);
    free(child);
}
