#include "endpoint.h"

#include "base/error.h"

#include <inttypes.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdlib.h>
#include <string.h>

#define API_VERSION FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION)
#define LARGEST_BUFFER (UINT64_C(1) << 32)
#define FIRST_OWN_KEY UINT64_C(0x10000)
#define WITHOUT_READ (FI_SEND | FI_RECV | FI_WRITE | FI_REMOTE_WRITE)

enum {
    PAGE = 4096
};

bool uetd_fabric_check(long status, const char *call, struct uetd_error *error)
{
    return !status || UETD_FAIL(error, "%s: %s", call, fi_strerror((int)-status));
}

static char *copy_of(const char *text)
{
    return text ? strdup(text) : NULL;
}

/* From all that the HPC profile offers down to less than AI Base does. */
static bool find_provider(struct uetd_fabric *fabric, struct uetd_error *error)
{
    static const uint64_t abilities[] = {FI_MSG | FI_RMA | FI_ATOMIC | FI_TAGGED,
                                         FI_MSG | FI_RMA | FI_ATOMIC | FI_TAGGED | WITHOUT_READ,
                                         FI_MSG | FI_RMA | FI_ATOMIC | WITHOUT_READ,
                                         FI_MSG | FI_RMA | FI_TAGGED, FI_MSG};
    const struct uetd_fabric_options *options = fabric->options;
    struct fi_info *hints = fi_allocinfo();
    if (!hints)
        return UETD_FAIL_MEMORY(error);
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = options->ordered ? FI_ORDER_SAS : 0;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->domain_attr->name = copy_of(options->domain);
    hints->fabric_attr->prov_name = copy_of(options->provider);
    int status = -FI_ENODATA;
    for (size_t i = 0; i < UETD_COUNT(abilities) && status == -FI_ENODATA; i++) {
        hints->caps = abilities[i];
        status =
            fi_getinfo(API_VERSION, options->node, options->service,
                       options->node || options->service ? FI_SOURCE : 0, hints, &fabric->info);
    }
    fi_freeinfo(hints);
    if (status == -FI_ENODATA)
        return UETD_FAIL(error, "provider '%s' offers no reliable endpoint here; see `fi_info`",
                         options->provider);
    if (!uetd_fabric_check(status, "fi_getinfo", error))
        return false;
    if (fabric->name.length && fabric->name.length == fabric->info->src_addrlen)
        memcpy(fabric->info->src_addr, fabric->name.bytes, fabric->name.length);
    return true;
}

bool uetd_fabric_open(struct uetd_fabric *fabric, struct uetd_error *error)
{
#define CALL(function, ...) uetd_fabric_check(function(__VA_ARGS__), #function, error)
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    struct fi_cq_attr queue = {.format = FI_CQ_FORMAT_TAGGED};
    if (!find_provider(fabric, error))
        return false;
    fabric->name.length = sizeof fabric->name.bytes;
    return CALL(fi_fabric, fabric->info->fabric_attr, &fabric->fabric, NULL) &&
           CALL(fi_domain, fabric->fabric, fabric->info, &fabric->domain, NULL) &&
           CALL(fi_av_open, fabric->domain, &table, &fabric->addresses, NULL) &&
           CALL(fi_cq_open, fabric->domain, &queue, &fabric->queue, NULL) &&
           CALL(fi_endpoint, fabric->domain, fabric->info, &fabric->endpoint, NULL) &&
           CALL(fi_ep_bind, fabric->endpoint, &fabric->addresses->fid, 0) &&
           CALL(fi_ep_bind, fabric->endpoint, &fabric->queue->fid, FI_TRANSMIT | FI_RECV) &&
           CALL(fi_enable, fabric->endpoint) &&
           CALL(fi_getname, &fabric->endpoint->fid, fabric->name.bytes, &fabric->name.length);
#undef CALL
}

#define CLOSE(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0, (object) = NULL)

void uetd_fabric_close(struct uetd_fabric *fabric)
{
    /* Memory that is bound to the endpoint must go before it; other memory may still be in use. */
    if (fabric->endpoint && fabric->info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        for (struct uetd_fabric_buffer *buffer = fabric->buffers; buffer; buffer = buffer->next)
            CLOSE(buffer->registration);
    CLOSE(fabric->endpoint);
    while (fabric->buffers) {
        struct uetd_fabric_buffer *buffer = fabric->buffers;
        fabric->buffers = buffer->next;
        CLOSE(buffer->registration);
        free(buffer->bytes);
        free(buffer);
    }
    CLOSE(fabric->queue);
    CLOSE(fabric->addresses);
    CLOSE(fabric->domain);
    CLOSE(fabric->fabric);
    if (fabric->info)
        fi_freeinfo(fabric->info);
    free(fabric->completions.items);
    *fabric = (struct uetd_fabric){.options = fabric->options, .name = fabric->name};
}

struct uetd_fabric_buffer *uetd_fabric_buffer_find(const struct uetd_fabric *fabric, uetd_id id)
{
    struct uetd_fabric_buffer *buffer = fabric->buffers;
    while (buffer && buffer->id != id)
        buffer = buffer->next;
    return buffer;
}

static bool register_buffer(struct uetd_fabric *fabric, struct uetd_fabric_buffer *buffer,
                            uint64_t access, uint64_t key, struct uetd_error *error)
{
    /* The scratch bytes stay out of a peer's reach. Providers refuse an empty registration. */
    bool remote = access & (FI_REMOTE_READ | FI_REMOTE_WRITE);
    uint64_t length =
        remote && buffer->length ? buffer->length : buffer->length + UETD_FABRIC_SCRATCH;
    if (!uetd_fabric_check(fi_mr_reg(fabric->domain, buffer->bytes, length, access, 0,
                                     key ? key : FIRST_OWN_KEY + buffer->id, 0,
                                     &buffer->registration, NULL),
                           "fi_mr_reg", error))
        return false;
    return !(fabric->info->domain_attr->mr_mode & FI_MR_ENDPOINT) ||
           (uetd_fabric_check(fi_mr_bind(buffer->registration, &fabric->endpoint->fid, 0),
                              "fi_mr_bind", error) &&
            uetd_fabric_check(fi_mr_enable(buffer->registration), "fi_mr_enable", error));
}

struct uetd_fabric_buffer *uetd_fabric_buffer_new(struct uetd_fabric *fabric,
                                                  const struct uetd_region *shape, uint64_t access,
                                                  struct uetd_error *error)
{
    if (uetd_fabric_buffer_find(fabric, shape->id)) {
        uetd_error_set(error, "id %" PRIu32 " is in use", shape->id);
        return NULL;
    }
    struct uetd_fabric_buffer *buffer = calloc(1, sizeof *buffer);
    void *bytes;
    if (!buffer || shape->length > LARGEST_BUFFER ||
        posix_memalign(&bytes, PAGE, shape->length + UETD_FABRIC_SCRATCH) != 0) {
        free(buffer);
        uetd_error_set(error, "no memory for %" PRIu64 " bytes", shape->length);
        return NULL;
    }
    *buffer = (struct uetd_fabric_buffer){
        .id = shape->id, .bytes = bytes, .length = shape->length, .next = fabric->buffers};
    fabric->buffers = buffer;
    uetd_pattern_fill(shape->pattern, 0, buffer->bytes, buffer->length);
    return register_buffer(fabric, buffer, access, shape->key, error) ? buffer : NULL;
}

/* The queue does not say which region a remote write went to, so it is put down to the newest. */
static const struct uetd_fabric_buffer *newest_region(const struct uetd_fabric *fabric)
{
    const struct uetd_fabric_buffer *buffer = fabric->buffers;
    while (buffer && buffer->kind != UETD_COMPLETION_REMOTE_WRITE)
        buffer = buffer->next;
    return buffer;
}

static void complete(struct uetd_fabric *fabric, const struct fi_cq_tagged_entry *entry,
                     bool failed)
{
    const struct uetd_fabric_buffer *buffer =
        entry->flags & FI_REMOTE_WRITE ? newest_region(fabric) : entry->op_context;
    struct uetd_completion *completion = buffer ? UETD_PUSH(&fabric->completions) : NULL;
    if (!completion)
        return;
    bool own = buffer->kind == UETD_COMPLETION_OPERATION;
    bool hd = !own && entry->flags & FI_REMOTE_CQ_DATA;
    *completion =
        (struct uetd_completion){.kind = buffer->kind,
                                 .id = buffer->id,
                                 .failed = failed,
                                 .length = own ? buffer->length : entry->len,
                                 .hd = hd,
                                 .header_data = hd ? entry->data : 0,
                                 .tag = !own && entry->flags & FI_TAGGED ? entry->tag : 0};
}

void uetd_fabric_progress(struct uetd_fabric *fabric)
{
    while (fabric->queue) {
        struct fi_cq_tagged_entry entry = {0};
        struct fi_cq_err_entry problem = {0};
        ssize_t count = fi_cq_read(fabric->queue, &entry, 1);
        bool failed = count == -FI_EAVAIL && fi_cq_readerr(fabric->queue, &problem, 0) == 1;
        if (failed)
            entry = (struct fi_cq_tagged_entry){problem.op_context, problem.flags, problem.len,
                                                problem.buf,        problem.data,  problem.tag};
        else if (count != 1)
            return;
        complete(fabric, &entry, failed);
    }
}
