/* The transport security sublayer: a member of one secure domain. */
#ifndef UETD_REFMODEL_TSS_TSS_H
#define UETD_REFMODEL_TSS_TSS_H

#include "base/table.h"
#include "refmodel/model.h"

struct uetd_pdc;

struct uetd_tss_state {
    struct uetd_cipher *cipher; /* NULL without TSS */
    uint8_t *plaintext;         /* of the packet that last arrived */
    uint64_t counter;           /* the next to send */
    uint64_t sent;
    bool rotated;
    uint64_t bad_icvs;
    uint32_t expected_psn;     /* of the 0-RTT method */
    struct uetd_table pending; /* PDCs that were told their Start_PSN, by peer and its PDCID */
};

/* protection.c */
UETD_MUST_USE bool uetd_tss_init(struct uetd_model *model, uint64_t first_counter);
void uetd_tss_free(struct uetd_model *model);
/* Opens a packet for a secured endpoint; false if it is to be dropped. */
UETD_MUST_USE bool uetd_tss_accept(struct uetd_model *model, struct uetd_packet *packet);
/* Numbers and seals it; a counter that the packet already has is kept. 0 if it may not be sent. */
UETD_MUST_USE size_t uetd_tss_frame(struct uetd_model *model, const struct uetd_packet *packet,
                                    uint8_t *frame, size_t size);

/* start.c. Whether this syn packet may open a PDC; if not, it has been answered. */
UETD_MUST_USE bool uetd_tss_approve_start(struct uetd_model *model, const struct uetd_packet *syn);
void uetd_tss_closed(struct uetd_model *model, const struct uetd_pdc *pdc);
/* Whether the PDC has used up its PSNs. */
bool uetd_tss_range_spent(const struct uetd_model *model, const struct uetd_pdc *pdc);
void uetd_tss_forget_pending(struct uetd_model *model);

#endif
