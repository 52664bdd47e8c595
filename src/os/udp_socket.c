#include "os/udp_socket.h"

#include "base/error.h"
#include "codec/address.h"
#include "codec/member.h"
#include "os/clock.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 16 << 20,
    CONTROL_SIZE = 128,
    ECN_BITS = 2,
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct control {
    _Alignas(struct cmsghdr) char bytes[CONTROL_SIZE];
};

static socklen_t make_address(bool ipv6, struct uetd_wide ip, uint16_t port, union address *address)
{
    memset(address, 0, sizeof *address);
    if (ipv6) {
        address->v6.sin6_family = AF_INET6;
        address->v6.sin6_port = htons(port);
        uetd_store_wide(address->v6.sin6_addr.s6_addr, 0, 128, ip);
        return sizeof address->v6;
    }
    address->v4.sin_family = AF_INET;
    address->v4.sin_port = htons(port);
    address->v4.sin_addr.s_addr = htonl((uint32_t)ip.low);
    return sizeof address->v4;
}

static bool set(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

static bool configure(int fd, bool ipv6)
{
    if (!set(fd, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_SIZE))
        set(fd, SOL_SOCKET, SO_RCVBUF, BUFFER_SIZE);
    if (!set(fd, SOL_SOCKET, SO_TIMESTAMPNS, 1))
        return false;
    if (ipv6)
        return set(fd, IPPROTO_IPV6, IPV6_RECVTCLASS, 1) &&
               set(fd, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1) &&
               set(fd, IPPROTO_IPV6, IPV6_DONTFRAG, 1) &&
               set(fd, IPPROTO_UDP, UDP_NO_CHECK6_TX, 1) &&
               set(fd, IPPROTO_UDP, UDP_NO_CHECK6_RX, 1);
    return set(fd, IPPROTO_IP, IP_RECVTOS, 1) && set(fd, IPPROTO_IP, IP_RECVTTL, 1) &&
           set(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO) &&
           set(fd, SOL_SOCKET, SO_NO_CHECK, 1);
}

int uetd_udp_socket_open(bool ipv6, struct uetd_wide ip, uint16_t port, struct uetd_error *error)
{
    union address address;
    socklen_t size = make_address(ipv6, ip, port, &address);
    int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && configure(fd, ipv6) && bind(fd, &address.any, size) == 0)
        return fd;
    const char *why =
        errno == EADDRNOTAVAIL ? "this host does not have that address" : strerror(errno);
    char text[UETD_ADDRESS_TEXT];
    uetd_error_set(error, "cannot bind UDP port %u of %s: %s", port, uetd_format_ip(ip, ipv6, text),
                   why);
    if (fd >= 0)
        close(fd);
    return -1;
}

int uetd_udp_socket_mtu(int fd, bool ipv6, struct uetd_wide ip, uint16_t port)
{
    union address to;
    int mtu;
    bool known = connect(fd, &to.any, make_address(ipv6, ip, port, &to)) == 0 &&
                 getsockopt(fd, ipv6 ? IPPROTO_IPV6 : IPPROTO_IP, ipv6 ? IPV6_MTU : IP_MTU, &mtu,
                            &(socklen_t){sizeof mtu}) == 0;
    return known ? mtu : -1;
}

static void add_control(struct msghdr *message, int level, int type, int value)
{
    struct cmsghdr header = {CMSG_LEN(sizeof value), level, type};
    char *place = (char *)message->msg_control + message->msg_controllen;
    memcpy(place, &header, sizeof header);
    memcpy(place + CMSG_LEN(0), &value, sizeof value);
    message->msg_controllen += CMSG_SPACE(sizeof value);
}

int uetd_udp_socket_send(int fd, const struct uetd_packet *packet)
{
    bool ipv6 = packet->ipv6;
    union address to;
    struct control control = {0};
    struct iovec payload = {(void *)packet->payload, packet->payload_captured};
    struct msghdr message = {.msg_name = &to,
                             .msg_namelen =
                                 make_address(ipv6, packet->ip.dst, packet->udp.dport, &to),
                             .msg_iov = &payload,
                             .msg_iovlen = 1,
                             .msg_control = control.bytes};
    int level = ipv6 ? IPPROTO_IPV6 : IPPROTO_IP;
    add_control(&message, level, ipv6 ? IPV6_TCLASS : IP_TOS,
                packet->ip.dscp << ECN_BITS | packet->ip.ecn);
    if (packet->ip.ttl)
        add_control(&message, level, ipv6 ? IPV6_HOPLIMIT : IP_TTL, packet->ip.ttl);
    return sendmsg(fd, &message, 0) < 0 ? errno : 0;
}

static void read_control(struct cmsghdr *header, struct uetd_packet *packet, uetd_time *time)
{
    if (header->cmsg_level == SOL_SOCKET) {
        struct timespec stamp;
        memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
        *time =
            uetd_clock_from_wall((uetd_time)stamp.tv_sec * UETD_SECOND + (uetd_time)stamp.tv_nsec);
        return;
    }
    /* IP_TOS alone comes as one byte. */
    int value = *CMSG_DATA(header);
    if (header->cmsg_len == CMSG_LEN(sizeof value))
        memcpy(&value, CMSG_DATA(header), sizeof value);
    if (header->cmsg_type == (packet->ipv6 ? IPV6_TCLASS : IP_TOS)) {
        packet->ip.dscp = (uint8_t)(value >> ECN_BITS);
        packet->ip.ecn = (uint8_t)((unsigned)value & uetd_bit_mask(ECN_BITS));
    } else {
        packet->ip.ttl = (uint8_t)value;
    }
}

bool uetd_udp_socket_receive(int fd, uint8_t *buffer, size_t size, struct uetd_packet *packet,
                             uetd_time *time)
{
    union address from = {0};
    struct control control;
    struct iovec payload = {.iov_len = size};
    payload.iov_base = buffer;
    struct msghdr message = {.msg_name = &from,
                             .msg_namelen = sizeof from,
                             .msg_iov = &payload,
                             .msg_iovlen = 1,
                             .msg_control = control.bytes,
                             .msg_controllen = sizeof control.bytes};
    ssize_t length = recvmsg(fd, &message, MSG_DONTWAIT | MSG_TRUNC);
    if (length < 0)
        return false;
    packet->payload = buffer;
    packet->payload_size = (uint32_t)length;
    packet->udp.sport = ntohs(packet->ipv6 ? from.v6.sin6_port : from.v4.sin_port);
    packet->ip.src = packet->ipv6 ? uetd_load_wide(from.v6.sin6_addr.s6_addr, 0, 128)
                                  : (struct uetd_wide){0, ntohl(from.v4.sin_addr.s_addr)};
    *time = uetd_clock_now();
    for (struct cmsghdr *next = CMSG_FIRSTHDR(&message); next; next = CMSG_NXTHDR(&message, next))
        read_control(next, packet, time);
    return true;
}

uint64_t uetd_udp_socket_drops(int fd)
{
    uint32_t counts[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof counts;
    getsockopt(fd, SOL_SOCKET, SO_MEMINFO, counts, &size);
    return counts[SK_MEMINFO_DROPS];
}
