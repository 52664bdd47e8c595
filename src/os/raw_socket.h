/* Ethernet frames on one interface: libnet sends, libpcap receives. */
#ifndef UETD_OS_RAW_SOCKET_H
#define UETD_OS_RAW_SOCKET_H

#include "os/interface.h"

struct uetd_raw_socket;

/* The error says what to do about a missing interface or privilege. */
UETD_MUST_USE struct uetd_raw_socket *uetd_raw_socket_open(const char *interface,
                                                           struct uetd_error *error);
void uetd_raw_socket_close(struct uetd_raw_socket *raw);

/* As it was at the opening. */
const struct uetd_interface *uetd_raw_socket_interface(const struct uetd_raw_socket *raw);

/* To poll for reading. */
int uetd_raw_socket_fd(const struct uetd_raw_socket *raw);

/* Pads as Ethernet pads. A frame that the kernel has no room for counts as a drop. */
UETD_MUST_USE bool uetd_raw_socket_send(struct uetd_raw_socket *raw, const uint8_t *frame,
                                        size_t length, struct uetd_error *error);

/* Does not wait: *frame is NULL if none has come. It lasts until the next call. */
UETD_MUST_USE bool uetd_raw_socket_receive(struct uetd_raw_socket *raw, const uint8_t **frame,
                                           size_t *length, uetd_time *time,
                                           struct uetd_error *error);

/* Frames lost so far by this socket and its NIC, either way. */
uint64_t uetd_raw_socket_drops(struct uetd_raw_socket *raw);

#endif
