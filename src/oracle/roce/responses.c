/* ACKs, NAKs and READ responses, judged against the requests that they answer. */
#include "oracle/roce/state.h"

#include <inttypes.h>

enum {
    RNR_TIMER_MASK = 0x1f,
    LOST_AT_START = 16, /* a NAK may ask for this much before the first PSN that the tap saw */
};

static bool could_answer(const struct uetd_roce_oracle *oracle, const struct flow *flow)
{
    int64_t psn = unwrapped(flow, oracle->roce.bth.psn);
    int64_t early = oracle->roce.aeth.syndrome == UETD_ROCE_NAK_SEQUENCE ? LOST_AT_START : 0;
    return flow->started && psn >= flow->first - early && psn >= flow->next - RESTART_DISTANCE &&
           psn < flow->next + flow->slack;
}

/* The BTH names no source QP, so the directions pair up once just one flow fits a response. */
static struct stream *pair(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct stream *fitting = NULL;
    bool any_reliable = false;
    for (struct stream *other = stream->path->reverse->streams; other; other = other->sibling) {
        any_reliable |= other->flow.started && other->flow.service == UETD_ROCE_RC;
        if (other == stream || other->partner || !could_answer(oracle, &other->flow))
            continue;
        if (fitting)
            return NULL;
        fitting = other;
    }
    if (!fitting || (fitting->flow.service == UETD_ROCE_UC && any_reliable))
        return NULL;
    if (UETD_BREAKS(oracle, RULE_ROCE_029, fitting->flow.service == UETD_ROCE_RC)) {
        UETD_REPORT(oracle, RULE_ROCE_029, "this answers a UC packet to QP %u", fitting->qp);
        return NULL;
    }
    fitting->partner = stream;
    return stream->partner = fitting;
}

static void advance(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    for (int64_t at = UETD_MAX(flow->acked + 1, psn - MARKS); at <= psn; at++) {
        const struct mark *mark = mark_of(flow, at);
        if (mark)
            flow->largest_delivered = UETD_MAX(flow->largest_delivered, mark->size);
    }
    flow->acked = UETD_MAX(flow->acked, psn);
    flow->expected = UETD_MAX(flow->expected, psn + 1);
    if (flow->owed_ack.frame && psn >= flow->owed_ack.psn) {
        uetd_ledger_occasion(oracle->ledger, RULE_ROCE_024);
        flow->owed_ack.frame = 0;
    }
    if (psn >= flow->nak.psn)
        flow->nak.frame = 0;
    if (psn >= flow->rnr.psn)
        flow->rnr.frame = 0;
}

/* ROCE-025, between two ACKs whose requests were all seen, once each. */
static void check_msn(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    const struct mark *mark = mark_of(flow, psn);
    if (!mark || mark->run != flow->run || psn <= flow->acked)
        return;
    uint32_t completed = mark->messages - flow->msn_mark.messages;
    uint32_t growth = on_wire(oracle->roce.aeth.msn - flow->msn);
    if (mark->run == flow->msn_mark.run && UETD_BREAKS(oracle, RULE_ROCE_025, growth == completed))
        UETD_REPORT(oracle, RULE_ROCE_025, "the MSN went from %u to %u while %u messages completed",
                    flow->msn, oracle->roce.aeth.msn, completed);
    flow->msn_mark = *mark;
    flow->msn = oracle->roce.aeth.msn;
}

static void check_atomic(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    struct mark *mark = mark_of(flow, psn);
    uint64_t result = oracle->roce.atomic_result;
    if (!mark)
        return;
    UETD_REQUIRE(oracle, RULE_ROCE_028, !mark->misaligned, "a misaligned atomic was executed");
    if (mark->has_result && UETD_BREAKS(oracle, RULE_ROCE_022, result == mark->result))
        UETD_REPORT(oracle, RULE_ROCE_022,
                    "a repeated atomic returns %#" PRIx64 ", but first %#" PRIx64, result,
                    mark->result);
    mark->has_result = true;
    mark->result = result;
}

/* ROCE-011: the last response to a READ has its last PSN. */
static void check_read_end(struct uetd_roce_oracle *oracle, struct flow *flow, uint32_t pmtu,
                           int64_t psn)
{
    const struct read *inside = NULL;
    for (size_t i = 0; i < UETD_MIN(flow->read_count, (size_t)READS); i++) {
        const struct read *read = &flow->reads[i];
        int64_t last = read->psn + read_psns(read->length, pmtu) - 1;
        if (psn == last) {
            uetd_ledger_occasion(oracle->ledger, RULE_ROCE_011);
            return;
        }
        if (psn >= read->psn && psn < last)
            inside = read;
    }
    if (inside && UETD_BREAKS(oracle, RULE_ROCE_011, false))
        UETD_REPORT(oracle, RULE_ROCE_011,
                    "the response ends here, but the READ at PSN %u takes %u PSNs",
                    on_wire(inside->psn), read_psns(inside->length, pmtu));
}

static void take_ack(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    /* The ACK of a duplicate may name it, and so go backwards. */
    bool duplicate = flow->resent.frame && psn >= flow->resent_floor;
    bool plain = oracle->opcode->operation == UETD_ROCE_ACK;
    if (plain &&
        UETD_BREAKS(oracle, RULE_ROCE_023, psn >= flow->acked || psn < flow->first || duplicate))
        UETD_REPORT(oracle, RULE_ROCE_023, "PSN %u was already acknowledged", on_wire(flow->acked));
    if (flow->fatal.frame && psn >= flow->fatal.psn && UETD_BREAKS(oracle, RULE_ROCE_028, false))
        UETD_REPORT(oracle, RULE_ROCE_028, "acknowledged after the fatal NAK in frame %" PRIu64,
                    flow->fatal.frame);
    if (psn >= flow->next + flow->slack) {
        /* The capture missed the request, unless it is yet to come. */
        flow->early_ack = happening(oracle, psn);
        advance(oracle, flow, flow->next - 1);
        return;
    }
    if (psn >= flow->round_next && flow->round_next < flow->round_end && !flow->skipped.frame)
        flow->skipped = happening(oracle, psn);
    if (plain)
        check_msn(oracle, flow, psn);
    advance(oracle, flow, psn);
}

static void take_sequence_nak(struct uetd_roce_oracle *oracle, struct stream *requests, int64_t psn)
{
    struct flow *flow = &requests->flow;
    bool repeated = flow->nak.frame && flow->nak.psn == psn;
    if (UETD_BREAKS(oracle, RULE_ROCE_020, !repeated && (psn > flow->acked || psn < flow->first))) {
        if (repeated)
            UETD_REPORT(oracle, RULE_ROCE_020,
                        "a second NAK, after frame %" PRIu64 " and no resend", flow->nak.frame);
        else
            UETD_REPORT(oracle, RULE_ROCE_020, "the NAK asks for a PSN that was acknowledged");
        return;
    }
    /* Neither the tap at the sender's port nor the responder saw it. */
    if (requests->path->from_tap && psn == flow->gap.psn && psn < flow->gap_end)
        uetd_ledger_breach(oracle->ledger, RULE_ROCE_010, UETD_BREACH_PLAIN, flow->gap.frame,
                           "to QP %u: the sender left out PSN %u", requests->qp, on_wire(psn));
    advance(oracle, flow, psn - 1);
    flow->nak = happening(oracle, psn);
    flow->round_end = flow->round_next;
}

static uetd_time rnr_wait(unsigned timer)
{
    if (timer <= 1)
        return timer ? 10 * UETD_US : 655360 * UETD_US;
    return (timer % 2 ? 15 : 10) * UETD_US << timer / 2;
}

static void take_refusal(struct uetd_roce_oracle *oracle, struct stream *requests, int64_t psn)
{
    struct flow *flow = &requests->flow;
    unsigned syndrome = oracle->roce.aeth.syndrome;
    flow->owed_ack.frame = 0;
    flow->expected = psn;
    if (syndrome == UETD_ROCE_NAK_SEQUENCE) {
        take_sequence_nak(oracle, requests, psn);
    } else if (syndrome < UETD_ROCE_RNR_END) {
        UETD_REQUIRE(oracle, RULE_ROCE_026, psn > flow->acked || psn < flow->first,
                     "the RNR NAK names a PSN that was acknowledged");
        advance(oracle, flow, psn - 1);
        flow->rnr = happening(oracle, psn);
        flow->rnr_wait = rnr_wait(syndrome & RNR_TIMER_MASK);
        flow->stuck.frame = 0;
        flow->round_end = flow->round_next;
    } else if (syndrome >= UETD_ROCE_NAK_INVALID && syndrome <= UETD_ROCE_NAK_OPERATIONAL) {
        uetd_ledger_occasion(oracle->ledger, RULE_ROCE_028);
        if (syndrome == UETD_ROCE_NAK_INVALID)
            uetd_roce_trap_refusal(oracle, requests, psn);
        flow->fatal = happening(oracle, psn);
    }
}

void uetd_roce_response(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    unsigned syndrome = oracle->roce.aeth.syndrome;
    bool data = oracle->opcode->operation == UETD_ROCE_READ_RESPONSE;
    oracle->figures.rnrs += syndrome >= UETD_ROCE_RNR && syndrome < UETD_ROCE_RNR_END;
    oracle->figures.naks += syndrome >= UETD_ROCE_NAK_SEQUENCE;
    oracle->figures.turns += syndrome >= UETD_ROCE_RNR;
    if (data)
        uetd_roce_check_size(oracle, stream);
    struct stream *requests = stream->partner ? stream->partner : pair(oracle, stream);
    if (!requests || !requests->flow.started) {
        oracle->figures.unpaired++;
        return;
    }

    struct flow *flow = &requests->flow;
    int64_t psn = unwrapped(flow, oracle->roce.bth.psn);
    uint32_t pmtu = stream->pmtu ? stream->pmtu : requests->pmtu;
    flow->answered = true;
    flow->retries = 0;
    if (syndrome >= UETD_ROCE_RNR) {
        take_refusal(oracle, requests, psn);
        return;
    }
    if (oracle->opcode->operation == UETD_ROCE_ATOMIC_ACK)
        check_atomic(oracle, flow, psn);
    if (data && pmtu && oracle->opcode->place & UETD_ROCE_LAST)
        check_read_end(oracle, flow, pmtu, psn);
    take_ack(oracle, flow, psn);
}
