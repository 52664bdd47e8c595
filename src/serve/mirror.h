/* The end that `serve` takes in `doctor --path`; probe.h has the protocol. */
#ifndef UETD_SERVE_MIRROR_H
#define UETD_SERVE_MIRROR_H

#include "dut/attachment.h"
#include "dut/path_probe.h"

/* Set the first three, and zero the rest. */
struct uetd_mirror {
    const struct uetd_profile *profile;
    const struct uetd_attachment *attachment;
    void *link;

    uint64_t visit;
    uint16_t serial; /* of the latest request that was carried out */
    uint64_t earlier_drops, unsent;
    struct uetd_probe_log log;
};

/* False for a frame that is not the doctor's. It sends to tester.ip alone. */
UETD_MUST_USE bool uetd_mirror_take(struct uetd_mirror *mirror, const uint8_t *frame,
                                    size_t length);

#endif
