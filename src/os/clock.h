/* The real clock, and waiting on it. */
#ifndef UETD_OS_CLOCK_H
#define UETD_OS_CLOCK_H

#include <uetdrill/base.h>

#include <poll.h>

/* Since 1970 as of the first call, and steady from then on: setting the date does not move it. */
uetd_time uetd_clock_now(void);

/* Brings a recent timestamp of the kernel's, which follows the date, onto that clock. */
uetd_time uetd_clock_from_wall(uetd_time wall);

/* poll(2) until a deadline, which may be past or UETD_NEVER. A signal gives -1 and EINTR. */
int uetd_clock_poll(struct pollfd *descriptors, size_t count, uetd_time deadline);

#endif
