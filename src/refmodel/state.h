/* The inside of the endpoint, which its parts share. No layer above refmodel includes it. */
#ifndef UETD_REFMODEL_STATE_H
#define UETD_REFMODEL_STATE_H

#include "base/array.h"
#include "base/random.h"
#include "refmodel/coverage.h"
#include "refmodel/pds/pds.h"
#include "refmodel/ses/ses.h"
#include "refmodel/tss/tss.h"

enum {
    UETD_MAX_PAYLOAD_MTU = 8192,
    UETD_LARGEST_MPR = 255,
};

struct uetd_model {
    struct uetd_device device;
    struct uetd_station self;
    struct uetd_options configured;
    const struct uetd_options *options; /* the above, as CHOICE and FAULT read them */
    bool fixed_entropy;
    bool is_tester;
    uint16_t entropy;

    struct uetd_wire wire;
    struct uetd_random random;
    uetd_time now;
    struct uetd_timers timers;
    size_t spent; /* bytes of the budget */

    struct uetd_coverage coverage;

    struct uetd_pds_state pds;
    struct uetd_ses_state ses;
    struct uetd_tss_state tss;
    struct uetd_cms_state cms;
};

static inline bool uetd_model_has(const struct uetd_model *model, enum uetd_feature_id feature)
{
    return uetd_device_has(&model->device, feature);
}

static inline struct uetd_wide uetd_key(uint64_t high, uint64_t low)
{
    return (struct uetd_wide){high, low};
}

/*
 * Memory that a peer can make the model hold comes from one budget. The first `zeroed` bytes are
 * zeroed and `extra` more follow. NULL when the budget or memory runs out.
 */
UETD_MUST_USE void *uetd_budget_take(struct uetd_model *model, size_t zeroed, size_t extra);
void uetd_budget_return(struct uetd_model *model, void *memory);

void uetd_coverage_note(struct uetd_model *model, enum uetd_machine machine, unsigned from,
                        unsigned to);
void uetd_pdc_enter(struct uetd_model *model, struct uetd_pdc *pdc, enum uetd_pdc_state state);

/* The one way in: false unless the frame is a valid UET packet for this endpoint. */
UETD_MUST_USE bool uetd_frame_accept(struct uetd_model *model, const uint8_t *frame, size_t length,
                                     struct uetd_packet *packet);

#endif
