/*
 * Frames as decoded packets. How UET is carried is detected, where it is not given, from a sample
 * of frames that are held back meanwhile; so standard input and live captures need no second pass.
 * Each file that does not continue the one before is detected anew.
 */
#ifndef UETD_CAPTURE_DETECT_TRAFFIC_H
#define UETD_CAPTURE_DETECT_TRAFFIC_H

#include "capture/detect/batch.h"
#include "capture/frames.h"
#include "codec/domain.h"

struct uetd_traffic_config {
    struct uetd_frames_config frames;
    struct uetd_wire wire; /* with neither a port nor a protocol, both are detected */
    bool protect_given;
    bool trimmed_given;
    const struct uetd_domain *domain; /* whose keys open TSS packets; may be NULL */
};

enum {
    UETD_PLACES_TEXT = UETD_MESSAGE_TEXT / 2
};

/* What was not UET. The texts are as from uetd_ports_describe, and may be empty. */
struct uetd_passed_over {
    char busiest[UETD_PLACES_TEXT];
    char unopened[UETD_PLACES_TEXT];
    char hiding[UETD_PLACES_TEXT];
    char missed[UETD_PLACES_TEXT]; /* a sentence on a further port or protocol that carries UET */
};

struct uetd_traffic_totals {
    struct uetd_frames_totals frames;
    uint64_t uet;
    struct uetd_passed_over others; /* since the last uetd_traffic_passed_over */
};

struct uetd_traffic;

/* What was detected goes to the ledger, as notes. NULL on an error. */
UETD_MUST_USE struct uetd_traffic *uetd_traffic_open(const struct uetd_traffic_config *config,
                                                     struct uetd_ledger *ledger,
                                                     struct uetd_error *error);

/* NULL at the end. The caller may change it, and it lasts until the next call. */
UETD_MUST_USE struct uetd_seen *uetd_traffic_next(struct uetd_traffic *traffic);

/*
 * The same in three steps, for a caller with threads: fill, uetd_batch_decode, and take until that
 * gives NULL. Batches are taken in the order in which they were filled. What they hold does not
 * depend on their sizes.
 */
enum uetd_traffic_step {
    UETD_TRAFFIC_MORE,
    UETD_TRAFFIC_PAUSE, /* be done with all batches before filling another */
    UETD_TRAFFIC_END,
};

/*
 * Reads about `frames` frames, or as many kilobytes; a sample is as large as it takes. With
 * `decode` it also does the second step, unless it is a sample. That is faster than one after the
 * other, since the wait for the next frame's bytes is spent on decoding.
 */
enum uetd_traffic_step uetd_traffic_fill(struct uetd_traffic *traffic, struct uetd_batch *batch,
                                         size_t frames, bool decode);
UETD_MUST_USE struct uetd_seen *uetd_traffic_take(struct uetd_traffic *traffic,
                                                  struct uetd_batch *batch);

/* How most packets of the current recording are carried. */
const struct uetd_wire *uetd_traffic_wire(const struct uetd_traffic *traffic);

/* As uetd_frames_share. */
double uetd_traffic_share(const struct uetd_traffic *traffic);

/* Tells of the frames that were taken since the last call, and notes any UET among them. */
void uetd_traffic_passed_over(struct uetd_traffic *traffic, struct uetd_passed_over *others);

/* Frees it. False if an error ended the frames early; the totals are set either way. */
UETD_MUST_USE bool uetd_traffic_close(struct uetd_traffic *traffic,
                                      struct uetd_traffic_totals *totals, struct uetd_error *error);

#endif
