/* What the kernel says of a network interface. Asking needs no privilege. */
#ifndef UETD_OS_INTERFACE_H
#define UETD_OS_INTERFACE_H

#include <uetdrill/base.h>

#include <net/if.h>

struct uetd_interface {
    char name[IFNAMSIZ];
    unsigned index; /* 0 if there is none of that name */
    unsigned flags; /* IFF_UP and the like */
    int mtu;
    uint64_t mac;
    bool is_ethernet; /* or loopback, which has the same frames */
};

/* Fails, saying what to do, if it is missing or down. What is known is set either way. */
UETD_MUST_USE bool uetd_interface_find(const char *name, struct uetd_interface *interface,
                                       struct uetd_error *error);

/* One ioctl of netdevice(7). False, with errno, if it fails. */
bool uetd_interface_ask(const struct uetd_interface *interface, unsigned long question,
                        struct ifreq *request);

#endif
