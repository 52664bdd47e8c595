/* The model attachment: the host at the far end of a short cable, on virtual time. */
#include "dut/attachment.h"

#include "base/error.h"
#include "standin/model_device.h"
#include "standin/network.h"

#include <stdio.h>
#include <stdlib.h>

enum node {
    HOST,
    TESTER,
    NODE_COUNT
};

struct model {
    struct uetd_attach attach;
    struct uetd_profile profile; /* at the site */
    struct uetd_model_device *host;
    bool used; /* the host has been sent something */
    struct uetd_network network;
    struct uetd_network_node nodes[NODE_COUNT];
    struct uetd_arrival arrived; /* at the tester, in the last step; else its length is 0 */
};

static bool put_on_cable(struct model *model, enum node to, const uint8_t *frame, size_t length)
{
    struct uetd_network *network = &model->network;
    if (uetd_frame_queue_count(&network->events) >= UETD_DUT_MOST_WAITING)
        return UETD_FAIL(network->error, "more than %d frames are on the model's cable at once",
                         UETD_DUT_MOST_WAITING);
    return uetd_network_carry(network, to, model->profile.link_delay, frame, length);
}

static bool host_turn(void *self)
{
    struct model *model = self;
    uetd_time now = model->network.now;
    uint8_t frame[UETD_MAX_FRAME];
    for (size_t length; (length = uetd_model_device_next(model->host, now, frame));)
        if (!put_on_cable(model, TESTER, frame, length))
            return false;
    if (uetd_model_device_mistake(model->host))
        return UETD_FAIL(model->network.error, "%s", uetd_model_device_mistake(model->host));
    /* The host has just run, so a deadline that is already due must not stop the clock. */
    uetd_time deadline = uetd_model_device_deadline(model->host);
    return uetd_network_wake(&model->network, HOST, deadline > now ? deadline : now + UETD_US);
}

static bool host_receive(void *self, const struct uetd_arrival *frame)
{
    struct model *model = self;
    uetd_model_device_receive(model->host, frame->time, frame->bytes, frame->length);
    return host_turn(model);
}

static bool tester_receive(void *self, const struct uetd_arrival *frame)
{
    struct model *model = self;
    model->arrived = *frame;
    model->arrived.port = uetd_model_device_port(model->host, frame->bytes, frame->length);
    return true;
}

static void model_close(void *self)
{
    struct model *model = self;
    uetd_model_device_free(model->host);
    uetd_network_clear(&model->network);
    free(model);
}

static bool new_host(struct model *model, struct uetd_error *error)
{
    const struct uetd_attach *attach = &model->attach;
    struct uetd_model_device *host =
        uetd_model_device_new(&model->profile, attach->deviation, attach->seed, error);
    if (!host)
        return false;
    uetd_model_device_free(model->host);
    uetd_network_clear(&model->network);
    model->host = host;
    model->used = false;
    if (!model->profile.habits.key_in_band)
        attach->site->region = uetd_model_device_region(host);
    return true;
}

static void *model_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    struct model *model = calloc(1, sizeof *model);
    if (!model) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    model->attach = *attach;
    model->profile = uetd_profile_at(attach->profile, attach->site);
    model->nodes[HOST] = uetd_network_node(model, host_receive, host_turn);
    model->nodes[TESTER] = uetd_network_node(model, tester_receive, NULL);
    model->network.nodes = model->nodes;
    model->network.now = UETD_SECOND; /* so that no real instant is 0 */
    if (new_host(model, error))
        return model;
    model_close(model);
    return NULL;
}

static bool model_prepare(void *self, struct uetd_error *error)
{
    struct model *model = self;
    bool restart = uetd_model_device_exit_reason(model->host) ||
                   (model->used && model->profile.commands.per_test);
    return !restart || new_host(model, error);
}

static bool model_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct model *model = self;
    if (port)
        return UETD_FAIL(error, "the model has no port %u", port);
    model->used = true;
    model->network.error = error;
    return put_on_cable(model, HOST, frame, length);
}

static enum uetd_wait model_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)wake_fd;
    struct model *model = self;
    struct uetd_network *network = &model->network;
    network->error = error;
    model->arrived.length = 0;
    while (!model->arrived.length && uetd_network_has_event(network, deadline))
        if (!uetd_network_step(network))
            return UETD_WAIT_ERROR;
    if (!model->arrived.length)
        return UETD_WAIT_TIMEOUT;
    *arrival = model->arrived;
    return UETD_WAIT_FRAME;
}

static uetd_time model_now(const void *self)
{
    return ((const struct model *)self)->network.now;
}

static const char *model_exit_reason(const void *self)
{
    const struct model *model = self;
    return model->host ? uetd_model_device_exit_reason(model->host) : NULL;
}

static char *model_exchange(void *self, char *request, struct uetd_error *error)
{
    struct model *model = self;
    char *answer = uetd_model_device_answer(model->host, model->network.now, request);
    model->network.error = error;
    if (host_turn(model))
        return answer;
    return NULL;
}

const struct uetd_attachment uetd_attachment_model = {.is_raw = true,
                                                      .open = model_open,
                                                      .close = model_close,
                                                      .send = model_send,
                                                      .receive = model_receive,
                                                      .now = model_now,
                                                      .prepare = model_prepare,
                                                      .exit_reason = model_exit_reason,
                                                      .exchange = model_exchange};
