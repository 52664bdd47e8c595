/* The frames of one test, in memory, in the order that the oracle saw them: frame n is item n - 1.
 */
#ifndef UETD_CAPTURE_RECORDING_H
#define UETD_CAPTURE_RECORDING_H

#include "base/array.h"
#include "base/pool.h"

struct uetd_recorded {
    uetd_time time;
    unsigned port;
    bool from_dut;
    uint8_t *bytes; /* does not move */
    size_t length;
    const char *remark; /* what became of it, for the capture file; static text, or NULL */
};

/* Zeroed is empty. */
struct uetd_recording {
    UETD_ARRAY(struct uetd_recorded) frames;
    struct uetd_pool memory; /* of their bytes */
};

/* Copies the bytes. NULL when memory runs out. */
UETD_MUST_USE const struct uetd_recorded *uetd_recording_add(struct uetd_recording *recording,
                                                             uetd_time time, unsigned port,
                                                             bool from_dut, const uint8_t *bytes,
                                                             size_t length);
/* Whether the DUT sent any of its frames. */
bool uetd_recording_has_dut(const struct uetd_recording *recording);
void uetd_recording_free(struct uetd_recording *recording);

#endif
