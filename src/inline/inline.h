/*
 * A run in line between two devices. The session's scripts of the `inline` bench find it in
 * session->in_line; a session without one runs them between two models.
 *
 *   DUT <-> medium <-> line: umpire, meter, tamper lines <-> medium <-> peer
 *                                 ^ scenario: its script, and with two agents a workload
 */
#ifndef UETD_INLINE_INLINE_H
#define UETD_INLINE_INLINE_H

#include "inline/pair.h"
#include "runner/session.h"

#define UETD_INLINE_PATIENCE (5 * UETD_SECOND)

/* Set the first three members, and zero the rest. */
struct uetd_inline {
    const struct uetd_profile *peer; /* NULL: a model like the DUT's */
    uetd_time patience;              /* for a scenario's traffic, and with a silent device */
    const volatile sig_atomic_t *interrupted; /* may be NULL */

    struct uetd_device_pair *pair;   /* real devices; models are made anew for each case */
    struct uetd_figures *figures;    /* of the whole run */
    uint64_t drops;                  /* of the line, when the last case ended */
    bool needs_renewal;              /* the umpire no longer knows the devices' state */
    struct uetd_error over;          /* why the run cannot go on; empty while it can */
    bool suspected[UETD_RULE_SLOTS]; /* by earlier attempts at the present case */
    struct uetd_error suspicion;     /* the first of their findings; else empty */
    bool broken[UETD_SIDES][UETD_RULE_COUNT];
};

/* Attaches to real devices, and makes this the session's. Close it either way. */
UETD_MUST_USE bool uetd_inline_open(struct uetd_inline *in_line, struct uetd_session *session,
                                    struct uetd_error *error);

/* Stops forwarding and the devices' programs. The figures stay. */
void uetd_inline_stop(struct uetd_inline *in_line);
void uetd_inline_close(struct uetd_inline *in_line);

/* Notes which device the findings of a scenario are against. */
void uetd_inline_tally(struct uetd_inline *in_line, const struct uetd_ledger *ledger);

/* After the stop: writes the figures of the run, and notes on each device and on the bridge. */
void uetd_inline_sum_up(const struct uetd_inline *in_line, const struct uetd_profile *dut,
                        struct uetd_ledger *ledger);

/* The longest delay that leaves the resends of a device to be judged. */
uetd_time uetd_inline_bearable_delay(const struct uetd_profile *profile);

#endif
