/* A test's frames as evidence for its findings. */
#ifndef UETD_REPORT_FRAMES_H
#define UETD_REPORT_FRAMES_H

#include "report/results.h"

/* Writes them as pcapng, with each of the test's findings as a comment on its frame. */
UETD_MUST_USE bool uetd_frames_write(const char *path, const struct uetd_recording *recording,
                                     const struct uetd_test_record *test, struct uetd_error *error);

#endif
