/*
 * Works out from the packets whether they end in a CRC, for each pair of hosts, and which DSCPs
 * mark trimmed ones. Both are configuration, which a capture does not hold.
 */
#ifndef UETD_CAPTURE_DETECT_PROTECTION_H
#define UETD_CAPTURE_DETECT_PROTECTION_H

#include "base/table.h"
#include "capture/detect/batch.h"
#include "ledger/ledger.h"

enum {
    UETD_PROTECTION_PAIR_LIMIT = 1 << 18 /* further pairs of hosts are taken to be like the first */
};

struct uetd_protection_votes {
    uint64_t verified, trailers, bare, sealed;
};

/* Zero it, and set the first three. */
struct uetd_protection {
    struct uetd_ledger *ledger;
    bool find_crc;
    bool find_trimmed;

    struct uetd_protection_votes votes;
    enum uetd_protect usual;
    struct uetd_table pairs; /* for its owner to free, with the values */
    size_t unusual_pairs;
    uint64_t trimmed_dscps; /* that were found */
    uint64_t whole_dscps;   /* bit n: a packet with DSCP n had its full size */
    bool may_be_trimmed;    /* whole requests, or a NACK, show that short ones are not all a bug */
};

/* First: each packet of a sample, before any is judged. */
void uetd_protection_sample(struct uetd_protection *protection, const struct uetd_wire *wire,
                            const struct uetd_inner *inner);

/* Then, once: sets wire->protect to what the sample showed, and says why in a note. */
void uetd_protection_settle(struct uetd_protection *protection, struct uetd_wire *wire);

/* Then each UET packet, as `used` decoded it. Where that was wrong, decodes it again. */
void uetd_protection_correct(struct uetd_protection *protection, const struct uetd_wire *used,
                             struct uetd_seen *seen);

#endif
