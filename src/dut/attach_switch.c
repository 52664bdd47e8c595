/* The model switch in process, on virtual time. */
#include "dut/attachment.h"
#include "standin/model_switch.h"
#include "standin/network.h"

#include <stdlib.h>

/* Sending takes the time that the frame needs on its cable, so a burst goes at line rate. */
struct switch_attachment {
    const struct uetd_profile *profile;
    struct uetd_switch *model;
    struct uetd_network network;
    struct uetd_network_node ports[UETD_PORT_LIMIT];
    struct uetd_frame_queue left;
};

/* The switch takes its turns as its first port. */
static bool ask_for_turn(struct switch_attachment *bench)
{
    return uetd_network_wake(&bench->network, 0, uetd_switch_deadline(bench->model));
}

static bool switch_turn(void *self)
{
    struct switch_attachment *bench = self;
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_arrival left = {.time = bench->network.now, .bytes = frame};
    while ((left.length = uetd_switch_next(bench->model, left.time, &left.port, frame)))
        if (!uetd_frame_queue_add(&bench->left, &left))
            return UETD_FAIL_MEMORY(bench->network.error);
    return ask_for_turn(bench);
}

static bool switch_receive(void *self, const struct uetd_arrival *frame)
{
    struct switch_attachment *bench = self;
    uetd_switch_receive(bench->model, frame->time, frame->port, frame->bytes, frame->length);
    return ask_for_turn(bench);
}

static void bench_close(void *self)
{
    struct switch_attachment *bench = self;
    uetd_switch_free(bench->model);
    uetd_network_clear(&bench->network);
    uetd_frame_queue_clear(&bench->left);
    free(bench);
}

static void *bench_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    struct switch_attachment *bench = uetd_allocate(sizeof *bench, error);
    if (!bench)
        return NULL;
    bench->profile = attach->profile;
    for (size_t port = 0; port < UETD_COUNT(bench->ports); port++)
        bench->ports[port] = uetd_network_node(bench, switch_receive, switch_turn);
    bench->network.nodes = bench->ports;
    bench->network.now = UETD_SECOND; /* so that no real instant is 0 */
    bench->model = uetd_model_switch_new(attach->profile, attach->deviation, attach->seed, error);
    if (bench->model)
        return bench;
    bench_close(bench);
    return NULL;
}

static bool bench_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct switch_attachment *bench = self;
    if (port >= bench->profile->switch_ports)
        return UETD_FAIL(error, "the model switch has no port %u", port);
    struct uetd_network *network = &bench->network;
    uetd_time span =
        uetd_link_time(bench->profile->ports[port].speed, length + UETD_FRAME_OVERHEAD);
    uetd_time end = network->now + span;
    network->error = error;
    if (!ask_for_turn(bench) || !uetd_network_carry(network, port, span, frame, length))
        return false;
    while (uetd_network_has_event(network, end))
        if (!uetd_network_step(network))
            return false;
    return true;
}

static enum uetd_wait bench_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)wake_fd;
    struct switch_attachment *bench = self;
    bench->network.error = error;
    if (!ask_for_turn(bench))
        return UETD_WAIT_ERROR;
    while (!uetd_frame_queue_count(&bench->left) &&
           uetd_network_has_event(&bench->network, deadline))
        if (!uetd_network_step(&bench->network))
            return UETD_WAIT_ERROR;
    return uetd_frame_queue_take(&bench->left, arrival) ? UETD_WAIT_FRAME : UETD_WAIT_TIMEOUT;
}

static uetd_time bench_now(const void *self)
{
    return ((const struct switch_attachment *)self)->network.now;
}

static void bench_block(void *self, bool blocked)
{
    struct switch_attachment *bench = self;
    uetd_switch_block(bench->model, bench->network.now, UETD_SWITCH_CONGESTED, blocked);
}

const struct uetd_attachment uetd_attachment_switch = {.is_raw = true,
                                                       .open = bench_open,
                                                       .close = bench_close,
                                                       .send = bench_send,
                                                       .receive = bench_receive,
                                                       .now = bench_now,
                                                       .block = bench_block};
