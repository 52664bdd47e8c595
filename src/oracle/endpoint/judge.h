/*
 * The oracle's state, and how a rule reports.
 *
 * A rule may rest on packets that are there, or on one being absent. Absence proves something only
 * while `complete` holds: in a capture, the missing packet may simply not have been recorded.
 */
#ifndef UETD_ORACLE_ENDPOINT_JUDGE_H
#define UETD_ORACLE_ENDPOINT_JUDGE_H

#include "base/cold.h"
#include "oracle/endpoint/oracle.h"
#include "oracle/endpoint/pdc.h"
#include "oracle/endpoint/tss/tss.h"

#include <inttypes.h>

/*
 * Why a finding is held back. In a capture, the first two kinds are void if any answer lacks its
 * cause, since packets were then dropped or taps merged, and if late copies of packets occur.
 */
enum uetd_doubt {
    UETD_DOUBT_SKEW,
    UETD_DOUBT_REANSWER, /* also void if the PSN is answered once more, with retx=1 */
    UETD_DOUBT_REUSE,    /* void if RUDI ids turn out to be used again */
};

struct uetd_held {
    enum uetd_doubt doubt;
    const struct uetd_flow *flow; /* only ever compared */
    uint32_t psn;
    uetd_time time;
    struct uetd_finding finding;
};

/* A packet of the tester's that the DUT must not accept. */
struct uetd_illegal_stimulus {
    uint64_t frame;
    uetd_time time;
    const char *what; /* "has a bad CRC"; NULL once another packet has used its PSN */
    enum uetd_rule_id rule;
    uint32_t psn;
    uint16_t spdcid;
    uint16_t entropy;
    uint8_t nack_code; /* the NACK that it is owed, or 0 */
    bool retx;
    bool silent; /* even a NACK is wrong */
};

struct uetd_oracle {
    /* The packet being judged. */
    const struct uetd_packet *packet;
    uint64_t frame;
    uetd_time time;
    uint64_t *occasions; /* the ledger's if the sender is blamed, else `unblamed` */
    bool blamed;
    bool irregular; /* it has broken a rule, so what comes of it is not judged */

    bool faulted; /* with a failure, not just a warning */
    bool in_ses_header;
    bool doubted; /* what it breaks is held, under UETD_DOUBT_REUSE */

    bool live;
    bool complete;  /* a live run in which every packet of the DUT's could be followed */
    bool dut_heard; /* a DUT that never speaks is no evidence of anything */
    bool confused;  /* the tester sent something that may draw any reply at all */
    bool skewed;    /* an ACK was seen shortly before its request */
    bool echoes;    /* a packet with retx=0 came again after more than the skew */

    uint32_t payload_mtu; /* given, or 0 */
    uint32_t learnt_mtu;
    uint32_t noted;   /* notes that have been made, so as to format each once */
    uint64_t orphans; /* answers whose cause is not in the capture */
    struct uetd_oracle_counts counts;
    uint64_t resends, nacks, pdcs_opened;

    struct uetd_ledger *ledger;
    struct uetd_oracle_config config;
    struct uetd_pdcs pdcs;
    struct uetd_rudi *rudi;
    struct uetd_tss_oracle tss;
    UETD_ARRAY(struct uetd_held) held;
    UETD_ARRAY(struct uetd_illegal_stimulus) illegal_stimuli;
    UETD_ARRAY(uint32_t) tokens; /* of the tester's deferrable sends */
    bool rtr_sent;               /* by the tester */
    struct uetd_wide tester;
    void *watchers[UETD_WATCHER_COUNT + 1];
    uint64_t unblamed[UETD_RULE_COUNT];
};

enum uetd_note_id {
    UETD_NOTE_UDP_OFFLOAD = 1 << 0,
    UETD_NOTE_IP_OFFLOAD = 1 << 1,
    UETD_NOTE_EVICTED = 1 << 2,
    UETD_NOTE_RINGS_FULL = 1 << 3,
    UETD_NOTE_MID_CONNECTION = 1 << 4,
    UETD_NOTE_SNAPPED = 1 << 5,
    UETD_NOTE_READS_FULL = 1 << 6,
    UETD_NOTE_RUDI_FULL = 1 << 7,
};

static inline void uetd_judge_occasion(struct uetd_oracle *oracle, enum uetd_rule_id rule)
{
    oracle->occasions[rule]++;
}

/*
 * A finding against the sender of the current packet, if it is blamed. The message gets the
 * packet's PDC, message and PSN in front. Either way the packet becomes irregular.
 */
UETD_COLD UETD_PRINTF(3, 4) void uetd_judge_report(struct uetd_oracle *oracle,
                                                   enum uetd_rule_id rule, const char *format, ...);
UETD_COLD UETD_PRINTF(4, 5) void uetd_judge_report_as(struct uetd_oracle *oracle,
                                                      enum uetd_rule_id rule,
                                                      enum uetd_severity severity,
                                                      const char *format, ...);

/* Puts a rule to the test: counts the occasion, reports unless it holds, and says if it did. */
#define UETD_REQUIRE(oracle, rule, holds, ...) \
    UETD_REQUIRE_AS(oracle, rule, uetd_rule_severity(rule), holds, __VA_ARGS__)
#define UETD_REQUIRE_AS(oracle, rule, severity, holds, ...) \
    uetd_judge_outcome(                                     \
        (uetd_judge_occasion(oracle, rule),                 \
         (holds) || (uetd_judge_report_as(oracle, rule, severity, __VA_ARGS__), false)))

static inline bool uetd_judge_outcome(bool holds)
{
    return holds;
}

/* A finding that later packets may yet void. `frame` is the one at fault. */
UETD_COLD UETD_PRINTF(7, 8) void uetd_judge_hold(struct uetd_oracle *oracle, enum uetd_doubt doubt,
                                                 const struct uetd_flow *flow, uint32_t psn,
                                                 enum uetd_rule_id rule, uint64_t frame,
                                                 const char *format, ...);
void uetd_judge_withdraw(struct uetd_oracle *oracle, const struct uetd_flow *flow, uint32_t psn);

/* Ends the doubt about RUDI ids: for all findings if one was `reused`, else for the older ones. */
UETD_COLD void uetd_judge_settle_reuse(struct uetd_oracle *oracle, bool reused);

/* Makes findings of those that were held no later than `before`. */
void uetd_judge_release(struct uetd_oracle *oracle, uetd_time before);

UETD_COLD void uetd_judge_note(struct uetd_oracle *oracle, enum uetd_note_id id, const char *text);

static inline bool uetd_judge_blames(const struct uetd_oracle *oracle, struct uetd_wide address)
{
    return !oracle->config.has_dut || uetd_wide_equal(address, oracle->config.dut);
}

/* The current packet is the tester's, and may be illegal on purpose. */
static inline bool uetd_judge_is_stimulus(const struct uetd_oracle *oracle)
{
    return oracle->live && !oracle->blamed;
}

/* Whether the packets were seen at the initiator's port, or at the target's. */
static inline bool uetd_judge_at_end(const struct uetd_oracle *oracle, bool initiator)
{
    return oracle->live ||
           oracle->config.vantage == (initiator ? UETD_VANTAGE_INITIATOR : UETD_VANTAGE_TARGET);
}

/* Whether an endpoint has had the time to take in what passed its port at `when`. */
static inline bool uetd_judge_had_time(const struct uetd_oracle *oracle, uetd_time when)
{
    return oracle->time > when && oracle->time - when > oracle->config.grace + oracle->config.skew;
}

static inline uint64_t uetd_judge_frame_of(const struct uetd_oracle *oracle,
                                           const struct uetd_slot *slot)
{
    return oracle->frame - (uint32_t)((uint32_t)oracle->frame - slot->frame);
}

#endif
