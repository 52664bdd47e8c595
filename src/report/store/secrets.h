/* A DUT's output, or a command in its profile, may spell out a TSS key. No report repeats it. */
#ifndef UETD_REPORT_STORE_SECRETS_H
#define UETD_REPORT_STORE_SECRETS_H

#include "codec/domain.h"
#include "report/json.h"

/*
 * Turns to '*' every run of 16 or more hex digits of a key or an IV mask, however they are grouped.
 * Returns whether there was one. The keys may be NULL.
 */
bool uetd_secrets_hide(const struct uetd_keys *keys, char *text);

/* The same in every string within the value. False when memory runs out. */
UETD_MUST_USE bool uetd_secrets_hide_json(const struct uetd_keys *keys, json_t *value);

#endif
