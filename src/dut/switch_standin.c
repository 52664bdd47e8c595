#include "dut/switch_standin.h"

#include "dut/declare.h"
#include "dut/frame_queue.h"

#include <stdlib.h>

enum {
    USUAL_QUEUE = 150000,
    FRAME_OVERHEAD = 24, /* FCS, preamble and gap */
};

#define USUAL_SPEED UINT64_C(100000000000)

static struct uetd_switch *build(const struct uetd_profile *profile, const struct uetd_quirk *quirk,
                                 uint64_t seed)
{
    struct uetd_switch_port ports[UETD_PORT_LIMIT];
    struct uetd_switch_config config = {.device = profile->device,
                                        .settings = profile->fabric,
                                        .ports = ports,
                                        .port_count = profile->switch_ports,
                                        .seed = seed};
    for (unsigned i = 0; i < config.port_count; i++) {
        const struct uetd_port *port = &profile->ports[i];
        ports[i] = (struct uetd_switch_port){.self = port->dut,
                                             .host = port->tester,
                                             .vlan = port->vlan,
                                             .speed = port->speed ? port->speed : USUAL_SPEED,
                                             .last_hop = port->last_hop,
                                             .multipath = port->multipath};
    }
    /* What a profile leaves unstated, the model has as advised. */
    struct uetd_switch_settings advised;
    uetd_switch_defaults(&advised,
                         config.settings.queue_limit ? config.settings.queue_limit : USUAL_QUEUE);
    config.settings.queue_limit = advised.queue_limit;
    if (!config.settings.ecn_max) {
        config.settings.ecn_min = advised.ecn_min;
        config.settings.ecn_max = advised.ecn_max;
    }
    if (!config.device.has_dscp_map) {
        struct uetd_device model;
        uetd_device_defaults(&model);
        config.device.dscp = model.dscp;
    }
    if (quirk)
        config.options = quirk->options;
    return uetd_switch_new(&config);
}

struct uetd_switch *uetd_switch_standin(const struct uetd_profile *profile,
                                        const struct uetd_quirk *quirk, uint64_t seed,
                                        struct uetd_error *error)
{
    if (quirk && quirk->dialect != &uetd_dialect_switch) {
        uetd_error_set(error, "%s is no fault or variant of a switch", quirk->name);
        return NULL;
    }
    struct uetd_switch *model = build(profile, quirk, seed);
    if (!model)
        uetd_error_set(error, "out of memory");
    return model;
}

/* Sending takes the time that the frame needs on its cable, so a burst goes at line rate. */
struct bench {
    const struct uetd_profile *profile;
    struct uetd_switch *model;
    struct uetd_frame_queue left;
    uetd_time now;
};

static void bench_close(void *self)
{
    struct bench *bench = self;
    uetd_switch_free(bench->model);
    uetd_frame_queue_clear(&bench->left);
    free(bench);
}

static void *bench_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    struct bench *bench = calloc(1, sizeof *bench);
    if (!bench) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    bench->profile = attach->profile;
    bench->now = UETD_SECOND; /* so that no real instant is 0 */
    bench->model = uetd_switch_standin(attach->profile, attach->quirk, attach->seed, error);
    if (bench->model)
        return bench;
    bench_close(bench);
    return NULL;
}

/* Moves the clock to when the next frame leaves, and takes that frame. */
static bool take_next(struct bench *bench, struct uetd_error *error)
{
    uint8_t frame[UETD_MAX_FRAME];
    bench->now = UETD_MAX(bench->now, uetd_switch_deadline(bench->model));
    struct uetd_arrival arrival = {.time = bench->now, .bytes = frame};
    arrival.length = uetd_switch_next(bench->model, bench->now, &arrival.port, frame);
    return uetd_frame_queue_add(&bench->left, &arrival) || UETD_FAIL_MEMORY(error);
}

static bool bench_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct bench *bench = self;
    if (port >= bench->profile->switch_ports)
        return UETD_FAIL(error, "the model switch has no port %u", port);
    uetd_time end =
        bench->now + uetd_link_time(bench->profile->ports[port].speed, length + FRAME_OVERHEAD);
    while (uetd_switch_deadline(bench->model) <= end)
        if (!take_next(bench, error))
            return false;
    bench->now = end;
    uetd_switch_receive(bench->model, end, port, frame, length);
    return true;
}

static enum uetd_wait bench_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)wake_fd;
    struct bench *bench = self;
    uetd_time due = uetd_switch_deadline(bench->model);
    deadline = UETD_MAX(deadline, bench->now);
    if (!bench->left.count && due <= deadline && due != UETD_NEVER && !take_next(bench, error))
        return UETD_WAIT_ERROR;
    if (uetd_frame_queue_take(&bench->left, arrival))
        return UETD_WAIT_FRAME;
    if (deadline != UETD_NEVER)
        bench->now = deadline;
    return UETD_WAIT_TIMEOUT;
}

static uetd_time bench_now(const void *self)
{
    return ((const struct bench *)self)->now;
}

static void bench_block(void *self, bool blocked)
{
    struct bench *bench = self;
    uetd_switch_block(bench->model, bench->now, UETD_SWITCH_CONGESTED, blocked);
}

const struct uetd_attachment uetd_attachment_switch = {.is_raw = true,
                                                       .open = bench_open,
                                                       .close = bench_close,
                                                       .send = bench_send,
                                                       .receive = bench_receive,
                                                       .now = bench_now,
                                                       .block = bench_block};
