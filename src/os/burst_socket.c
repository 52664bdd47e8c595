#include "os/burst_socket.h"

#include "base/error.h"
#include "os/clock.h"
#include "os/interface.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAUSE (50 * UETD_US)
#define PATIENCE (5 * UETD_SECOND) /* with an interface that takes nothing */

enum {
    BATCH = 64,
    STORE_SIZE = 128 << 10, /* stays in the cache between our copy and the kernel's */
};

struct uetd_burst_socket {
    struct uetd_interface interface;
    int fd;
    unsigned count;
    size_t stored;
    uint64_t numbers[BATCH];
    struct iovec parts[BATCH];
    struct mmsghdr messages[BATCH];
    uint8_t store[STORE_SIZE];
};

static bool attach(struct uetd_burst_socket *burst, const char *name, struct uetd_error *error)
{
    if (!uetd_interface_find(name, &burst->interface, error))
        return false;
    burst->fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (burst->fd < 0 && errno == EPERM)
        return UETD_FAIL(error,
                         "a raw socket on %s needs CAP_NET_RAW: run as root, or give uetdrill "
                         "`setcap cap_net_raw+ep`",
                         name);
    struct sockaddr_ll address = {.sll_family = AF_PACKET,
                                  .sll_ifindex = (int)burst->interface.index};
    if (burst->fd < 0 || bind(burst->fd, (struct sockaddr *)&address, sizeof address) != 0)
        return UETD_FAIL(error, "cannot send on %s: %s", name, strerror(errno));
    return burst->interface.is_ethernet ||
           UETD_FAIL(error, "%s is not an Ethernet interface", name);
}

struct uetd_burst_socket *uetd_burst_socket_open(const char *interface, struct uetd_error *error)
{
    struct uetd_burst_socket *burst = uetd_allocate(sizeof *burst, error);
    if (!burst)
        return NULL;
    burst->fd = -1;
    for (size_t i = 0; i < BATCH; i++)
        burst->messages[i].msg_hdr = (struct msghdr){.msg_iov = &burst->parts[i], .msg_iovlen = 1};
    if (attach(burst, interface, error))
        return burst;
    uetd_burst_socket_close(burst);
    return NULL;
}

void uetd_burst_socket_close(struct uetd_burst_socket *burst)
{
    if (burst && burst->fd >= 0)
        close(burst->fd);
    free(burst);
}

static bool refuse(const struct uetd_burst_socket *burst, uint64_t number, size_t length,
                   int problem, struct uetd_error *error)
{
    if (problem == EMSGSIZE)
        return UETD_FAIL(error,
                         "frame %" PRIu64 " has %zu bytes, too many for the MTU of %s, %d: raise "
                         "that (`ip link set %s mtu 9000`)",
                         number, length, burst->interface.name, burst->interface.mtu,
                         burst->interface.name);
    return UETD_FAIL(error, "cannot send frame %" PRIu64 " on %s: %s", number,
                     burst->interface.name, strerror(problem));
}

bool uetd_burst_socket_flush(struct uetd_burst_socket *burst, struct uetd_error *error)
{
    uetd_time give_up = UETD_NEVER;
    for (unsigned next = 0; next < burst->count;) {
        int sent = sendmmsg(burst->fd, burst->messages + next, burst->count - next, 0);
        int problem = errno;
        if (sent > 0) {
            next += (unsigned)sent;
            give_up = UETD_NEVER;
            continue;
        }
        uetd_time now = uetd_clock_now();
        give_up = give_up == UETD_NEVER ? now + PATIENCE : give_up;
        if ((problem != ENOBUFS && problem != EAGAIN && problem != EINTR) || now >= give_up)
            return refuse(burst, burst->numbers[next], burst->parts[next].iov_len, problem, error);
        /* The socket says when it has room again; a full queue behind it does not. */
        if (problem == EAGAIN)
            uetd_clock_poll(&(struct pollfd){burst->fd, POLLOUT, 0}, 1, give_up);
        else
            uetd_clock_poll(NULL, 0, now + PAUSE);
    }
    burst->count = 0;
    burst->stored = 0;
    return true;
}

bool uetd_burst_socket_add(struct uetd_burst_socket *burst, const struct uetd_frame *frame,
                           struct uetd_error *error)
{
    size_t length = frame->bytes.captured;
    if ((burst->count == BATCH || length > STORE_SIZE - burst->stored) &&
        !uetd_burst_socket_flush(burst, error))
        return false;
    if (length > STORE_SIZE)
        return refuse(burst, frame->number, length, EMSGSIZE, error);
    burst->numbers[burst->count] = frame->number;
    burst->parts[burst->count++] =
        (struct iovec){memcpy(burst->store + burst->stored, frame->bytes.data, length), length};
    burst->stored += length;
    return true;
}
