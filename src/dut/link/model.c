/* The link model in a device's place. */
#include "dut/link/device.h"

#include "base/error.h"
#include "standin/link_tamper.h"

#include <stdlib.h>

#define MODEL_MAC UINT64_C(0x020000000002)
#define SIMULATED_ALLOWANCE UETD_US
#define CABLED_ALLOWANCE (100 * UETD_MS)
#define CABLED_LLDP_TIME (35 * UETD_SECOND) /* an agent repeats itself every 30 s */

enum {
    LONGEST_ANSWER = UETD_ACK_MOST_SPACING + 2 * UETD_CTLOS_SPACING_IN_FRAME,
    LLDP_SETTLES = 2,
};

struct link_model {
    struct uetd_link_device device;
    const struct uetd_profile *profile;
    struct uetd_link_model_config config;
    struct uetd_link_model *port;
    uetd_ps now;
    struct uetd_link_tamper tamper;
};

struct uetd_link_times uetd_link_times(const struct uetd_profile *profile, uint64_t rate)
{
    const struct uetd_link_profile *link = &profile->link;
    bool cabled = profile->attachment == UETD_ATTACH_RAW;
    uetd_time usual = cabled ? CABLED_ALLOWANCE : SIMULATED_ALLOWANCE;
    struct uetd_link_times times = {.allowance = (link->allowance ? link->allowance : usual) *
                                                 UETD_PS_PER_NS,
                                    .lldp = link->lldp_time * UETD_PS_PER_NS};
    times.settle = 2 * times.allowance + uetd_line_time(LONGEST_ANSWER, rate);
    if (!times.lldp)
        times.lldp = cabled ? CABLED_LLDP_TIME * UETD_PS_PER_NS : LLDP_SETTLES * times.settle;
    return times;
}

static void tell(struct link_model *model, struct uetd_link_event event)
{
    event.time = model->now;
    model->device.listen(model->device.context, &event);
}

static void deliver(void *context, const struct uetd_link_frame *frame, bool bad)
{
    tell(context, (struct uetd_link_event){.kind = UETD_EVENT_DELIVER,
                                           .bytes = frame->bytes,
                                           .length = frame->length,
                                           .bad = bad});
}

static bool edit_frame(void *context, struct uetd_link_frame *frame)
{
    struct link_model *model = context;
    uetd_link_tamper_frame(&model->tamper, frame);
    return true;
}

static bool reset(struct link_model *model, uint64_t rate, struct uetd_error *error)
{
    model->config.rate = rate;
    model->config.lldp_interval = uetd_link_times(model->profile, rate).lldp / 2;
    model->now = 0;
    uetd_link_model_free(model->port);
    return (model->port = uetd_link_model_new(&model->config)) || UETD_FAIL_MEMORY(error);
}

static void report(struct link_model *model)
{
    const struct uetd_link_settings *settings = uetd_link_model_settings(model->port);
    for (unsigned setting = 0; setting < UETD_SET_VC_LIMIT; setting++)
        tell(model, (struct uetd_link_event){.kind = UETD_EVENT_SETTING,
                                             .setting = setting,
                                             .value = settings->value[setting]});
    tell(model, (struct uetd_link_event){.kind = UETD_EVENT_COUNTERS,
                                         .counters = uetd_link_model_counters(model->port)});
}

static void run_words(struct link_model *model, const struct uetd_link_request *request)
{
    uetd_ps word_time = uetd_line_time(UETD_WORD_BYTES, model->config.rate);
    for (size_t i = 0; i < request->length; i++) {
        model->now = request->time + i * word_time;
        struct uetd_word word = uetd_link_model_step(model->port, model->now, request->arriving[i]);
        request->leaving[i] = uetd_link_tamper_word(&model->tamper, word);
    }
}

static enum uetd_answer answer(struct uetd_link_device *device,
                               const struct uetd_link_request *request, struct uetd_error *error)
{
    struct link_model *model = (struct link_model *)device;
    bool done = true;
    if (request->verb == UETD_REQUEST_RESET) {
        done = reset(model, (uint64_t)request->value, error);
    } else if (!model->port) {
        done = UETD_FAIL(error, "the first request must be a reset");
    } else if (request->verb == UETD_REQUEST_SET) {
        if (!uetd_link_model_set(model->port, request->setting, request->value)) {
            uetd_error_set(error, "the model refuses that value");
            return UETD_ANSWER_UNSUPPORTED;
        }
    } else if (request->verb == UETD_REQUEST_OFFER) {
        done =
            uetd_link_model_offer(model->port, request->bytes, request->length, request->flags) ||
            UETD_FAIL(error, "that is no Ethernet frame, or memory ran out");
    } else if (request->verb == UETD_REQUEST_PAUSE) {
        uetd_link_model_request_pause(model->port, (uint8_t)request->flags,
                                      (uint16_t)request->value);
    } else if (request->verb == UETD_REQUEST_PCS) {
        uetd_link_model_pcs(model->port, request->value);
    } else if (request->verb == UETD_REQUEST_REPORT) {
        report(model);
    } else {
        run_words(model, request);
    }
    return done ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
}

static void close_model(struct uetd_link_device *device)
{
    uetd_link_model_free(((struct link_model *)device)->port);
    free(device);
}

struct uetd_link_device *uetd_link_device_model(const struct uetd_profile *profile,
                                                const struct uetd_deviation *deviation,
                                                struct uetd_error *error)
{
    struct link_model *model = uetd_allocate(sizeof *model, error);
    if (!model)
        return NULL;
    model->device = (struct uetd_link_device){.request = answer, .close = close_model};
    model->profile = profile;
    model->config.mac = profile->dut.mac ? profile->dut.mac : MODEL_MAC;
    model->config.layout = profile->link.layout;
    model->config.hooks = (struct uetd_link_hooks){.context = model, .deliver = deliver};
    if (!deviation)
        return &model->device;
    model->config.options = deviation->options;
    model->config.hooks.edit_frame = edit_frame;
    if (uetd_link_tamper_read(&model->tamper, deviation->definition->body, error))
        return &model->device;
    free(model);
    return NULL;
}
