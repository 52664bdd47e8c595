/* Two models on virtual time, each at the far end of a short cable. */
#include "inline/medium.h"

#include "dut/model_cables.h"

static void *pair_open(const struct uetd_medium_config *config, struct uetd_error *error)
{
    struct uetd_model_cables *pair =
        uetd_model_cables_new(sizeof *pair, config->profiles[UETD_SIDE_DUT]->link_delay, error);
    for (unsigned side = 0; pair && side < UETD_SIDES; side++) {
        const struct uetd_deviation *deviation = side == UETD_SIDE_DUT ? config->deviation : NULL;
        pair->cables[side].device =
            uetd_model_device_new(config->profiles[side], deviation, config->seed + side, error);
        if (!pair->cables[side].device) {
            uetd_model_cables_close(pair);
            return NULL;
        }
    }
    return pair;
}

const struct uetd_medium uetd_medium_models = {
    .open = pair_open,
    .close = uetd_model_cables_close,
    .send = uetd_model_cables_send,
    .receive = uetd_model_cables_receive,
    .now = uetd_model_cables_now,
    .exchange = {uetd_model_cables_ask_first, uetd_model_cables_ask_second}};
