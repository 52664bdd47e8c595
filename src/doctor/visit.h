/* The doctor's end of the protocol in dut/path_probe.h: sends series both ways, and gets both logs.
 */
#ifndef UETD_DOCTOR_VISIT_H
#define UETD_DOCTOR_VISIT_H

#include "dut/dut.h"
#include "dut/path_probe.h"

enum uetd_leg {
    UETD_LEG_OUT, /* from the tester */
    UETD_LEG_BACK,
    UETD_LEG_COUNT
};

struct uetd_visit {
    const struct uetd_profile *profile;
    struct uetd_dut *dut;
    struct uetd_probe_route routes[UETD_LEG_COUNT];
    struct uetd_probe_log logs[UETD_LEG_COUNT];
    size_t sent[UETD_LEG_COUNT];
    uint64_t own_drops, far_drops; /* by the sockets and NICs at the two ends */
    uint64_t unsent;
    uint16_t serial;
};

/* Attaches, and proves that `serve` is there. NULL if it is not. */
UETD_MUST_USE struct uetd_visit *uetd_visit_open(const struct uetd_profile *profile,
                                                 struct uetd_error *error);
void uetd_visit_close(struct uetd_visit *visit);

/* A series with a flaw goes out only. */
UETD_MUST_USE bool uetd_visit_send(struct uetd_visit *visit, const struct uetd_probe_series *series,
                                   struct uetd_error *error);

/* Fills the logs, until all has arrived or nothing more has for dut.timeout. */
UETD_MUST_USE bool uetd_visit_collect(struct uetd_visit *visit, struct uetd_error *error);

#endif
