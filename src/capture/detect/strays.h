/*
 * Knows other traffic that comes to the port of UET or RoCE: the reply of a DNS or other server to
 * a client that happened to draw that port. Any source port is a legal entropy, so a packet that
 * proves to be UET or RoCE is never taken for such a reply.
 */
#ifndef UETD_CAPTURE_DETECT_STRAYS_H
#define UETD_CAPTURE_DETECT_STRAYS_H

#include "capture/detect/batch.h"

enum {
    UETD_STRAY_QUERIES = 256
};

/* Zeroed is empty. */
struct uetd_strays {
    bool has_queries;
    uint64_t queries[UETD_STRAY_QUERIES]; /* hashes of their addresses and ports */
};

/* Takes every frame. If it is such a reply, decodes it again as other traffic and marks it. */
void uetd_strays_sift(struct uetd_strays *strays, const struct uetd_wire *wire,
                      struct uetd_seen *seen);

#endif
