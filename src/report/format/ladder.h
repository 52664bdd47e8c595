/* The frames around a test's findings, as its ladder. */
#ifndef UETD_REPORT_FORMAT_LADDER_H
#define UETD_REPORT_FORMAT_LADDER_H

#include "os/frame.h"
#include "report/results.h"

/* Without a wire the frames have no summary. The cipher may be NULL. */
void uetd_ladder_of_recording(struct uetd_arena *arena, struct uetd_test_record *test,
                              const struct uetd_recording *recording, const struct uetd_wire *wire,
                              struct uetd_cipher *cipher);

/* For a capture, which is not kept: a frame is described while it is at hand, and chosen later. */
struct uetd_rung uetd_ladder_rung(struct uetd_arena *arena, const struct uetd_frame *frame,
                                  const struct uetd_packet *packet);
void uetd_ladder_of_rungs(struct uetd_arena *arena, struct uetd_test_record *test,
                          const struct uetd_rungs *rungs);

#endif
