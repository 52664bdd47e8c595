/*
 * Keeps secrets out of results. No search can find them all, so what may hold any stays out whole:
 * the profile's commands and comments, and what the commands print. If the user asks for those, the
 * TSS keys at least are still hidden.
 */
#ifndef UETD_REPORT_STORE_SECRETS_H
#define UETD_REPORT_STORE_SECRETS_H

#include "codec/domain.h"

/*
 * Turns to '*' every run of 16 or more hex digits of a key or an IV mask, however they are grouped.
 * Returns whether there was one. The keys may be NULL.
 */
bool uetd_secrets_hide(const struct uetd_keys *keys, char *text);

/* A profile without its commands, comments and unknown lines. NULL when memory runs out. */
UETD_MUST_USE char *uetd_secrets_bare_profile(const char *text);

/*
 * Shortens a message that quotes a command's output, which must come last and after one of "the
 * last output was '", "sent '", "it said '", "answered '" and ", after '". Returns whether it did.
 */
bool uetd_secrets_cut_quote(char *message);

#endif
