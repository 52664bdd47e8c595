/* Finds the crashes among what a fuzzer has left in its folders. */
#ifndef UETD_TRIAGE_INPUTS_H
#define UETD_TRIAGE_INPUTS_H

#include "base/array.h"

#include <uetdrill/base.h>

struct uetd_crash_file {
    char *path;
    uint64_t size;
};

/* Zeroed is empty. */
struct uetd_crash_files {
    UETD_ARRAY(struct uetd_crash_file) files; /* the smallest first */
};

/*
 * Adds a file; or, from a folder and those below it, the files that an engine has named as crashes,
 * hangs or leaks. A folder that has neither those nor a folder in it gives all its files.
 */
UETD_MUST_USE bool uetd_crash_files_add(struct uetd_crash_files *found, const char *path,
                                        struct uetd_error *error);
void uetd_crash_files_free(struct uetd_crash_files *found);

#endif
