/*
 * Follows each request from one device to the other, and its answer back, to measure how they
 * recover and acknowledge. It judges nothing. Its tables have a fixed size: a newer packet that
 * takes the place of an older one only costs a sample.
 */
#ifndef UETD_INLINE_METER_H
#define UETD_INLINE_METER_H

#include "inline/figures.h"

struct uetd_meter;

/* NULL when memory runs out; else free() it. */
UETD_MUST_USE struct uetd_meter *
uetd_meter_new(const struct uetd_profile *const profiles[UETD_SIDES]);

/* Forgets which requests are missing, and sends samples to these figures from now on. */
void uetd_meter_begin(struct uetd_meter *meter, struct uetd_figures *figures);

/* A device sent this decoded packet. */
void uetd_meter_sent(struct uetd_meter *meter, enum uetd_line_side from, uetd_time time,
                     const struct uetd_packet *packet, bool tampered);

/* A packet of that device's is given to the other, as it now is. */
void uetd_meter_given(struct uetd_meter *meter, enum uetd_line_side from, uetd_time time,
                      const struct uetd_packet *packet);

/* How many of a device's requests were tampered with, and have had no whole copy passed on. */
uint64_t uetd_meter_missing(const struct uetd_meter *meter, enum uetd_line_side from);

/*
 * Whether a device may rightly have given up that PDC of its own (0: none), or one on which a
 * request is missing: it has asked to close it, or a request on it has reached a limit of retries.
 */
bool uetd_meter_may_have_left(struct uetd_meter *meter, enum uetd_line_side from, uint16_t spdcid);

#endif
