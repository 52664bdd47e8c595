/* The congestion management sublayer's part of the model's state. congestion.h has its events. */
#ifndef UETD_REFMODEL_CMS_CMS_H
#define UETD_REFMODEL_CMS_CMS_H

#include "refmodel/cms/grants.h"
#include "refmodel/cms/nscc.h"
#include "refmodel/timer.h"

#include <uetdrill/packet.h>

#include <sys/queue.h>

struct uetd_ccc;
struct uetd_pdc;

LIST_HEAD(uetd_cccs, uetd_ccc);

/* Of one PDC. */
struct uetd_cc_state {
    /* As a source. */
    struct uetd_ccc *ccc; /* NULL until it has data, and while nothing is declared */
    LIST_ENTRY(uetd_pdc) link;
    uint8_t dscp;        /* of its first operation, if that asked for another class */
    uint32_t rcvd_bytes; /* the newest that an ACK showed */
    int64_t charged;     /* its share of the CCC's inflight */

    /* As a destination. */
    uint64_t received;
    struct uetd_sender *sender; /* NULL until it has asked for credit */
};

struct uetd_cms_state {
    struct uetd_nscc_parameters parameters;
    struct uetd_grants grants;
    struct uetd_timer tick;
    uint8_t last_id;
    size_t stalled; /* CCCs that have data and may not send */
};

/* receiver.c */
void uetd_receiver_closed(struct uetd_model *model, struct uetd_pdc *pdc);
void uetd_receiver_credit_request(struct uetd_model *model, struct uetd_pdc *pdc, uint32_t payload);

#endif
