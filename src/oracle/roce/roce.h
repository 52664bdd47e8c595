/* Judges RoCE traffic by its strict order, and measures its congestion control. Passive and pure.
 */
#ifndef UETD_ORACLE_ROCE_ROCE_H
#define UETD_ORACLE_ROCE_ROCE_H

#include "oracle/oracle.h"

struct uetd_roce_oracle;

/*
 * Between two hosts, the initiator is the one whose request is seen first. `skew` is how long an
 * answer may precede its cause. The ledger must outlive the oracle. NULL when memory runs out.
 */
UETD_MUST_USE struct uetd_roce_oracle *
uetd_roce_oracle_new(enum uetd_vantage vantage, uetd_time skew, struct uetd_ledger *ledger);
void uetd_roce_oracle_free(struct uetd_roce_oracle *oracle);

/* Takes any decoded packet, in the order seen, and says whether it was RoCE. */
bool uetd_roce_oracle_packet(struct uetd_roce_oracle *oracle, uint64_t frame, uetd_time time,
                             const struct uetd_packet *packet);

/* The end of the stream. Adds the figures to the ledger, if there was any RoCE. */
void uetd_roce_oracle_finish(struct uetd_roce_oracle *oracle);

#endif
