/*
 * A transparent bridge between two interfaces. Its sockets take only what arrives, so it never sees
 * its own frames, unless the cabling brings them back. A probe on each interface finds that out.
 */
#include "inline/medium.h"

#include "base/cursor.h"
#include "base/error.h"
#include "base/random.h"
#include "os/clock.h"
#include "os/raw_socket.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#define BROADCAST UINT64_C(0xffffffffffff)

enum {
    MAC_SIZE = 6,
    TYPE_OFFSET = 12,
    NONCE_OFFSET = 14,
    PROBE_TYPE = 0x88b5, /* IEEE 802's EtherType for local experiments */
    /* Asking an empty socket costs a system call, so each side keeps its turn for a while. */
    FRAMES_IN_A_TURN = 32,
};

struct bridge_port {
    struct uetd_raw_socket *socket;
    const struct uetd_interface *interface;
    bool has_carrier;
};

struct bridge {
    struct bridge_port ports[UETD_SIDES];
    uint64_t nonce;
    enum uetd_line_side turn;
    unsigned taken; /* in this turn */
};

static void bridge_close(void *self)
{
    struct bridge *bridge = self;
    for (size_t side = 0; side < UETD_SIDES; side++)
        uetd_raw_socket_close(bridge->ports[side].socket);
    free(bridge);
}

static bool open_port(struct bridge_port *port, const struct uetd_profile *profile,
                      struct uetd_error *error)
{
    if (!uetd_profile_demand(profile, "tester.interface",
                             "name the interface that is cabled to this device", error))
        return false;
    port->socket = uetd_raw_socket_open(profile->ports[0].interface, error);
    if (!port->socket)
        return false;
    port->interface = uetd_raw_socket_interface(port->socket);
    if (port->interface->flags & IFF_LOOPBACK)
        return UETD_FAIL(error,
                         "%s gives back all that is sent, so it cannot be bridged; on loopback, "
                         "use attachment = udp",
                         port->interface->name);
    return true;
}

static bool send_probe(const struct bridge *bridge, const struct bridge_port *port,
                       struct uetd_error *error)
{
    uint8_t frame[UETD_MIN_FRAME] = {0};
    uetd_store(frame, MAC_SIZE, BROADCAST);
    uetd_store(frame + MAC_SIZE, MAC_SIZE, port->interface->mac);
    uetd_store(frame + TYPE_OFFSET, 2, PROBE_TYPE);
    uetd_store(frame + NONCE_OFFSET, sizeof bridge->nonce, bridge->nonce);
    return uetd_raw_socket_send(port->socket, frame, sizeof frame, error);
}

static bool is_probe(const struct bridge *bridge, const struct uetd_arrival *frame)
{
    return frame->length >= NONCE_OFFSET + sizeof bridge->nonce &&
           uetd_load(frame->bytes + TYPE_OFFSET, 2) == PROBE_TYPE &&
           uetd_load(frame->bytes + NONCE_OFFSET, sizeof bridge->nonce) == bridge->nonce;
}

/* A device's program may be what brings its link up, so only a link that was up can go down. */
static bool bridge_is_up(void *self, struct uetd_error *error)
{
    struct bridge *bridge = self;
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        struct bridge_port *port = &bridge->ports[side];
        struct ifreq request = {0};
        bool carrier = uetd_interface_ask(port->interface, SIOCGIFFLAGS, &request) &&
                       request.ifr_flags & IFF_RUNNING;
        if (port->has_carrier && !carrier)
            return UETD_FAIL(error, "the link to the %s went down (%s)", uetd_side_word(side),
                             port->interface->name);
        if (!port->has_carrier && carrier && !send_probe(bridge, port, error))
            return false;
        port->has_carrier = carrier;
    }
    return true;
}

static bool set_up(struct bridge *bridge, const struct uetd_medium_config *config,
                   struct uetd_error *error)
{
    for (size_t side = 0; side < UETD_SIDES; side++)
        if (!open_port(&bridge->ports[side], config->profiles[side], error))
            return false;
    const struct uetd_interface *interface = bridge->ports[UETD_SIDE_DUT].interface;
    if (interface->index == bridge->ports[UETD_SIDE_PEER].interface->index)
        return UETD_FAIL(error, "both profiles have tester.interface = %s; a bridge needs two",
                         interface->name);
    return bridge_is_up(bridge, error);
}

static void *bridge_open(const struct uetd_medium_config *config, struct uetd_error *error)
{
    struct bridge *bridge = uetd_allocate(sizeof *bridge, error);
    if (!bridge)
        return NULL;
    bridge->nonce = uetd_mix(uetd_clock_now());
    if (set_up(bridge, config, error))
        return bridge;
    bridge_close(bridge);
    return NULL;
}

static bool bridge_send(void *self, enum uetd_line_side to, const uint8_t *frame, size_t length,
                        struct uetd_error *error)
{
    struct bridge *bridge = self;
    if (uetd_raw_socket_send(bridge->ports[to].socket, frame, length, error))
        return true;
    /* A link that has gone down is the plainer reason. */
    bridge_is_up(bridge, error);
    return false;
}

static void pass_turn(struct bridge *bridge)
{
    bridge->turn = uetd_side_opposite(bridge->turn);
    bridge->taken = 0;
}

/* Does not wait. */
static enum uetd_wait take_frame(struct bridge *bridge, struct uetd_arrival *arrival,
                                 struct uetd_error *error)
{
    if (bridge->taken == FRAMES_IN_A_TURN)
        pass_turn(bridge);
    for (size_t asked = 0; asked < UETD_SIDES; asked++, pass_turn(bridge)) {
        const struct bridge_port *port = &bridge->ports[bridge->turn];
        if (!uetd_raw_socket_receive(port->socket, &arrival->bytes, &arrival->length,
                                     &arrival->time, error)) {
            bridge_is_up(bridge, error);
            return UETD_WAIT_ERROR;
        }
        if (!arrival->bytes)
            continue;
        if (is_probe(bridge, arrival)) {
            uetd_error_set(error,
                           "what is sent comes back on %s, so a bridge would make a loop; cable "
                           "each interface to its own device alone",
                           port->interface->name);
            return UETD_WAIT_ERROR;
        }
        arrival->port = bridge->turn;
        bridge->taken++;
        return UETD_WAIT_FRAME;
    }
    return UETD_WAIT_TIMEOUT;
}

static enum uetd_wait bridge_receive(void *self, uetd_time deadline, int wake_fd,
                                     struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct bridge *bridge = self;
    enum uetd_wait wait = take_frame(bridge, arrival, error);
    if (wait != UETD_WAIT_TIMEOUT)
        return wait;
    struct pollfd waits[] = {{uetd_raw_socket_fd(bridge->ports[UETD_SIDE_DUT].socket), POLLIN, 0},
                             {uetd_raw_socket_fd(bridge->ports[UETD_SIDE_PEER].socket), POLLIN, 0},
                             {wake_fd, POLLIN, 0}};
    if (uetd_clock_poll(waits, UETD_COUNT(waits), deadline) <= 0)
        return UETD_WAIT_TIMEOUT;
    if (!waits[bridge->turn].revents)
        pass_turn(bridge);
    return take_frame(bridge, arrival, error);
}

static uint64_t bridge_drops(void *self)
{
    struct bridge *bridge = self;
    return uetd_raw_socket_drops(bridge->ports[UETD_SIDE_DUT].socket) +
           uetd_raw_socket_drops(bridge->ports[UETD_SIDE_PEER].socket);
}

const struct uetd_medium uetd_medium_bridge = {.open = bridge_open,
                                               .close = bridge_close,
                                               .send = bridge_send,
                                               .receive = bridge_receive,
                                               .drops = bridge_drops,
                                               .is_up = bridge_is_up};
