/*
 * An incast on virtual time: model endpoints write to one more through a model switch. It checks
 * the model's congestion management against reference figures, and is no network simulator.
 */
#ifndef UETD_GEN_INCAST_H
#define UETD_GEN_INCAST_H

#include "capture/pcapng_writer.h"
#include "device/cms.h"
#include "script/deviation.h"

enum {
    UETD_INCAST_SENDERS = 128,
    UETD_INCAST_BYTES = 1 << 30, /* of all senders together */
    UETD_INCAST_SIZE = 2000000,  /* of the reference figures */
};

struct uetd_incast_config {
    unsigned senders;
    uint32_t size; /* of the one message that each sends */
    enum uetd_cc_mode mode;
    const struct uetd_deviation *deviation; /* of the endpoints or the switch; may be NULL */
    uint64_t seed;
    struct uetd_pcapng *capture; /* gets what passes the receiver's port; may be NULL */
};

struct uetd_incast_figures {
    uetd_time first_done, last_done;
    uetd_time ideal; /* the receiver's link never idle, and nothing sent twice */
    double fairness; /* Jain's index over 1 / completion time */
    uint64_t frames, trims, marks, drops;
};

/* Fails if a message does not complete. */
UETD_MUST_USE bool uetd_incast_run(const struct uetd_incast_config *config,
                                   struct uetd_incast_figures *figures, struct uetd_error *error);

#endif
