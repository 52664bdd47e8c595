/*
 * Frames as decoded packets. How UET is carried is detected, where it is not given, from a sample
 * of frames that are held back meanwhile; so standard input and live captures need no second pass.
 */
#ifndef UETD_CAPTURE_DETECT_TRAFFIC_H
#define UETD_CAPTURE_DETECT_TRAFFIC_H

#include "capture/frames.h"
#include "codec/domain.h"
#include "codec/unwrap.h"

struct uetd_traffic_config {
    struct uetd_frames_config frames;
    struct uetd_wire wire; /* with neither a port nor a protocol, both are detected */
    bool protect_given;
    bool trimmed_given;
    const struct uetd_domain *domain; /* whose keys open TSS packets; may be NULL */
};

/* One frame, opened as far as it goes. */
struct uetd_seen {
    struct uetd_frame frame;
    struct uetd_inner inner;
    struct uetd_packet packet; /* of the inner bytes; UETD_NOT_UET for other traffic */
    bool is_uet;
    bool afresh; /* it begins a file that does not continue the one before */
};

struct uetd_traffic_totals {
    struct uetd_frames_totals frames;
    uint64_t uet;
    char others[UETD_MESSAGE_TEXT / 2]; /* the busiest ports of other traffic; may be empty */
};

struct uetd_traffic;

/* What was detected goes to the ledger, as notes. NULL on an error. */
UETD_MUST_USE struct uetd_traffic *uetd_traffic_open(const struct uetd_traffic_config *config,
                                                     struct uetd_ledger *ledger,
                                                     struct uetd_error *error);

enum {
    UETD_TRAFFIC_KEPT = 16
};

/*
 * NULL at the end. The caller may change it. Its bytes last until the next call, and its fields
 * while it is among the latest UETD_TRAFFIC_KEPT.
 */
UETD_MUST_USE struct uetd_seen *uetd_traffic_next(struct uetd_traffic *traffic);

/* What the latest UET packet was decoded with. */
const struct uetd_wire *uetd_traffic_wire(const struct uetd_traffic *traffic);

/* As uetd_frames_share. */
double uetd_traffic_share(const struct uetd_traffic *traffic);

/* Frees it. False if an error ended the frames early; the totals are set either way. */
UETD_MUST_USE bool uetd_traffic_close(struct uetd_traffic *traffic,
                                      struct uetd_traffic_totals *totals, struct uetd_error *error);

#endif
