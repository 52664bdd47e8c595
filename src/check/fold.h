/* Knows the copies that a mirror port, or a capture on several interfaces, makes of one packet. */
#ifndef UETD_CHECK_FOLD_H
#define UETD_CHECK_FOLD_H

#include "capture/detect/traffic.h"

enum {
    UETD_FOLD_BUCKETS = 1024,
    UETD_FOLD_WAYS = 8,
};

struct uetd_fold_slot {
    uetd_time time; /* of the latest original */
    uint32_t originals, copies;
};

/* Zero it, and set the window. A copy whose slot was reused reaches the oracle as a duplicate. */
struct uetd_fold {
    uetd_time window;
    uint64_t copies;
    uint32_t most_copies;             /* of one packet that its sender had no cause to repeat */
    uint8_t turns[UETD_FOLD_BUCKETS]; /* which slot is reused next */
    uint64_t prints[UETD_FOLD_BUCKETS]
                   [UETD_FOLD_WAYS]; /* of the slots; a search reads only these */
    struct uetd_fold_slot slots[UETD_FOLD_BUCKETS][UETD_FOLD_WAYS];
};

/* Takes each UET packet. MAC addresses, VLAN tags, tunnels and the TTL may differ in a copy. */
bool uetd_fold_is_copy(struct uetd_fold *fold, const struct uetd_seen *seen);

#endif
