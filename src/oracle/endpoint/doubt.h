/*
 * Findings that a capture's own flaws could explain.
 *
 * Real rigs misplace frames: two taps have different clocks, several queues are written out in
 * turns, a mirror repeats frames, and any of them may drop some. A finding that rests on the order
 * of two frames, or on one being absent, is therefore held back. Meanwhile the oracle gathers signs
 * of such flaws, and at the end it keeps only the findings that those signs do not explain.
 */
#ifndef UETD_ORACLE_ENDPOINT_DOUBT_H
#define UETD_ORACLE_ENDPOINT_DOUBT_H

#include "ledger/ledger.h"

struct uetd_flow;
struct uetd_oracle;

/* What would explain a finding away. */
enum uetd_doubt {
    UETD_DOUBT_NONE,
    UETD_DOUBT_ORDER, /* frames that are out of place */
    UETD_DOUBT_GAP,   /* those, or missing ones */
    /*
     * An ACK, or a CLEAR, that is ahead of a first copy. Missing frames explain only a few of their
     * like. But a queue that lags looks the same, so the target's ACKs have to bear them out.
     */
    UETD_DOUBT_CLAIM,
    UETD_DOUBT_CLEAR,
    UETD_DOUBT_REANSWER, /* those, or that the PSN is answered once more, with retx=1 */
    UETD_DOUBT_ECHO,     /* a mirror whose copies come late */
    UETD_DOUBT_REUSE,    /* RUDI ids that turn out to be used again */
};

/* What the packets have shown of the capture itself. */
struct uetd_signs {
    uint64_t orphans; /* answers whose cause is not in it */
    uetd_time lead;   /* the most by which an ACK came before its request */
    /* ACKs of packets that an earlier ACK had vouched for, by their CACK against that one's. */
    uint64_t older_acks, equal_acks, newer_acks;
    bool early_answers;
    bool disorder;     /* time went back, or both ends knew of a packet before it was seen */
    bool copies;       /* some frames were folded as a mirror's copies */
    bool echoes;       /* a packet with retx=0 came again after more than the skew */
    bool stale_echoes; /* and that after its source had cleared it, so it was no resend */
    bool outrun;       /* an ACK showed a hole that the CLEAR of its request had passed */
    bool overtaking;   /* first copies came out of the order of their PSNs */
};

struct uetd_held {
    enum uetd_doubt doubt;
    enum uetd_rule_id rule;
    enum uetd_breach breach;
    const struct uetd_flow *flow; /* with `psn`, what uetd_doubt_withdraw goes by; only compared */
    uint32_t psn;
    uint64_t frame;
    uetd_time time;
    bool sweeping; /* it would take many misplaced frames to explain this one alone */
    uint64_t more; /* findings of its kind for which there was no room */
    char message[UETD_MESSAGE_TEXT];
};

/* Holds a finding, whose time and message are filled in here. */
UETD_PRINTF(3, 4)
void uetd_doubt_hold(struct uetd_oracle *oracle, struct uetd_held finding, const char *format, ...);

/* The PSN was answered with retx=1. */
void uetd_doubt_withdraw(struct uetd_oracle *oracle, const struct uetd_flow *flow, uint32_t psn);

/* Ends the doubt about RUDI ids: for all findings if one was `reused`, else for the older ones. */
void uetd_doubt_settle_reuse(struct uetd_oracle *oracle, bool reused);

/* Decides on the findings that were held no later than `before`. */
void uetd_doubt_release(struct uetd_oracle *oracle, uetd_time before);

/* Takes over the signs and the held findings of an oracle that saw other flows of the capture. */
void uetd_doubt_absorb(struct uetd_oracle *oracle, struct uetd_oracle *part);

/* Decides on all findings, and puts the signs into notes. */
void uetd_doubt_finish(struct uetd_oracle *oracle);

#endif
