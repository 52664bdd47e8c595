/*
 * Linked around uetdrill-agent-fi, this gives a software provider the ways of the public UET
 * providers. It prints on standard output, wants two completion queues, has few regions, leaves
 * cq_data_size at 0, keeps an endpoint that has something outstanding, and has an address format of
 * its own. It says on standard error what the endpoint was opened with.
 */
#include <arpa/inet.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGIONS = 2
};

struct strict_address {
    uint16_t version, port;
    uint32_t ip; /* in host byte order */
};

/* The provider's own tables, and ours, which differ in a few members. */
#define TABLE(type, name) static struct type real_##name, own_##name
TABLE(fi_ops_fabric, fabric);
TABLE(fi_ops_domain, domain);
TABLE(fi_ops_mr, regions);
TABLE(fi_ops_av, addresses);
TABLE(fi_ops, endpoint);
TABLE(fi_ops_cm, names);
#define TAKE_OVER(name, pointer) (own_##name = real_##name = *(pointer), (pointer) = &own_##name)

static unsigned regions_used;

static int insert_address(struct fid_av *table, const void *name, size_t count, fi_addr_t *address,
                          uint64_t flags, void *context)
{
    struct strict_address given;
    memcpy(&given, name, sizeof given);
    struct sockaddr_in plain = {
        .sin_family = AF_INET, .sin_port = given.port, .sin_addr = {htonl(given.ip)}};
    puts("Next-Hop Address Resolution");
    fflush(stdout);
    return real_addresses.insert(table, &plain, count, address, flags, context);
}

static int open_addresses(struct fid_domain *domain, struct fi_av_attr *attributes,
                          struct fid_av **table, void *context)
{
    int status = real_domain.av_open(domain, attributes, table, context);
    if (status)
        return status;
    TAKE_OVER(addresses, (*table)->ops);
    own_addresses.insert = insert_address;
    own_addresses.insertsvc = NULL;
    return 0;
}

static int get_name(fid_t endpoint, void *name, size_t *length)
{
    struct sockaddr_in plain;
    size_t size = sizeof plain;
    int status = real_names.getname(endpoint, &plain, &size);
    struct strict_address own = {1, plain.sin_port, ntohl(plain.sin_addr.s_addr)};
    memcpy(name, &own, sizeof own);
    *length = sizeof own;
    return status;
}

static int bind_endpoint(struct fid *endpoint, struct fid *other, uint64_t flags)
{
    if (flags & FI_TRANSMIT && flags & FI_RECV)
        return -FI_EINVAL;
    return real_endpoint.bind(endpoint, other, flags);
}

static int close_endpoint(struct fid *endpoint)
{
    return getenv("STRICT_BUSY") ? -FI_EBUSY : real_endpoint.close(endpoint);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
                         void *context)
{
    fprintf(stderr, "opened %s, auth_key_size=%zu\n",
            info->tx_attr->msg_order || info->rx_attr->msg_order ? "ordered" : "unordered",
            info->ep_attr->auth_key_size);
    info->ep_attr->auth_key_size = 0; /* the software provider takes none */
    int status = real_domain.endpoint(domain, info, endpoint, context);
    if (status)
        return status;
    info->domain_attr->cq_data_size = 0;
    TAKE_OVER(endpoint, (*endpoint)->fid.ops);
    own_endpoint.bind = bind_endpoint;
    own_endpoint.close = close_endpoint;
    TAKE_OVER(names, (*endpoint)->cm);
    own_names.getname = get_name;
    return 0;
}

static int register_region(struct fid *domain, const void *bytes, size_t length, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **region,
                           void *context)
{
    if (regions_used++ >= REGIONS)
        return -FI_ENOMEM;
    return real_regions.reg(domain, bytes, length, access, offset, key, flags, region, context);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    int status = real_fabric.domain(fabric, info, domain, context);
    if (status)
        return status;
    TAKE_OVER(domain, (*domain)->ops);
    own_domain.av_open = open_addresses;
    own_domain.endpoint = open_endpoint;
    TAKE_OVER(regions, (*domain)->mr);
    own_regions.reg = register_region;
    regions_used = 0;
    return 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context);
int __wrap_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context);

int __wrap_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    int status = __real_fi_fabric(attributes, fabric, context);
    if (status)
        return status;
    TAKE_OVER(fabric, (*fabric)->ops);
    own_fabric.domain = open_domain;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
