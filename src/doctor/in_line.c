/* The delay that this host adds between two devices, and the verdicts which that rules out. */
#include "doctor/doctor.h"

#include "inline/inline.h"

#include <inttypes.h>
#include <stdlib.h>

#define WATCHING_TIME (2 * UETD_SECOND)
#define TICK UETD_MS

enum {
    ENOUGH_PACKETS = 100,
};

/* Forwards for a while. `wakes` gets how late each tick came, which is what a packet would meet. */
static bool watch(struct uetd_device_pair *pair, struct uetd_figures *wakes,
                  struct uetd_error *error)
{
    if (!uetd_pair_start(pair, error))
        return false;
    uetd_time now = uetd_line_now(pair->line);
    for (uetd_time end = now + WATCHING_TIME; now < end;) {
        struct uetd_sighting sighting;
        uetd_time tick = now + TICK;
        enum uetd_wait wait = uetd_pair_step(pair, tick, &sighting, error);
        if (wait == UETD_WAIT_ERROR)
            return false;
        now = uetd_line_now(pair->line);
        if (wait == UETD_WAIT_TIMEOUT && now > tick)
            uetd_figures_add_delay(wakes, now - tick);
    }
    return true;
}

static void weigh_device(struct uetd_doctor *doctor, const struct uetd_line_end *end,
                         const struct uetd_figures *delays)
{
    const struct uetd_profile *profile = end->profile;
    char time[UETD_TIME_TEXT];
    uetd_time bearable = uetd_inline_bearable_delay(profile);
    if (!profile->device.rto)
        uetd_doctor_advise(
            doctor,
            "state pds.rto for the %s: without it, nobody can tell whether this host "
            "is too slow for its timers",
            end->name);
    else if (uetd_figures_delay(delays, UETD_DELAY_WORST) <= bearable)
        uetd_doctor_ok(doctor, "that is within half the RTO of the %s, so no verdict is ruled out",
                       end->name);
    else
        uetd_doctor_advise(doctor,
                           "%s is more than half the RTO of the %s (%s): a resend or a completion "
                           "that never comes (PDS-120, PDS-170, PDS-174) is then inconclusive, and "
                           "its needless resends are this host's doing. All other verdicts stand",
                           uetd_figures_delay(delays, UETD_DELAY_TAIL) > bearable ? "that"
                                                                                  : "the worst",
                           end->name, uetd_format_time(profile->device.rto, time));
    if (uetd_figures_delay(delays, UETD_DELAY_TAIL) > profile->waits.timeout / 2)
        uetd_doctor_problem(
            doctor,
            "that is more than half the dut.timeout of the %s, which rules out every "
            "verdict; raise it, or use a quieter host",
            end->name);
}

static void weigh(struct uetd_doctor *doctor, const struct uetd_line *line,
                  const struct uetd_figures *wakes)
{
    uint64_t packets = uetd_figures_counted(line->figures, UETD_BRIDGE_PACKETS);
    const struct uetd_figures *delays = packets < ENOUGH_PACKETS ? wakes : line->figures;
    char median[UETD_TIME_TEXT];
    char tail[UETD_TIME_TEXT];
    char worst[UETD_TIME_TEXT];
    if (packets)
        uetd_doctor_ok(doctor, "%" PRIu64 " UET packets passed between the devices", packets);
    else if (line->strangers)
        uetd_doctor_problem(doctor, "UET passes, but not between the dut.ip of the two profiles");
    else
        uetd_doctor_advise(doctor, "no UET passed; a program or two agents must make the traffic");
    if (uetd_line_drops(line))
        uetd_doctor_problem(doctor,
                            "the bridge lost %" PRIu64
                            " frames, which makes findings inconclusive; "
                            "slow the program down, and turn offloads off (ethtool -K DEV gro off)",
                            uetd_line_drops(line));
    uetd_doctor_ok(doctor, "this host adds %s (median), %s (99th percentile) and %s at worst%s",
                   uetd_figures_format_delay(delays, UETD_DELAY_MEDIAN, median),
                   uetd_figures_format_delay(delays, UETD_DELAY_TAIL, tail),
                   uetd_figures_format_delay(delays, UETD_DELAY_WORST, worst),
                   delays == wakes ? ", going by how late it wakes" : "");
    weigh_device(doctor, &line->ends[UETD_SIDE_DUT], delays);
    weigh_device(doctor, &line->ends[UETD_SIDE_PEER], delays);
}

static bool examine(struct uetd_doctor *doctor, struct uetd_device_pair *pair,
                    struct uetd_error *error)
{
    struct uetd_figures *wakes = uetd_figures_new(NULL);
    if (!wakes)
        return UETD_FAIL_MEMORY(error);
    bool watched = watch(pair, wakes, error);
    if (watched)
        weigh(doctor, pair->line, wakes);
    free(wakes);
    return watched;
}

void uetd_doctor_in_line(struct uetd_doctor *doctor, const struct uetd_profile *peer)
{
    struct uetd_session session = {.profile = doctor->profile};
    struct uetd_inline in_line = {.peer = peer, .patience = UETD_INLINE_PATIENCE};
    struct uetd_error error;
    bool opened = uetd_inline_open(&in_line, &session, &error);
    if (opened && !in_line.pair)
        uetd_doctor_ok(doctor, "two models run on virtual time, so this host adds no delay");
    else if (!opened || !examine(doctor, in_line.pair, &error))
        uetd_doctor_problem(doctor, "%s", error.text);
    uetd_inline_close(&in_line);
}
