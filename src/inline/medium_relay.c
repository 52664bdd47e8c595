/*
 * A relay between two UDP endpoints. Each device takes the tester's address in its profile for its
 * peer. The addresses lie under the CRC, so every packet gets a new one. Its source
 * port is its entropy, and is kept: each value leaves by a socket of its own.
 */
#include "inline/medium.h"

#include "base/error.h"
#include "codec/envelope.h"
#include "os/clock.h"
#include "os/udp_socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SENDERS = 256 /* towards each device; a port replaces one that is the same modulo this */
};

struct relay_sender {
    int fd;
    uint16_t port; /* 0: there is no socket */
};

struct relay_end {
    const struct uetd_profile *profile;
    int listener; /* on the UET port; both ends have the same if they have one address */
    struct relay_sender *senders;
};

struct relay {
    struct relay_end ends[UETD_SIDES];
    struct relay_sender senders[UETD_SIDES][SENDERS];
    enum uetd_line_side turn;
    uint64_t lost;
    uint8_t datagram[UETD_MAX_FRAME];
    uint8_t frame[UETD_MAX_FRAME];
};

static bool shares_listener(const struct relay *relay)
{
    return relay->ends[UETD_SIDE_DUT].listener == relay->ends[UETD_SIDE_PEER].listener;
}

static void relay_close(void *self)
{
    struct relay *relay = self;
    if (shares_listener(relay))
        relay->ends[UETD_SIDE_PEER].listener = -1;
    for (size_t side = 0; side < UETD_SIDES; side++) {
        for (size_t i = 0; i < SENDERS; i++)
            if (relay->senders[side][i].port)
                close(relay->senders[side][i].fd);
        if (relay->ends[side].listener >= 0)
            close(relay->ends[side].listener);
    }
    free(relay);
}

static bool check_profile(const struct uetd_profile *profile, const struct uetd_profile *other,
                          struct uetd_error *error)
{
    const struct uetd_device *device = &profile->device;
    if (!uetd_profile_demand(profile, "tester.ip",
                             "give the relay's address that this device sends to", error))
        return false;
    if (device->native || device->vlan)
        return UETD_FAIL(error, "%s: wire.native and wire.vlan need attachment = raw",
                         profile->path);
    if (uetd_wide_equal(profile->tester.ip, profile->dut.ip) ||
        uetd_wide_equal(profile->tester.ip, other->dut.ip))
        return UETD_FAIL(error, "%s: tester.ip is the relay's address, and no device may have it",
                         profile->path);
    if (device->protect == UETD_PROTECT_TSS)
        return UETD_FAIL(error,
                         "%s: a relay changes addresses, and sealing them anew would repeat the "
                         "device's IVs; under TSS, use a bridge (attachment = raw)",
                         profile->path);
    return true;
}

static bool open_end(struct relay *relay, const struct uetd_medium_config *config,
                     enum uetd_line_side side, struct uetd_error *error)
{
    const struct uetd_profile *profile = config->profiles[side];
    const struct uetd_profile *other = config->profiles[uetd_side_opposite(side)];
    struct relay_end *end = &relay->ends[side];
    if (!check_profile(profile, other, error))
        return false;
    bool shares = side == UETD_SIDE_PEER && uetd_wide_equal(profile->tester.ip, other->tester.ip);
    end->profile = profile;
    end->senders = relay->senders[shares ? UETD_SIDE_DUT : side];
    if (shares && profile->device.udp_port == other->device.udp_port)
        end->listener = relay->ends[UETD_SIDE_DUT].listener;
    else
        end->listener = uetd_udp_socket_open(profile->device.ipv6, profile->tester.ip,
                                             profile->device.udp_port, error);
    return end->listener >= 0;
}

static void *relay_open(const struct uetd_medium_config *config, struct uetd_error *error)
{
    struct relay *relay = uetd_allocate(sizeof *relay, error);
    if (!relay)
        return NULL;
    relay->ends[UETD_SIDE_DUT].listener = relay->ends[UETD_SIDE_PEER].listener = -1;
    if (open_end(relay, config, UETD_SIDE_DUT, error) &&
        open_end(relay, config, UETD_SIDE_PEER, error))
        return relay;
    relay_close(relay);
    return NULL;
}

/* -1 if the port is taken or privileged. */
static int socket_for(const struct relay_end *end, uint16_t port)
{
    const struct uetd_profile *profile = end->profile;
    struct relay_sender *sender = &end->senders[port % SENDERS];
    if (port == profile->device.udp_port)
        return end->listener;
    if (!port)
        return -1;
    if (sender->port == port)
        return sender->fd;
    struct uetd_error ignored;
    int fd = uetd_udp_socket_open(profile->device.ipv6, profile->tester.ip, port, &ignored);
    if (fd < 0)
        return -1;
    if (sender->port)
        close(sender->fd);
    *sender = (struct relay_sender){fd, port};
    return fd;
}

/* Encodes all that follows UDP as it is. */
static size_t encode_datagram(struct uetd_packet packet, uint8_t frame[UETD_MAX_FRAME])
{
    packet.protect = UETD_PROTECT_NONE;
    packet.status = UETD_SEALED;
    return uetd_encode(&packet, frame, UETD_MAX_FRAME);
}

static void renew_crc(const struct uetd_packet *packet, uint8_t *frame, size_t length)
{
    size_t end = length - UETD_CRC_SIZE;
    uetd_store(frame + end, UETD_CRC_SIZE, uetd_packet_crc(packet, frame, end));
}

/* A CRC that was wrong stays wrong. */
static size_t relay_readdress(void *self, enum uetd_line_side to, const struct uetd_packet *packet,
                              struct uetd_bytes frame, uint8_t out[UETD_MAX_FRAME])
{
    const struct relay_end *end = &((struct relay *)self)->ends[to];
    struct uetd_packet moved;
    uetd_decode(&(struct uetd_wire){0}, frame, &moved);
    moved.ip.src = end->profile->tester.ip;
    moved.ip.dst = end->profile->dut.ip;
    moved.udp.dport = end->profile->device.udp_port;
    if (socket_for(end, moved.udp.sport) < 0)
        moved.udp.sport = moved.udp.dport;
    size_t length = encode_datagram(moved, out);
    if (length && packet->crc_state == UETD_CRC_GOOD)
        renew_crc(packet, out, length);
    return length;
}

static bool relay_send(void *self, enum uetd_line_side to, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct relay *relay = self;
    const struct relay_end *end = &relay->ends[to];
    struct uetd_packet packet;
    uetd_decode_whole(&(struct uetd_wire){0}, frame, length, &packet);
    if (!packet.headers[UETD_LAYER_CARRIER].layout || packet.ipv6 != end->profile->device.ipv6 ||
        !uetd_wide_equal(packet.ip.dst, end->profile->dut.ip) ||
        packet.udp.dport != end->profile->device.udp_port)
        return UETD_FAIL(error, "a relay sends only UDP, to the address and port of each profile");
    int fd = socket_for(end, packet.udp.sport);
    int problem = fd < 0 ? ENOBUFS : uetd_udp_socket_send(fd, &packet);
    if (problem == ENOBUFS || problem == EINTR)
        relay->lost++;
    else if (problem)
        return UETD_FAIL(error, "cannot send %u bytes to the %s: %s", packet.payload_captured,
                         uetd_side_word(to), strerror(problem));
    return true;
}

/* False if the socket is empty. arrival->length is 0 for a datagram that is no device's. */
static bool read_listener(struct relay *relay, enum uetd_line_side side,
                          struct uetd_arrival *arrival)
{
    const struct uetd_profile *profile = relay->ends[side].profile;
    struct uetd_packet packet;
    uetd_device_envelope(&profile->device, &profile->dut, &profile->tester, &packet);
    *arrival = (struct uetd_arrival){.bytes = relay->frame, .port = side};
    if (!uetd_udp_socket_receive(relay->ends[side].listener, relay->datagram,
                                 sizeof relay->datagram, &packet, &arrival->time))
        return false;
    if (shares_listener(relay) && !uetd_wide_equal(packet.ip.src, profile->dut.ip))
        arrival->port = uetd_side_opposite(side);
    if (!uetd_wide_equal(packet.ip.src, relay->ends[arrival->port].profile->dut.ip))
        return true;
    arrival->length = encode_datagram(packet, relay->frame);
    relay->lost += !arrival->length;
    return true;
}

static enum uetd_wait relay_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct relay *relay = self;
    struct pollfd waits[] = {{relay->ends[UETD_SIDE_DUT].listener, POLLIN, 0},
                             {relay->ends[UETD_SIDE_PEER].listener, POLLIN, 0},
                             {wake_fd, POLLIN, 0}};
    (void)error;
    if (uetd_clock_poll(waits, UETD_COUNT(waits), deadline) <= 0)
        return UETD_WAIT_TIMEOUT;
    for (size_t asked = 0; asked < UETD_SIDES; asked++) {
        relay->turn = uetd_side_opposite(relay->turn);
        if (waits[relay->turn].revents && read_listener(relay, relay->turn, arrival) &&
            arrival->length)
            return UETD_WAIT_FRAME;
    }
    return UETD_WAIT_TIMEOUT;
}

static uint64_t relay_drops(void *self)
{
    struct relay *relay = self;
    uint64_t drops = relay->lost + uetd_udp_socket_drops(relay->ends[UETD_SIDE_DUT].listener);
    if (!shares_listener(relay))
        drops += uetd_udp_socket_drops(relay->ends[UETD_SIDE_PEER].listener);
    return drops;
}

const struct uetd_medium uetd_medium_relay = {.open = relay_open,
                                              .close = relay_close,
                                              .send = relay_send,
                                              .receive = relay_receive,
                                              .drops = relay_drops,
                                              .readdress = relay_readdress};
