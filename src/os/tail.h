/*
 * Keeps the end of what child processes print. They write to a pipe, which a thread empties into a
 * ring. So they never wait for the tester, and however much they print, memory stays the same.
 */
#ifndef UETD_OS_TAIL_H
#define UETD_OS_TAIL_H

#include <uetdrill/base.h>

enum {
    UETD_TAIL_SIZE = 65536
};

struct uetd_tail;

/* NULL on an error. */
UETD_MUST_USE struct uetd_tail *uetd_tail_open(struct uetd_error *error);

/* The descriptor to print to. It stays the tail's. */
int uetd_tail_fd(const struct uetd_tail *tail);

/* The last `size` bytes at most of all that was printed before this call. Returns their number. */
size_t uetd_tail_read(struct uetd_tail *tail, char *bytes, size_t size);
void uetd_tail_forget(struct uetd_tail *tail);

/* What a daemon that outlives us prints from now on is thrown away. Takes NULL. */
void uetd_tail_close(struct uetd_tail *tail);

#endif
