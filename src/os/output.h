/*
 * The one way in which uetdrill writes a file that a user names. It replaces only what uetdrill
 * wrote, never an input of the running command, and only once the new file is whole. The inputs are
 * a fact about the process, so they are kept here and not handed around.
 */
#ifndef UETD_OS_OUTPUT_H
#define UETD_OS_OUTPUT_H

#include <uetdrill/base.h>

#include <limits.h>
#include <stdio.h>

/* A program calls this first. The installed library does not, and so shares no state. */
void uetd_output_keep_inputs(void);

/* From now on this file is never replaced, under any of its names. Only regular files count. */
void uetd_output_protect(const char *input);

/* The first bytes of a regular file, and a 0 after them. Returns their number; 0 for any other. */
size_t uetd_output_peek(const char *path, char *start, size_t size);

/* Whether the first kilobyte of a file holds this text. */
bool uetd_output_has_mark(const char *path, const char *mark);

/*
 * Fails, naming the cause, unless `path` is free, empty, a pipe or a device, or is no input and
 * holds `mark`, by which uetdrill knows its own files of that kind. A mark of "" is in every file,
 * and one of NULL in none. Call it before the work starts, if the file is opened only afterwards.
 */
UETD_MUST_USE bool uetd_output_check(const char *path, const char *mark, struct uetd_error *error);

struct uetd_output {
    FILE *stream;
    char path[PATH_MAX];
    char unfinished[PATH_MAX]; /* its name until it is closed; empty if it is written in place */
};

/* Checks as above, and gives a stream. "-" is standard output. A link is written through. */
UETD_MUST_USE bool uetd_output_open(struct uetd_output *output, const char *path, const char *mark,
                                    struct uetd_error *error);

/* The same with no check, for a file in a folder that this process has made. */
UETD_MUST_USE bool uetd_output_begin(struct uetd_output *output, const char *path,
                                     struct uetd_error *error);

/* Fails if any write was lost. What is `durable` has then reached the disk. It stays open. */
UETD_MUST_USE bool uetd_output_flush(struct uetd_output *output, bool durable,
                                     struct uetd_error *error);

/* Gives the file its name. If any write was lost, it fails and leaves an earlier file as it was. */
UETD_MUST_USE bool uetd_output_close(struct uetd_output *output, struct uetd_error *error);

/* Leaves no new file, unless it was closed. Takes a zeroed output. */
void uetd_output_discard(struct uetd_output *output);

/* Opens, writes and closes. */
UETD_MUST_USE bool uetd_output_write(const char *path, const char *mark, const void *bytes,
                                     size_t length, struct uetd_error *error);

#endif
