/* From a recording's request packets to its flows and messages. */
#include "replay/reader.h"

#include "base/serial.h"
#include "device/opcodes.h"
#include "refmodel/scripted.h"

#include <stdlib.h>
#include <string.h>

enum {
    PENDING_LIMIT = 1 << 15 /* more than any window */
};

static struct uetd_read_flow *new_flow(struct uetd_reader *reader, uint64_t id)
{
    struct uetd_plan *plan = reader->plan;
    struct uetd_read_flow *flow = uetd_arena_take(&plan->arena, sizeof *flow);
    if (!flow)
        return NULL;
    flow->flow = (struct uetd_plan_flow){.number = plan->flows.count,
                                         .from_dut = reader->from_dut,
                                         .mode = uetd_request_mode(reader->packet)};
    flow->first_psn = reader->packet->pds.psn;
    UETD_APPEND(&plan->arena, &plan->flows, &flow->flow);
    uetd_reader_put(reader, UETD_FLOW_BY_ID, reader->from_dut, id, flow);
    return flow;
}

/* A syn packet names its PDC by its Start_PSN too, so a late one finds its own. */
static struct uetd_read_flow *flow_of_syn(struct uetd_reader *reader)
{
    const struct uetd_pds *pds = &reader->packet->pds;
    uint64_t start = (uint64_t)pds->spdcid << 32 | uetd_packet_start_psn(reader->packet);
    struct uetd_read_flow *flow =
        uetd_reader_get(reader, UETD_FLOW_BY_START, reader->from_dut, start);
    if (flow && flow->flow.mode == uetd_request_mode(reader->packet) &&
        (!flow->closed || pds->flags.retx))
        return flow;
    flow = new_flow(reader, pds->spdcid);
    if (flow)
        uetd_reader_put(reader, UETD_FLOW_BY_START, reader->from_dut, start, flow);
    return flow;
}

static struct uetd_read_flow *flow_of(struct uetd_reader *reader)
{
    const struct uetd_packet *packet = reader->packet;
    enum uetd_mode mode = uetd_request_mode(packet);
    if (packet->pds.flags.syn)
        return flow_of_syn(reader);
    uint64_t id = uetd_packet_is_request(packet) ? packet->pds.spdcid : uetd_reader_mode_id(mode);
    struct uetd_read_flow *flow = uetd_reader_get(reader, UETD_FLOW_BY_ID, reader->from_dut, id);
    return flow && flow->flow.mode == mode ? flow : new_flow(reader, id);
}

/* SES-073, SES-074, SES-082. */
static bool is_derived(const struct uetd_reader *reader)
{
    const struct uetd_ses *ses = &reader->packet->ses;
    return ses->opcode == UETD_OP_DEFERRABLE_RTR || ses->target_restart_token ||
           (ses->opcode == UETD_OP_READ &&
            uetd_reader_get(reader, UETD_RENDEZVOUS_KEY, !reader->from_dut, ses->match_bits));
}

static void make_room_for_data(struct uetd_reader *reader, struct uetd_plan_message *message)
{
    const struct uetd_ses *ses = &reader->packet->ses;
    if (ses->request_length > UETD_PLAN_MESSAGE_LIMIT || message->derived)
        return;
    reader->bytes += ses->request_length;
    if (reader->bytes > UETD_PLAN_BYTE_LIMIT || ses->opcode == UETD_OP_READ)
        return;
    message->data = calloc(1, ses->request_length + 1U);
    reader->plan->arena.out_of_memory |= !message->data;
}

static struct uetd_plan_message *new_message(struct uetd_reader *reader,
                                             struct uetd_read_flow *flow)
{
    const struct uetd_packet *packet = reader->packet;
    struct uetd_plan *plan = reader->plan;
    struct uetd_plan_message *message = uetd_arena_take(&plan->arena, sizeof *message);
    if (!message)
        return NULL;
    UETD_APPEND(&plan->arena, &plan->messages, message);
    UETD_APPEND(&plan->arena, &flow->flow.messages, message);
    *message = (struct uetd_plan_message){
        .number = plan->messages.count - 1,
        .flow = &flow->flow,
        .order = uetd_packet_is_request(packet)
                     ? uetd_psn_distance(packet->pds.psn, flow->first_psn)
                     : (int64_t)plan->messages.count,
        .frame = reader->frame,
        .next_hdr = packet->pds.next_hdr,
        .header = packet->ses,
        .derived = is_derived(reader)};
    if (!plan->arena.out_of_memory)
        make_room_for_data(reader, message);
    uetd_reader_put(reader, UETD_MESSAGE_BY_ID, flow->flow.number, packet->ses.message_id, message);
    if (UETD_IN(packet->ses.opcode, UETD_RENDEZVOUS_OPCODES))
        uetd_reader_put(reader, UETD_RENDEZVOUS_KEY, reader->from_dut, packet->ses.read_memory_key,
                        message);
    return message;
}

static uint32_t offset_of(const struct uetd_packet *packet)
{
    return packet->ses.som ? 0 : packet->ses.message_offset;
}

/* SES-017: an id is reused only once its message is over, so a part that comes twice is new. */
static struct uetd_plan_message *message_of(struct uetd_reader *reader, struct uetd_read_flow *flow)
{
    const struct uetd_ses *ses = &reader->packet->ses;
    uint32_t offset = offset_of(reader->packet);
    struct uetd_plan_message *message =
        uetd_reader_get(reader, UETD_MESSAGE_BY_ID, flow->flow.number, ses->message_id);
    if (!message || (ses->som && ses->eom) ||
        message->header.request_length != ses->request_length ||
        uetd_reader_get(reader, UETD_MESSAGE_BY_PART, message->number, offset))
        message = new_message(reader, flow);
    if (message)
        uetd_reader_put(reader, UETD_MESSAGE_BY_PART, message->number, offset, message);
    return message;
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* SES-011, SES-041. */
static void learn_mtu(struct uetd_plan *plan, const struct uetd_packet *packet)
{
    if (packet->ses.opcode == UETD_OP_READ)
        plan->mtu = common_divisor(plan->mtu, offset_of(packet));
    else if (!packet->ses.eom &&
             (uint64_t)offset_of(packet) + packet->payload_size < packet->ses.request_length)
        plan->mtu = common_divisor(plan->mtu, packet->payload_size);
}

static void take_content(struct uetd_plan_message *message, const struct uetd_packet *packet)
{
    uint32_t offset = offset_of(packet);
    uint32_t length = message->header.request_length;
    if (packet->ses.som || (message->header.opcode == UETD_OP_MSG_ERROR && !message->has_som))
        message->header = packet->ses;
    message->has_som |= packet->ses.som;
    message->has_eom |= packet->ses.eom;
    message->unanswered++;
    if (message->data && packet->payload && offset < length)
        memcpy(message->data + offset, packet->payload,
               UETD_MIN(UETD_MIN(packet->payload_captured, packet->payload_size), length - offset));
}

static void await_answer(struct uetd_reader *reader, struct uetd_read_flow *flow,
                         struct uetd_read_packet *request)
{
    uetd_reader_put(reader, UETD_PACKET_BY_PSN, flow->flow.number, request->psn, request);
    /* No CACK comes, as in a capture of one direction. */
    if (flow->pending.count == PENDING_LIMIT)
        flow->pending.count = 0;
    if (flow->flow.mode != UETD_MODE_RUDI)
        UETD_APPEND(&reader->plan->arena, &flow->pending, request);
}

static struct uetd_read_packet *new_packet(struct uetd_reader *reader, struct uetd_read_flow *flow,
                                           uint32_t psn)
{
    struct uetd_plan_message *message = message_of(reader, flow);
    struct uetd_read_packet *request = uetd_arena_take(&reader->plan->arena, sizeof *request);
    if (!message || !request)
        return NULL;
    *request = (struct uetd_read_packet){.message = message,
                                         .psn = psn,
                                         .offset = offset_of(reader->packet),
                                         .eom = reader->packet->ses.eom};
    learn_mtu(reader->plan, reader->packet);
    take_content(message, reader->packet);
    if (flow->flow.mode != UETD_MODE_UUD)
        await_answer(reader, flow, request);
    return request;
}

static uint32_t psn_of(const struct uetd_packet *packet)
{
    return uetd_packet_is_request(packet) ? packet->pds.psn : packet->pds.pkt_id;
}

void uetd_reader_request(struct uetd_reader *reader)
{
    const struct uetd_packet *packet = reader->packet;
    struct uetd_read_flow *flow = flow_of(reader);
    if (!flow)
        return;
    uint32_t psn = psn_of(packet);
    struct uetd_read_packet *request =
        uetd_reader_get(reader, UETD_PACKET_BY_PSN, flow->flow.number, psn);
    /* A pkt_id is free again once it was answered. */
    if (request && flow->flow.mode == UETD_MODE_RUDI && request->answered &&
        !packet->pds.flags.retx && request->message->header.message_id != packet->ses.message_id)
        request = NULL;
    if (!request && !(request = new_packet(reader, flow, psn)))
        return;
    request->last_send = reader->plan->steps.count;
    if (reader->from_dut && packet->pds.flags.retx && !request->answered && !request->resent) {
        request->resent = true;
        UETD_APPEND(&reader->plan->arena, &request->message->lost, request->offset);
    }
    uetd_reader_step(
        reader, (struct uetd_plan_step){.kind = reader->from_dut ? UETD_STEP_START : UETD_STEP_SEND,
                                        .flow = &flow->flow,
                                        .message = request->message,
                                        .offset = request->offset,
                                        .eom = request->eom,
                                        .retx = packet->pds.flags.retx,
                                        .marked = packet->ip.ecn == UETD_ECN_CE,
                                        .asks = packet->pds.flags.ar});
}

void uetd_reader_trimmed(struct uetd_reader *reader)
{
    const struct uetd_packet *packet = reader->packet;
    struct uetd_read_flow *flow = reader->from_dut ? NULL : flow_of(reader);
    if (flow)
        uetd_reader_step(reader, (struct uetd_plan_step){.kind = UETD_STEP_TRIM,
                                                         .flow = &flow->flow,
                                                         .psn = psn_of(packet),
                                                         .retx = packet->pds.flags.retx,
                                                         .asks = packet->pds.flags.ar});
}

void uetd_reader_close(struct uetd_reader *reader)
{
    struct uetd_read_flow *flow =
        uetd_reader_get(reader, UETD_FLOW_BY_ID, reader->from_dut, reader->packet->pds.spdcid);
    if (!flow || flow->closed)
        return;
    flow->closed = true;
    if (!reader->from_dut)
        uetd_reader_step(reader,
                         (struct uetd_plan_step){.kind = UETD_STEP_CLOSE, .flow = &flow->flow});
}
