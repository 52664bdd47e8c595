/*
 * The link layer in a capture. No frame says which way it went, so each source address that sends
 * PAUSE, PFC, CC_Update, DCBX or UE TLVs counts as a port.
 */
#ifndef UETD_ORACLE_LINK_WATCH_H
#define UETD_ORACLE_LINK_WATCH_H

#include "oracle/link/link.h"

#include <uetdrill/codec.h>

struct uetd_link_watch;

/*
 * With a `dut` other than 0 only that address is judged, under the config's settings. The rate may
 * be 0. NULL when memory runs out.
 */
UETD_MUST_USE struct uetd_link_watch *
uetd_link_watch_new(const struct uetd_link_oracle_config *config, uint64_t dut,
                    struct uetd_ledger *ledger);

/* Every frame of the capture moves its clock. */
void uetd_link_watch_time(struct uetd_link_watch *watch, uetd_time time);

/*
 * An Ethernet frame without its FCS, or a record of link type 274. True if it is the link layer's
 * alone: a control frame, LLDP, a replay, or a frame that a receiver discards.
 */
bool uetd_link_watch_frame(struct uetd_link_watch *watch, uint64_t number, struct uetd_bytes frame);
bool uetd_link_watch_packet(struct uetd_link_watch *watch, uint64_t number,
                            struct uetd_bytes packet);

/* Adds the figures, and frees it. Takes NULL. */
void uetd_link_watch_finish(struct uetd_link_watch *watch);

#endif
