/* Writes Ethernet frames as pcapng, with nanosecond times and packet comments. */
#ifndef UETD_CAPTURE_PCAPNG_WRITER_H
#define UETD_CAPTURE_PCAPNG_WRITER_H

#include "os/frame.h"

struct uetd_pcapng;

/* Where generated traffic starts, in seconds since 1970. */
#define UETD_PCAP_MADE_UP_SECOND 1750000000

/* Whether a file starts as only this writer's do. A classic one must start at that time, or at 0.
 */
bool uetd_pcapng_is_ours(const char *path);

/*
 * "-" is standard output. A file gets its name only when uetd_pcapng_close succeeds. It replaces
 * only a capture of ours that is no input (os/output.h).
 */
UETD_MUST_USE struct uetd_pcapng *uetd_pcapng_create(const char *path, struct uetd_error *error);

/* The same as a classic pcap file: microseconds, one Ethernet port, and no comments. */
UETD_MUST_USE struct uetd_pcapng *uetd_pcapng_create_classic(const char *path,
                                                             struct uetd_error *error);

/* Each port is an interface of the file. The comment may be NULL. */
UETD_MUST_USE bool uetd_pcapng_write(struct uetd_pcapng *file, unsigned port, uetd_time time,
                                     struct uetd_bytes frame, const char *comment,
                                     struct uetd_error *error);

/* A frame of any link type. */
UETD_MUST_USE bool uetd_pcapng_write_frame(struct uetd_pcapng *file, const struct uetd_frame *frame,
                                           const char *comment, struct uetd_error *error);

/* Frees it and leaves no file. Takes NULL. */
void uetd_pcapng_discard(struct uetd_pcapng *file);

/* Frees it either way. After a failed write it removes the file. */
UETD_MUST_USE bool uetd_pcapng_close(struct uetd_pcapng *file, struct uetd_error *error);

#endif
