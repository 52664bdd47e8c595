/* Tallies traffic by UDP port and IP protocol, to find where UET is when nobody has said. */
#ifndef UETD_CAPTURE_DETECT_PORTS_H
#define UETD_CAPTURE_DETECT_PORTS_H

#include "codec/unwrap.h"

struct uetd_ports;

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_ports *uetd_ports_new(void);
void uetd_ports_free(struct uetd_ports *ports);
void uetd_ports_reset(struct uetd_ports *ports);

/* Counts a packet that was decoded as other traffic. True if it may be UET all the same. */
bool uetd_ports_add(struct uetd_ports *ports, const struct uetd_inner *inner,
                    const struct uetd_packet *packet);

/* The port and the protocol that most clearly carry UET; 0 for none. `protect` is left at 0. */
struct uetd_wire uetd_ports_choose(const struct uetd_ports *ports);

/* "UDP 53 (120), IP protocol 6 (17)": the busiest first, or "" if there was no IP. */
void uetd_ports_describe(const struct uetd_ports *ports, char *text, size_t size);

#endif
