/* The model switch in process, on virtual time. */
#include "dut/attachment.h"
#include "dut/frame_queue.h"
#include "standin/model_switch.h"

#include <stdlib.h>

enum {
    FRAME_OVERHEAD = 24
}; /* FCS, preamble and gap */

/* Sending takes the time that the frame needs on its cable, so a burst goes at line rate. */
struct switch_attachment {
    const struct uetd_profile *profile;
    struct uetd_switch *model;
    struct uetd_frame_queue left;
    uetd_time now;
};

static void bench_close(void *self)
{
    struct switch_attachment *bench = self;
    uetd_switch_free(bench->model);
    uetd_frame_queue_clear(&bench->left);
    free(bench);
}

static void *bench_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    struct switch_attachment *bench = calloc(1, sizeof *bench);
    if (!bench) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    bench->profile = attach->profile;
    bench->now = UETD_SECOND; /* so that no real instant is 0 */
    bench->model = uetd_model_switch_new(attach->profile, attach->deviation, attach->seed, error);
    if (bench->model)
        return bench;
    bench_close(bench);
    return NULL;
}

/* Moves the clock to when the next frame leaves, and takes that frame. */
static bool take_next(struct switch_attachment *bench, struct uetd_error *error)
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
    struct switch_attachment *bench = self;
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
    struct switch_attachment *bench = self;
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
    return ((const struct switch_attachment *)self)->now;
}

static void bench_block(void *self, bool blocked)
{
    struct switch_attachment *bench = self;
    uetd_switch_block(bench->model, bench->now, UETD_SWITCH_CONGESTED, blocked);
}

const struct uetd_attachment uetd_attachment_switch = {.is_raw = true,
                                                       .open = bench_open,
                                                       .close = bench_close,
                                                       .send = bench_send,
                                                       .receive = bench_receive,
                                                       .now = bench_now,
                                                       .block = bench_block};
