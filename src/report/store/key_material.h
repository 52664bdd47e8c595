/* Recognises files that hold keys, which must not be handed over with a report. */
#ifndef UETD_REPORT_STORE_KEY_MATERIAL_H
#define UETD_REPORT_STORE_KEY_MATERIAL_H

#include <uetdrill/base.h>

/* "a private key" for one in PEM or DER, "TSS keys" for a key file or a line of one, else NULL. */
const char *uetd_key_material_in(const char *bytes, size_t length);

/* Fails, naming the file and what it holds, if it holds any. */
UETD_MUST_USE bool uetd_key_material_refuse(const char *path, struct uetd_error *error);

#endif
