/* Consecutive frames of one file, with their packets. Each batch can be decoded on its own. */
#ifndef UETD_CAPTURE_DETECT_BATCH_H
#define UETD_CAPTURE_DETECT_BATCH_H

#include "base/array.h"
#include "base/pool.h"
#include "capture/frames.h"
#include "codec/unwrap.h"

/* One frame, opened as far as it goes. */
struct uetd_seen {
    struct uetd_frame frame;
    struct uetd_seen *next_segment; /* of a frame that offload made of several packets */
    struct uetd_inner inner;
    bool is_uet;
    bool is_stray;             /* other traffic on the port of UET or RoCE */
    bool is_segment;           /* a further packet of the frame before it */
    bool afresh;               /* it begins a file that does not continue the one before */
    struct uetd_packet packet; /* of the inner bytes; UETD_NOT_UET for other traffic */
};

/* Zeroed is empty. */
struct uetd_batch {
    struct uetd_wire wire; /* to decode with */
    const char *new_file;  /* the path or interface whose first frames these are, or NULL */
    bool afresh;           /* that file does not continue the one before */
    bool decoded;          /* each frame is, as soon as it is read */
    UETD_ARRAY(struct uetd_seen) frames;
    size_t bytes;
    struct uetd_pool pool; /* for what must last as long as the batch */

    size_t taken; /* by uetd_traffic_take */
    struct uetd_seen *next_segment;
};

/*
 * Adds frames until the batch has so many frames or bytes, or *step is something else than a frame.
 * False when memory runs out.
 */
UETD_MUST_USE bool uetd_batch_read(struct uetd_batch *batch, struct uetd_frames *frames,
                                   size_t most_frames, size_t most_bytes,
                                   enum uetd_frames_step *step);

/* Decodes every frame, unless reading did. It touches only the batch, so any thread may call it. */
void uetd_batch_decode(struct uetd_batch *batch);

/* Empties it for reuse. */
void uetd_batch_clear(struct uetd_batch *batch);
void uetd_batch_free(struct uetd_batch *batch);

/* Decodes one frame, and forgets what was concluded about it. */
void uetd_seen_decode(struct uetd_seen *seen, const struct uetd_wire *wire);

/* Keeps the rules from judging a decoded packet by its size. `why` is static text. */
void uetd_seen_leave_size_open(struct uetd_seen *seen, const char *why);

#endif
