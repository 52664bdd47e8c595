#include "serve/cable.h"

#include "base/error.h"
#include "dut/attachment.h"
#include "os/clock.h"

#include <stdlib.h>
#include <unistd.h>

#define FASTEST UINT64_C(100000000) /* the model must keep up with the clock */
#define TICK (2 * UETD_MS)

struct uetd_link_cable {
    void *raw;
    uetd_time start;
    uetd_ps now, word_time;
    struct uetd_framer framer;
    struct uetd_deframer deframer;
};

struct uetd_link_cable *uetd_link_cable_open(const struct uetd_profile *profile,
                                             struct uetd_site *site, struct uetd_error *error)
{
    if (!profile->link.rate || profile->link.rate > FASTEST) {
        uetd_error_set(error, "%s: on real time the model needs a link.rate of at most 100M",
                       profile->path);
        return NULL;
    }
    struct uetd_link_cable *cable = uetd_allocate(sizeof *cable, error);
    if (!cable)
        return NULL;
    struct uetd_attach attach = {
        .profile = profile, .site = site, .as_dut = true, .output = STDERR_FILENO};
    cable->start = uetd_clock_now();
    cable->word_time = uetd_line_time(UETD_WORD_BYTES, profile->link.rate);
    if ((cable->raw = uetd_attachment_raw.open(&attach, error)))
        return cable;
    free(cable);
    return NULL;
}

void uetd_link_cable_close(struct uetd_link_cable *cable)
{
    if (cable)
        uetd_attachment_raw.close(cable->raw);
    free(cable);
}

static bool run_batch(struct uetd_link_cable *cable, struct uetd_link_device *device,
                      struct uetd_error *error)
{
    struct uetd_word arriving[UETD_LINK_BATCH], leaving[UETD_LINK_BATCH];
    struct uetd_link_request request = {.verb = UETD_REQUEST_WORDS,
                                        .time = cable->now,
                                        .length = UETD_LINK_BATCH,
                                        .arriving = arriving,
                                        .leaving = leaving};
    for (size_t i = 0; i < UETD_LINK_BATCH; i++)
        arriving[i] = uetd_framer_next(&cable->framer);
    if (device->request(device, &request, error) != UETD_ANSWER_OK)
        return false;
    cable->now += UETD_LINK_BATCH * cable->word_time;
    const struct uetd_link_frame *frame = &cable->deframer.ended;
    for (size_t i = 0; i < UETD_LINK_BATCH; i++)
        if (uetd_deframer_take(&cable->deframer, leaving[i]) & UETD_SAW_END &&
            uetd_link_frame_is_good(frame) &&
            !uetd_attachment_raw.send(cable->raw, 0, frame->bytes, frame->length, error))
            return false;
    return true;
}

static bool catch_up(struct uetd_link_cable *cable, struct uetd_link_device *device,
                     struct uetd_error *error)
{
    uetd_ps now = (uetd_clock_now() - cable->start) * UETD_PS_PER_NS;
    while (cable->now < now || cable->framer.state != UETD_FRAMER_FREE)
        if (!run_batch(cable, device, error))
            return false;
    return true;
}

bool uetd_link_cable_run(struct uetd_link_cable *cable, struct uetd_link_device *device,
                         int wake_fd, struct uetd_error *error)
{
    uetd_time deadline = uetd_clock_now() + TICK;
    struct uetd_arrival arrival;
    enum uetd_wait wait;
    while ((wait = uetd_attachment_raw.receive(cable->raw, deadline, wake_fd, &arrival, error)) ==
           UETD_WAIT_FRAME) {
        if (!catch_up(cable, device, error))
            return false;
        struct uetd_link_frame frame = {.bytes = arrival.bytes, .length = arrival.length};
        if (frame.length <= UETD_LINK_MOST_FRAME)
            uetd_framer_load(&cable->framer, &frame);
    }
    return wait != UETD_WAIT_ERROR && catch_up(cable, device, error);
}
