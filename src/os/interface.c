#include "os/interface.h"

#include "base/cursor.h"
#include "base/error.h"

#include <net/ethernet.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool uetd_interface_ask(const struct uetd_interface *interface, unsigned long question,
                        struct ifreq *request)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    memcpy(request->ifr_name, interface->name, IFNAMSIZ);
    bool answered = ioctl(fd, question, request) == 0;
    close(fd);
    return answered;
}

bool uetd_interface_find(const char *name, struct uetd_interface *interface,
                         struct uetd_error *error)
{
    struct ifreq request = {0};
    *interface = (struct uetd_interface){.index = if_nametoindex(name)};
    if (!interface->index)
        return UETD_FAIL(error, "there is no interface '%.80s'; `ip link` lists them", name);
    memcpy(interface->name, name, strnlen(name, IFNAMSIZ - 1));
    if (uetd_interface_ask(interface, SIOCGIFFLAGS, &request))
        interface->flags = (uint16_t)request.ifr_flags;
    if (uetd_interface_ask(interface, SIOCGIFMTU, &request))
        interface->mtu = request.ifr_mtu;
    if (uetd_interface_ask(interface, SIOCGIFHWADDR, &request)) {
        sa_family_t family = request.ifr_hwaddr.sa_family;
        interface->mac = uetd_load((const uint8_t *)request.ifr_hwaddr.sa_data, ETH_ALEN);
        interface->is_ethernet = family == ARPHRD_ETHER || family == ARPHRD_LOOPBACK;
    }
    return interface->flags & IFF_UP ||
           UETD_FAIL(error, "interface %s is down; try `ip link set %s up`", name, name);
}
