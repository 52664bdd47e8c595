/* What capturing did to the packets, gathered on the way and then put into notes. */
#ifndef UETD_CHECK_REMARKS_H
#define UETD_CHECK_REMARKS_H

#include "capture/detect/traffic.h"

/* Zeroed is empty. */
struct uetd_capture_remarks {
    uint64_t frames;
    uint64_t roce;
    uint64_t others;     /* frames that no oracle took */
    uint64_t headless;   /* of those, snapped before their port */
    uint64_t unreadable; /* of those, of a link type that nothing reads */
    uint16_t unreadable_type;
    uint64_t snapped;
    size_t snap_length;
    unsigned wrappers;
    struct uetd_passed_over places; /* set at the end */
};

void uetd_remarks_uet(struct uetd_capture_remarks *remarks, const struct uetd_seen *seen);
void uetd_remarks_other(struct uetd_capture_remarks *remarks, const struct uetd_seen *seen);
void uetd_remarks_write(const struct uetd_capture_remarks *remarks, struct uetd_ledger *ledger);

/* Whether some frames could not be read far enough to tell that they are not UET. */
bool uetd_remarks_show_unread(const struct uetd_capture_remarks *remarks);

/* "no UET found in 16 frames", and where reading stopped. */
void uetd_remarks_explain_no_uet(const struct uetd_capture_remarks *remarks,
                                 struct uetd_error *why);

#endif
