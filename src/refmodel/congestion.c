/* With no algorithm enabled the PSN window alone limits a source, and RUD sprays obliviously. */
#include "refmodel/congestion.h"

#include "refmodel/state.h"

enum {
    OOO_COUNT_NOT_COMPUTED = 0xffff
};

void uetd_congestion_opened(struct uetd_model *model, struct uetd_pdc *pdc)
{
    (void)model, (void)pdc;
}

void uetd_congestion_closed(struct uetd_model *model, struct uetd_pdc *pdc)
{
    (void)model, (void)pdc;
}

bool uetd_congestion_may_send(struct uetd_model *model, struct uetd_pdc *pdc)
{
    (void)model, (void)pdc;
    return true;
}

void uetd_congestion_fill_request(struct uetd_model *model, struct uetd_pdc *pdc,
                                  struct uetd_packet *packet)
{
    /* PDS-190: ROD keeps to one path. */
    uetd_packet_set_entropy(packet, pdc->rod ? pdc->entropy : uetd_pds_entropy(model));
}

void uetd_congestion_sent(struct uetd_model *model, struct uetd_pdc *pdc,
                          struct uetd_request *request, struct uetd_packet *packet)
{
    (void)model, (void)pdc, (void)request, (void)packet;
}

void uetd_congestion_acked(struct uetd_model *model, struct uetd_pdc *pdc,
                           struct uetd_request *request, const struct uetd_packet *ack)
{
    (void)model, (void)pdc, (void)request, (void)ack;
}

void uetd_congestion_lost(struct uetd_model *model, struct uetd_pdc *pdc,
                          struct uetd_request *request, const struct uetd_packet *nack)
{
    (void)model, (void)pdc, (void)request, (void)nack;
}

void uetd_congestion_arrived(struct uetd_model *model, struct uetd_pdc *pdc,
                             const struct uetd_packet *packet)
{
    (void)model, (void)pdc, (void)packet;
}

void uetd_congestion_fill_ack(struct uetd_model *model, struct uetd_pdc *pdc,
                              const struct uetd_trigger *trigger, struct uetd_packet *ack)
{
    (void)model, (void)pdc, (void)trigger;
    ack->pds.ack_cc_state.ooo_count = OOO_COUNT_NOT_COMPUTED;
}

void uetd_congestion_control(struct uetd_model *model, struct uetd_pdc *pdc,
                             const struct uetd_packet *packet)
{
    (void)model, (void)pdc, (void)packet;
}
