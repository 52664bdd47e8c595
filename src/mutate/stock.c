#include "mutate/stock.h"

#include "base/array.h"
#include "codec/chain.h"

enum {
    PAYLOAD_SIZE = 8,
    FIRST_PSN = 1000,
    ENTROPY = 0xc001,
};

const struct uetd_station uetd_stock_source = {UINT64_C(0x020000000001), {0, 0xc0000201}};
const struct uetd_station uetd_stock_destination = {UINT64_C(0x020000000002), {0, 0xc0000202}};

/* One packet for each opcode, or control type, from `first` to `last`. */
static const struct shape {
    uint8_t type, next_hdr, first, last;
} shapes[] = {
    {UETD_PDS_RUD_REQ, UETD_HDR_REQUEST_STD, UETD_OP_NO_OP, UETD_OP_RENDEZVOUS_SEND},
    {UETD_PDS_RUD_REQ, UETD_HDR_REQUEST_STD, UETD_OP_DEFERRABLE_SEND, UETD_OP_MSG_ERROR},
    {UETD_PDS_ROD_REQ, UETD_HDR_REQUEST_MEDIUM, UETD_OP_WRITE, UETD_OP_SEND},
    {UETD_PDS_RUD_CC_REQ, UETD_HDR_REQUEST_SMALL, UETD_OP_WRITE, UETD_OP_FETCHING_ATOMIC},
    {UETD_PDS_ROD_CC_REQ, UETD_HDR_REQUEST_STD, UETD_OP_WRITE, UETD_OP_WRITE},
    {UETD_PDS_RUD_REQ, UETD_HDR_RESPONSE_DATA, UETD_OP_RESPONSE_W_DATA, UETD_OP_RESPONSE_W_DATA},
    {UETD_PDS_RUDI_REQ, UETD_HDR_REQUEST_STD, UETD_OP_WRITE, UETD_OP_READ},
    {UETD_PDS_RUDI_RESP, UETD_HDR_RESPONSE, UETD_OP_RESPONSE, UETD_OP_RESPONSE},
    {UETD_PDS_UUD_REQ, UETD_HDR_REQUEST_MEDIUM, UETD_OP_DATAGRAM_SEND, UETD_OP_DATAGRAM_SEND},
    {UETD_PDS_ACK, UETD_HDR_NONE, 0, 0},
    {UETD_PDS_ACK, UETD_HDR_RESPONSE_DATA_SMALL, UETD_OP_RESPONSE_W_DATA, UETD_OP_RESPONSE_W_DATA},
    {UETD_PDS_ACK_CC, UETD_HDR_RESPONSE, UETD_OP_DEFAULT_RESPONSE, UETD_OP_RESPONSE},
    {UETD_PDS_ACK_CCX, UETD_HDR_RESPONSE_DATA, UETD_OP_RESPONSE_W_DATA, UETD_OP_RESPONSE_W_DATA},
    {UETD_PDS_NACK, UETD_HDR_NONE, 0, 0},
    {UETD_PDS_NACK_CCX, UETD_HDR_NONE, 0, 0},
    {UETD_PDS_CP, UETD_HDR_NONE, UETD_CTL_NOOP, UETD_CTL_NEGOTIATION},
};

void uetd_stock_sample(const struct uetd_device *device, const struct uetd_station *from,
                       const struct uetd_station *to, struct uetd_packet *sample)
{
    uetd_device_envelope(device, from, to, sample);
    uetd_packet_set_entropy(sample, ENTROPY);
    sample->pds = (struct uetd_pds){.type = UETD_PDS_RUD_REQ,
                                    .next_hdr = UETD_HDR_REQUEST_STD,
                                    .flags = {.ar = 1, .syn = 1},
                                    .entropy = sample->pds.entropy,
                                    .clear_psn_offset = -1,
                                    .psn = FIRST_PSN,
                                    .spdcid = 1,
                                    .dpdcid = 1};
    sample->ses = (struct uetd_ses){.opcode = UETD_OP_WRITE,
                                    .som = 1,
                                    .eom = 1,
                                    .message_id = 1,
                                    .rel = device->address.relative,
                                    .JobID = device->address.job_id,
                                    .PIDonFEP = device->address.pid_on_fep,
                                    .resource_index = device->address.resource_index,
                                    .ri_generation = device->address.generation};
}

size_t uetd_stock_count(void)
{
    size_t count = 0;
    for (size_t i = 0; i < UETD_COUNT(shapes); i++)
        count += shapes[i].last - shapes[i].first + 1U;
    return count;
}

void uetd_stock_state_size(struct uetd_packet *packet)
{
    uetd_packet_plan(packet);
    uint32_t size = uetd_packet_data_size(packet);
    packet->ses.payload_length = (uint16_t)size;
    if (packet->ses.som && packet->ses.eom)
        packet->ses.request_length = size;
    packet->ses.modified_length = size;
}

/* WIRE-036: which control packets are numbered, and which ask for an ACK. */
static void shape_control(unsigned type, struct uetd_packet *packet)
{
    const uint64_t opening = UETD_BIT(UETD_CTL_NOOP) | UETD_BIT(UETD_CTL_NEGOTIATION);
    const uint64_t numbered = opening | UETD_BIT(UETD_CTL_ACK_REQUEST) |
                              UETD_BIT(UETD_CTL_CLOSE_COMMAND) | UETD_BIT(UETD_CTL_CLOSE_REQUEST);
    struct uetd_pds *pds = &packet->pds;
    pds->ctl_type = (uint8_t)type;
    pds->flags.syn = UETD_IN(type, opening);
    pds->flags.ar = UETD_IN(type, numbered) || type == UETD_CTL_PROBE;
    if (!UETD_IN(type, numbered)) {
        pds->payload = pds->psn;
        pds->psn = 0;
    }
    packet->payload_size = type == UETD_CTL_NEGOTIATION ? UETD_NEGOTIATION_EXTRA : 0;
}

static void shape_ses(unsigned opcode, struct uetd_packet *packet)
{
    struct uetd_ses *ses = &packet->ses;
    const uint64_t empty = UETD_BIT(UETD_OP_NO_OP) | UETD_BIT(UETD_OP_READ) |
                           UETD_BIT(UETD_OP_DEFERRABLE_RTR) | UETD_BIT(UETD_OP_MSG_ERROR);
    bool is_request = uetd_packet_has_ses_request(packet);
    ses->opcode = (uint8_t)opcode;
    ses->return_code = UETD_RC_OK;
    ses->atomic_datatype = UETD_TYPE_UINT64;
    ses->atomic_opcode =
        is_request && opcode == UETD_OP_FETCHING_ATOMIC ? UETD_AMO_CSWAP : UETD_AMO_SUM;
    ses->eager_length = PAYLOAD_SIZE;
    ses->read_request_message_id = ses->message_id;
    ses->original_request_psn = packet->pds.psn;
    if (is_request ? !UETD_IN(opcode, empty) && !uetd_atomic_has_operands(ses->atomic_opcode)
                   : opcode == UETD_OP_RESPONSE_W_DATA)
        packet->payload_size = PAYLOAD_SIZE;
    uetd_stock_state_size(packet);
    if (is_request && opcode == UETD_OP_READ)
        ses->request_length = PAYLOAD_SIZE;
}

void uetd_stock_packet(const struct uetd_packet *sample, size_t index, struct uetd_packet *packet)
{
    const struct shape *shape = shapes;
    for (; index > (size_t)(shape->last - shape->first); shape++)
        index -= shape->last - shape->first + 1U;
    *packet = *sample;
    struct uetd_pds *pds = &packet->pds;
    pds->type = shape->type;
    pds->next_hdr = shape->next_hdr;
    pds->cack_psn = pds->nack_psn = pds->pkt_id = pds->psn;
    pds->nack_code = UETD_NACK_NO_RESOURCE;
    pds->flags.syn = !uetd_packet_has_ses_response(packet);
    if (shape->type == UETD_PDS_CP)
        shape_control(shape->first + (unsigned)index, packet);
    else
        shape_ses(shape->first + (unsigned)index, packet);
}
