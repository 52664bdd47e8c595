/*
 * Control packets (CPs) that arrive on a PDC. NOOP, Negotiation and both Closes take a PSN, and are
 * acknowledged and resent like requests. The others take none, and are acted on at once: an ACK
 * Request asks what became of one PSN, a Probe asks for a SACK bitmap, the Clears free stored
 * responses, and the credit packets belong to congestion management.
 */
#include "refmodel/congestion.h"
#include "refmodel/state.h"

/* PDS-162: a PSN that has arrived is answered again, and one that has not draws a NACK. */
static void ack_request(struct uetd_model *model, struct uetd_pdc *pdc,
                        const struct uetd_packet *packet)
{
    const struct uetd_destination *destination = &pdc->destination;
    uint32_t psn = packet->pds.psn;
    if (!uetd_psn_after(psn, destination->clear_psn))
        return;
    if (uetd_psn_after(psn, destination->cack_psn) && !uetd_arrival_find(pdc, psn))
        uetd_reply_nack(model, pdc, packet, UETD_NACK_PKT_NOT_RCVD);
    else
        uetd_destination_repeat(model, pdc, packet);
}

void uetd_control_receive(struct uetd_model *model, struct uetd_pdc *pdc,
                          const struct uetd_packet *packet)
{
    unsigned type = packet->pds.ctl_type;
    /* PDS-040. */
    if (type == (pdc->initiator ? UETD_CTL_CLOSE_COMMAND : UETD_CTL_CLOSE_REQUEST)) {
        uetd_pdc_reject(model, pdc, packet, UETD_NACK_UNEXP_EVENT);
        return;
    }
    switch (type) {
    case UETD_CTL_ACK_REQUEST:
        ack_request(model, pdc, packet);
        break;
    case UETD_CTL_CLEAR_COMMAND:
        uetd_destination_clear(model, pdc, packet->pds.payload, true);
        break;
    case UETD_CTL_CLEAR_REQUEST:
        /* PDS-103. */
        if (!pdc->hold_clears)
            uetd_source_control(model, pdc, UETD_CTL_CLEAR_COMMAND, 0);
        break;
    case UETD_CTL_PROBE:
        uetd_reply_probe(model, pdc, packet);
        break;
    case UETD_CTL_CREDIT:
    case UETD_CTL_CREDIT_REQUEST:
        uetd_congestion_control(model, pdc, packet);
        break;
    default:
        uetd_destination_take(model, pdc, packet);
    }
}
