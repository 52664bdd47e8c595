/* Two models on virtual time, each at the far end of a short cable. */
#include "inline/medium.h"

#include "base/error.h"
#include "standin/model_device.h"
#include "standin/network.h"

#include <stdlib.h>

struct model_pair;

struct paired_model {
    struct model_pair *pair;
    enum uetd_line_side side;
    struct uetd_model_device *device;
};

struct model_pair {
    struct paired_model models[UETD_SIDES];
    uetd_time delay;
    struct uetd_network network;
    struct uetd_network_node nodes[2 * UETD_SIDES]; /* the models, then our port towards each */
    struct uetd_arrival arrived;                    /* in the last step; else its length is 0 */
};

static bool put_on_cable(struct model_pair *pair, unsigned node, const uint8_t *frame,
                         size_t length)
{
    struct uetd_network *network = &pair->network;
    if (uetd_frame_queue_count(&network->events) >= UETD_DUT_MOST_WAITING)
        return UETD_FAIL(network->error, "the models have flooded their cables");
    return uetd_network_carry(network, node, pair->delay, frame, length);
}

static bool model_turn(void *self)
{
    struct paired_model *model = self;
    struct uetd_network *network = &model->pair->network;
    uint8_t frame[UETD_MAX_FRAME];
    for (;;) {
        size_t length = uetd_model_device_next(model->device, network->now, frame);
        if (!length)
            break;
        if (!put_on_cable(model->pair, UETD_SIDES + model->side, frame, length))
            return false;
    }
    /* It has just run, so a deadline that is already due must not stop the clock. */
    uetd_time deadline = uetd_model_device_deadline(model->device);
    if (deadline <= network->now)
        deadline = network->now + UETD_US;
    return uetd_network_wake(network, model->side, deadline);
}

static bool model_receive(void *self, const struct uetd_arrival *frame)
{
    struct paired_model *model = self;
    uetd_model_device_receive(model->device, frame->time, frame->bytes, frame->length);
    return model_turn(model);
}

static bool port_receive(void *self, const struct uetd_arrival *frame)
{
    struct paired_model *model = self;
    model->pair->arrived = *frame;
    model->pair->arrived.port = model->side;
    return true;
}

static void pair_close(void *self)
{
    struct model_pair *pair = self;
    for (size_t side = 0; side < UETD_SIDES; side++)
        uetd_model_device_free(pair->models[side].device);
    uetd_network_clear(&pair->network);
    free(pair);
}

static void *pair_open(const struct uetd_medium_config *config, struct uetd_error *error)
{
    struct model_pair *pair = uetd_allocate(sizeof *pair, error);
    if (!pair)
        return NULL;
    pair->delay = config->profiles[UETD_SIDE_DUT]->link_delay;
    pair->network.nodes = pair->nodes;
    pair->network.now = UETD_SECOND; /* so that no real instant is 0 */
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        struct paired_model *model = &pair->models[side];
        const struct uetd_deviation *deviation = side == UETD_SIDE_DUT ? config->deviation : NULL;
        *model = (struct paired_model){
            pair, side,
            uetd_model_device_new(config->profiles[side], deviation, config->seed + side, error)};
        if (!model->device) {
            pair_close(pair);
            return NULL;
        }
        pair->nodes[side] = uetd_network_node(model, model_receive, model_turn);
        pair->nodes[UETD_SIDES + side] = uetd_network_node(model, port_receive, NULL);
    }
    return pair;
}

static bool pair_send(void *self, enum uetd_line_side to, const uint8_t *frame, size_t length,
                      struct uetd_error *error)
{
    struct model_pair *pair = self;
    pair->network.error = error;
    return put_on_cable(pair, to, frame, length);
}

static enum uetd_wait pair_receive(void *self, uetd_time deadline, int wake_fd,
                                   struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct model_pair *pair = self;
    (void)wake_fd;
    pair->network.error = error;
    pair->arrived.length = 0;
    while (uetd_network_has_event(&pair->network, deadline)) {
        if (!uetd_network_step(&pair->network))
            return UETD_WAIT_ERROR;
        *arrival = pair->arrived;
        if (arrival->length)
            return UETD_WAIT_FRAME;
    }
    return UETD_WAIT_TIMEOUT;
}

static uetd_time pair_now(const void *self)
{
    return ((const struct model_pair *)self)->network.now;
}

static char *exchange(struct paired_model *model, char *request, struct uetd_error *error)
{
    struct uetd_network *network = &model->pair->network;
    char *answer = uetd_model_device_answer(model->device, network->now, request);
    network->error = error;
    return model_turn(model) ? answer : NULL;
}

static char *exchange_with_dut(void *self, char *request, struct uetd_error *error)
{
    return exchange(&((struct model_pair *)self)->models[UETD_SIDE_DUT], request, error);
}

static char *exchange_with_peer(void *self, char *request, struct uetd_error *error)
{
    return exchange(&((struct model_pair *)self)->models[UETD_SIDE_PEER], request, error);
}

const struct uetd_medium uetd_medium_models = {.open = pair_open,
                                               .close = pair_close,
                                               .send = pair_send,
                                               .receive = pair_receive,
                                               .now = pair_now,
                                               .exchange = {exchange_with_dut, exchange_with_peer}};
