/*
 * Negative controls, for `selftest`. A crude fault breaks nearly every test, and a run against it
 * must still fail with few causes and few rules blamed.
 */
#ifndef UETD_RUNNER_BASICS_CONTROL_H
#define UETD_RUNNER_BASICS_CONTROL_H

#include "runner/session.h"
#include "script/library.h"

/* Whether it is one: its name starts with "crude-". */
bool uetd_control_is_crude(const struct uetd_deviation *fault);

/* Runs all tests of an endpoint against it, and adds a line to the report. */
UETD_MUST_USE bool uetd_control_judge(const struct uetd_library *library,
                                      const struct uetd_session *model,
                                      const struct uetd_deviation *fault,
                                      struct uetd_report *report, struct uetd_error *error);

#endif
