/* The tester's own machine: privileges, link, MTU, offloads and addresses. Nothing is sent. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "codec/address.h"
#include "codec/member.h"
#include "os/udp_socket.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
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
    uetd_doctor_problem(doctor,
                        "uetdrill may not open raw sockets (%s): run it as root, give it `setcap "
                        "cap_net_raw+ep`, or use attachment = udp",
                        strerror(errno));
    doctor->stuck = true;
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

static void check_offloads(struct uetd_doctor *doctor, int fd, struct ifreq request)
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
        request.ifr_data = (void *)&value;
        if (ioctl(fd, SIOCETHTOOL, &request) != 0) {
            uetd_doctor_advise(doctor, "%s does not tell its offloads: %s", request.ifr_name,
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
                           request.ifr_name, request.ifr_name, remedy);
    else
        uetd_doctor_ok(doctor, "%s has its offloads off", request.ifr_name);
}

/* The flag lags behind the driver's word by up to a second. */
static bool has_link(int fd, struct ifreq request)
{
    bool flagged = request.ifr_flags & IFF_RUNNING;
    struct ethtool_value value = {.cmd = ETHTOOL_GLINK};
    request.ifr_data = (void *)&value;
    return ioctl(fd, SIOCETHTOOL, &request) == 0 ? value.data != 0 : flagged;
}

/* False if no frame can pass. */
static bool check_interface(struct uetd_doctor *doctor, int fd, const char *name)
{
    struct ifreq request = {0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    if (strlen(name) >= IFNAMSIZ || ioctl(fd, SIOCGIFFLAGS, &request) != 0) {
        uetd_doctor_problem(doctor, "there is no interface '%.80s'; `ip link` lists them", name);
        return false;
    }
    bool running = has_link(fd, request);
    /* A DUT that the profile starts may bring its link up only then. */
    bool may_come = doctor->profile->commands.start || doctor->profile->agent.command;
    bool usable = request.ifr_flags & IFF_UP && (running || may_come);
    if (!(request.ifr_flags & IFF_UP))
        uetd_doctor_problem(doctor, "%s is down: try `ip link set %s up`", name, name);
    else if (running)
        uetd_doctor_ok(doctor, "%s is up, and has a link", name);
    else
        (usable ? uetd_doctor_advise : uetd_doctor_problem)(
            doctor, "%s has no link: check the cable, and the port at its other end", name);

    char remedy[64];
    snprintf(remedy, sizeof remedy, "`ip link set %s mtu 9000`", name);
    bool carries_uet = doctor->profile->is_switch || uetd_doctor_has_endpoint(doctor->profile);
    if (carries_uet && ioctl(fd, SIOCGIFMTU, &request) == 0)
        judge_mtu(doctor, name, remedy, request.ifr_mtu);
    check_offloads(doctor, fd, request);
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
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    check_privilege(doctor);
    for (unsigned i = 0; fd >= 0 && i < UETD_PORT_LIMIT; i++) {
        const char *interface = uetd_doctor_interface(profile, i);
        if (!interface)
            continue;
        doctor->stuck |= !check_interface(doctor, fd, interface);
        bool inherited = !i && !uetd_profile_stated(profile, "port0.ip");
        check_ownership(doctor, inherited ? profile->tester.ip : profile->ports[i].tester.ip);
    }
    if (fd >= 0)
        close(fd);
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
        uetd_doctor_problem(doctor, "%s cannot be reached: %s", text, strerror(errno));
        doctor->stuck = true;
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
        uetd_doctor_problem(doctor, "tester.ip: %s", error.text);
        doctor->stuck = true;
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
