/* Sends the frames of captures as they are, and judges nothing. */
#ifndef UETD_REPLAY_BLIND_H
#define UETD_REPLAY_BLIND_H

#include "capture/frames.h"
#include "dut/dut.h"

#include <stdio.h>

enum uetd_pace {
    UETD_PACE_RECORDED,
    UETD_PACE_BITS,   /* per second, counting the bytes of each frame as captured */
    UETD_PACE_FRAMES, /* per second */
    UETD_PACE_TOP,
};

struct uetd_blind_config {
    struct uetd_frames_config frames;
    const struct uetd_wide *sender; /* of the only frames to send; NULL: all */
    enum uetd_pace pace;
    uint64_t rate;
    const char *interface; /* NULL: through the DUT's attachment */
    struct uetd_dut *dut;  /* in a test; NULL if there is only the interface */
    uetd_time linger;      /* for the DUT's last answers */
    FILE *progress;        /* a terminal, or NULL */
};

struct uetd_blind_totals {
    uint64_t frames, bytes;
    uint64_t snapped; /* frames that the capture holds only a part of */
    uint64_t answers; /* frames from the DUT */
    uetd_time elapsed;
};

/* Remarks on the captures go to the ledger. The totals are set either way. */
UETD_MUST_USE bool uetd_blind(const struct uetd_blind_config *config, struct uetd_ledger *ledger,
                              struct uetd_blind_totals *totals, struct uetd_error *error);

#endif
