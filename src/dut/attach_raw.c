/* The raw attachment: whole frames on one or several interfaces, with ARP and ND of its own. */
#include "dut/attachment.h"

#include "base/cursor.h"
#include "base/error.h"
#include "base/units.h"
#include "codec/address.h"
#include "dut/neighbour.h"
#include "os/clock.h"
#include "os/raw_socket.h"

#include <stdio.h>
#include <stdlib.h>

#define LEAST_RESOLUTION_TIME UETD_SECOND

enum {
    MAC_SIZE = 6,
    QUESTIONS = 10
};

struct port {
    struct uetd_raw_socket *socket;
    struct uetd_station *self, *peer;
    struct uetd_arrival pending; /* read from the socket, and not yet given out */
};

struct raw {
    const struct uetd_profile *profile;
    unsigned count;
    struct port ports[UETD_PORT_LIMIT];
};

static bool has_address(const struct uetd_station *station)
{
    return station->ip.high || station->ip.low;
}

static const char *interface_of(const struct uetd_attach *attach, unsigned index,
                                struct uetd_error *error)
{
    const struct uetd_port *port = &attach->profile->ports[index];
    if (attach->as_dut && port->dut_interface)
        return port->dut_interface;
    char key[32];
    snprintf(key, sizeof key, index ? "port%u.interface" : "tester.interface", index);
    if (!port->interface &&
        !uetd_profile_demand(attach->profile, key, "the raw attachment needs an interface", error))
        return NULL;
    return port->interface;
}

static bool open_port(struct raw *raw, const struct uetd_attach *attach, unsigned index,
                      struct uetd_error *error)
{
    struct uetd_cable *cable = &attach->site->cables[index];
    struct port *port = &raw->ports[index];
    const char *interface = interface_of(attach, index, error);
    if (!interface || !(port->socket = uetd_raw_socket_open(interface, error)))
        return false;
    port->self = attach->as_dut ? &cable->dut : &cable->tester;
    port->peer = attach->as_dut ? &cable->tester : &cable->dut;
    if (!port->self->mac)
        port->self->mac = uetd_raw_socket_interface(port->socket)->mac;
    return port->self->mac ||
           UETD_FAIL(error, "%s has no MAC address; state one in the profile", interface);
}

static void raw_close(void *self)
{
    struct raw *raw = self;
    for (unsigned i = 0; i < raw->count; i++)
        uetd_raw_socket_close(raw->ports[i].socket);
    free(raw);
}

static void *raw_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    static const char why[] = "the tool sends only where it is pointed";
    const struct uetd_profile *profile = attach->profile;
    unsigned declared = uetd_profile_count(profile, "port");
    if (!declared && (!uetd_profile_demand(profile, "dut.ip", why, error) ||
                      !uetd_profile_demand(profile, "tester.ip", why, error)))
        return NULL;
    struct raw *raw = uetd_allocate(sizeof *raw, error);
    if (!raw)
        return NULL;
    raw->profile = profile;
    raw->count = declared && (!attach->as_dut || profile->is_switch) ? declared : 1;
    bool opened = true;
    for (unsigned i = 0; opened && i < raw->count; i++)
        opened = open_port(raw, attach, i, error);
    if (opened)
        return raw;
    raw_close(raw);
    return NULL;
}

static bool raw_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                     struct uetd_error *error)
{
    struct raw *raw = self;
    if (port >= raw->count)
        return UETD_FAIL(error, "the profile has no [port %u]", port);
    return uetd_raw_socket_send(raw->ports[port].socket, frame, length, error);
}

static bool send_message(struct port *port, const struct uetd_neighbour_message *message,
                         struct uetd_error *error)
{
    uint8_t frame[UETD_NEIGHBOUR_FRAME];
    return uetd_raw_socket_send(port->socket, frame, uetd_neighbour_write(message, frame), error);
}

static bool on_neighbour(struct port *port, struct uetd_neighbour_message message,
                         struct uetd_error *error)
{
    if (!port->peer->mac && has_address(port->peer) &&
        uetd_wide_equal(message.from.ip, port->peer->ip))
        port->peer->mac = message.from.mac;
    if (!message.is_question || !has_address(port->self) ||
        !uetd_wide_equal(message.to.ip, port->self->ip))
        return true;
    message.is_question = false;
    message.to = message.from;
    message.from = *port->self;
    return send_message(port, &message, error);
}

/* Reads until the port holds a frame for the layers above, or its socket is empty. */
static bool fetch(struct port *port, struct uetd_error *error)
{
    struct uetd_arrival *frame = &port->pending;
    while (!frame->bytes) {
        if (!uetd_raw_socket_receive(port->socket, &frame->bytes, &frame->length, &frame->time,
                                     error))
            return false;
        if (!frame->bytes)
            break;
        struct uetd_neighbour_message message;
        if (uetd_raw_socket_interface(port->socket)->flags & IFF_LOOPBACK &&
            uetd_load(frame->bytes + MAC_SIZE, MAC_SIZE) == port->self->mac) {
            frame->bytes = NULL;
        } else if (uetd_neighbour_read(frame->bytes, frame->length, &message)) {
            frame->bytes = NULL;
            if (!on_neighbour(port, message, error))
                return false;
        }
    }
    return true;
}

static enum uetd_wait raw_receive(void *self, uetd_time deadline, int wake_fd,
                                  struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct raw *raw = self;
    struct pollfd waits[UETD_PORT_LIMIT + 1] = {{wake_fd, POLLIN, 0}};
    for (;;) {
        bool late = uetd_clock_now() >= deadline;
        struct port *first = NULL;
        for (struct port *port = raw->ports; port < raw->ports + raw->count; port++) {
            if (!fetch(port, error))
                return UETD_WAIT_ERROR;
            if (port->pending.bytes && (!first || port->pending.time < first->pending.time))
                first = port;
            waits[port - raw->ports + 1] =
                (struct pollfd){uetd_raw_socket_fd(port->socket), POLLIN, 0};
        }
        if (first) {
            *arrival = first->pending;
            arrival->port = (unsigned)(first - raw->ports);
            first->pending.bytes = NULL;
            return UETD_WAIT_FRAME;
        }
        if (late || waits[0].revents || uetd_clock_poll(waits, raw->count + 1, deadline) < 0)
            return UETD_WAIT_TIMEOUT;
    }
}

static bool resolve(struct raw *raw, unsigned index, struct uetd_error *error)
{
    struct port *port = &raw->ports[index];
    bool is_ipv6 =
        port->peer->ip.high || port->peer->ip.low >> 32 || (!index && raw->profile->device.ipv6);
    struct uetd_neighbour_message message = {.ipv6 = is_ipv6,
                                             .is_question = true,
                                             .vlan = raw->profile->ports[index].vlan,
                                             .from = *port->self,
                                             .to = *port->peer};
    uetd_time patience = UETD_MAX(raw->profile->waits.timeout, LEAST_RESOLUTION_TIME);
    for (unsigned asked = 0; asked < QUESTIONS && !port->peer->mac; asked++) {
        if (!send_message(port, &message, error))
            return false;
        uetd_time until = uetd_clock_now() + patience / QUESTIONS;
        struct uetd_arrival stale;
        while (!port->peer->mac && uetd_clock_now() < until)
            if (raw_receive(raw, uetd_clock_now() + UETD_MS, -1, &stale, error) == UETD_WAIT_ERROR)
                return false;
    }
    char address[UETD_ADDRESS_TEXT];
    char time[UETD_TIME_TEXT];
    return port->peer->mac ||
           UETD_FAIL(error,
                     "the DUT is silent: %s did not answer %s on port %u within %s; check the "
                     "cable, its address and the VLAN, or state its MAC address in the profile",
                     uetd_format_ip(port->peer->ip, message.ipv6, address),
                     message.ipv6 ? "neighbour discovery" : "ARP", index,
                     uetd_format_time(patience, time));
}

static bool raw_prepare(void *self, struct uetd_error *error)
{
    struct raw *raw = self;
    for (unsigned i = 0; i < raw->count; i++)
        if (!raw->ports[i].peer->mac && has_address(raw->ports[i].peer) && !resolve(raw, i, error))
            return false;
    return true;
}

static uint64_t raw_drops(void *self)
{
    struct raw *raw = self;
    uint64_t drops = 0;
    for (unsigned i = 0; i < raw->count; i++)
        drops += uetd_raw_socket_drops(raw->ports[i].socket);
    return drops;
}

const struct uetd_attachment uetd_attachment_raw = {.is_raw = true,
                                                    .open = raw_open,
                                                    .close = raw_close,
                                                    .send = raw_send,
                                                    .receive = raw_receive,
                                                    .prepare = raw_prepare,
                                                    .drops = raw_drops};
