/*
 * The headers of what a source sends. Until the target has named its PDCID, every packet has the
 * syn flag, and in place of dpdcid its distance from Start_PSN; so whichever arrives first can open
 * the PDC. Every request carries CLEAR as an offset from its own PSN. A resend is built afresh,
 * with today's CLEAR, and has the retx flag.
 */
#include "refmodel/congestion.h"
#include "refmodel/state.h"

enum {
    PSN_OFFSET_MASK = 0xfff
};

/* Only a device that handles trimmed packets lets switches trim its data. */
uint8_t uetd_data_dscp(const struct uetd_model *model, bool resent)
{
    const struct uetd_dscp_map *dscp = &model->device.dscp;
    if (!uetd_model_has(model, UETD_FEATURE_TRIMMED))
        return dscp->no_trim;
    return resent ? dscp->trimmable_rtx : dscp->trimmable;
}

/* PDS-020: both PDCIDs once the peer's is known; until then, syn and psn_offset. */
static void name_pdc(const struct uetd_model *model, const struct uetd_pdc *pdc, bool may_open,
                     struct uetd_pds *pds)
{
    pds->spdcid = pdc->id;
    pds->flags.syn = may_open && pdc->initiator && !pdc->named;
    if (FAULT(model, syn_for_ever))
        pds->flags.syn = may_open && pdc->initiator;
    if (pds->flags.syn)
        pds->psn_offset = (pds->psn - pdc->start_psn) & PSN_OFFSET_MASK;
    else
        pds->dpdcid = pdc->remote_id;
}

/* PDS-062. A script may repeat a packet that was answered; CLEAR then stops short of it. */
static int16_t clear_offset(const struct uetd_pdc *pdc, uint32_t psn)
{
    int32_t offset = uetd_psn_distance(pdc->source.clear_psn, psn);
    return (int16_t)UETD_MAX(UETD_MIN(offset, -1), INT16_MIN);
}

static void build_connectionless(struct uetd_model *model, enum uetd_mode mode, uint32_t pkt_id,
                                 struct uetd_packet *packet)
{
    uetd_packet_set_entropy(packet, uetd_pds_entropy(model));
    if (mode == UETD_MODE_UUD) {
        packet->pds.type = UETD_PDS_UUD_REQ;
        packet->ip.dscp = model->device.dscp.no_trim;
    } else {
        packet->pds.type = UETD_PDS_RUDI_REQ;
        packet->pds.pkt_id = pkt_id;
    }
}

void uetd_build_data(struct uetd_model *model, struct uetd_pdc *pdc,
                     const struct uetd_message *message, uint32_t index, uint32_t psn,
                     struct uetd_packet *packet)
{
    bool connectionless = message && pdc->connectionless;
    uetd_device_envelope(&model->device, &model->self,
                         connectionless ? &message->channel.peer : &pdc->station, packet);
    packet->ip.dscp = uetd_data_dscp(model, false);
    packet->ip.ecn = UETD_ECN_ECT0;
    uetd_ses_build(model, message, index, packet);
    if (connectionless) {
        build_connectionless(model, message->channel.mode, psn, packet);
        return;
    }
    packet->pds.type = pdc->rod ? UETD_PDS_ROD_REQ : UETD_PDS_RUD_REQ;
    packet->pds.psn = psn;
    packet->pds.clear_psn_offset = clear_offset(pdc, psn);
    name_pdc(model, pdc, true, &packet->pds);
    uetd_congestion_fill_request(model, pdc, packet);
}

/* PDS-150 to PDS-159: the flags, PSN and payload that each type of CP has. */
void uetd_build_control(struct uetd_model *model, const struct uetd_pdc *pdc,
                        enum uetd_ctl_type type, uint32_t psn, struct uetd_packet *packet)
{
    uetd_device_envelope(&model->device, &model->self, &pdc->station, packet);
    uetd_packet_set_entropy(packet, pdc->entropy);
    struct uetd_pds *pds = &packet->pds;
    bool numbered = uetd_control_is_numbered(type);
    /* PDS-164. */
    packet->ip.dscp =
        numbered && pdc->rod ? model->device.dscp.no_trim : model->device.dscp.control;
    pds->type = UETD_PDS_CP;
    pds->ctl_type = (uint8_t)type;
    pds->flags.isrod = pdc->rod && uetd_control_may_open(type);
    pds->flags.ar = numbered || type == UETD_CTL_ACK_REQUEST || type == UETD_CTL_PROBE;
    if (numbered || type == UETD_CTL_ACK_REQUEST)
        pds->psn = psn;
    name_pdc(model, pdc, uetd_control_may_open(type), pds);

    if (type == UETD_CTL_CLEAR_COMMAND)
        pds->payload = pdc->source.clear_psn;
    if (type == UETD_CTL_CLEAR_REQUEST || type == UETD_CTL_PROBE)
        pds->payload = psn;
    if (type == UETD_CTL_PROBE)
        pds->probe_opaque = (uint16_t)uetd_random_next(&model->random);
    if (type == UETD_CTL_NEGOTIATION)
        packet->payload_size = UETD_NEGOTIATION_EXTRA;
}

void uetd_build_request(struct uetd_model *model, const struct uetd_request *request,
                        struct uetd_packet *packet)
{
    if (request->rewritten)
        *packet = *request->rewritten;
    else if (request->is_control)
        uetd_build_control(model, request->pdc, request->ctl_type, request->psn, packet);
    else
        uetd_build_data(model, request->pdc, request->message, request->index, request->psn,
                        packet);
    if (request->copies == 0)
        return;
    /* PDS-070. */
    packet->pds.flags.retx = 1;
    if (CHOICE(model, resends_first_header) && uetd_packet_is_request(packet)) {
        packet->pds.clear_psn_offset = request->first_clear_offset;
        packet->pds.flags.syn = request->first_syn;
        packet->pds.psn_offset = (request->psn - request->pdc->start_psn) & PSN_OFFSET_MASK;
    }
    if (!request->is_control && !request->rewritten)
        packet->ip.dscp = uetd_data_dscp(model, true);
}
