#include "os/tail.h"

#include "base/array.h"
#include "base/error.h"
#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct uetd_tail {
    int reader, writer;
    int closing; /* becomes readable to end the thread */
    pthread_t thread;
    pthread_mutex_t lock; /* of the reader and the ring */
    uint64_t printed;
    char ring[UETD_TAIL_SIZE];
};

/* Takes what the pipe holds now, and no more: a child may print without end. Needs the lock. */
static void drain(struct uetd_tail *tail)
{
    int waiting = 0;
    ioctl(tail->reader, FIONREAD, &waiting);
    while (waiting > 0) {
        size_t place = tail->printed % UETD_TAIL_SIZE;
        ssize_t count = read(tail->reader, tail->ring + place,
                             UETD_MIN((size_t)waiting, UETD_TAIL_SIZE - place));
        if (count <= 0)
            return;
        tail->printed += (uint64_t)count;
        waiting -= (int)count;
    }
}

static void *keep_draining(void *context)
{
    struct uetd_tail *tail = context;
    struct pollfd watched[] = {{tail->closing, POLLIN, 0}, {tail->reader, POLLIN, 0}};
    while (!watched[0].revents) {
        poll(watched, UETD_COUNT(watched), -1);
        pthread_mutex_lock(&tail->lock);
        drain(tail);
        pthread_mutex_unlock(&tail->lock);
    }
    return NULL;
}

/* Returns an errno value. Signals are for the main thread, whose waits they end. */
static int start(struct uetd_tail *tail)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    tail->reader = ends[0];
    tail->writer = ends[1];
    tail->closing = eventfd(0, EFD_CLOEXEC);
    if (tail->closing < 0)
        return errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int problem = pthread_create(&tail->thread, NULL, keep_draining, tail);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return problem;
}

static void release(struct uetd_tail *tail)
{
    const int descriptors[] = {tail->reader, tail->writer, tail->closing};
    for (size_t i = 0; i < UETD_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    pthread_mutex_destroy(&tail->lock);
    free(tail);
}

struct uetd_tail *uetd_tail_open(struct uetd_error *error)
{
    struct uetd_tail *tail = uetd_allocate(sizeof *tail, error);
    if (!tail)
        return NULL;
    tail->reader = tail->writer = tail->closing = -1;
    pthread_mutex_init(&tail->lock, NULL);
    int problem = start(tail);
    if (!problem)
        return tail;
    uetd_error_set(error, "cannot keep the output of commands: %s", strerror(problem));
    release(tail);
    return NULL;
}

int uetd_tail_fd(const struct uetd_tail *tail)
{
    return tail->writer;
}

size_t uetd_tail_read(struct uetd_tail *tail, char *bytes, size_t size)
{
    pthread_mutex_lock(&tail->lock);
    drain(tail);
    size_t length = (size_t)UETD_MIN(tail->printed, UETD_MIN(size, (size_t)UETD_TAIL_SIZE));
    for (size_t i = 0; i < length; i++)
        bytes[i] = tail->ring[(tail->printed - length + i) % UETD_TAIL_SIZE];
    pthread_mutex_unlock(&tail->lock);
    return length;
}

void uetd_tail_forget(struct uetd_tail *tail)
{
    pthread_mutex_lock(&tail->lock);
    drain(tail);
    tail->printed = 0;
    pthread_mutex_unlock(&tail->lock);
}

void uetd_tail_close(struct uetd_tail *tail)
{
    if (!tail)
        return;
    eventfd_write(tail->closing, 1);
    pthread_join(tail->thread, NULL);
    close(tail->writer);
    tail->writer = -1;
    struct pollfd rest = {tail->reader, POLLIN, 0};
    poll(&rest, 1, 0);
    if (!(rest.revents & POLLHUP))
        uetd_child_discard_input(tail->reader);
    release(tail);
}
