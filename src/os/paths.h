#ifndef UETD_OS_PATHS_H
#define UETD_OS_PATHS_H

#include <uetdrill/base.h>

#include <limits.h>

/* $UETDRILL_SUITES, else the suites that were built or installed with this program. */
UETD_MUST_USE bool uetd_suites_directory(char path[PATH_MAX], struct uetd_error *error);

/* Like mkdir -p. */
UETD_MUST_USE bool uetd_make_directory(const char *path, struct uetd_error *error);

#endif
