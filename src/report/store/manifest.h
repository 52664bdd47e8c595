/*
 * The SHA-256 of every file of a report, signed with Ed25519. Other files in its folder are only
 * named, and a folder that holds a key is refused.
 */
#ifndef UETD_REPORT_STORE_MANIFEST_H
#define UETD_REPORT_STORE_MANIFEST_H

#include "report/report.h"

/* Both take a key in PEM, and say on the stream what they did or found. */
UETD_MUST_USE bool uetd_manifest_sign(const char *folder, const char *private_key, FILE *stream,
                                      struct uetd_error *error);

/* A failure if the signature is bad, or a file was changed, added or removed. */
UETD_MUST_USE enum uetd_exit uetd_manifest_verify(const char *folder, const char *public_key,
                                                  FILE *stream, struct uetd_error *error);

#endif
