/* The keys that say how a simulation is reached, and the waits that follow from its timers. */
#include "profile/option.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TIME (3600 * UETD_SECOND)
#define LEAST_RATE UINT64_C(1000000)
#define USUAL_RATE UINT64_C(100000000000)
#define MOST_RATE UINT64_C(6400000000000)
/* The usual waits suit a device with this timer. */
#define USUAL_TIMER (100 * UETD_MS)
#define LEAST_TIMER UETD_US

enum {
    USUAL_TIMEOUT_IN_TIMERS = 5,
    USUAL_GRACES_IN_TIMER = 2,
};

static const struct uetd_setting cosim_keys[] = {
    {UETD_KEY("command", COMMAND, cosim.command),
     .help = "Starts the simulation, which speaks the cosim protocol on its standard streams"},
    {UETD_KEY("socket", PATH, cosim.socket),
     .help = "The Unix socket of a simulation that is already running"},
    {UETD_KEY("tcp", TEXT, cosim.tcp), .help = "The same at `HOST:PORT`"},
    {UETD_KEY("fifo", PATH, cosim.fifo), .help = "The same over a pair of FIFOs"},
    {UETD_KEY("rate", RATE, cosim.rate), .least = LEAST_RATE, .most = MOST_RATE,
     .usual = "see the cosim protocol", .help = "The rate at which frames are handed to it"},
    {UETD_KEY("timeout", TIME, cosim.timeout), .least = 1, .most = LONGEST_TIME, .usual = "`60s`",
     .help = "The real time that each answer may take"},
    {0},
};

static void cosim_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->cosim.timeout = 60 * UETD_SECOND;
}

static bool is_host_and_port(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || (*text == '[') != (colon[-1] == ']'))
        return false;
    char *rest;
    long port = strtol(colon + 1, &rest, 10);
    return !*rest && port >= 1 && port <= UINT16_MAX;
}

/*
 * A simulated microsecond may take a real second, so the waits shrink with the declared timers.
 * What the profile says of its waits stands.
 */
static void scale_waits(struct uetd_profile *profile)
{
    const struct uetd_device *device = &profile->device;
    uetd_time timer = UETD_MAX(device->rto, UETD_MAX(device->nack_retx_time, device->clear_time));
    if (!device->rto || timer >= USUAL_TIMER || uetd_profile_stated(profile, "dut.time_scale"))
        return;
    timer = UETD_MAX(timer, LEAST_TIMER);
    profile->waits.scale = (double)timer / (double)USUAL_TIMER;
    if (!uetd_profile_stated(profile, "dut.timeout"))
        profile->waits.timeout = timer * USUAL_TIMEOUT_IN_TIMERS;
    if (!uetd_profile_stated(profile, "dut.grace"))
        profile->waits.grace = timer / USUAL_GRACES_IN_TIMER;
    /* Such short waits must not include the time that a burst takes to pass the port. */
    if (!uetd_profile_stated(profile, "cosim.rate"))
        profile->cosim.rate = profile->link.rate ? profile->link.rate : USUAL_RATE;
}

static bool cosim_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    int places = !!profile->cosim.command + !!profile->cosim.socket + !!profile->cosim.tcp +
                 !!profile->cosim.fifo;
    if (places > 1)
        return UETD_FAIL(error, "[cosim] takes one of command, socket, tcp and fifo");
    if (profile->cosim.tcp && !is_host_and_port(profile->cosim.tcp))
        return UETD_FAIL(error, "cosim.tcp: '%.80s' is not HOST:PORT", profile->cosim.tcp);
    if (profile->attachment == UETD_ATTACH_COSIM)
        scale_waits(profile);
    return true;
}

const struct uetd_section uetd_section_cosim = {
    .name = "cosim", .keys = cosim_keys, .defaults = cosim_defaults, .finish = cosim_finish};
