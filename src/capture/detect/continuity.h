/*
 * Tells whether a file is the next part of a rotated recording, or a capture of its own.
 *
 * Two runs of one program tend to use the same addresses, PDC ids and even PSNs, so state that is
 * carried from one into the other blames a correct device. Time alone cannot tell: a ring of files
 * may rotate during a pause. So after a pause the requests must go on where the last ones ended.
 * In doubt a file starts afresh, which costs only the rules that span the two.
 */
#ifndef UETD_CAPTURE_DETECT_CONTINUITY_H
#define UETD_CAPTURE_DETECT_CONTINUITY_H

#include "capture/detect/batch.h"

enum {
    UETD_CONTINUITY_MARKS = 1024
};

/* A request, or an ACK as news of its flow. */
struct uetd_flow_mark {
    uint64_t flow; /* a hash of both addresses and the source's PDCID */
    uint32_t psn;
    uint32_t settled; /* CLEAR or CACK: no first copy up to here is still to come */
    uint8_t type;     /* of the request, without CC state; or UETD_PDS_ACK */
};

/* Zeroed is empty. */
struct uetd_continuity {
    bool has_frames;
    bool has_requests;
    uetd_time file_start, end;
    uetd_time longest_pause;
    size_t count; /* of marks that were ever made; the latest are kept */
    struct uetd_flow_mark marks[UETD_CONTINUITY_MARKS];
};

/* Takes each frame of the recording. */
void uetd_continuity_add(struct uetd_continuity *recording, const struct uetd_seen *seen);

/*
 * Why the first frames of a file, decoded as the recording's were, do not continue it; NULL if they
 * do. Frames that lie within `skew` of each other are of one moment.
 */
const char *uetd_continuity_break(const struct uetd_continuity *recording,
                                  const struct uetd_batch *first, uetd_time skew);

#endif
