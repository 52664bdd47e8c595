/* One libfabric endpoint, with the buffers and completions that the agent protocol names. */
#ifndef UETD_TOOLS_AGENT_FI_ENDPOINT_H
#define UETD_TOOLS_AGENT_FI_ENDPOINT_H

#include "agent/protocol.h"
#include "base/array.h"

#include <rdma/fabric.h>

enum {
    UETD_FABRIC_NAME_LIMIT = 256,
};

struct uetd_fabric_name {
    _Alignas(max_align_t) uint8_t bytes[UETD_FABRIC_NAME_LIMIT];
    size_t length;
};

struct uetd_fabric_options {
    const char *provider, *domain, *node, *service;
    const char *peer_service;
    struct uetd_fabric_name peer;     /* in place of peer_ip and peer_service, if it has a length */
    struct uetd_fabric_name auth_key; /* of the endpoint, if it has a length */
    bool ordered;
    /* No libfabric call gives SES addresses, so the user states what the provider's are. */
    struct uetd_ses_address address, peer_address;
};

struct uetd_fabric_buffer {
    struct fi_context2 context; /* first, so that a completion's context is the buffer */
    uetd_id id;
    enum uetd_completion_kind kind;
    uint8_t *bytes;
    uint64_t length;
    struct fid_mr *registration; /* NULL if the provider needs none */
    struct uetd_fabric_buffer *next;
};

struct uetd_fabric {
    const struct uetd_fabric_options *options;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *send_queue, *receive_queue; /* not every provider lets them be one */
    struct fid_ep *endpoint;
    struct uetd_fabric_name name;
    bool stuck; /* the endpoint could not be closed */
    bool has_peer;
    struct uetd_wide peer_ip;
    fi_addr_t peer;
    struct uetd_fabric_buffer *buffers; /* the newest first */
    struct uetd_completions completions;
};

/* Set `options` and zero the rest. After a close it opens again, under the same name. */
UETD_MUST_USE bool uetd_fabric_open(struct uetd_fabric *fabric, struct uetd_error *error);

/* False if the provider will not let go of the endpoint, whose buffers then stay. */
UETD_MUST_USE bool uetd_fabric_close(struct uetd_fabric *fabric, struct uetd_error *error);

/* Collects completions. Many providers move data only while this is called. */
void uetd_fabric_progress(struct uetd_fabric *fabric);

/* True if a libfabric call returned 0; else the error names the call. */
UETD_MUST_USE bool uetd_fabric_check(long status, const char *call, struct uetd_error *error);

/* A buffer of pattern bytes, registered if need be. `key` is a wish, or 0. NULL on an error. */
UETD_MUST_USE struct uetd_fabric_buffer *uetd_fabric_buffer_new(struct uetd_fabric *fabric,
                                                                const struct uetd_region *shape,
                                                                enum uetd_completion_kind kind,
                                                                struct uetd_error *error);
struct uetd_fabric_buffer *uetd_fabric_buffer_find(const struct uetd_fabric *fabric, uetd_id id);

/* A buffer whose guard bytes have changed, if there is one. */
struct uetd_overrun uetd_fabric_overrun(const struct uetd_fabric *fabric);

/* What a call wants beside the buffer's address; may be NULL. */
void *uetd_fabric_descriptor(const struct uetd_fabric_buffer *buffer);

/* A uetd_call_handler whose context is the struct uetd_fabric. */
enum uetd_answer uetd_fabric_handle(void *context, struct uetd_call *call,
                                    struct uetd_error *error);

#endif
