/* An ordinary UDP socket that sends and shows as much of the IP header as the kernel allows. */
#ifndef UETD_OS_UDP_SOCKET_H
#define UETD_OS_UDP_SOCKET_H

#include <uetdrill/packet.h>

/* A bound socket to close(2), or -1. It sends UDP checksum 0, as UET does. */
UETD_MUST_USE int uetd_udp_socket_open(bool ipv6, struct uetd_wide ip, uint16_t port,
                                       struct uetd_error *error);

/* Sends the payload to ip.dst and udp.dport, with the packet's DSCP, ECN and TTL. 0, or errno. */
UETD_MUST_USE int uetd_udp_socket_send(int fd, const struct uetd_packet *packet);

/*
 * Does not wait; false if nothing has come. Sets ip.src, udp.sport, DSCP, ECN, TTL and the payload,
 * whose size may exceed that of the buffer. packet->ipv6 must be set.
 */
UETD_MUST_USE bool uetd_udp_socket_receive(int fd, uint8_t *buffer, size_t size,
                                           struct uetd_packet *packet, uetd_time *time);

/* Datagrams that found its buffer full. */
uint64_t uetd_udp_socket_drops(int fd);

/* Of the route to a peer, to which this connects the socket. -1, with errno, if there is none. */
int uetd_udp_socket_mtu(int fd, bool ipv6, struct uetd_wide ip, uint16_t port);

#endif
