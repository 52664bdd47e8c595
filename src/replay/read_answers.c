/* From a recording's answers to the outcomes of its messages, and the points at which to wait. */
#include "replay/reader.h"

#include "base/serial.h"

/* SES-031, SES-112. A default response says nothing new, whatever its fields hold (ses.md D8). */
static void take_response(struct uetd_plan_message *message, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (!uetd_packet_has_ses_response(packet) || ses->opcode == UETD_OP_NO_RESPONSE)
        return;
    if (ses->return_code > UETD_RC_OK && message->return_code == UETD_RC_NULL)
        message->return_code = ses->return_code;
    message->overflow |= ses->opcode == UETD_OP_RESPONSE && ses->list == UETD_LIST_OVERFLOW;
}

/* The second step becomes the message's finish, if this turns out to be its last answer. */
static void answer(struct uetd_reader *reader, struct uetd_read_packet *request)
{
    struct uetd_plan_message *message = request->message;
    struct uetd_plan_step step = {.kind = UETD_STEP_ANSWER,
                                  .flow = message->flow,
                                  .message = message,
                                  .offset = request->offset,
                                  .eom = request->eom};
    if (request->answered)
        return;
    request->answered = true;
    if (!message->flow->from_dut)
        uetd_reader_step(reader, step);
    if (--message->unanswered)
        return;
    step.kind = UETD_STEP_NONE;
    message->last_answer = reader->plan->steps.count;
    uetd_reader_step(reader, step);
}

static void answer_named(struct uetd_reader *reader, const struct uetd_read_flow *flow,
                         uint32_t psn)
{
    struct uetd_read_packet *request =
        uetd_reader_get(reader, UETD_PACKET_BY_PSN, flow->flow.number, psn);
    if (!request)
        return;
    take_response(request->message, reader->packet);
    /* Another device need not answer unasked, and the replay would wait for it in vain. */
    if (!request->answered)
        reader->plan->steps.items[request->last_send].asks = true;
    answer(reader, request);
}

static void answer_covered(struct uetd_reader *reader, struct uetd_read_flow *flow, uint32_t cack)
{
    if (flow->has_cack && !uetd_psn_after(cack, flow->cack_psn))
        return;
    flow->has_cack = true;
    flow->cack_psn = cack;
    size_t kept = 0;
    for (size_t i = 0; i < flow->pending.count; i++) {
        struct uetd_read_packet *request = flow->pending.items[i];
        if (uetd_psn_after(request->psn, cack))
            flow->pending.items[kept++] = request;
        else
            answer(reader, request);
    }
    flow->pending.count = kept;
}

/* PDS-202. */
static void take_returned_data(struct uetd_reader *reader, const struct uetd_read_flow *flow)
{
    const struct uetd_packet *packet = reader->packet;
    struct uetd_plan_message *message = NULL;
    if (packet->pds.next_hdr == UETD_HDR_RESPONSE_DATA) {
        message = uetd_reader_get(reader, UETD_MESSAGE_BY_ID, flow->flow.number,
                                  packet->ses.read_request_message_id);
    } else {
        const struct uetd_read_packet *request = uetd_reader_get(
            reader, UETD_PACKET_BY_PSN, flow->flow.number, packet->ses.original_request_psn);
        message = request ? request->message : NULL;
    }
    if (message)
        take_response(message, packet);
}

/* PDS-029. */
static void take_new_start(const struct uetd_reader *reader, struct uetd_read_flow *flow)
{
    const struct uetd_pds *pds = &reader->packet->pds;
    if (!flow->has_cack &&
        uetd_reader_get(reader, UETD_PACKET_BY_PSN, flow->flow.number, pds->nack_psn))
        flow->flow.renumbered = true;
}

void uetd_reader_answer(struct uetd_reader *reader)
{
    const struct uetd_packet *packet = reader->packet;
    bool rudi = packet->pds.type == UETD_PDS_RUDI_RESP;
    struct uetd_read_flow *flow =
        uetd_reader_get(reader, UETD_FLOW_BY_ID, !reader->from_dut,
                        rudi ? uetd_reader_mode_id(UETD_MODE_RUDI) : packet->pds.dpdcid);
    if (!flow)
        return;
    if (rudi)
        answer_named(reader, flow, packet->pds.pkt_id);
    if (uetd_packet_is_request(packet))
        take_returned_data(reader, flow);
    if (uetd_packet_is_nack(packet) && packet->pds.nack_code == UETD_NACK_NEW_START_PSN)
        take_new_start(reader, flow);
    /* PDS-163: a Probe's ACK says nothing of PSNs. */
    if (uetd_packet_is_ack(packet) && !packet->pds.flags.p) {
        answer_named(reader, flow, uetd_packet_ack_psn(packet));
        answer_covered(reader, flow, packet->pds.cack_psn);
    }
}
