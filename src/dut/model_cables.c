#include "dut/model_cables.h"

#include <stdlib.h>

static bool put_on_cable(struct uetd_model_cables *all, unsigned node, const uint8_t *frame,
                         size_t length)
{
    struct uetd_network *network = &all->network;
    if (uetd_frame_queue_count(&network->events) >= UETD_DUT_MOST_WAITING)
        return UETD_FAIL(network->error, "more than %d frames are on the model's cable at once",
                         UETD_DUT_MOST_WAITING);
    return uetd_network_carry(network, node, all->delay, frame, length);
}

static bool device_turn(void *self)
{
    struct uetd_model_cable *cable = self;
    struct uetd_network *network = &cable->all->network;
    uetd_time now = network->now;
    uint8_t frame[UETD_MAX_FRAME];
    for (size_t length; (length = uetd_model_device_next(cable->device, now, frame));)
        if (!put_on_cable(cable->all, UETD_MODEL_CABLES + cable->number, frame, length))
            return false;
    if (uetd_model_port_mistake(cable->device->model_port))
        return UETD_FAIL(network->error, "%s", uetd_model_port_mistake(cable->device->model_port));
    /* The device has just run, so a deadline that is already due must not stop the clock. */
    uetd_time deadline = uetd_model_device_deadline(cable->device);
    return uetd_network_wake(network, cable->number, deadline > now ? deadline : now + UETD_US);
}

static bool device_receive(void *self, const struct uetd_arrival *frame)
{
    struct uetd_model_cable *cable = self;
    uetd_model_device_receive(cable->device, frame->time, frame->bytes, frame->length);
    return device_turn(cable);
}

static bool near_end_receive(void *self, const struct uetd_arrival *frame)
{
    struct uetd_model_cable *cable = self;
    cable->all->arrived = *frame;
    cable->all->arrived.port = cable->number;
    return true;
}

void *uetd_model_cables_new(size_t size, uetd_time delay, struct uetd_error *error)
{
    struct uetd_model_cables *all = uetd_allocate(size, error);
    if (!all)
        return NULL;
    all->delay = delay;
    all->network.nodes = all->nodes;
    all->network.now = UETD_SECOND; /* so that no real instant is 0 */
    for (unsigned i = 0; i < UETD_MODEL_CABLES; i++) {
        all->cables[i] = (struct uetd_model_cable){.all = all, .number = i};
        all->nodes[i] = uetd_network_node(&all->cables[i], device_receive, device_turn);
        all->nodes[UETD_MODEL_CABLES + i] =
            uetd_network_node(&all->cables[i], near_end_receive, NULL);
    }
    return all;
}

void uetd_model_cables_close(void *self)
{
    struct uetd_model_cables *all = self;
    for (size_t i = 0; i < UETD_MODEL_CABLES; i++)
        uetd_model_device_free(all->cables[i].device);
    uetd_network_clear(&all->network);
    free(all);
}

bool uetd_model_cables_send(void *self, unsigned cable, const uint8_t *frame, size_t length,
                            struct uetd_error *error)
{
    struct uetd_model_cables *all = self;
    all->network.error = error;
    return put_on_cable(all, cable, frame, length);
}

enum uetd_wait uetd_model_cables_receive(void *self, uetd_time deadline, int wake_fd,
                                         struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct uetd_model_cables *all = self;
    (void)wake_fd;
    all->network.error = error;
    all->arrived.length = 0;
    while (!all->arrived.length && uetd_network_has_event(&all->network, deadline))
        if (!uetd_network_step(&all->network))
            return UETD_WAIT_ERROR;
    *arrival = all->arrived;
    return arrival->length ? UETD_WAIT_FRAME : UETD_WAIT_TIMEOUT;
}

uetd_time uetd_model_cables_now(const void *self)
{
    return ((const struct uetd_model_cables *)self)->network.now;
}

static char *ask(struct uetd_model_cables *all, unsigned cable, char *request,
                 struct uetd_error *error)
{
    char *answer = uetd_model_device_answer(all->cables[cable].device, all->network.now, request);
    all->network.error = error;
    return device_turn(&all->cables[cable]) ? answer : NULL;
}

char *uetd_model_cables_ask_first(void *context, char *request, struct uetd_error *error)
{
    return ask(context, 0, request, error);
}

char *uetd_model_cables_ask_second(void *context, char *request, struct uetd_error *error)
{
    return ask(context, 1, request, error);
}
