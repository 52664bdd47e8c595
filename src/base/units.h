/* Values as people type them. Each function takes the whole text, in any letter case. */
#ifndef UETD_BASE_UNITS_H
#define UETD_BASE_UNITS_H

#include <uetdrill/base.h>

/* Decimal or 0x hex; a leading 0 is not octal. May end in B, KiB, MiB, GiB (K, M, G), kB, MB, GB.
 */
UETD_MUST_USE bool uetd_parse_number(const char *text, uint64_t *value, struct uetd_error *error);

/* With a unit: ns, us, ms, s, min, h. A fraction is allowed; only 0 needs no unit. */
UETD_MUST_USE bool uetd_parse_time(const char *text, uetd_time *value, struct uetd_error *error);

/* Bits per second: 100G, 100Gb/s, 2.5Gbps, 10Mbit. */
UETD_MUST_USE bool uetd_parse_rate(const char *text, uint64_t *value, struct uetd_error *error);

/* 1% or 0.01, from 0 to 1. */
UETD_MUST_USE bool uetd_parse_share(const char *text, double *value, struct uetd_error *error);

/* yes, true, on, 1; no, false, off, 0. */
UETD_MUST_USE bool uetd_parse_flag(const char *text, bool *value, struct uetd_error *error);

/* "20us", "1.5ms". Returns the buffer. */
enum {
    UETD_TIME_TEXT = 32
};
const char *uetd_format_time(uetd_time time, char buffer[UETD_TIME_TEXT]);

#endif
