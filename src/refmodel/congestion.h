/*
 * Where PDS meets congestion management, one function for each event. Only RUD and ROD PDCs are
 * held back (CMS-007). Whatever lets a stalled PDC go on must call uetd_pdc_wake.
 */
#ifndef UETD_REFMODEL_CONGESTION_H
#define UETD_REFMODEL_CONGESTION_H

#include "refmodel/pds/pds.h"

void uetd_congestion_init(struct uetd_model *model);
bool uetd_congestion_is_declared(const struct uetd_model *model);

void uetd_congestion_closed(struct uetd_model *model, struct uetd_pdc *pdc);

/* Asked only when the PDC has a data packet, new or to resend, that PDS itself would send. */
bool uetd_congestion_may_send(struct uetd_model *model, struct uetd_pdc *pdc);

/* Fills in the entropy and any CC state of a data packet, scripted ones too. Changes no window. */
void uetd_congestion_fill_request(struct uetd_model *model, struct uetd_pdc *pdc,
                                  struct uetd_packet *packet);

/* The model's own data packet is leaving; this may still set ar. */
void uetd_congestion_sent(struct uetd_model *model, struct uetd_pdc *pdc,
                          struct uetd_request *request, struct uetd_packet *packet);

/* A valid ACK, before PDS acts on it. The request is ACK_PSN's; NULL if that was answered before.
 */
void uetd_congestion_acked(struct uetd_model *model, struct uetd_pdc *pdc,
                           struct uetd_request *request, const struct uetd_packet *ack);

/* The ACK of a Probe. */
void uetd_congestion_probed(struct uetd_model *model, struct uetd_pdc *pdc,
                            const struct uetd_packet *ack);

/*
 * A copy in flight is given up for lost, once. `nack` is NULL after a time-out, an inferred loss or
 * for the packets that a ROD source goes back over.
 */
void uetd_congestion_lost(struct uetd_model *model, struct uetd_pdc *pdc,
                          struct uetd_request *request, const struct uetd_packet *nack);

/* A data packet was accepted: neither trimmed nor a duplicate. */
void uetd_congestion_arrived(struct uetd_model *model, struct uetd_pdc *pdc,
                             const struct uetd_packet *packet);

/* Fills in cc_type and the CC state of an ACK_CC. */
void uetd_congestion_fill_ack(struct uetd_model *model, struct uetd_pdc *pdc,
                              const struct uetd_trigger *trigger, struct uetd_packet *ack);

/* Starts granting the credit that peers have asked for, if the model may. */
void uetd_congestion_grant(struct uetd_model *model);

/* A Credit or Credit Request CP arrived. */
void uetd_congestion_control(struct uetd_model *model, struct uetd_pdc *pdc,
                             const struct uetd_packet *packet);

#endif
