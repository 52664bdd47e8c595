/*
 * What the two devices are attached by: two interfaces, two UDP endpoints, or a virtual cable with
 * a model at each end. A medium only moves frames. The line (line.h) decides what becomes of them.
 */
#ifndef UETD_INLINE_MEDIUM_H
#define UETD_INLINE_MEDIUM_H

#include "dut/dut.h"

enum uetd_line_side {
    UETD_SIDE_DUT,
    UETD_SIDE_PEER
};

enum {
    UETD_SIDES = 2,
    UETD_SIDE_TEXT = 96
};

static inline enum uetd_line_side uetd_side_opposite(enum uetd_line_side side)
{
    return side == UETD_SIDE_DUT ? UETD_SIDE_PEER : UETD_SIDE_DUT;
}

/* "dut" or "peer". */
static inline const char *uetd_side_word(enum uetd_line_side side)
{
    return side == UETD_SIDE_DUT ? "dut" : "peer";
}

/* The profiles outlive the medium. */
struct uetd_medium_config {
    const struct uetd_profile *profiles[UETD_SIDES];
    const struct uetd_deviation *deviation; /* of the model on the DUT's side, or NULL */
    uint64_t seed;
};

/* `self` is what open returned. */
struct uetd_medium {
    void *(*open)(const struct uetd_medium_config *config, struct uetd_error *error);
    void (*close)(void *self);
    bool (*send)(void *self, enum uetd_line_side to, const uint8_t *frame, size_t length,
                 struct uetd_error *error);
    /*
     * Gives a frame that has arrived, even if the deadline is past; else waits until then, or until
     * a signal or input on wake_fd (-1: none). The arrival's port is the side that sent it.
     */
    enum uetd_wait (*receive)(void *self, uetd_time deadline, int wake_fd,
                              struct uetd_arrival *arrival, struct uetd_error *error);

    /* Optional: frames that it has lost so far. */
    uint64_t (*drops)(void *self);
    /* Optional: false once a link has gone down. */
    bool (*is_up)(void *self, struct uetd_error *error);
    /* Optional: where each device talks to us, rewrites its frame for the other. 0 if it cannot. */
    size_t (*readdress)(void *self, enum uetd_line_side to, const struct uetd_packet *packet,
                        struct uetd_bytes frame, uint8_t out[UETD_MAX_FRAME]);
    /* Optional: virtual time. */
    uetd_time (*now)(const void *self);
    /* Optional: the agent of each side, where the profile names no command for one. */
    uetd_agent_exchange *exchange[UETD_SIDES];
};

extern const struct uetd_medium uetd_medium_bridge, uetd_medium_relay, uetd_medium_models;

#endif
