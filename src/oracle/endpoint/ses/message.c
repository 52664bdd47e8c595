/*
 * Messages on a PDC. A message lies in consecutive PSNs, so it is judged pair by pair, whenever
 * two neighbours have both been seen. That needs no order of arrival and no guess at which
 * message an id stands for, and a missing packet only leaves two pairs unjudged.
 */
#include "oracle/endpoint/parts.h"

#define STANDARD_MTUS (1024 | 2048 | 4096 | 8192)
#define INDEX_MASK ((1U << UETD_INDEX_BITS) - 1)

enum {
    USUAL_MTU = 4096,
    MOST_HEADERS = 256, /* more than all the headers of one packet, and its ICV */
};

struct pair {
    struct uetd_oracle *oracle;
    struct uetd_flow *flow;
    struct uetd_slot *before, *after;
    uint32_t psn; /* of `after` */
};

/* Blames one of the two, and marks both so that one cause gives one finding. */
UETD_PRINTF(4, 5)
static void report(const struct pair *pair, enum uetd_rule_id rule, const struct uetd_slot *culprit,
                   const char *format, ...)
{
    struct uetd_oracle *oracle = pair->oracle;
    uint32_t mark = 0;
    if (!oracle->blamed)
        mark = UETD_SLOT_IRREGULAR;
    else if (rule == RULE_SES_014)
        mark = UETD_SLOT_INCONSTANT;
    else if (rule != RULE_WIRE_051)
        mark = UETD_SLOT_MISFRAMED;
    pair->before->flags |= mark;
    pair->after->flags |= mark;
    if (!oracle->blamed)
        return;
    char text[UETD_MESSAGE_TEXT];
    UETD_FORMAT(text, sizeof text, format);
    uetd_ledger_breach(oracle->ledger, rule, UETD_BREACH_PLAIN, culprit->frame,
                       "PDC %#x, message %u, PSN %" PRIu32 ": %s", pair->flow->id,
                       culprit->message_id, pair->psn - (culprit == pair->before), text);
}

/* SES-014: every packet of a message repeats these fields. */
static void check_repeated_fields(const struct pair *pair)
{
    const struct uetd_slot *a = pair->before, *b = pair->after;
    bool same_opcode = a->opcode == b->opcode || b->opcode == UETD_OP_MSG_ERROR;
    if (a->flags & UETD_SLOT_INCONSTANT)
        return;
    uetd_judge_occasion(pair->oracle, RULE_SES_014);
    if (same_opcode && a->message_id == b->message_id && a->length == b->length &&
        a->buffer_offset == b->buffer_offset && a->match_bits == b->match_bits &&
        a->job == b->job && a->address == b->address && a->initiator == b->initiator)
        return;
    const struct {
        const char *name;
        uint64_t before, after;
    } fields[] = {
        {"message_id", a->message_id, b->message_id},
        {"request_length", a->length, b->length},
        {"buffer_offset", a->buffer_offset, b->buffer_offset},
        {"match_bits", a->match_bits, b->match_bits},
        {"JobID", a->job & UETD_JOB_MASK, b->job & UETD_JOB_MASK},
        {"ri_generation", a->job >> UETD_JOB_BITS, b->job >> UETD_JOB_BITS},
        {"resource_index", a->address & INDEX_MASK, b->address & INDEX_MASK},
        {"PIDonFEP", a->address >> UETD_INDEX_BITS & INDEX_MASK,
         b->address >> UETD_INDEX_BITS & INDEX_MASK},
        {"rel", a->address >> 2 * UETD_INDEX_BITS, b->address >> 2 * UETD_INDEX_BITS},
        {"initiator", a->initiator, b->initiator},
        {"opcode", a->opcode, b->opcode},
    };
    size_t i = 0;
    while (i < UETD_COUNT(fields) - 1 && fields[i].before == fields[i].after)
        i++;
    report(pair, RULE_SES_014, b, "%s is %#" PRIx64 ", but %#" PRIx64 " in frame %" PRIu64,
           fields[i].name, fields[i].after, fields[i].before, pair->before->frame);
}

static void learn_mtu(const struct pair *pair, uint32_t size)
{
    struct uetd_oracle *oracle = pair->oracle;
    pair->flow->pdc->payload_mtu = size;
    if (size == oracle->learnt_mtu)
        return;
    oracle->learnt_mtu = size;
    uetd_ledger_measure(oracle->ledger, "payload_mtu", size);
    if (size != USUAL_MTU)
        uetd_ledger_note(oracle->ledger, "the payload MTU is %" PRIu32 " bytes", size);
    if (size & (size - 1) || !(size & STANDARD_MTUS))
        report(pair, RULE_WIRE_051, pair->before,
               "messages are cut at %" PRIu32 " bytes, which is no payload MTU of UET", size);
}

/* SES-011, SES-012, SES-041: full packets, at offsets that leave no gap and no overlap. */
static void check_tiling(const struct pair *pair)
{
    struct uetd_oracle *oracle = pair->oracle;
    const struct uetd_slot *a = pair->before, *b = pair->after;
    const struct uetd_oracle_pdc *pdc = pair->flow->pdc;
    bool read = a->opcode == UETD_OP_READ;
    uint32_t size = read ? b->offset - a->offset : a->size;
    if (b->opcode == UETD_OP_MSG_ERROR || (a->flags | b->flags) & UETD_SLOT_IE)
        return;
    if (b->flags & UETD_SLOT_EOM && (read ? b->offset == b->length : !b->size)) {
        /* SES-022: an empty eom follows all the data, unless the message may stop early. */
        if (!read && a->size && a->offset + a->size != a->length &&
            !UETD_IN(a->opcode, UETD_DEFERRABLE_OPCODES | UETD_RENDEZVOUS_OPCODES))
            report(pair, RULE_SES_012, b, "eom comes after %" PRIu32 " of %" PRIu32 " bytes",
                   a->offset + a->size, a->length);
        return;
    }
    if (!a->size && !b->size && UETD_IN(a->opcode, UETD_ATOMIC_REQUESTS))
        return; /* an atomic READ has no operands */
    if (read ? b->offset <= a->offset : b->offset != a->offset + size) {
        report(pair, RULE_SES_012, b,
               "message_offset is %" PRIu32 ", but frame %" PRIu64 " has %u bytes at %" PRIu32,
               b->offset, pair->before->frame, a->size, a->offset);
        return;
    }
    /* Whether the headers of a sealed packet count against the MTU is disputed. */
    uint32_t slack = oracle->packet->protect == UETD_PROTECT_TSS ? MOST_HEADERS : 0;
    enum uetd_rule_id rule = read ? RULE_SES_041 : RULE_SES_011;
    if (!pdc->payload_mtu) {
        if (!slack)
            learn_mtu(pair, size);
        return;
    }
    uetd_judge_occasion(oracle, rule);
    if (pdc->payload_mtu - size > slack)
        report(pair, rule, a,
               "a packet that is not the last is for %" PRIu32
               " bytes; the payload MTU is %" PRIu32,
               size, pdc->payload_mtu);
}

static bool look_alike(const struct uetd_slot *a, const struct uetd_slot *b)
{
    return a->message_id == b->message_id && a->length == b->length && a->opcode == b->opcode;
}

/* SES-012, SES-013: som comes exactly after an eom. */
static void check_boundary(const struct pair *pair, bool ended)
{
    const struct uetd_slot *a = pair->before, *b = pair->after;
    if (ended)
        report(pair, RULE_SES_012, b, "som is 0, but no message is open after frame %" PRIu64,
               pair->before->frame);
    else if (b->flags & UETD_SLOT_CONTROL)
        report(pair, RULE_SES_013, b, "a control packet interrupts the message of frame %" PRIu64,
               pair->before->frame);
    else if (a->offset + a->size == a->length && a->size)
        report(pair, RULE_SES_012, a, "the last packet of the message has eom=0");
    else if (look_alike(a, b))
        report(pair, RULE_SES_012, b, "som is set again, in the packet after frame %" PRIu64,
               pair->before->frame);
    else
        report(pair, RULE_SES_013, b,
               "it begins while message %u of frame %" PRIu64 " is unfinished", a->message_id,
               pair->before->frame);
}

static void check_pair(const struct pair *pair)
{
    struct uetd_slot *a = pair->before, *b = pair->after;
    bool ended = a->flags & (UETD_SLOT_EOM | UETD_SLOT_CONTROL);
    bool begins = b->flags & (UETD_SLOT_SOM | UETD_SLOT_CONTROL);
    uint32_t marks =
        (a->flags | b->flags) & (UETD_SLOT_IRREGULAR | UETD_SLOT_MISFRAMED | UETD_SLOT_INCONSTANT);
    /* The rest of a faulty message goes with it. */
    if (!ended && (!begins || look_alike(a, b))) {
        a->flags |= marks;
        b->flags |= marks;
    }
    if (marks & UETD_SLOT_IRREGULAR)
        return;
    if (marks & UETD_SLOT_MISFRAMED) {
        if (!ended && look_alike(a, b) && a->message_id)
            check_repeated_fields(pair);
        return;
    }
    /* A PDC that closes in error leaves its message unfinished. */
    if (b->flags & UETD_SLOT_CONTROL && b->opcode == UETD_CTL_CLOSE_COMMAND)
        return;
    uetd_judge_occasion(pair->oracle, RULE_SES_013);
    if (ended != begins) {
        check_boundary(pair, ended);
        return;
    }
    if (ended)
        return;
    if (a->message_id != b->message_id && b->offset != a->offset + a->size &&
        a->opcode != UETD_OP_READ) {
        report(pair, RULE_SES_013, b, "it follows a packet of message %u, in frame %" PRIu64,
               a->message_id, a->frame);
        return;
    }
    check_repeated_fields(pair);
    if (a->length == b->length && (a->opcode == b->opcode || b->opcode == UETD_OP_MSG_ERROR)) {
        check_tiling(pair);
        return;
    }
    /* Without one length and opcode, the message has no framing to judge. */
    a->flags |= UETD_SLOT_MISFRAMED;
    b->flags |= UETD_SLOT_MISFRAMED;
}

/*
 * SES-017: the id of a new message is not that of one in flight. A capture may lack ACKs, but the
 * source itself says that it has none for the PSN after its CLEAR.
 */
static void check_id_is_free(struct uetd_oracle *oracle, const struct uetd_flow *flow,
                             const struct uetd_slot *slot)
{
    uint32_t own = oracle->packet->pds.psn;
    uint32_t psn = uetd_packet_clear_psn(oracle->packet) + 1;
    /* A message that has failed may count as finished before all its ACKs are in. */
    if (flow->failures || (!oracle->complete && (!flow->acked || flow->pdc->capture_has_gaps)))
        return;
    uetd_judge_occasion(oracle, RULE_SES_017);
    do {
        bool open = uetd_psn_after(own, psn) && uetd_psn_after(psn, flow->cack) &&
                    psn != flow->unbroken + 1;
        const struct uetd_slot *other = open ? uetd_flow_seen(flow, psn) : NULL;
        if (other && other->message_id == slot->message_id &&
            !(other->flags & (UETD_SLOT_ACKED | UETD_SLOT_IRREGULAR | UETD_SLOT_MISFRAMED))) {
            UETD_REPORT(oracle, RULE_SES_017,
                        "the message of frame %" PRIu64 " has this id, and is still in flight",
                        other->frame);
            return;
        }
    } while (oracle->complete && uetd_psn_after(own, ++psn));
}

static void take_request(struct uetd_oracle *oracle, struct uetd_flow *flow, struct uetd_slot *slot)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    struct uetd_oracle_pdc *pdc = flow->pdc;
    oracle->counts.messages += (slot->flags & UETD_SLOT_SOM) != 0;
    if (pdc->unjudged)
        return;
    if (pdc->from_start && pds->psn == pdc->start_psn && !(slot->flags & UETD_SLOT_CONTROL) &&
        !oracle->irregular && !oracle->misframed)
        UETD_REQUIRE(oracle, RULE_SES_012, slot->flags & UETD_SLOT_SOM,
                     "the first packet of the PDC has som=0");
    if (oracle->misframed)
        slot->flags |= UETD_SLOT_MISFRAMED;
    struct uetd_slot *before = uetd_flow_seen(flow, pds->psn - 1);
    struct uetd_slot *after = uetd_flow_seen(flow, pds->psn + 1);
    if (before)
        check_pair(&(struct pair){oracle, flow, before, slot, pds->psn});
    if (after)
        check_pair(&(struct pair){oracle, flow, slot, after, pds->psn + 1});
    bool begins = (slot->flags & (UETD_SLOT_SOM | UETD_SLOT_IRREGULAR | UETD_SLOT_MISFRAMED)) ==
                      UETD_SLOT_SOM &&
                  !pds->flags.retx;
    if (begins && slot->message_id)
        check_id_is_free(oracle, flow, slot);
    if (begins && pdc->rod && !oracle->live && oracle->blamed)
        uetd_judge_ordered_flow(oracle, slot);
    oracle->misframed = slot->flags & (UETD_SLOT_MISFRAMED | UETD_SLOT_INCONSTANT);
    if (oracle->irregular)
        slot->flags |= UETD_SLOT_IRREGULAR;
    oracle->irregular = slot->flags & UETD_SLOT_IRREGULAR;
}

void uetd_judge_message(struct uetd_oracle *oracle, struct uetd_flow *flow, struct uetd_slot *slot)
{
    const struct uetd_packet *packet = oracle->packet;
    if (!flow->forward) {
        if (!(slot->flags & UETD_SLOT_CONTROL) && !flow->pdc->unjudged)
            uetd_judge_return_data(oracle, flow, slot);
        return;
    }
    take_request(oracle, flow, slot);
    flow->pdc->capture_has_gaps |=
        oracle->irregular && packet->status != UETD_DECODED; /* it may be a read */
    if (!uetd_packet_has_ses_request(packet) || packet->ses.opcode == UETD_OP_WRITE)
        return;
    if (packet->ses.opcode == UETD_OP_READ)
        uetd_judge_read_request(oracle, flow->pdc);
    else if (UETD_IN(packet->ses.opcode,
                     UETD_DEFERRABLE_OPCODES | UETD_BIT(UETD_OP_DEFERRABLE_RTR)))
        uetd_judge_deferral(oracle);
}
