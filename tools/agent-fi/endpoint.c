#include "endpoint.h"

#include "base/error.h"

#include <inttypes.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define API_VERSION FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION)
#define FIRST_OWN_KEY UINT64_C(0x10000)
#define LOCAL_ACCESS (FI_SEND | FI_RECV | FI_READ | FI_WRITE)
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
    return uetd_fabric_check(status, "fi_getinfo", error);
}

/* The hints say what we can do with; the endpoint gets what is in the answer. */
static bool settle_endpoint(struct uetd_fabric *fabric, struct uetd_error *error)
{
    const struct uetd_fabric_name *key = &fabric->options->auth_key;
    struct fi_info *info = fabric->info;
    if (fabric->name.length && fabric->name.length == info->src_addrlen)
        memcpy(info->src_addr, fabric->name.bytes, fabric->name.length);
    /* A hint of 0 draws the provider's usual order, and any order makes a UET provider use ROD. */
    if (!fabric->options->ordered)
        info->tx_attr->msg_order = info->rx_attr->msg_order = 0;
    if (!key->length)
        return true;
    free(info->ep_attr->auth_key);
    info->ep_attr->auth_key = malloc(key->length);
    if (!info->ep_attr->auth_key)
        return UETD_FAIL_MEMORY(error);
    memcpy(info->ep_attr->auth_key, key->bytes, key->length);
    info->ep_attr->auth_key_size = key->length;
    return true;
}

bool uetd_fabric_open(struct uetd_fabric *fabric, struct uetd_error *error)
{
#define CALL(function, ...) uetd_fabric_check(function(__VA_ARGS__), #function, error)
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    struct fi_cq_attr queue = {.format = FI_CQ_FORMAT_TAGGED};
    if (!find_provider(fabric, error) || !settle_endpoint(fabric, error))
        return false;
    fabric->name.length = sizeof fabric->name.bytes;
    return CALL(fi_fabric, fabric->info->fabric_attr, &fabric->fabric, NULL) &&
           CALL(fi_domain, fabric->fabric, fabric->info, &fabric->domain, NULL) &&
           CALL(fi_av_open, fabric->domain, &table, &fabric->addresses, NULL) &&
           CALL(fi_cq_open, fabric->domain, &queue, &fabric->send_queue, NULL) &&
           CALL(fi_cq_open, fabric->domain, &queue, &fabric->receive_queue, NULL) &&
           CALL(fi_endpoint, fabric->domain, fabric->info, &fabric->endpoint, NULL) &&
           CALL(fi_ep_bind, fabric->endpoint, &fabric->addresses->fid, 0) &&
           CALL(fi_ep_bind, fabric->endpoint, &fabric->send_queue->fid, FI_TRANSMIT) &&
           CALL(fi_ep_bind, fabric->endpoint, &fabric->receive_queue->fid, FI_RECV) &&
           CALL(fi_enable, fabric->endpoint) &&
           CALL(fi_getname, &fabric->endpoint->fid, fabric->name.bytes, &fabric->name.length);
#undef CALL
}

#define CLOSE(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0, (object) = NULL)

bool uetd_fabric_close(struct uetd_fabric *fabric, struct uetd_error *error)
{
    /* Memory that is bound to the endpoint must go before it; other memory may still be in use. */
    if (fabric->endpoint && fabric->info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        for (struct uetd_fabric_buffer *buffer = fabric->buffers; buffer; buffer = buffer->next)
            CLOSE(buffer->registration);
    fabric->stuck =
        fabric->endpoint && !uetd_fabric_check(fi_close(&fabric->endpoint->fid), "fi_close", error);
    if (fabric->stuck)
        return false;
    while (fabric->buffers) {
        struct uetd_fabric_buffer *buffer = fabric->buffers;
        fabric->buffers = buffer->next;
        CLOSE(buffer->registration);
        uetd_guarded_free(buffer->bytes);
        free(buffer);
    }
    CLOSE(fabric->send_queue);
    CLOSE(fabric->receive_queue);
    CLOSE(fabric->addresses);
    CLOSE(fabric->domain);
    CLOSE(fabric->fabric);
    if (fabric->info)
        fi_freeinfo(fabric->info);
    free(fabric->completions.items);
    *fabric = (struct uetd_fabric){.options = fabric->options, .name = fabric->name};
    return true;
}

struct uetd_fabric_buffer *uetd_fabric_buffer_find(const struct uetd_fabric *fabric, uetd_id id)
{
    struct uetd_fabric_buffer *buffer = fabric->buffers;
    while (buffer && buffer->id != id)
        buffer = buffer->next;
    return buffer;
}

struct uetd_overrun uetd_fabric_overrun(const struct uetd_fabric *fabric)
{
    struct uetd_overrun overrun = {0};
    for (const struct uetd_fabric_buffer *buffer = fabric->buffers; buffer && !overrun.id;
         buffer = buffer->next)
        overrun = uetd_guarded_check(buffer->bytes, buffer->id);
    return overrun;
}

void *uetd_fabric_descriptor(const struct uetd_fabric_buffer *buffer)
{
    return buffer->registration ? fi_mr_desc(buffer->registration) : NULL;
}

static bool register_buffer(struct uetd_fabric *fabric, struct uetd_fabric_buffer *buffer,
                            uint64_t access, uint64_t key, struct uetd_error *error)
{
    bool remote = access & (FI_REMOTE_READ | FI_REMOTE_WRITE);
    /* A device may have few regions, so none is spent where none is needed. */
    if (buffer->kind != UETD_COMPLETION_REMOTE_WRITE &&
        !(fabric->info->domain_attr->mr_mode & FI_MR_LOCAL))
        return true;
    /* The spare bytes stay out of a peer's reach. Providers refuse an empty registration. */
    uint64_t length = remote && buffer->length
                          ? buffer->length
                          : buffer->length + UETD_BUFFER_GUARD + UETD_BUFFER_SPARE;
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

/* A provider that pins memory makes a sparse region take all of its length. */
static bool has_room(const struct uetd_fabric *fabric, uint64_t length)
{
    if (length <= UETD_LONGEST_DENSE || !(fabric->info->domain_attr->mr_mode & FI_MR_ALLOCATED))
        return true;
    return length / (uint64_t)sysconf(_SC_PAGESIZE) <= (uint64_t)sysconf(_SC_AVPHYS_PAGES) / 2;
}

struct uetd_fabric_buffer *uetd_fabric_buffer_new(struct uetd_fabric *fabric,
                                                  const struct uetd_region *shape,
                                                  enum uetd_completion_kind kind,
                                                  struct uetd_error *error)
{
    if (uetd_fabric_buffer_find(fabric, shape->id)) {
        uetd_error_set(error, "id %" PRIu32 " is in use", shape->id);
        return NULL;
    }
    struct uetd_fabric_buffer *buffer = calloc(1, sizeof *buffer);
    uint8_t *bytes = buffer && has_room(fabric, shape->length)
                         ? uetd_guarded_new(shape->length, PAGE, shape->pattern)
                         : NULL;
    if (!bytes) {
        free(buffer);
        uetd_error_set(error, "no memory for %" PRIu64 " bytes", shape->length);
        return NULL;
    }
    *buffer = (struct uetd_fabric_buffer){.id = shape->id,
                                          .kind = kind,
                                          .bytes = bytes,
                                          .length = shape->length,
                                          .next = fabric->buffers};
    fabric->buffers = buffer;
    uint64_t access = LOCAL_ACCESS;
    if (kind == UETD_COMPLETION_REMOTE_WRITE)
        access |= (shape->no_read ? 0 : FI_REMOTE_READ) | (shape->no_write ? 0 : FI_REMOTE_WRITE);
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

static void drain(struct uetd_fabric *fabric, struct fid_cq *queue)
{
    while (queue) {
        struct fi_cq_tagged_entry entry = {0};
        struct fi_cq_err_entry problem = {0};
        ssize_t count = fi_cq_read(queue, &entry, 1);
        bool failed = count == -FI_EAVAIL && fi_cq_readerr(queue, &problem, 0) == 1;
        if (failed)
            entry = (struct fi_cq_tagged_entry){problem.op_context, problem.flags, problem.len,
                                                problem.buf,        problem.data,  problem.tag};
        else if (count != 1)
            return;
        complete(fabric, &entry, failed);
    }
}

void uetd_fabric_progress(struct uetd_fabric *fabric)
{
    drain(fabric, fabric->send_queue);
    drain(fabric, fabric->receive_queue);
}
