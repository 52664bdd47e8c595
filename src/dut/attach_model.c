/* The model attachment: the host at the far end of a short cable, on virtual time. */
#include "dut/attachment.h"

#include "base/error.h"
#include "dut/frame_queue.h"
#include "standin/model_device.h"

#include <stdio.h>
#include <stdlib.h>

struct model {
    struct uetd_attach attach;
    struct uetd_model_device *host;
    bool used; /* the host has been sent something */
    uetd_time now;
    struct uetd_frame_queue to_host, from_host;
    bool overflowed;
};

static void model_close(void *self)
{
    struct model *model = self;
    uetd_model_device_free(model->host);
    uetd_frame_queue_clear(&model->to_host);
    uetd_frame_queue_clear(&model->from_host);
    free(model);
}

static bool new_host(struct model *model, struct uetd_error *error)
{
    const struct uetd_attach *attach = &model->attach;
    struct uetd_model_device *host =
        uetd_model_device_new(attach->profile, attach->deviation, attach->seed, error);
    if (!host)
        return false;
    uetd_model_device_free(model->host);
    uetd_frame_queue_clear(&model->to_host);
    uetd_frame_queue_clear(&model->from_host);
    model->host = host;
    model->used = false;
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
    model->now = UETD_SECOND; /* so that no real instant is 0 */
    if (new_host(model, error))
        return model;
    model_close(model);
    return NULL;
}

static bool model_prepare(void *self, struct uetd_error *error)
{
    struct model *model = self;
    bool restart = uetd_model_device_exit_reason(model->host) ||
                   (model->used && model->attach.profile->commands.per_test);
    return !restart || new_host(model, error);
}

static void put_on_cable(struct model *model, struct uetd_frame_queue *queue, const uint8_t *bytes,
                         size_t length)
{
    struct uetd_arrival frame = {model->now + model->attach.profile->link_delay, 0, bytes, length};
    if (queue == &model->from_host)
        frame.port = uetd_model_device_port(model->host, bytes, length);
    model->overflowed |= !uetd_frame_queue_add(queue, &frame);
}

static void run_host(struct model *model)
{
    uint8_t frame[UETD_MAX_FRAME];
    size_t length;
    while (!model->overflowed && (length = uetd_model_device_next(model->host, model->now, frame)))
        put_on_cable(model, &model->from_host, frame, length);
}

static bool check_cable(struct model *model, struct uetd_error *error)
{
    bool overflowed = model->overflowed;
    model->overflowed = false;
    return !overflowed || UETD_FAIL(error, "more than %d frames are on the model's cable at once",
                                    UETD_FRAME_QUEUE_LIMIT);
}

static bool model_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct model *model = self;
    if (port)
        return UETD_FAIL(error, "the model has no port %u", port);
    model->used = true;
    put_on_cable(model, &model->to_host, frame, length);
    return check_cable(model, error);
}

static enum uetd_wait model_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)wake_fd;
    struct model *model = self;
    deadline = UETD_MAX(deadline, model->now);
    while (check_cable(model, error)) {
        uetd_time out = uetd_frame_queue_next_time(&model->from_host);
        uetd_time in = uetd_frame_queue_next_time(&model->to_host);
        /* The host has just run, so a deadline that is already due must not stop the clock. */
        uetd_time timer = uetd_model_device_deadline(model->host);
        timer = timer > model->now ? timer : model->now + UETD_US;
        uetd_time next = UETD_MIN(out, UETD_MIN(in, timer));
        if (next > deadline || next == UETD_NEVER) {
            model->now = deadline == UETD_NEVER ? model->now : deadline;
            return UETD_WAIT_TIMEOUT;
        }
        model->now = next;
        struct uetd_arrival frame;
        if (next == in && uetd_frame_queue_take(&model->to_host, &frame))
            uetd_model_device_receive(model->host, next, frame.bytes, frame.length);
        else if (next != timer && uetd_frame_queue_take(&model->from_host, arrival))
            return UETD_WAIT_FRAME;
        run_host(model);
    }
    return UETD_WAIT_ERROR;
}

static uetd_time model_now(const void *self)
{
    return ((const struct model *)self)->now;
}

static const char *model_exit_reason(const void *self)
{
    const struct model *model = self;
    return model->host ? uetd_model_device_exit_reason(model->host) : NULL;
}

static char *model_exchange(void *self, char *request, struct uetd_error *error)
{
    (void)error;
    struct model *model = self;
    char *answer = uetd_model_device_answer(model->host, model->now, request);
    run_host(model);
    return answer;
}

static enum uetd_answer model_handle(void *self, struct uetd_call *call, struct uetd_error *error)
{
    struct model *model = self;
    enum uetd_answer answer = uetd_model_device_handle(model->host, model->now, call, error);
    /* What was read is still in the model's memory, which must not change yet. */
    if (call->verb != UETD_VERB_READ)
        run_host(model);
    return answer;
}

const struct uetd_attachment uetd_attachment_model = {.is_raw = true,
                                                      .open = model_open,
                                                      .close = model_close,
                                                      .send = model_send,
                                                      .receive = model_receive,
                                                      .now = model_now,
                                                      .prepare = model_prepare,
                                                      .exit_reason = model_exit_reason,
                                                      .exchange = model_exchange,
                                                      .handle = model_handle};
