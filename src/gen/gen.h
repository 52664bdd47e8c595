/* Makes a capture by letting models talk over a simulated network that loses and reorders. */
#ifndef UETD_GEN_GEN_H
#define UETD_GEN_GEN_H

#include "capture/pcapng_writer.h"
#include "device/verbs.h"
#include "os/progress.h"
#include "script/deviation.h"

#include <signal.h>

enum {
    UETD_GEN_SIZE_LIMIT = 256 << 20,
    UETD_GEN_PDC_LIMIT = 1000000,
    UETD_GEN_REORDER_LIMIT = 10000,
};

enum uetd_gen_operation {
    UETD_GEN_WRITE,
    UETD_GEN_READ,
    UETD_GEN_SEND,
    UETD_GEN_TAGGED,
    UETD_GEN_ATOMIC,
    UETD_GEN_FETCH,
    UETD_GEN_MIXED, /* any of those, at random, with any size up to `size` */
};

struct uetd_gen_config {
    struct uetd_device device;              /* of every endpoint */
    struct uetd_station initiator, target;  /* the first pair; further ones count on from there */
    const struct uetd_deviation *deviation; /* of every endpoint; may be NULL */
    enum uetd_gen_operation operation;
    enum uetd_mode mode;
    uint32_t size;
    uint64_t packets;
    uint32_t pdcs;
    double loss;
    uint32_t reorder;  /* how many later packets may overtake one */
    bool at_initiator; /* the tap is at the initiators' ports, not at the targets' */
    uint64_t seed;
    FILE *progress;                    /* a terminal, or NULL */
    const volatile sig_atomic_t *stop; /* gives up once it is set; may be NULL */
};

/* *written is less than config->packets if the endpoints fell silent for good. */
UETD_MUST_USE bool uetd_gen(const struct uetd_gen_config *config, struct uetd_pcapng *file,
                            uint64_t *written, struct uetd_error *error);

#endif
