/* The tester's own machine: privileges, link, MTU, offloads and addresses. Nothing is sent. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "codec/address.h"
#include "codec/member.h"
#include "os/interface.h"
#include "os/udp_socket.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <unistd.h>

enum {
    LEAST_PAYLOAD_MTU = 1024,
    ROOMY_BUFFER = 4 << 20, /* a window of 1,024 full packets */
};

static void check_privilege(struct uetd_doctor *doctor)
{
    int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        close(fd);
        uetd_doctor_ok(doctor, "uetdrill may open raw sockets");
        return;
    }
    uetd_doctor_stuck(doctor,
                      "uetdrill may not open raw sockets (%s): run it as root, give it `setcap "
                      "cap_net_raw+ep`, or use attachment = udp",
                      strerror(errno));
}

static void judge_mtu(struct uetd_doctor *doctor, const char *what, const char *remedy, int mtu)
{
    const struct uetd_device *device = &doctor->profile->device;
    uint32_t needed = uetd_doctor_longest(device, device->payload_mtu);
    if ((uint32_t)mtu >= needed) {
        uetd_doctor_ok(doctor, "%s has an MTU of %d, and the longest packet needs %u", what, mtu,
                       needed);
        return;
    }
    char other[64] = "";
    for (uint32_t payload = LEAST_PAYLOAD_MTU;
         uetd_doctor_longest(device, payload) <= (uint32_t)mtu; payload *= 2)
        snprintf(other, sizeof other, ", or pds.payload_mtu = %u on both sides", payload);
    uetd_doctor_problem(doctor, "%s has an MTU of %d, but the longest packet needs %u: try %s%s",
                        what, mtu, needed, remedy, other);
}

/* False, with errno, if the driver does not tell. */
static bool ask_driver(const struct uetd_interface *interface, struct ethtool_value *value)
{
    return uetd_interface_ask(interface, SIOCETHTOOL, &(struct ifreq){.ifr_data = (void *)value});
}

static void check_offloads(struct uetd_doctor *doctor, const struct uetd_interface *interface)
{
    static const struct {
        const char *name;
        uint32_t command, mask;
    } offloads[] = {{"tx", ETHTOOL_GTXCSUM, UINT32_MAX},
                    {"gro", ETHTOOL_GGRO, UINT32_MAX},
                    {"lro", ETHTOOL_GFLAGS, ETH_FLAG_LRO}};
    char remedy[32] = "";
    for (size_t i = 0; i < UETD_COUNT(offloads); i++) {
        struct ethtool_value value = {.cmd = offloads[i].command};
        if (!ask_driver(interface, &value)) {
            uetd_doctor_advise(doctor, "%s does not tell its offloads: %s", interface->name,
                               strerror(errno));
            return;
        }
        if (value.data & offloads[i].mask)
            uetd_text_append(remedy, sizeof remedy, " %s off", offloads[i].name);
    }
    if (*remedy)
        uetd_doctor_advise(doctor,
                           "%s has offloads that can merge frames or leave checksums unfinished: "
                           "`ethtool -K %s%s`",
                           interface->name, interface->name, remedy);
    else
        uetd_doctor_ok(doctor, "%s has its offloads off", interface->name);
}

/* False if no frame can pass. */
static bool check_interface(struct uetd_doctor *doctor, const char *name)
{
    struct uetd_interface interface;
    struct uetd_error error;
    bool is_up = uetd_interface_find(name, &interface, &error);
    if (!interface.index) {
        uetd_doctor_problem(doctor, "%s", error.text);
        return false;
    }
    /* The flag lags behind the driver's word by up to a second. */
    struct ethtool_value link = {.cmd = ETHTOOL_GLINK};
    bool running = ask_driver(&interface, &link) ? link.data : interface.flags & IFF_RUNNING;
    /* A DUT that the profile starts may bring its link up only then. */
    bool may_come = doctor->profile->commands.start || doctor->profile->agent.command;
    bool usable = is_up && (running || may_come);
    if (!is_up)
        uetd_doctor_problem(doctor, "%s is down: try `ip link set %s up`", name, name);
    else if (running)
        uetd_doctor_ok(doctor, "%s is up, and has a link", name);
    else
        uetd_doctor_say(doctor, usable ? UETD_DOCTOR_ADVICE : UETD_DOCTOR_PROBLEM,
                        "%s has no link: check the cable, and the port at its other end", name);

    char remedy[64];
    snprintf(remedy, sizeof remedy, "`ip link set %s mtu 9000`", name);
    if (doctor->profile->is_switch || uetd_doctor_has_endpoint(doctor->profile))
        judge_mtu(doctor, name, remedy, interface.mtu);
    check_offloads(doctor, &interface);
    return usable;
}

static bool is_address(const struct sockaddr *address, struct uetd_wide ip)
{
    const void *bytes = address;
    if (address && address->sa_family == AF_INET6)
        return uetd_wide_equal(
            ip, uetd_load_wide(((const struct sockaddr_in6 *)bytes)->sin6_addr.s6_addr, 0, 128));
    return address && address->sa_family == AF_INET && !ip.high &&
           ip.low == ntohl(((const struct sockaddr_in *)bytes)->sin_addr.s_addr);
}

static void check_ownership(struct uetd_doctor *doctor, struct uetd_wide ip)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    char text[UETD_ADDRESS_TEXT];
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        if (is_address(one->ifa_addr, ip))
            uetd_doctor_advise(doctor,
                               "%s has the tester's address %s, so the kernel answers the DUT with "
                               "ICMP errors: take it off, or give the tester another",
                               one->ifa_name,
                               uetd_format_ip(ip, one->ifa_addr->sa_family == AF_INET6, text));
    freeifaddrs(all);
}

static void check_raw(struct uetd_doctor *doctor)
{
    const struct uetd_profile *profile = doctor->profile;
    check_privilege(doctor);
    for (unsigned i = 0; i < UETD_PORT_LIMIT; i++) {
        const char *interface = uetd_doctor_interface(profile, i);
        if (!interface)
            continue;
        doctor->stuck |= !check_interface(doctor, interface);
        bool inherited = !i && !uetd_profile_stated(profile, "port0.ip");
        check_ownership(doctor, inherited ? profile->tester.ip : profile->ports[i].tester.ip);
    }
}

static void check_udp_socket(struct uetd_doctor *doctor, int fd)
{
    const struct uetd_profile *profile = doctor->profile;
    char text[UETD_ADDRESS_TEXT];
    char route[2 * UETD_ADDRESS_TEXT];
    uetd_format_ip(profile->dut.ip, profile->device.ipv6, text);
    snprintf(route, sizeof route, "the route to %s", text);
    int mtu =
        uetd_udp_socket_mtu(fd, profile->device.ipv6, profile->dut.ip, profile->device.udp_port);
    if (mtu < 0) {
        uetd_doctor_stuck(doctor, "%s cannot be reached: %s", text, strerror(errno));
        return;
    }
    judge_mtu(doctor, route, "a larger one", mtu);
    int buffer;
    if (getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &buffer, &(socklen_t){sizeof buffer}) == 0 &&
        buffer < ROOMY_BUFFER)
        uetd_doctor_advise(doctor,
                           "a socket may hold only %d bytes; if tests come out inconclusive for "
                           "drops, raise net.core.rmem_max",
                           buffer);
}

static void check_udp(struct uetd_doctor *doctor)
{
    const struct uetd_profile *profile = doctor->profile;
    struct uetd_error error;
    /* Attaching says what is missing. */
    if (!uetd_profile_stated(profile, "tester.ip") || !uetd_profile_stated(profile, "dut.ip"))
        return;
    int fd = uetd_udp_socket_open(profile->device.ipv6, profile->tester.ip,
                                  profile->device.udp_port, &error);
    if (fd < 0) {
        uetd_doctor_stuck(doctor, "tester.ip: %s", error.text);
        return;
    }
    uetd_doctor_ok(doctor, "uetdrill may use UDP port %u of tester.ip", profile->device.udp_port);
    check_udp_socket(doctor, fd);
    close(fd);
}

void uetd_doctor_host(struct uetd_doctor *doctor)
{
    if (doctor->profile->attachment == UETD_ATTACH_RAW)
        check_raw(doctor);
    else if (doctor->profile->attachment == UETD_ATTACH_UDP)
        check_udp(doctor);
}
