/*
 * Tallies other traffic by the place at which reading stopped: a UDP port, an IP protocol, an
 * EtherType or a type of GRE. That finds where UET is when nobody has said, and tells the user what
 * was passed over.
 */
#ifndef UETD_CAPTURE_DETECT_PORTS_H
#define UETD_CAPTURE_DETECT_PORTS_H

#include "codec/unwrap.h"

struct uetd_ports;

/* For the caller to free(). NULL when memory runs out. */
UETD_MUST_USE struct uetd_ports *uetd_ports_new(void);
void uetd_ports_reset(struct uetd_ports *ports);

/* Counts a packet that was decoded as other traffic. True if it may be UET all the same. */
bool uetd_ports_add(struct uetd_ports *ports, const struct uetd_inner *inner,
                    const struct uetd_packet *packet);

/* The port and the protocol that most clearly carry UET; 0 for none. `protect` is left at 0. */
struct uetd_wire uetd_ports_choose(const struct uetd_ports *ports);

enum uetd_ports_kind {
    UETD_PORTS_ALL,
    UETD_PORTS_UNOPENED, /* tunnels and unknown EtherTypes, which may hold anything */
    UETD_PORTS_HIDING,   /* those in which the headers of UET were seen */
};

/* "UDP port 53 (120), EtherType 0x88e5 (17, likely MACsec)": the busiest first, or "". */
void uetd_ports_describe(const struct uetd_ports *ports, enum uetd_ports_kind kind, char *text,
                         size_t size);

#endif
