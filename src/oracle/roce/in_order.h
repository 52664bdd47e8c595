/*
 * The habit that RoCE teaches, "each packet has the PSN after the previous one", applied to UET.
 * It counts what such an assertion would fail, and never makes a finding.
 */
#ifndef UETD_ORACLE_ROCE_IN_ORDER_H
#define UETD_ORACLE_ROCE_IN_ORDER_H

#include "base/table.h"
#include "ledger/ledger.h"

#include <uetdrill/packet.h>

/* Zeroed is empty. */
struct uetd_in_order {
    struct uetd_table senders;
    uint64_t packets; /* requests, leaving out resends */
    uint64_t failed;
    bool out_of_memory;
};

void uetd_in_order_packet(struct uetd_in_order *habit, const struct uetd_packet *packet);

/* A note and two figures. */
void uetd_in_order_finish(const struct uetd_in_order *habit, struct uetd_ledger *ledger);
void uetd_in_order_free(struct uetd_in_order *habit);

#endif
