/* A whole run that prints nothing, for those who want to know how `run` would end. */
#ifndef UETD_RUNNER_SILENT_RUN_H
#define UETD_RUNNER_SILENT_RUN_H

#include "runner/selection.h"
#include "runner/session.h"

#include <jansson.h>

/*
 * Runs the tests in an open session, and gives what `run --format json` would print; NULL on an
 * error. If the session has its basics, the broken ones are reported, and block. The config's
 * command, format, stream and description of the device are filled in here.
 */
UETD_MUST_USE json_t *uetd_run_silently(struct uetd_session *session,
                                        const struct uetd_selection *selection,
                                        struct uetd_report_config config, struct uetd_error *error);

#endif
