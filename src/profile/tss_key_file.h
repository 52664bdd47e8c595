/* The file that holds a secure domain's keys. docs/reference/security.md has the format. */
#ifndef UETD_PROFILE_TSS_KEY_FILE_H
#define UETD_PROFILE_TSS_KEY_FILE_H

#include "codec/domain.h"

/* An error names the line, but quotes nothing: any word of the file might be a key. */
UETD_MUST_USE bool uetd_key_file_read(const char *path, struct uetd_keys *keys,
                                      struct uetd_error *error);

#endif
