/* Writes Ethernet frames as pcapng, with nanosecond times and packet comments. */
#ifndef UETD_IO_PCAPNG_WRITER_H
#define UETD_IO_PCAPNG_WRITER_H

#include <uetdrill/codec.h>

struct uetd_pcapng;

/* "-" is standard output. A file gets its name only when uetd_pcapng_close succeeds. */
UETD_MUST_USE struct uetd_pcapng *uetd_pcapng_create(const char *path, struct uetd_error *error);

/* Each port is an interface of the file. The comment may be NULL. */
UETD_MUST_USE bool uetd_pcapng_write(struct uetd_pcapng *file, unsigned port, uetd_time time,
                                     struct uetd_bytes frame, const char *comment,
                                     struct uetd_error *error);

/* Frees it either way. After a failed write it removes the file. */
UETD_MUST_USE bool uetd_pcapng_close(struct uetd_pcapng *file, struct uetd_error *error);

#endif
