/*
 * The endpoint's life and its turn. Every call first runs the timers that are due. Replies (ACKs,
 * NACKs and unnumbered control packets) leave ahead of data, and PDCs with data take turns.
 */
#include "refmodel/congestion.h"
#include "refmodel/state.h"

#include <stdlib.h>

#define LONGEST_RTO (3600 * UETD_SECOND)

/* Keeps what the model divides by, or waits for, away from 0, and what it sends within its field.
 */
static void bound_parameters(struct uetd_device *device)
{
    device->payload_mtu = UETD_MAX(device->payload_mtu, (uint32_t)UETD_OPERANDS_SIZE);
    device->payload_mtu = UETD_MIN(device->payload_mtu, (uint32_t)UETD_MAX_PAYLOAD_MTU);
    device->default_mpr = UETD_MIN(UETD_MAX(device->default_mpr, 1U), (uint32_t)UETD_LARGEST_MPR);
    device->mpr = UETD_MIN(device->mpr, (uint32_t)UETD_LARGEST_MPR);
    device->rto = UETD_MIN(UETD_MAX(device->rto, UETD_US), LONGEST_RTO);
}

struct uetd_model *uetd_model_new(const struct uetd_model_config *config)
{
    struct uetd_model *model = malloc(sizeof *model);
    if (!model)
        return NULL;
    *model = (struct uetd_model){.device = config->device,
                                 .self = config->self,
                                 .configured = config->options,
                                 .options = &model->configured,
                                 .fixed_entropy = config->fixed_entropy,
                                 .is_tester = config->is_tester,
                                 .entropy = config->entropy,
                                 .wire = uetd_device_wire(&config->device)};
    /* Two endpoints with one seed still choose different ids. */
    model->random.state = config->seed ^ uetd_mix(config->self.ip.low);
    bound_parameters(&model->device);
    uetd_pds_init(model);
    uetd_ses_init(model);
    uetd_congestion_init(model);
    if (uetd_tss_init(model, config->first_counter))
        return model;
    uetd_model_free(model);
    return NULL;
}

void uetd_model_free(struct uetd_model *model)
{
    if (!model)
        return;
    uetd_pds_abort(model);
    uetd_ses_free(model);
    uetd_pds_free(model);
    uetd_tss_free(model);
    uetd_grants_free(&model->cms.grants);
    free(model);
}

void uetd_model_receive(struct uetd_model *model, uetd_time now, const uint8_t *frame,
                        size_t length)
{
    uetd_timers_run(model, now);
    uetd_pds_sweep(model);
    struct uetd_packet packet;
    if (uetd_frame_accept(model, frame, length, &packet))
        uetd_pds_receive(model, &packet);
}

static bool has_work(const struct uetd_model *model)
{
    return !TAILQ_EMPTY(&model->pds.replies) || !TAILQ_EMPTY(&model->pds.ready);
}

bool uetd_model_next(struct uetd_model *model, uetd_time now, struct uetd_packet *packet)
{
    uetd_timers_run(model, now);
    uetd_pds_sweep(model);
    if (!has_work(model))
        return false;
    return uetd_reply_next(model, packet) || uetd_source_next(model, packet) ||
           uetd_reply_next(model, packet);
}

uetd_time uetd_model_deadline(const struct uetd_model *model)
{
    if (has_work(model))
        return model->now;
    return model->timers.first ? model->timers.first->due : UETD_NEVER;
}

enum uetd_answer uetd_model_control(struct uetd_model *model, uetd_time now,
                                    enum uetd_control control,
                                    const struct uetd_ses_address *address,
                                    struct uetd_error *error)
{
    uetd_timers_run(model, now);
    if (control != UETD_CONTROL_CLOSE)
        return uetd_index_switch(model, address, control == UETD_CONTROL_ENABLE, error);
    for (struct uetd_pdc *pdc = TAILQ_FIRST(&model->pds.pdcs); pdc; pdc = TAILQ_NEXT(pdc, link))
        uetd_pdc_begin_close(model, pdc);
    return UETD_ANSWER_OK;
}
