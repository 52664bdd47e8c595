#include "os/clock.h"

#include <time.h>

static uetd_time read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uetd_time)time.tv_sec * UETD_SECOND + (uetd_time)time.tv_nsec;
}

/* A preemption between the readings would skew the result, so such a try is repeated. */
static uetd_time wall_offset(void)
{
    enum {
        TRIES = 5
    };
    for (unsigned tries = 1;; tries++) {
        uetd_time before = read_clock(CLOCK_MONOTONIC);
        uetd_time wall = read_clock(CLOCK_REALTIME);
        if (read_clock(CLOCK_MONOTONIC) - before < 2 * UETD_US || tries == TRIES)
            return wall - before;
    }
}

static uetd_time first_offset(void)
{
    static uetd_time offset;
    if (!offset)
        offset = wall_offset();
    return offset;
}

uetd_time uetd_clock_now(void)
{
    return first_offset() + read_clock(CLOCK_MONOTONIC);
}

uetd_time uetd_clock_from_wall(uetd_time wall)
{
    uetd_time time = wall - wall_offset() + first_offset();
    uetd_time now = uetd_clock_now();
    return time < now ? time : now;
}

int uetd_clock_poll(struct pollfd *descriptors, size_t count, uetd_time deadline)
{
    uetd_time now = uetd_clock_now();
    uetd_time left = deadline > now ? deadline - now : 0;
    struct timespec timeout = {(time_t)(left / UETD_SECOND), (long)(left % UETD_SECOND)};
    return ppoll(descriptors, count, deadline == UETD_NEVER ? NULL : &timeout, NULL);
}
