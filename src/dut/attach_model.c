/* The model attachment: the host at the far end of a short cable, on virtual time. */
#include "dut/attachment.h"

#include "dut/model_cables.h"

struct model {
    struct uetd_model_cables all; /* first, so that a pointer to it is one to the model */
    struct uetd_attach attach;
    struct uetd_profile profile; /* at the site */
    bool used;                   /* the host has been sent something */
};

static bool new_host(struct model *model, struct uetd_error *error)
{
    const struct uetd_attach *attach = &model->attach;
    struct uetd_model_device *host =
        uetd_model_device_new(&model->profile, attach->deviation, attach->seed, error);
    if (!host)
        return false;
    uetd_model_device_free(model->all.cables->device);
    uetd_network_clear(&model->all.network);
    model->all.cables->device = host;
    model->used = false;
    if (!model->profile.habits.key_in_band)
        attach->site->region = host->region;
    return true;
}

static void *model_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    struct model *model = uetd_model_cables_new(sizeof *model, attach->profile->link_delay, error);
    if (!model)
        return NULL;
    model->attach = *attach;
    model->profile = uetd_profile_at(attach->profile, attach->site);
    if (new_host(model, error))
        return model;
    uetd_model_cables_close(model);
    return NULL;
}

static bool model_prepare(void *self, struct uetd_error *error)
{
    struct model *model = self;
    bool restart = uetd_model_device_exit_reason(model->all.cables->device) ||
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
    return uetd_model_cables_send(model, port, frame, length, error);
}

static enum uetd_wait model_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct model *model = self;
    enum uetd_wait wait = uetd_model_cables_receive(model, deadline, wake_fd, arrival, error);
    if (wait == UETD_WAIT_FRAME)
        arrival->port =
            uetd_model_port(model->all.cables->device->model, arrival->bytes, arrival->length);
    return wait;
}

static const char *model_exit_reason(const void *self)
{
    const struct model *model = self;
    return uetd_model_device_exit_reason(model->all.cables->device);
}

const struct uetd_attachment uetd_attachment_model = {.is_raw = true,
                                                      .open = model_open,
                                                      .close = uetd_model_cables_close,
                                                      .send = model_send,
                                                      .receive = model_receive,
                                                      .now = uetd_model_cables_now,
                                                      .prepare = model_prepare,
                                                      .exit_reason = model_exit_reason,
                                                      .exchange = uetd_model_cables_ask_first};
