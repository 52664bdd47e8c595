/* A whole run that prints nothing, for those who want to know how `run` would end. */
#ifndef UETD_RUNNER_SILENT_RUN_H
#define UETD_RUNNER_SILENT_RUN_H

#include "report/results.h"
#include "runner/selection.h"
#include "runner/session.h"

/*
 * Runs the tests in an open session, and gives their tallied results; NULL on an
 * error. If the session has its basics, the broken ones are reported, and block. The config's
 * command, format and description of the device are filled in here.
 */
UETD_MUST_USE struct uetd_results *uetd_run_silently(struct uetd_session *session,
                                                     const struct uetd_selection *selection,
                                                     struct uetd_report_config config,
                                                     struct uetd_error *error);

#endif
