/* What the oracle keeps about congestion management. Sizes are nominal bytes (CMS-002). */
#ifndef UETD_ORACLE_ENDPOINT_CMS_TRAFFIC_H
#define UETD_ORACLE_ENDPOINT_CMS_TRAFFIC_H

#include "base/bitmap.h"
#include "oracle/endpoint/pdc.h"
#include "oracle/formulas.h"

#include <sys/queue.h>

enum {
    /* Entropy values are told apart modulo this prime, so a flow's count of them may be low. */
    UETD_ENTROPY_BUCKETS = 2039,
    UETD_BUSIEST_FLOWS = 8,
};

/* Of one flow, or of many. */
struct uetd_load_figures {
    uint64_t requests, bytes; /* resends included */
    uint64_t resends, trims;
    uint64_t marked_requests, marked_acks;
    uint64_t inflight_peak; /* sent and not yet below CACK */
    uint64_t rtt_samples;
    uetd_time rtt_sum, rtt_least, rtt_most;
    uint32_t reorder_depth;
    uint32_t entropies;
};

struct uetd_flow_summary {
    struct uetd_load_figures figures;
    struct uetd_wide source;
    uint16_t id;
};

struct uetd_flow_load {
    struct uetd_load_figures figures; /* but for `entropies` */
    uint64_t fresh_bytes;             /* each PSN once */
    uint64_t unsettled_bytes;
    uint64_t settled_bytes; /* of the PSNs up to settled_psn that were seen; never too much */
    uint32_t settled_psn;
    uint32_t headers; /* the least that a request had beyond its payload */
    uint32_t rcvd_bytes, credit;
    bool blamed;  /* its source is */
    bool refused; /* it saw a NACK */
    bool has_trimmable, has_untrimmable;
    uint64_t entropies[UETD_BITMAP_WORDS(UETD_ENTROPY_BUCKETS)];
    struct uetd_wide source;
    uint16_t id;
    uint64_t granted; /* `credit` in bytes, without its wraps */
    LIST_ENTRY(uetd_flow_load) link;
};

/* Set `device` and `live`, and zero the rest. */
struct uetd_load {
    const struct uetd_device *device; /* NULL if nothing is declared */
    bool ipv6;
    LIST_HEAD(, uetd_flow_load) flows; /* newest first */
    struct uetd_load_figures ended;    /* the sum of the flows that are gone */
    struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS];
    bool finished;
    struct uetd_load_figures final; /* of all flows, once the oracle has finished */

    /* For the tests of a live run, over all the DUT's flows. */
    bool live;
    int64_t window_used; /* NSCC's inflight, as far as the wire shows it */
    int64_t timeouts;    /* resends that no NACK asked for */
    uint64_t tfc_cost;
    uint64_t credit;                /* the most that the DUT has granted on one PDC */
    struct uetd_table entropy_uses; /* a uint32_t for each value */
    uint32_t entropy_top;
};

/* The packet in hand, once the PDS rules have taken it in. */
struct uetd_load_event {
    struct uetd_oracle *oracle;
    struct uetd_flow *flow; /* whose requests are sent or answered; for a CP, its sender's */
    struct uetd_slot *slot; /* of the PSN that it has or names, if that is remembered */
};

/* traffic.c */
void uetd_load_request(const struct uetd_load_event *event);
void uetd_load_ack(const struct uetd_load_event *event);
void uetd_load_nack(const struct uetd_load_event *event);
void uetd_load_control(const struct uetd_load_event *event);

/* rules.c: for a device with a profile, after the packet has been counted. */
void uetd_load_judge_request(const struct uetd_load_event *event, struct uetd_flow_load *load);
void uetd_load_judge_ack(const struct uetd_load_event *event, struct uetd_flow_load *load);
void uetd_load_judge_class(const struct uetd_load_event *event);
void uetd_load_take_credit(const struct uetd_load_event *event, struct uetd_flow_load *load,
                           uint32_t credit);

/* figures.c */
void uetd_load_forget(struct uetd_load *all, struct uetd_flow *flow);
void uetd_load_absorb(struct uetd_load *all, const struct uetd_load *other);
/* Adds all the oracle's figures to its ledger. */
void uetd_load_finish(struct uetd_oracle *oracle);

#endif
