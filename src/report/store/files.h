/* Whole files, for the folders of results. Each error names the path. */
#ifndef UETD_REPORT_STORE_FILES_H
#define UETD_REPORT_STORE_FILES_H

#include <uetdrill/base.h>

#include <limits.h>

/* Sets the error from errno, and returns false. */
bool uetd_file_blame(const char *path, struct uetd_error *error);

struct uetd_path {
    char text[PATH_MAX + 1];
};

/* FOLDER/NAME. One that is too long is cut to a length which every system call still refuses. */
struct uetd_path uetd_path_in(const char *folder, const char *name);

/* The path for a new file. Makes the folders that lead to it. */
UETD_MUST_USE bool uetd_file_prepare(const char *folder, const char *name, char path[PATH_MAX],
                                     struct uetd_error *error);

/*
 * Whether it is a regular file, in a folder that somebody else may have made. Fails if the name
 * leads out of the folder, or any part of it is a link.
 */
UETD_MUST_USE bool uetd_file_find(const char *folder, const char *name, struct uetd_error *error);

/* Whether a file of this name could be made in the folder, with nothing in its place or its way. */
bool uetd_file_is_free(const char *folder, const char *name);

/* The bytes of a regular file of at most `limit`, and a 0 after them. The caller frees them. */
UETD_MUST_USE char *uetd_file_read(const char *path, size_t limit, size_t *length,
                                   struct uetd_error *error);

UETD_MUST_USE bool uetd_file_copy(const char *from, const char *to, struct uetd_error *error);

/* Removes a folder of our own making, with all that is in it, or only its empty folders. */
void uetd_file_remove_tree(const char *path, bool files_too);

#endif
