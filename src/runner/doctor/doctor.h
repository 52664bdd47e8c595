/*
 * `doctor` is a list of independent sections. To add one, define uetd_doctor_NAME in a file of its
 * own, and name it in sections.def.
 */
#ifndef UETD_RUNNER_DOCTOR_DOCTOR_H
#define UETD_RUNNER_DOCTOR_DOCTOR_H

#include "runner/session.h"

#include <stdio.h>

struct uetd_doctor {
    struct uetd_profile *profile;
    FILE *out;
    unsigned problems;
};

/* A section says nothing about a profile that it does not apply to. */
#define SECTION(name) void uetd_doctor_##name(struct uetd_doctor *doctor);
#include "runner/doctor/sections.def"
#undef SECTION

/* One line each: something that is in order, advice, and what stands in the way of a verdict. */
UETD_PRINTF(2, 3) void uetd_doctor_ok(struct uetd_doctor *doctor, const char *format, ...);
UETD_PRINTF(2, 3) void uetd_doctor_advise(struct uetd_doctor *doctor, const char *format, ...);
UETD_PRINTF(2, 3) void uetd_doctor_problem(struct uetd_doctor *doctor, const char *format, ...);

/*
 * Attaches the DUT, runs a script against it, and lets go. False, after a problem line, if that
 * cannot be done; otherwise the caller frees the outcome.
 */
UETD_MUST_USE bool uetd_doctor_try(struct uetd_doctor *doctor, const char *script,
                                   struct uetd_outcome *outcome);

void uetd_doctor_run(struct uetd_doctor *doctor);

#endif
