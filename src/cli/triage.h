/* What `triage` and `fuzz --parser` share. */
#ifndef UETD_CLI_TRIAGE_H
#define UETD_CLI_TRIAGE_H

#include "cli/command.h"
#include "triage/harness.h"

/* Reads --jobs and --timeout. By default there is a job for each core that we may run on. */
UETD_MUST_USE bool uetd_arguments_harness(const struct uetd_arguments *arguments,
                                          struct uetd_harness *harness, unsigned *jobs,
                                          struct uetd_error *error);

/* Triages these files and folders into `out`, with the format that --dut and the like give. */
UETD_MUST_USE enum uetd_exit uetd_cli_triage(const struct uetd_arguments *arguments,
                                             const char *program, char *const *paths, size_t count,
                                             const char *out, struct uetd_error *error);

#endif
