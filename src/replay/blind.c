#include "replay/blind.h"

#include "base/error.h"
#include "codec/unwrap.h"
#include "os/burst_socket.h"
#include "os/clock.h"
#include "os/progress.h"

#include <inttypes.h>

/* A sleep overshoots by about this much, so the last of a wait is spent awake. */
#define SPIN (100 * UETD_US)
#define LONGEST_WAIT (100 * UETD_MS) /* between looks at Ctrl-C */

enum {
    ETHERNET_SIZE = 14,
    FRAMES_PER_LOOK = 64, /* at the DUT's answers and at the progress line */
};

struct blind {
    const struct uetd_blind_config *config;
    struct uetd_blind_totals *totals;
    struct uetd_burst_socket *burst; /* NULL: through the attachment */
    struct uetd_error *error;
    uetd_time start;
    uetd_time due;           /* of the latest frame, from the start */
    uetd_time recorded_time; /* its timestamp */
    bool continues;          /* the next frame's timestamp follows on from that */
};

static uetd_time now_of(const struct blind *blind)
{
    return blind->config->dut ? uetd_dut_now(blind->config->dut) : uetd_clock_now();
}

/* Meanwhile the DUT's frames are counted, and its ARP requests answered. */
static bool idle(struct blind *blind, uetd_time deadline)
{
    struct uetd_dut *dut = blind->config->dut;
    struct uetd_arrival arrival;
    if (!dut) {
        if (deadline > uetd_clock_now())
            uetd_clock_poll(NULL, 0, deadline);
        return true;
    }
    uetd_time last = UETD_MAX(deadline, now_of(blind));
    enum uetd_wait wait;
    while ((wait = uetd_dut_receive(dut, deadline, &arrival, blind->error)) == UETD_WAIT_FRAME) {
        blind->totals->answers++;
        if (arrival.time > last)
            break;
    }
    return wait != UETD_WAIT_ERROR;
}

static bool flush(struct blind *blind)
{
    return !blind->burst || uetd_burst_socket_flush(blind->burst, blind->error);
}

static bool wait_until(struct blind *blind, uetd_time deadline)
{
    const struct uetd_blind_config *config = blind->config;
    uetd_time spin = config->dut && uetd_dut_is_virtual(config->dut) ? 0 : SPIN;
    for (uetd_time now; (now = now_of(blind)) < deadline && !*config->frames.stop;)
        if (!flush(blind) ||
            !idle(blind, spin ? UETD_MIN(deadline - spin, now + LONGEST_WAIT) : deadline))
            return false;
    return true;
}

/* A timestamp that goes back, as in merged captures, is due at once. */
static uetd_time due_time(struct blind *blind, const struct uetd_frame *frame)
{
    const struct uetd_blind_config *config = blind->config;
    const struct uetd_blind_totals *totals = blind->totals;
    if (config->pace != UETD_PACE_RECORDED) {
        uint64_t done = config->pace == UETD_PACE_BITS ? totals->bytes * 8 : totals->frames;
        return (uetd_time)((double)done / (double)config->rate * (double)UETD_SECOND);
    }
    if (blind->continues && frame->time <= blind->recorded_time)
        return blind->due;
    blind->due += blind->continues ? frame->time - blind->recorded_time : 0;
    blind->recorded_time = frame->time;
    blind->continues = true;
    return blind->due;
}

static bool is_from(const struct uetd_frame *frame, struct uetd_wide sender)
{
    struct uetd_packet packet;
    uetd_decode(&(struct uetd_wire){0}, frame->bytes, &packet);
    return packet.headers[UETD_LAYER_IP].layout && uetd_wide_equal(packet.ip.src, sender);
}

static bool send_through_dut(struct blind *blind, const struct uetd_frame *frame)
{
    const struct uetd_bytes *bytes = &frame->bytes;
    if (bytes->captured > UETD_MAX_FRAME)
        return UETD_FAIL(blind->error, "frame %" PRIu64 " is longer than %d bytes", frame->number,
                         UETD_MAX_FRAME);
    return uetd_dut_send(blind->config->dut, 0, bytes->data, bytes->captured, blind->error) ||
           UETD_FAIL_PREFIX(blind->error, "frame %" PRIu64 ": ", frame->number);
}

static bool take_frame(struct blind *blind, struct uetd_frame *frame)
{
    const struct uetd_blind_config *config = blind->config;
    struct uetd_blind_totals *totals = blind->totals;
    struct uetd_bytes *bytes = &frame->bytes;
    if (frame->link_type != UETD_LINK_ETHERNET)
        return UETD_FAIL(blind->error,
                         "frame %" PRIu64 " has link type %u; --blind sends only Ethernet frames",
                         frame->number, frame->link_type);
    if (config->sender && !is_from(frame, *config->sender))
        return true;
    /* The NIC adds an FCS of its own. */
    size_t whole = bytes->original - UETD_MIN(bytes->original, frame->fcs_size);
    bytes->captured = UETD_MIN(bytes->captured, whole);
    if (bytes->captured < ETHERNET_SIZE)
        return UETD_FAIL(blind->error, "frame %" PRIu64 " is shorter than an Ethernet header",
                         frame->number);
    if (!totals->frames)
        blind->start = now_of(blind);
    if (config->pace != UETD_PACE_TOP && !wait_until(blind, blind->start + due_time(blind, frame)))
        return false;
    if (*config->frames.stop)
        return true;
    totals->frames++;
    totals->bytes += bytes->captured;
    totals->snapped += bytes->captured < whole;
    return blind->burst ? uetd_burst_socket_add(blind->burst, frame, blind->error)
                        : send_through_dut(blind, frame);
}

/* On virtual time, frames that are sent without a pause would all pile up on the cable. */
static bool look_up(struct blind *blind)
{
    struct uetd_dut *dut = blind->config->dut;
    bool must_move = blind->config->pace == UETD_PACE_TOP && dut && uetd_dut_is_virtual(dut);
    return !dut || idle(blind, must_move ? now_of(blind) + UETD_US : 0);
}

static bool send_all(struct blind *blind, struct uetd_frames *frames)
{
    const struct uetd_blind_config *config = blind->config;
    struct uetd_progress progress = {.stream = config->progress};
    struct uetd_frame frame;
    bool sound = true;
    enum uetd_frames_step step;
    while (sound && (step = uetd_frames_next(frames, &frame)) != UETD_FRAMES_END) {
        blind->continues &= step != UETD_FRAMES_BREAK;
        if (step != UETD_FRAMES_FRAME)
            continue;
        sound = take_frame(blind, &frame);
        if (sound && blind->totals->frames % FRAMES_PER_LOOK == 0) {
            sound = look_up(blind);
            uetd_progress_show(&progress, blind->totals->frames, uetd_frames_share(frames));
        }
    }
    uetd_progress_erase(&progress);
    sound = sound && flush(blind);
    blind->totals->elapsed = blind->totals->frames ? now_of(blind) - blind->start : 0;
    return sound && wait_until(blind, now_of(blind) + config->linger);
}

bool uetd_blind(const struct uetd_blind_config *config, struct uetd_ledger *ledger,
                struct uetd_blind_totals *totals, struct uetd_error *error)
{
    *totals = (struct uetd_blind_totals){0};
    struct blind blind = {.config = config, .totals = totals, .error = error};
    if (config->interface && !(blind.burst = uetd_burst_socket_open(config->interface, error)))
        return false;
    struct uetd_frames *frames = uetd_frames_open(&config->frames, ledger, error);
    bool sound = frames && send_all(&blind, frames);
    struct uetd_frames_totals read;
    struct uetd_error later;
    if (frames)
        sound = uetd_frames_close(frames, &read, sound ? error : &later) && sound;
    uetd_burst_socket_close(blind.burst);
    return sound;
}
