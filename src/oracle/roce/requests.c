/* The order of RC and UC requests. A gap alone blames nobody: it may be the network's or the tap's.
 */
#include "oracle/roce/state.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_RETRIES = 7,
    ATOMIC_SIZE = 8,
    RECENT_PSNS = 4096, /* how long ACKs of duplicates are looked for after a go-back */
};

#define ACK_GRACE UETD_MS

/* ROCE-021, judged late so that an ACK which merely overtook the resends on a merged tap is none.
 */
static void confirm_skipped(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct flow *flow = &stream->flow;
    if (flow->skipped.frame && flow->round_next <= flow->skipped.psn &&
        flow->round_next < flow->round_end)
        uetd_ledger_breach(oracle->ledger, RULE_ROCE_021, UETD_BREACH_PLAIN, flow->skipped.frame,
                           "to QP %u: PSN %u was not resent after the NAK, yet is acknowledged: "
                           "selective repeat, unless the capture missed it",
                           stream->qp, on_wire(flow->round_next));
    flow->skipped.frame = 0;
    flow->round_end = flow->round_next;
}

void uetd_roce_end_flow(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    if (since(oracle, stream->flow.skipped) >= oracle->config.skew)
        confirm_skipped(oracle, stream);
    uetd_roce_trap_verdict(oracle, stream);
}

static void start_flow(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct flow *flow = &stream->flow;
    if (flow->started) {
        uetd_roce_end_flow(oracle, stream);
        if (stream->partner) {
            stream->partner->partner = NULL;
            stream->partner->has_port = false;
            stream->partner->pmtu = 0;
        }
        stream->partner = NULL;
        stream->has_port = false;
        stream->pmtu = 0;
    }
    memset(flow, 0, sizeof *flow);
    flow->started = true;
    flow->service = uetd_roce_service(&oracle->roce);
    flow->first = flow->expected = flow->next = flow->follows = oracle->roce.bth.psn;
    flow->acked = flow->first - 1;
    flow->run = 1;
}

static bool is_new_life(const struct uetd_roce_oracle *oracle, const struct flow *flow)
{
    int64_t psn = unwrapped(flow, oracle->roce.bth.psn);
    return !flow->started || flow->service != uetd_roce_service(&oracle->roce) ||
           psn > flow->next + flow->slack + RESTART_DISTANCE ||
           psn < flow->next - RESTART_DISTANCE || (flow->fatal.frame && psn < flow->next);
}

/* ROCE-012, and the WRITE's total of ROCE-013. */
static void check_message(struct uetd_roce_oracle *oracle, struct flow *flow, bool consecutive)
{
    const struct uetd_roce_opcode *opcode = oracle->opcode, *previous = flow->previous;
    bool first = opcode->place & UETD_ROCE_FIRST;
    if (consecutive && previous &&
        UETD_BREAKS(oracle, RULE_ROCE_012,
                    previous->place & UETD_ROCE_LAST
                        ? first
                        : !first && opcode->operation == previous->operation))
        UETD_REPORT(oracle, RULE_ROCE_012, "%s follows %s", opcode->name, previous->name);

    flow->write_seen =
        opcode->operation == UETD_ROCE_WRITE && (first || (flow->write_seen && consecutive));
    if (first)
        flow->write_left = oracle->roce.reth.length;
    flow->write_left -= oracle->roce.payload_size;
    if (!flow->write_seen || !(opcode->place & UETD_ROCE_LAST))
        return;
    UETD_REQUIRE(oracle, RULE_ROCE_013, flow->write_left == 0,
                 "the WRITE's payloads differ from its RETH length by %+" PRId64,
                 (int64_t)-flow->write_left);
    flow->write_seen = false;
}

/* ROCE-024: at the responder's port no ACK left, and the requester too saw none. */
static void check_ack_came(struct uetd_roce_oracle *oracle, struct stream *stream, int64_t psn)
{
    struct flow *flow = &stream->flow;
    if (flow->owed_ack.frame && flow->answered && psn <= flow->owed_ack.psn &&
        since(oracle, flow->owed_ack) > ACK_GRACE + oracle->config.skew &&
        UETD_BREAKS(oracle, RULE_ROCE_024, false))
        UETD_REPORT(oracle, RULE_ROCE_024,
                    "resent because frame %" PRIu64 " with AckReq drew no ACK",
                    flow->owed_ack.frame);
    flow->owed_ack.frame = 0;
}

static void check_retries(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    if (flow->rnr.frame && psn == flow->rnr.psn &&
        UETD_BREAKS(oracle, RULE_ROCE_027,
                    since(oracle, flow->rnr) + oracle->config.skew >= flow->rnr_wait))
        UETD_REPORT(oracle, RULE_ROCE_027,
                    "resent %" PRIu64 " us after an RNR NAK that asked for %" PRIu64 " us",
                    since(oracle, flow->rnr) / UETD_US, flow->rnr_wait / UETD_US);
    flow->rnr.frame = 0;
    flow->retries = flow->resent.frame && psn == flow->resent.psn ? flow->retries + 1 : 1;
    if (flow->answered && UETD_BREAKS(oracle, RULE_ROCE_027, flow->retries != MOST_RETRIES + 1))
        UETD_REPORT(oracle, RULE_ROCE_027, "resent %u times without a response", flow->retries);
}

static void go_back(struct uetd_roce_oracle *oracle, struct stream *stream, int64_t psn)
{
    struct flow *flow = &stream->flow;
    oracle->figures.turns++;
    check_ack_came(oracle, stream, psn);
    check_retries(oracle, flow, psn);
    uetd_roce_trap_resend(oracle, flow, psn);
    /* Further from the sender, the first of the resends may have been lost again. */
    if (flow->nak.frame && (psn <= flow->nak.psn || stream->path->from_tap) &&
        UETD_BREAKS(oracle, RULE_ROCE_021, psn <= flow->nak.psn))
        UETD_REPORT(oracle, RULE_ROCE_021,
                    "the resend starts here, but the NAK in frame %" PRIu64 " asked for PSN %u",
                    flow->nak.frame, on_wire(flow->nak.psn));
    /* After two go-backs to one PSN, an ACK may answer either. */
    bool again = flow->resent.frame && flow->resent.psn == psn;
    flow->round_next = psn;
    flow->round_end = flow->nak.frame && psn == flow->nak.psn && !again ? flow->next : psn;
    flow->nak.frame = flow->skipped.frame = 0;
    if (!flow->resent.frame || psn < flow->resent_floor || psn > flow->resent_floor + RECENT_PSNS)
        flow->resent_floor = psn;
    flow->resent = happening(oracle, psn);
    flow->run++;
}

static void pass_over(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn)
{
    oracle->figures.gaps++;
    flow->gap = happening(oracle, flow->next);
    flow->gap_end = flow->damaged ? flow->next : psn;
    flow->run++;
}

static uint64_t remote_address(const struct uetd_roce *roce)
{
    return roce->reth.address | roce->atomic.address;
}

/* The earlier request that had this PSN, if the packet is no resend of it. */
static const struct mark *other_user_of_psn(const struct uetd_roce_oracle *oracle,
                                            struct flow *flow)
{
    const struct uetd_roce *roce = &oracle->roce;
    const struct mark *mark = mark_of(flow, unwrapped(flow, roce->bth.psn));
    if (!mark || (mark->opcode == roce->bth.opcode && mark->size == roce->payload_size &&
                  mark->address == remote_address(roce)))
        return NULL;
    return mark;
}

/* ROCE-010: a PSN belongs to one request. A QP that was reset may begin again where it first did.
 */
static void check_psn_is_own(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct flow *flow = &stream->flow;
    const struct mark *other = other_user_of_psn(oracle, flow);
    if (!other)
        return;
    if (other->psn == flow->first && flow->next > flow->first + 1) {
        start_flow(oracle, stream);
        return;
    }
    UETD_REQUIRE(oracle, RULE_ROCE_010, false,
                 "%s of %u bytes has the PSN of another request, %s of %u bytes in frame %" PRIu64,
                 oracle->opcode->name, oracle->roce.payload_size,
                 uetd_roce_opcode(other->opcode)->name, other->size, other->frame);
}

static void take_new(struct uetd_roce_oracle *oracle, struct stream *stream, int64_t psn)
{
    struct flow *flow = &stream->flow;
    const struct uetd_roce *roce = &oracle->roce;
    if (stream->path->from_tap && psn > flow->first)
        uetd_ledger_occasion(oracle->ledger, RULE_ROCE_010);
    if (psn > flow->next + flow->slack)
        pass_over(oracle, flow, psn);
    flow->damaged = false;
    if (flow->early_ack.frame && psn <= flow->early_ack.psn &&
        since(oracle, flow->early_ack) > oracle->config.skew)
        UETD_REPORT(oracle, RULE_ROCE_023, "first sent after frame %" PRIu64 " acknowledged it",
                    flow->early_ack.frame);
    flow->early_ack.frame = 0;

    bool accepted = psn == flow->expected && !flow->fatal.frame;
    if (roce->bth.ackreq && accepted && stream->path->reverse->from_tap && !flow->owed_ack.frame &&
        flow->service == UETD_ROCE_RC && oracle->opcode->operation <= UETD_ROCE_WRITE)
        flow->owed_ack = happening(oracle, psn);
    flow->messages += (oracle->opcode->place & UETD_ROCE_LAST) != 0;
    flow->marks[(uint64_t)psn % MARKS] = (struct mark){
        .psn = psn,
        .run = flow->run,
        .messages = flow->messages,
        .size = roce->payload_size,
        .address = remote_address(roce),
        .frame = oracle->frame,
        .opcode = roce->bth.opcode,
        .misaligned = roce->atomic.address % ATOMIC_SIZE != 0,
    };
}

/* ROCE-011. Within a READ's PSNs only the rest of that READ may be asked for again. */
static bool overlaps_read(struct uetd_roce_oracle *oracle, struct flow *flow, int64_t psn,
                          uint32_t psns)
{
    if (!flow->newest_read.frame || psn <= flow->newest_read.psn)
        return false;
    bool resumed =
        oracle->opcode->operation == UETD_ROCE_READ && psn + psns <= flow->next + flow->slack;
    if (!UETD_BREAKS(oracle, RULE_ROCE_011, psn >= flow->next || resumed))
        return false;
    UETD_REPORT(oracle, RULE_ROCE_011, "the READ in frame %" PRIu64 " takes every PSN before %u",
                flow->newest_read.frame, on_wire(flow->next));
    return true;
}

void uetd_roce_request(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct flow *flow = &stream->flow;
    const struct uetd_roce *roce = &oracle->roce;
    if (is_new_life(oracle, flow))
        start_flow(oracle, stream);
    check_psn_is_own(oracle, stream);
    uetd_roce_check_size(oracle, stream);

    int64_t psn = unwrapped(flow, roce->bth.psn);
    bool reading = oracle->opcode->operation == UETD_ROCE_READ;
    uint32_t length = reading ? roce->reth.length : 0;
    uint32_t pmtu = stream->pmtu || !stream->partner ? stream->pmtu : stream->partner->pmtu;
    uint32_t psns = read_psns(length, pmtu ? pmtu : MOST_PMTU);
    if (reading)
        flow->reads[flow->read_count++ % READS] = (struct read){psn, length};
    if (overlaps_read(oracle, flow, psn, psns))
        flow->next = flow->follows = psn;
    if (psn < flow->follows)
        go_back(oracle, stream, psn);
    if (psn == flow->round_next && psn < flow->round_end)
        flow->round_next = reading && !pmtu ? flow->round_end : psn + psns;
    else if (flow->skipped.frame)
        confirm_skipped(oracle, stream);
    check_message(oracle, flow, psn == flow->follows);

    if (psn >= flow->next) {
        take_new(oracle, stream, psn);
        flow->next = psn + psns;
        flow->slack = pmtu ? 0 : read_psns(length, LEAST_PMTU) - psns;
        flow->newest_read = reading ? happening(oracle, psn) : (struct event){0};
    } else {
        oracle->figures.resent_packets++;
        oracle->figures.resent_bytes += roce->payload_size;
        if (psn == flow->gap.psn)
            flow->gap_end = psn;
    }
    if (psn == flow->expected)
        flow->expected += psns;
    flow->follows = psn + psns;
    flow->previous = oracle->opcode;
}
