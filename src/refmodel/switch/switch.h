/*
 * The executable switch: store and forward, with three queues at each egress port. It is pure:
 * frames and the time go in, frames and a deadline come out.
 */
#ifndef UETD_REFMODEL_SWITCH_SWITCH_H
#define UETD_REFMODEL_SWITCH_SWITCH_H

#include "device/switch.h"
#include "refmodel/options.h"

struct uetd_switch;

struct uetd_switch_config {
    struct uetd_device device; /* the encapsulation and the DSCP map */
    struct uetd_switch_settings settings;
    const struct uetd_switch_port *ports; /* copied */
    unsigned port_count;
    struct uetd_options options; /* zeroed: the plain, correct model */
    uint64_t seed;
};

struct uetd_switch_counts {
    uint64_t marked, trimmed, dropped;
};

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_switch *uetd_switch_new(const struct uetd_switch_config *config);
void uetd_switch_free(struct uetd_switch *model);

/* Takes any bytes as an Ethernet frame. What it cannot forward is dropped. */
void uetd_switch_receive(struct uetd_switch *model, uetd_time now, unsigned port,
                         const uint8_t *frame, size_t length);

/* Writes the next frame that starts to leave, padded, and returns its length; 0 if none does. */
UETD_MUST_USE size_t uetd_switch_next(struct uetd_switch *model, uetd_time now, unsigned *port,
                                      uint8_t frame[UETD_MAX_FRAME]);

/* When uetd_switch_next is next worth calling; or UETD_NEVER. */
uetd_time uetd_switch_deadline(const struct uetd_switch *model);

/* Stops or resumes the service of a port's queues. */
void uetd_switch_block(struct uetd_switch *model, uetd_time now, unsigned port, bool blocked);

/* Sets the MAC address of the other end of a port. */
void uetd_switch_learn(struct uetd_switch *model, unsigned port, uint64_t mac);

struct uetd_switch_counts uetd_switch_counts(const struct uetd_switch *model);

#endif
