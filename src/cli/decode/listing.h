/* What `decode` prints. There are millions of lines, so none goes through printf. */
#ifndef UETD_CLI_DECODE_LISTING_H
#define UETD_CLI_DECODE_LISTING_H

#include "capture/detect/traffic.h"

#include <stdio.h>

enum {
    UETD_LISTING_BUFFER = 1 << 16
};

/* Zero it, and set the stream. */
struct uetd_listing {
    FILE *stream;
    bool started;
    uetd_time start;
    size_t length;
    char buffer[UETD_LISTING_BUFFER];
};

/*
 * "7 0.000120000 192.0.2.1.49153 > 192.0.2.2.4793 TEXT": frame, seconds since the first, addresses.
 * A NULL text gives the packet's summary.
 */
void uetd_listing_line(struct uetd_listing *listing, const struct uetd_seen *seen,
                       const char *text);

/* "frame<TAB>field<TAB>0xvalue". */
void uetd_listing_value(struct uetd_listing *listing, uint64_t frame, const char *field,
                        struct uetd_wide value);

struct uetd_field;
const char *uetd_listing_name(const struct uetd_field *field);

/* That for each field of the packet. */
void uetd_listing_fields(struct uetd_listing *listing, const struct uetd_seen *seen);

/* Hands what is buffered to the stream. */
void uetd_listing_flush(struct uetd_listing *listing);

#endif
