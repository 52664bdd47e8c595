/* The events of a virtual network, in one queue. A turn that was brought forward is left in it. */
#include "standin/network.h"

#include <assert.h>
#include <string.h>
#include <uetdrill/wire.h>

struct uetd_network_node uetd_network_node(void *self,
                                           bool (*receive)(void *, const struct uetd_arrival *),
                                           bool (*turn)(void *))
{
    return (struct uetd_network_node){self, receive, turn, UETD_NEVER};
}

static bool schedule(struct uetd_network *network, struct uetd_arrival event)
{
    return uetd_frame_queue_add(&network->events, &event) || UETD_FAIL_MEMORY(network->error);
}

bool uetd_network_carry(struct uetd_network *network, unsigned node, uetd_time delay,
                        const uint8_t *frame, size_t length)
{
    uint8_t padded[UETD_MIN_FRAME] = {0};
    if (length < sizeof padded) {
        frame = memcpy(padded, frame, length);
        length = sizeof padded;
    }
    return schedule(network, (struct uetd_arrival){network->now + delay, node, frame, length});
}

bool uetd_network_wake(struct uetd_network *network, unsigned node, uetd_time time)
{
    time = UETD_MAX(time, network->now);
    if (time >= network->nodes[node].turn_at)
        return true;
    network->nodes[node].turn_at = time;
    return schedule(network, (struct uetd_arrival){.time = time, .port = node});
}

bool uetd_network_has_event(struct uetd_network *network, uetd_time deadline)
{
    uetd_time next = uetd_frame_queue_next_time(&network->events);
    deadline = UETD_MAX(deadline, network->now);
    if (next != UETD_NEVER && next <= deadline)
        return true;
    if (deadline != UETD_NEVER)
        network->now = deadline;
    return false;
}

bool uetd_network_step(struct uetd_network *network)
{
    struct uetd_arrival event;
    if (!uetd_frame_queue_take(&network->events, &event))
        return UETD_FAIL(network->error, "the virtual network has come to a standstill");
    assert(event.time >= network->now);
    network->now = event.time;
    struct uetd_network_node *node = &network->nodes[event.port];
    if (event.length)
        return node->receive(node->self, &event);
    if (event.time != node->turn_at)
        return true;
    node->turn_at = UETD_NEVER;
    return node->turn(node->self);
}

void uetd_network_clear(struct uetd_network *network)
{
    struct uetd_arrival event;
    while (uetd_frame_queue_take(&network->events, &event))
        network->nodes[event.port].turn_at = UETD_NEVER;
    uetd_frame_queue_clear(&network->events);
}
