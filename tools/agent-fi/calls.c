/* The agent's verbs as libfabric calls. What libfabric cannot ask for is answered "unsupported". */
#include "peer.h"

#include "base/error.h"
#include "codec/names.h"
#include "os/clock.h"

#include <limits.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <string.h>

#define RETRY_TIME (5 * UETD_SECOND)

enum {
    OPERAND_SIZE = UETD_BUFFER_SPARE / 2 /* an atomic's operand, then its compare value */
};

struct translation {
    uint8_t uet;
    int fabric;
};

/* MSWAP is left out: UET's formula is not libfabric's (SES-096). */
static const struct translation atomic_operations[] = {
    {UETD_AMO_MIN, FI_MIN},
    {UETD_AMO_MAX, FI_MAX},
    {UETD_AMO_SUM, FI_SUM},
    {UETD_AMO_PROD, FI_PROD},
    {UETD_AMO_LOR, FI_LOR},
    {UETD_AMO_LAND, FI_LAND},
    {UETD_AMO_BOR, FI_BOR},
    {UETD_AMO_BAND, FI_BAND},
    {UETD_AMO_LXOR, FI_LXOR},
    {UETD_AMO_BXOR, FI_BXOR},
    {UETD_AMO_READ, FI_ATOMIC_READ},
    {UETD_AMO_WRITE, FI_ATOMIC_WRITE},
    {UETD_AMO_CSWAP, FI_CSWAP},
    {UETD_AMO_CSWAP_NE, FI_CSWAP_NE},
    {UETD_AMO_CSWAP_LE, FI_CSWAP_LE},
    {UETD_AMO_CSWAP_LT, FI_CSWAP_LT},
    {UETD_AMO_CSWAP_GE, FI_CSWAP_GE},
    {UETD_AMO_CSWAP_GT, FI_CSWAP_GT},
    {0, -1},
};

static const struct translation atomic_types[] = {
    {UETD_TYPE_INT8, FI_INT8},
    {UETD_TYPE_UINT8, FI_UINT8},
    {UETD_TYPE_INT16, FI_INT16},
    {UETD_TYPE_UINT16, FI_UINT16},
    {UETD_TYPE_INT32, FI_INT32},
    {UETD_TYPE_UINT32, FI_UINT32},
    {UETD_TYPE_INT64, FI_INT64},
    {UETD_TYPE_UINT64, FI_UINT64},
    {UETD_TYPE_FLOAT, FI_FLOAT},
    {UETD_TYPE_DOUBLE, FI_DOUBLE},
    {UETD_TYPE_FLOAT_COMPLEX, FI_FLOAT_COMPLEX},
    {UETD_TYPE_DOUBLE_COMPLEX, FI_DOUBLE_COMPLEX},
    {0, -1},
};

/* -1 if libfabric has no such thing. */
static int translate(const struct translation *table, uint8_t uet)
{
    while (table->fabric >= 0 && table->uet != uet)
        table++;
    return table->fabric;
}

static enum uetd_answer unsupported(struct uetd_error *error, const char *why)
{
    uetd_error_set(error, "%s", why);
    return UETD_ANSWER_UNSUPPORTED;
}

static bool can(const struct uetd_fabric *fabric, uint64_t abilities)
{
    return (fabric->info->caps & abilities) == abilities;
}

/* Whether to try a call again that found a queue full or a connection not yet made. */
static bool again(struct uetd_fabric *fabric, ssize_t status, uetd_time began)
{
    if (status != -FI_EAGAIN || uetd_clock_now() - began > RETRY_TIME)
        return false;
    uetd_fabric_progress(fabric);
    uetd_clock_poll(NULL, 0, uetd_clock_now() + 100 * UETD_US);
    return true;
}

static enum uetd_answer conclude(ssize_t status, const char *what, struct uetd_error *error)
{
    if (uetd_fabric_check(status, what, error))
        return UETD_ANSWER_OK;
    return status == -FI_ENOSYS || status == -FI_EOPNOTSUPP ? UETD_ANSWER_UNSUPPORTED
                                                            : UETD_ANSWER_ERROR;
}

static enum uetd_answer do_register(struct uetd_fabric *fabric, struct uetd_region *region,
                                    struct uetd_error *error)
{
    if (!can(fabric, FI_RMA) || region->any_job || region->idempotent || region->optimized ||
        region->use_once)
        return unsupported(error, "libfabric cannot ask for such a region");
    if (!uetd_ses_address_equal(&region->address, &fabric->options->address))
        return unsupported(error, "the endpoint has only the address of --ses");
    struct uetd_fabric_buffer *buffer =
        uetd_fabric_buffer_new(fabric, region, UETD_COMPLETION_REMOTE_WRITE, error);
    if (!buffer)
        return UETD_ANSWER_ERROR;
    region->key = fi_mr_key(buffer->registration);
    region->base =
        fabric->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)buffer->bytes : 0;
    return UETD_ANSWER_OK;
}

static enum uetd_answer do_post(struct uetd_fabric *fabric, const struct uetd_receive *receive,
                                struct uetd_error *error)
{
    if (receive->match_initiator || (receive->tagged && !can(fabric, FI_TAGGED)))
        return unsupported(error, "the endpoint cannot match that way");
    if (!uetd_ses_address_equal(&receive->address, &fabric->options->address))
        return unsupported(error, "the endpoint has only the address of --ses");
    struct uetd_region shape = {
        .id = receive->id, .length = receive->length, .pattern = receive->pattern};
    struct uetd_fabric_buffer *buffer =
        uetd_fabric_buffer_new(fabric, &shape, UETD_COMPLETION_RECEIVE, error);
    if (!buffer)
        return UETD_ANSWER_ERROR;
    void *descriptor = uetd_fabric_descriptor(buffer);
    uetd_time began = uetd_clock_now();
    ssize_t status;
    do
        status = receive->tagged
                     ? fi_trecv(fabric->endpoint, buffer->bytes, buffer->length, descriptor,
                                FI_ADDR_UNSPEC, receive->tag, receive->ignore, buffer)
                     : fi_recv(fabric->endpoint, buffer->bytes, buffer->length, descriptor,
                               FI_ADDR_UNSPEC, buffer);
    while (again(fabric, status, began));
    return conclude(status, "posting", error);
}

static bool compares(const struct uetd_operation *operation)
{
    return operation->atomic_opcode >= UETD_AMO_CSWAP;
}

/* An element in host byte order, from the low end of a value. */
static void store_element(uint8_t *bytes, size_t size, struct uetd_wide value)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t half = i < sizeof value.low ? value.low : value.high;
        bytes[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? i : size - 1 - i] =
            (uint8_t)(half >> i % sizeof half * 8);
    }
}

static ssize_t issue_atomic(struct uetd_fabric *fabric, const struct uetd_operation *operation,
                            struct uetd_fabric_buffer *buffer, uint64_t flags)
{
    size_t size = uetd_atomic_size(operation->atomic_datatype);
    size_t count = operation->length / size;
    void *descriptor = uetd_fabric_descriptor(buffer);
    uint8_t *scratch = buffer->bytes + buffer->length + UETD_BUFFER_GUARD;
    struct fi_ioc own = {buffer->bytes, count};
    struct fi_ioc operand = {scratch, 1};
    struct fi_ioc compare = {scratch + OPERAND_SIZE, 1};
    struct fi_rma_ioc target = {operation->buffer_offset, count, operation->match_bits};
    bool fetches = operation->opcode == UETD_OP_FETCHING_ATOMIC;
    struct fi_msg_atomic message = {
        .msg_iov = fetches ? &operand : &own,
        .desc = &descriptor,
        .iov_count = 1,
        .addr = fabric->peer,
        .rma_iov = &target,
        .rma_iov_count = 1,
        .datatype = (enum fi_datatype)translate(atomic_types, operation->atomic_datatype),
        .op = (enum fi_op)translate(atomic_operations, operation->atomic_opcode),
        .context = buffer,
        .data = operation->header_data};
    if (!fetches)
        return fi_atomicmsg(fabric->endpoint, &message, flags);
    if (!compares(operation)) {
        memcpy(scratch, buffer->bytes, size);
        return fi_fetch_atomicmsg(fabric->endpoint, &message, &own, &descriptor, 1, flags);
    }
    store_element(operand.addr, size, operation->swap_value);
    store_element(compare.addr, size, operation->compare_value);
    return fi_compare_atomicmsg(fabric->endpoint, &message, &compare, &descriptor, 1, &own,
                                &descriptor, 1, flags);
}

static ssize_t issue(struct uetd_fabric *fabric, const struct uetd_operation *operation,
                     struct uetd_fabric_buffer *buffer)
{
    uint64_t flags = FI_COMPLETION | (operation->dc ? FI_DELIVERY_COMPLETE : FI_TRANSMIT_COMPLETE) |
                     (operation->hd ? FI_REMOTE_CQ_DATA : 0);
    void *descriptor = uetd_fabric_descriptor(buffer);
    struct iovec own = {buffer->bytes, buffer->length};
    struct fi_rma_iov target = {operation->buffer_offset, buffer->length, operation->match_bits};
#define MESSAGE                                                                                    \
    .msg_iov = &own, .desc = &descriptor, .iov_count = 1, .addr = fabric->peer, .context = buffer, \
    .data = operation->header_data
    struct fi_msg send = {MESSAGE};
    struct fi_msg_tagged tagged = {MESSAGE, .tag = operation->match_bits};
    struct fi_msg_rma rma = {MESSAGE, .rma_iov = &target, .rma_iov_count = 1};
#undef MESSAGE
    switch (operation->opcode) {
    case UETD_OP_SEND:
        return fi_sendmsg(fabric->endpoint, &send, flags);
    case UETD_OP_TAGGED_SEND:
        return fi_tsendmsg(fabric->endpoint, &tagged, flags);
    case UETD_OP_WRITE:
        return fi_writemsg(fabric->endpoint, &rma, flags);
    case UETD_OP_READ:
        return fi_readmsg(fabric->endpoint, &rma, FI_COMPLETION);
    default:
        return issue_atomic(fabric, operation, buffer, flags);
    }
}

static bool can_do_atomic(const struct uetd_fabric *fabric, const struct uetd_operation *operation)
{
    int type = translate(atomic_types, operation->atomic_datatype);
    int op = translate(atomic_operations, operation->atomic_opcode);
    bool fetches = operation->opcode == UETD_OP_FETCHING_ATOMIC;
    size_t size = uetd_atomic_size(operation->atomic_datatype);
    if (!can(fabric, FI_ATOMIC) || type < 0 || op < 0 || operation->length % size ||
        (fetches && operation->length != size))
        return false;
    size_t most = 0;
    int status = (!fetches              ? fi_atomicvalid
                  : compares(operation) ? fi_compare_atomicvalid
                                        : fi_fetch_atomicvalid)(
        fabric->endpoint, (enum fi_datatype)type, (enum fi_op)op, &most);
    return !status && operation->length / size <= most;
}

/* A provider may carry header data and yet leave its size unstated. */
static bool carries(const struct uetd_fabric *fabric, uint64_t header_data)
{
    size_t size = fabric->info->domain_attr->cq_data_size;
    return !size || size >= sizeof header_data || !(header_data >> size * CHAR_BIT);
}

static bool can_start(const struct uetd_fabric *fabric, const struct uetd_operation *operation)
{
    if (operation->hd && !carries(fabric, operation->header_data))
        return false;
    switch (operation->opcode) {
    case UETD_OP_SEND:
        return true;
    case UETD_OP_TAGGED_SEND:
        return can(fabric, FI_TAGGED);
    case UETD_OP_WRITE:
        return can(fabric, FI_RMA | FI_WRITE);
    case UETD_OP_READ:
        return can(fabric, FI_RMA | FI_READ) && !operation->hd;
    case UETD_OP_ATOMIC:
    case UETD_OP_FETCHING_ATOMIC:
        return can_do_atomic(fabric, operation);
    default:
        return false;
    }
}

static enum uetd_answer do_start(struct uetd_fabric *fabric, const struct uetd_call *call,
                                 struct uetd_error *error)
{
    const struct uetd_operation *operation = &call->operation;
    if (operation->mode != (fabric->options->ordered ? UETD_MODE_ROD : UETD_MODE_RUD))
        return unsupported(error, "the endpoint does rud, or with --ordered rod");
    if (operation->form != UETD_FORM_STANDARD || operation->channel || operation->dscp)
        return unsupported(error, "the provider chooses header form and PDC");
    if (!uetd_ses_address_equal(&operation->address, &fabric->options->peer_address))
        return unsupported(error, "the peer has only the address of --peer-ses");
    if (!can_start(fabric, operation))
        return unsupported(error, "the provider does not offer that operation");
    struct uetd_region shape = {
        .id = operation->id, .length = operation->length, .pattern = operation->pattern};
    if (!uetd_fabric_find_peer(fabric, operation->peer.ip, call->ipv6, error))
        return UETD_ANSWER_ERROR;
    struct uetd_fabric_buffer *buffer =
        uetd_fabric_buffer_new(fabric, &shape, UETD_COMPLETION_OPERATION, error);
    if (!buffer)
        return UETD_ANSWER_ERROR;
    if (operation->data)
        memcpy(buffer->bytes, operation->data, buffer->length);
    uetd_time began = uetd_clock_now();
    ssize_t status;
    do
        status = issue(fabric, operation, buffer);
    while (again(fabric, status, began));
    return conclude(status, "starting", error);
}

/* Nothing less than a new endpoint makes a provider forget its unexpected messages. */
static enum uetd_answer do_reset(struct uetd_fabric *fabric, struct uetd_error *error)
{
    if (!uetd_fabric_close(fabric, error))
        return UETD_ANSWER_UNSUPPORTED; /* so that the tester starts the agent afresh */
    if (uetd_fabric_open(fabric, error))
        return UETD_ANSWER_OK;
    struct uetd_error ignored;
    return uetd_fabric_close(fabric, &ignored) ? UETD_ANSWER_ERROR : UETD_ANSWER_UNSUPPORTED;
}

enum uetd_answer uetd_fabric_handle(void *context, struct uetd_call *call, struct uetd_error *error)
{
    struct uetd_fabric *fabric = context;
    if (call->verb == UETD_VERB_RESET)
        return do_reset(fabric, error);
    if (!fabric->endpoint || fabric->stuck) {
        uetd_error_set(error, "the last reset failed");
        return UETD_ANSWER_ERROR;
    }
    uetd_fabric_progress(fabric);
    struct uetd_fabric_buffer *buffer = uetd_fabric_buffer_find(fabric, call->id);
    switch (call->verb) {
    case UETD_VERB_REGISTER:
        return do_register(fabric, &call->region, error);
    case UETD_VERB_POST:
        return do_post(fabric, &call->receive, error);
    case UETD_VERB_START:
        return do_start(fabric, call, error);
    case UETD_VERB_READ:
    case UETD_VERB_WRITE:
        return uetd_call_access(call, buffer ? buffer->bytes : NULL, buffer ? buffer->length : 0,
                                error);
    case UETD_VERB_POLL:
        uetd_completions_take(&fabric->completions, &call->completion);
        return UETD_ANSWER_OK;
    case UETD_VERB_GUARDS:
        call->overrun = uetd_fabric_overrun(fabric);
        return UETD_ANSWER_OK;
    default:
        return unsupported(error, "libfabric has no call for that");
    }
}
