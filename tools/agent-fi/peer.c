#include "peer.h"

#include "base/error.h"
#include "base/units.h"
#include "codec/address.h"

#include <arpa/inet.h>
#include <rdma/fi_domain.h>
#include <string.h>

/* Where a name holds its IP address. */
struct name_layout {
    size_t offset;
    bool ipv6;
    bool host_order;    /* of an IPv4 address */
    size_t port_offset; /* 0 unless the address is part of a socket address */
};

static size_t size_of_ip(bool ipv6)
{
    return ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
}

static void store_ip(struct uetd_wide ip, const struct name_layout *layout, uint8_t *bytes)
{
    char text[UETD_ADDRESS_TEXT];
    uint32_t number = (uint32_t)ip.low;
    if (layout->host_order)
        memcpy(bytes, &number, sizeof number);
    else
        inet_pton(layout->ipv6 ? AF_INET6 : AF_INET, uetd_format_ip(ip, layout->ipv6, text), bytes);
}

static size_t offset_in_socket_address(bool ipv6)
{
    return ipv6 ? offsetof(struct sockaddr_in6, sin6_addr) : offsetof(struct sockaddr_in, sin_addr);
}

static void find_port(const struct uetd_fabric_name *name, struct name_layout *layout)
{
    size_t inner = offset_in_socket_address(layout->ipv6);
    sa_family_t family;
    if (layout->host_order || layout->offset < inner)
        return;
    memcpy(&family, name->bytes + layout->offset - inner, sizeof family);
    if (family == (layout->ipv6 ? AF_INET6 : AF_INET))
        layout->port_offset = layout->offset - inner + offsetof(struct sockaddr_in, sin_port);
}

static bool search_name(const struct uetd_fabric_name *name, struct uetd_wide ip,
                        struct name_layout *layout)
{
    uint8_t bytes[sizeof(struct in6_addr)];
    store_ip(ip, layout, bytes);
    const uint8_t *found = memmem(name->bytes, name->length, bytes, size_of_ip(layout->ipv6));
    if (!found)
        return false;
    layout->offset = (size_t)(found - name->bytes);
    find_port(name, layout);
    return true;
}

static bool find_layout(const struct uetd_fabric *fabric, struct name_layout *layout)
{
    uint32_t format = fabric->info->addr_format;
    const char *node = fabric->options->node;
    struct uetd_error not_numeric;
    struct uetd_wide own;
    *layout = (struct name_layout){.ipv6 = format == FI_SOCKADDR_IN6};
    if ((format == FI_SOCKADDR_IN && fabric->name.length == sizeof(struct sockaddr_in)) ||
        (format == FI_SOCKADDR_IN6 && fabric->name.length == sizeof(struct sockaddr_in6))) {
        layout->offset = offset_in_socket_address(layout->ipv6);
        find_port(&fabric->name, layout);
        return true;
    }
    if (!node || !uetd_parse_ip(node, &own, &layout->ipv6, &not_numeric))
        return false;
    if (search_name(&fabric->name, own, layout))
        return true;
    layout->host_order = true;
    return !layout->ipv6 && search_name(&fabric->name, own, layout);
}

static bool read_port(const char *text, uint16_t *port)
{
    struct uetd_error no_number;
    uint64_t number;
    if (!uetd_parse_number(text, &number, &no_number) || !number || number > UINT16_MAX)
        return false;
    *port = htons((uint16_t)number);
    return true;
}

/* The own name with the peer's port; `layout` says where the peer's IP address goes. */
static bool prepare_name(const struct uetd_fabric *fabric, struct uetd_fabric_name *name,
                         struct name_layout *layout, struct uetd_error *error)
{
    const struct uetd_fabric_options *options = fabric->options;
    uint16_t port;
    if (!find_layout(fabric, layout))
        return UETD_FAIL(error, "the tester's address is unknown: give --node the IP address that "
                                "the endpoint has, or give --peer");
    bool has_ses_address =
        !layout->port_offset || layout->offset > offset_in_socket_address(layout->ipv6);
    if (has_ses_address &&
        (options->address.pid_on_fep != options->peer_address.pid_on_fep ||
         options->address.resource_index != options->peer_address.resource_index))
        return UETD_FAIL(error, "the tester's address is unknown: another --peer-ses needs --peer");
    *name = fabric->name;
    if (!options->peer_service)
        return true;
    if (!layout->port_offset || !read_port(options->peer_service, &port))
        return UETD_FAIL(error, "only the provider can make an address with this --peer-service");
    memcpy(name->bytes + layout->port_offset, &port, sizeof port);
    return true;
}

bool uetd_fabric_can_name_peer(const struct uetd_fabric *fabric, struct uetd_error *error)
{
    struct uetd_fabric_name name;
    struct name_layout layout;
    return fabric->options->peer.length || fabric->options->peer_service ||
           prepare_name(fabric, &name, &layout, error);
}

static bool derive_name(const struct uetd_fabric *fabric, struct uetd_wide ip, bool ipv6,
                        struct uetd_fabric_name *name, struct uetd_error *error)
{
    struct name_layout layout;
    if (!prepare_name(fabric, name, &layout, error))
        return false;
    if (layout.ipv6 != ipv6)
        return UETD_FAIL(error,
                         "peer_ip and the endpoint are of different IP versions; see --node");
    store_ip(ip, &layout, name->bytes + layout.offset);
    return true;
}

bool uetd_fabric_find_peer(struct uetd_fabric *fabric, struct uetd_wide ip, bool ipv6,
                           struct uetd_error *error)
{
    const char *service = fabric->options->peer_service;
    struct uetd_fabric_name name = fabric->options->peer;
    char node[UETD_ADDRESS_TEXT];
    int count;
    if (fabric->has_peer && (name.length || uetd_wide_equal(ip, fabric->peer_ip)))
        return true;
    if (!name.length && !ip.high && !ip.low)
        return UETD_FAIL(error, "peer_ip is missing");
    if (name.length || derive_name(fabric, ip, ipv6, &name, error))
        count = fi_av_insert(fabric->addresses, name.bytes, 1, &fabric->peer, 0, NULL);
    else if (service)
        count = fi_av_insertsvc(fabric->addresses, uetd_format_ip(ip, ipv6, node), service,
                                &fabric->peer, 0, NULL);
    else
        return false;
    fabric->peer_ip = ip;
    fabric->has_peer = count == 1;
    return fabric->has_peer ||
           UETD_FAIL(error, "the provider refuses the tester's address; see --peer");
}
