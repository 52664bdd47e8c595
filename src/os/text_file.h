/* The one reader of files that people type: profiles, scripts, expected failures, keys. */
#ifndef UETD_OS_TEXT_FILE_H
#define UETD_OS_TEXT_FILE_H

#include <uetdrill/base.h>

enum {
    UETD_TEXT_FILE_LIMIT = 16 << 20
};

/*
 * The text as a string for the caller to free: UTF-8 with "\n" line ends, whether it came with a
 * byte order mark, as UTF-16, with CRLF or CR, or with no-break spaces. NULL on an error, which
 * names the file. No output of this process replaces a file that was read so.
 */
UETD_MUST_USE char *uetd_text_file_read(const char *path, struct uetd_error *error);

/* The same for bytes in memory. */
UETD_MUST_USE char *uetd_text_file_clean(const char *name, const uint8_t *bytes, size_t length,
                                         struct uetd_error *error);

#endif
