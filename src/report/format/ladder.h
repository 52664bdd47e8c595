/* The frames around a test's findings, as its "ladder". Each is false when memory runs out. */
#ifndef UETD_REPORT_FORMAT_LADDER_H
#define UETD_REPORT_FORMAT_LADDER_H

#include "os/frame.h"
#include "report/results.h"

/* Without a wire the frames have no summary. The cipher may be NULL. */
UETD_MUST_USE bool uetd_ladder_of_recording(json_t *test, const struct uetd_recording *recording,
                                            const struct uetd_wire *wire,
                                            struct uetd_cipher *cipher);

/* For a capture, which is not kept: a frame is described while it is at hand, and chosen later. */
UETD_MUST_USE json_t *uetd_ladder_rung(const struct uetd_frame *frame,
                                       const struct uetd_packet *packet);
UETD_MUST_USE bool uetd_ladder_of_rungs(json_t *test, const json_t *rungs);

#endif
