/* Judges RoCE traffic by its strict order, and measures its congestion control. Passive and pure.
 */
#ifndef UETD_ORACLE_ROCE_ROCE_H
#define UETD_ORACLE_ROCE_ROCE_H

#include "oracle/endpoint/oracle.h"

struct uetd_roce_oracle;

struct uetd_roce_config {
    enum uetd_vantage
        vantage;    /* of two hosts, the initiator is the one whose request comes first */
    uetd_time skew; /* how long an answer may precede its cause */
    uetd_time fold; /* a repeat that comes sooner, unasked, is a mirror port's copy */
};

/* The ledger must outlive it. NULL when memory runs out. */
UETD_MUST_USE struct uetd_roce_oracle *uetd_roce_oracle_new(struct uetd_roce_config config,
                                                            struct uetd_ledger *ledger);
void uetd_roce_oracle_free(struct uetd_roce_oracle *oracle);

/* Takes any decoded packet, in the order seen, and says whether it was RoCE. */
bool uetd_roce_oracle_packet(struct uetd_roce_oracle *oracle, uint64_t frame, uetd_time time,
                             const struct uetd_packet *packet);

/* The end of the stream. Adds the figures to the ledger, if there was any RoCE. */
void uetd_roce_oracle_finish(struct uetd_roce_oracle *oracle);

#endif
