/* What capturing did to the packets, gathered on the way and then put into notes. */
#ifndef UETD_CHECK_REMARKS_H
#define UETD_CHECK_REMARKS_H

#include "capture/detect/traffic.h"

/* Zeroed is empty. */
struct uetd_remarks {
    uint64_t others;     /* frames that are not UET */
    uint64_t headless;   /* of those, snapped before their port */
    uint64_t unreadable; /* of those, of a link type that nothing reads */
    uint16_t unreadable_type;
    uint64_t snapped;
    size_t snap_length;
    unsigned wrappers;
};

void uetd_remarks_uet(struct uetd_remarks *remarks, const struct uetd_seen *seen);
void uetd_remarks_other(struct uetd_remarks *remarks, const struct uetd_seen *seen);

/* `ports` lists the busiest ports of the other frames. */
void uetd_remarks_write(const struct uetd_remarks *remarks, const char *ports,
                        struct uetd_ledger *ledger);

#endif
