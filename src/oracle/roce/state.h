/* What the parts of the RoCE oracle share. PSNs are unwrapped to 64 bits, flow by flow. */
#ifndef UETD_ORACLE_ROCE_STATE_H
#define UETD_ORACLE_ROCE_STATE_H

#include "base/serial.h"
#include "base/table.h"
#include "codec/roce.h"
#include "oracle/report.h"
#include "oracle/roce/roce.h"

enum {
    LEAST_PMTU = 256,
    MOST_PMTU = 4096,
    MARKS = 128,
    READS = 32,
    PRINTS = 2048,
    RATE_PACKETS = 16,
    RESTART_DISTANCE = 1 << 16, /* a PSN further off belongs to a new life of the QP number */
};

/* A request packet that was seen in order. */
struct mark {
    int64_t psn;
    uint32_t run;      /* 0: unused. Marks of one run have no gap or resend between them */
    uint32_t messages; /* completed by it and all before */
    uint32_t size;
    uint64_t address; /* in its RETH or AtomicETH, or 0 */
    uint64_t frame;
    uint8_t opcode;
    bool misaligned;
    bool has_result;
    uint64_t result; /* of an atomic */
};

struct read {
    int64_t psn;
    uint32_t length;
};

/* A PSN, and the frame that made it matter; frame 0 if there is none. */
struct event {
    int64_t psn;
    uint64_t frame;
    uetd_time time;
};

/* The requests to one QP, and what their responses have said. */
struct flow {
    bool started;
    unsigned service;
    int64_t first, next;
    uint32_t slack;  /* PSNs after `next` that a READ may have taken, while the PMTU is unknown */
    int64_t follows; /* the PSN that follows the previous packet, new or resent */
    const struct uetd_roce_opcode *previous;
    uint64_t write_left; /* bytes that the WRITE lacks, if `write_seen` from its start */
    bool write_seen;
    struct event newest_read; /* if no new request has followed it */
    struct mark marks[MARKS];
    uint32_t run, messages;
    struct read reads[READS];
    size_t read_count;

    struct event gap; /* the latest PSNs that were passed over, up to gap_end */
    int64_t gap_end;
    bool damaged;         /* a bad packet explains the next gap */
    struct event resent;  /* where the last go-back began */
    int64_t resent_floor; /* the lowest start of the recent ones */
    unsigned retries;     /* go-backs to that PSN without any response */

    int64_t acked;    /* first - 1 until something is */
    int64_t expected; /* ePSN, if the tap is at the responder */
    bool answered;
    struct event early_ack, owed_ack, nak, rnr, fatal;
    uetd_time rnr_wait;
    int64_t round_next, round_end; /* what go-back-N has yet to resend */
    struct event skipped;          /* an ACK that passed over those */
    struct mark msn_mark;
    uint32_t msn;

    /* The MTU trap. */
    struct event stuck;
    uint32_t stuck_size, stuck_resends, largest_delivered;
};

/* The data that the stream has carried lately, and its rate before a CNP. */
struct pace {
    uetd_time times[RATE_PACKETS];
    uint64_t totals[RATE_PACKETS];
    uint64_t packets, bytes;
    uint64_t packets_at_cnp;
    double rate_at_cnp; /* 0: none is being followed */
    struct event mark;  /* the first CE mark since the last CNP */
    struct event cnp;   /* the last one in this stream */
};

/* One direction between two hosts. */
struct path {
    struct path *reverse;
    struct stream *streams;
    bool has_requests;
    bool from_tap; /* its packets were seen at their sender's port */
};

/* All that goes to one QP from one host: its requests, and its responses to the QP's own. */
struct stream {
    struct path *path;
    struct stream *sibling;
    struct stream *partner; /* the other direction of the connection, once it is known */
    uint32_t qp;
    uint32_t pmtu; /* 0 until it is learnt */
    bool has_port;
    uint16_t port;
    struct flow flow;
    struct pace pace;
};

struct figures {
    uint64_t packets, copies, gaps, resent_packets, resent_bytes, naks, rnrs, unpaired, mtu_traps;
    uint64_t turns; /* NAKs of either kind, and go-backs */
    uint64_t marks, cnps, delays, cuts;
    double delay_sum, cut_sum;
    uetd_time least_cnp_interval;
};

/* A recent packet, by which to know its copies. */
struct print {
    uint64_t hash;
    uetd_time time;
    uint64_t turns; /* the figure of that name, just after it */
};

struct uetd_roce_oracle {
    struct uetd_roce_config config;
    struct uetd_ledger *ledger;
    struct uetd_reporter reporter;
    struct uetd_table paths, streams;
    struct figures figures;
    struct print prints[PRINTS];

    /* The packet in hand. */
    uint64_t frame;
    uetd_time time;
    struct uetd_roce roce;
    const struct uetd_roce_opcode *opcode;
};

static inline struct event happening(const struct uetd_roce_oracle *oracle, int64_t psn)
{
    return (struct event){psn, oracle->frame, oracle->time};
}

static inline uetd_time since(const struct uetd_roce_oracle *oracle, struct event event)
{
    return oracle->time > event.time ? oracle->time - event.time : 0;
}

static inline uint32_t on_wire(int64_t psn)
{
    return (uint32_t)psn & ((UINT32_C(1) << UETD_ROCE_PSN_BITS) - 1);
}

static inline int64_t unwrapped(const struct flow *flow, uint32_t psn)
{
    return flow->next + uetd_serial_distance(psn, on_wire(flow->next), UETD_ROCE_PSN_BITS);
}

static inline uint32_t read_psns(uint32_t length, uint32_t pmtu)
{
    return length ? (length - 1) / pmtu + 1 : 1;
}

/* NULL if that PSN was not seen in order, or is too old. */
static inline struct mark *mark_of(struct flow *flow, int64_t psn)
{
    struct mark *mark = &flow->marks[(uint64_t)psn % MARKS];
    return mark->run && mark->psn == psn ? mark : NULL;
}

/* format.c. The first says whether a receiver would take the packet. */
bool uetd_roce_check_format(struct uetd_roce_oracle *oracle);
void uetd_roce_check_size(struct uetd_roce_oracle *oracle, struct stream *stream);
void uetd_roce_check_port(struct uetd_roce_oracle *oracle, struct stream *stream);

/* requests.c and responses.c */
void uetd_roce_request(struct uetd_roce_oracle *oracle, struct stream *stream);
void uetd_roce_end_flow(struct uetd_roce_oracle *oracle, struct stream *stream);
void uetd_roce_response(struct uetd_roce_oracle *oracle, struct stream *stream);

/* congestion.c */
void uetd_roce_data(struct uetd_roce_oracle *oracle, struct stream *stream);
void uetd_roce_cnp(struct uetd_roce_oracle *oracle, struct stream *stream);
void uetd_roce_measure_congestion(const struct uetd_roce_oracle *oracle);

/* mtu_trap.c */
void uetd_roce_trap_resend(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn);
void uetd_roce_trap_verdict(struct uetd_roce_oracle *oracle, const struct stream *stream);
void uetd_roce_trap_refusal(struct uetd_roce_oracle *oracle, struct stream *stream, int64_t psn);
void uetd_roce_trap_icmp(struct uetd_roce_oracle *oracle, const struct uetd_packet *packet);

#endif
