/* Sends Ethernet frames on one interface, many to a system call. It receives nothing. */
#ifndef UETD_OS_BURST_SOCKET_H
#define UETD_OS_BURST_SOCKET_H

#include "os/frame.h"

struct uetd_burst_socket;

/* The error says what to do about a missing interface or privilege. */
UETD_MUST_USE struct uetd_burst_socket *uetd_burst_socket_open(const char *interface,
                                                               struct uetd_error *error);
void uetd_burst_socket_close(struct uetd_burst_socket *burst);

/*
 * Copies the captured bytes, and sends all that waits once there is enough of it. Where the kernel
 * has no room it waits, and loses nothing. An error names the frame that caused it.
 */
UETD_MUST_USE bool uetd_burst_socket_add(struct uetd_burst_socket *burst,
                                         const struct uetd_frame *frame, struct uetd_error *error);
UETD_MUST_USE bool uetd_burst_socket_flush(struct uetd_burst_socket *burst,
                                           struct uetd_error *error);

#endif
