/*
 * A network on virtual time. Its nodes are whatever sends and receives frames: a model, a switch, a
 * tester. The network owns the clock, carries each frame to its node after a delay, and gives a
 * node its turn when it has asked for one. Events of one time happen in the order of their
 * scheduling.
 */
#ifndef UETD_STANDIN_NETWORK_H
#define UETD_STANDIN_NETWORK_H

#include "base/error.h"
#include "base/frame_queue.h"

/* One port of something in the network. False from either function ends the step with an error. */
struct uetd_network_node {
    void *self;
    bool (*receive)(void *self, const struct uetd_arrival *frame); /* `port` is the node's number */
    bool (*turn)(void *self);
    uetd_time turn_at; /* kept by the network */
};

/* Set the first three members. A node's number is its place in `nodes`, which the caller owns. */
struct uetd_network {
    struct uetd_network_node *nodes;
    struct uetd_error *error;
    uetd_time now;
    struct uetd_frame_queue events; /* an empty frame is a turn */
};

/* A node that has asked for no turn. `turn` may be NULL if it never will. */
struct uetd_network_node uetd_network_node(void *self,
                                           bool (*receive)(void *, const struct uetd_arrival *),
                                           bool (*turn)(void *));

/* Has a copy of the frame, padded as Ethernet pads, arrive after `delay`. False without memory. */
UETD_MUST_USE bool uetd_network_carry(struct uetd_network *network, unsigned node, uetd_time delay,
                                      const uint8_t *frame, size_t length);

/* Gives the node a turn at `time`, unless it has an earlier one coming. False without memory. */
UETD_MUST_USE bool uetd_network_wake(struct uetd_network *network, unsigned node, uetd_time time);

/* Whether an event is due by the deadline. If none is, the clock moves on to a finite deadline. */
bool uetd_network_has_event(struct uetd_network *network, uetd_time deadline);

/* Moves the clock to the next event, and lets that happen. With none, that is an error. */
UETD_MUST_USE bool uetd_network_step(struct uetd_network *network);

/* Drops all frames that are under way, and all turns. */
void uetd_network_clear(struct uetd_network *network);

#endif
