/*
 * The udp attachment: ordinary sockets, dressed up as Ethernet for the layers above. The source
 * port is the entropy and lies under the CRC, so each value gets a socket of its own. Where both
 * ends are on loopback, whose addresses are all this host's, the tester may send from any of them.
 */
#include "dut/attachment.h"

#include "base/cursor.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/udp_socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MADE_UP_MAC UINT64_C(0x020000000000)

enum {
    SOCKET_LIMIT = 64
};

struct udp {
    const struct uetd_device *device;
    const struct uetd_station *self, *peer;
    /* The first socket has the UET port. The others are replaced in turn, and seldom get any. */
    int sockets[SOCKET_LIMIT];
    bool has_received[SOCKET_LIMIT];
    int others; /* an epoll set of all but the first */
    struct uetd_wide addresses[SOCKET_LIMIT];
    uint16_t ports[SOCKET_LIMIT];
    unsigned count, oldest;
    uint64_t lost;
    uint8_t datagram[UETD_MAX_FRAME], frame[UETD_MAX_FRAME];
};

static bool check_profile(const struct uetd_profile *profile, struct uetd_error *error)
{
    static const char why[] = "the tool sends only where it is pointed";
    if (!uetd_profile_demand(profile, "dut.ip", why, error) ||
        !uetd_profile_demand(profile, "tester.ip", why, error))
        return false;
    if (profile->device.native || profile->device.vlan || uetd_profile_count(profile, "port"))
        return UETD_FAIL(error, "%s: wire.native, wire.vlan and [port N] need attachment = raw",
                         profile->path);
    return !uetd_wide_equal(profile->dut.ip, profile->tester.ip) ||
           UETD_FAIL(error,
                     "%s: dut.ip and tester.ip must differ, as both ends use the same port; on "
                     "loopback take 127.0.0.2 and 127.0.0.1",
                     profile->path);
}

static void udp_close(void *self)
{
    struct udp *udp = self;
    for (unsigned i = 0; i < udp->count; i++)
        close(udp->sockets[i]);
    if (udp->others >= 0)
        close(udp->others);
    free(udp);
}

/* Only a socket that has had input can have overflowed. */
static uint64_t drops_of(const struct udp *udp, unsigned slot)
{
    return udp->has_received[slot] ? uetd_udp_socket_drops(udp->sockets[slot]) : 0;
}

/* The socket that is bound to an address and a port, or -1. */
static int socket_for(struct udp *udp, struct uetd_wide address, uint16_t port,
                      struct uetd_error *error)
{
    for (unsigned i = 0; i < udp->count; i++)
        if (udp->ports[i] == port && uetd_wide_equal(udp->addresses[i], address))
            return udp->sockets[i];
    int fd = port ? uetd_udp_socket_open(udp->device->ipv6, address, port, error) : -1;
    if (fd < 0)
        return -1;
    unsigned slot = udp->count;
    if (slot < SOCKET_LIMIT) {
        udp->count++;
    } else {
        slot = udp->oldest = udp->oldest % (SOCKET_LIMIT - 1) + 1;
        udp->lost += drops_of(udp, slot);
        epoll_ctl(udp->others, EPOLL_CTL_DEL, udp->sockets[slot], NULL);
        close(udp->sockets[slot]);
    }
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = slot};
    if (slot && epoll_ctl(udp->others, EPOLL_CTL_ADD, fd, &event) != 0)
        udp->lost++;
    udp->sockets[slot] = fd;
    udp->has_received[slot] = !slot;
    udp->addresses[slot] = address;
    udp->ports[slot] = port;
    return fd;
}

static void *udp_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    const struct uetd_profile *profile = attach->profile;
    if (!check_profile(profile, error))
        return NULL;
    struct udp *udp = uetd_allocate(sizeof *udp, error);
    if (!udp)
        return NULL;
    struct uetd_cable *cable = &attach->site->cables[0];
    if (!cable->tester.mac)
        cable->tester.mac = MADE_UP_MAC | 1;
    if (!cable->dut.mac)
        cable->dut.mac = MADE_UP_MAC | 2;
    udp->device = &profile->device;
    udp->self = attach->as_dut ? &cable->dut : &cable->tester;
    udp->peer = attach->as_dut ? &cable->tester : &cable->dut;
    udp->others = epoll_create1(EPOLL_CLOEXEC);
    if (udp->others < 0)
        uetd_error_set(error, "cannot watch sockets: %s", strerror(errno));
    else if (socket_for(udp, udp->self->ip, profile->device.udp_port, error) >= 0)
        return udp;
    udp_close(udp);
    return NULL;
}

/* Rewrites a packet for the first socket's port. A CRC that was wrong stays as wrong. */
static void change_port(struct udp *udp, const uint8_t *frame, struct uetd_packet *packet)
{
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    size_t carrier = packet->headers[UETD_LAYER_CARRIER].offset - ip;
    size_t payload = (size_t)(packet->payload - frame) - ip;
    if (udp->device->protect != UETD_PROTECT_CRC || packet->payload_captured < UETD_CRC_SIZE)
        return;
    size_t end = payload + packet->payload_captured - UETD_CRC_SIZE;
    uint8_t *copy = memcpy(udp->datagram, frame + ip, end + UETD_CRC_SIZE);
    uint64_t crc = uetd_load(copy + end, UETD_CRC_SIZE);
    crc ^= uetd_crc_trailer(copy, packet->ipv6, true, carrier, end);
    uetd_store(copy + carrier, sizeof *udp->ports, udp->ports[0]);
    crc ^= uetd_crc_trailer(copy, packet->ipv6, true, carrier, end);
    uetd_store(copy + end, UETD_CRC_SIZE, crc);
    packet->payload = copy + payload;
}

static bool is_loopback(const struct udp *udp, struct uetd_wide address)
{
    return !udp->device->ipv6 && address.low >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool may_send_from(const struct udp *udp, struct uetd_wide address)
{
    return uetd_wide_equal(address, udp->self->ip) ||
           (is_loopback(udp, address) && is_loopback(udp, udp->peer->ip));
}

static bool udp_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                     struct uetd_error *error)
{
    struct udp *udp = self;
    struct uetd_packet packet;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &packet);
    if (port || length > UETD_MAX_FRAME || packet.status != UETD_NOT_UET ||
        !packet.headers[UETD_LAYER_CARRIER].layout || packet.ipv6 != udp->device->ipv6 ||
        !may_send_from(udp, packet.ip.src) || !uetd_wide_equal(packet.ip.dst, udp->peer->ip) ||
        !packet.udp.dport)
        return UETD_FAIL(error, "the udp attachment carries only UDP between tester.ip and dut.ip");
    struct uetd_error ignored;
    bool is_other = !uetd_wide_equal(packet.ip.src, udp->self->ip);
    /* Nothing is sent from another address unless the answer would come to us. */
    bool listens = !is_other || socket_for(udp, packet.ip.src, udp->ports[0], &ignored) >= 0;
    int fd = listens ? socket_for(udp, packet.ip.src, packet.udp.sport, &ignored) : -1;
    if (fd < 0 && is_other) {
        udp->lost++;
        return true;
    }
    if (fd < 0) {
        /* The port is taken or privileged. Other entropy than was meant spoils the evidence. */
        udp->lost++;
        change_port(udp, frame, &packet);
        fd = udp->sockets[0];
    }
    int problem = uetd_udp_socket_send(fd, &packet);
    if (problem == ENOBUFS || problem == EINTR)
        udp->lost++;
    else if (problem)
        return UETD_FAIL(error, "cannot send %u bytes over UDP: %s%s", packet.payload_captured,
                         strerror(problem),
                         problem == EMSGSIZE ? "; raise the MTU, or lower pds.payload_mtu" : "");
    return true;
}

/* False if the socket is empty. arrival->length is 0 for a datagram that is not the peer's. */
static bool read_socket(struct udp *udp, unsigned slot, struct uetd_arrival *arrival)
{
    struct uetd_packet packet;
    uetd_device_envelope(udp->device, udp->peer, udp->self, &packet);
    *arrival = (struct uetd_arrival){.bytes = udp->frame};
    if (!uetd_udp_socket_receive(udp->sockets[slot], udp->datagram, sizeof udp->datagram, &packet,
                                 &arrival->time))
        return false;
    if (!uetd_wide_equal(packet.ip.src, udp->peer->ip))
        return true;
    packet.ip.dst = udp->addresses[slot];
    packet.udp.dport = udp->ports[slot];
    /* So that the encoder takes all that follows UDP as it is. */
    packet.protect = UETD_PROTECT_NONE;
    packet.status = UETD_SEALED;
    arrival->length = uetd_encode(&packet, udp->frame, sizeof udp->frame);
    udp->lost += !arrival->length;
    return true;
}

/* False if the socket has none of the peer's. */
static bool take_datagram(struct udp *udp, unsigned slot, struct uetd_arrival *arrival)
{
    udp->has_received[slot] = true;
    while (read_socket(udp, slot, arrival))
        if (arrival->length)
            return true;
    return false;
}

static enum uetd_wait udp_receive(void *self, uetd_time deadline, int wake_fd,
                                  struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)error;
    struct udp *udp = self;
    struct pollfd waits[] = {
        {udp->sockets[0], POLLIN, 0}, {udp->others, POLLIN, 0}, {wake_fd, POLLIN, 0}};
    while (uetd_clock_poll(waits, UETD_COUNT(waits), deadline) > 0) {
        struct epoll_event event;
        if (waits[0].revents && take_datagram(udp, 0, arrival))
            return UETD_WAIT_FRAME;
        if (waits[1].revents && epoll_wait(udp->others, &event, 1, 0) > 0 &&
            take_datagram(udp, event.data.u32, arrival))
            return UETD_WAIT_FRAME;
        if (waits[2].revents || uetd_clock_now() >= deadline)
            break;
    }
    return UETD_WAIT_TIMEOUT;
}

static uint64_t udp_drops(void *self)
{
    struct udp *udp = self;
    uint64_t drops = udp->lost;
    for (unsigned i = 0; i < udp->count; i++)
        drops += drops_of(udp, i);
    return drops;
}

const struct uetd_attachment uetd_attachment_udp = {.open = udp_open,
                                                    .close = udp_close,
                                                    .send = udp_send,
                                                    .receive = udp_receive,
                                                    .drops = udp_drops};
