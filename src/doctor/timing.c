/* The settings under which this tester is quick enough to judge congestion control. */
#include "base/units.h"
#include "doctor/doctor.h"
#include "runner/endpoint/feedback.h"

#include <inttypes.h>

/* On a real clock a tester is now and then off the processor for 20 ms. */
#define LEAST_REAL_RTO (500 * UETD_MS)

enum {
    HEADROOM = 2, /* for a turnaround that is longer in the run than now */
    HANDY_PACKETS = 64,
};

/* The next of 1, 2, 5, 10, 20, ... */
static uint64_t round_up(uint64_t value)
{
    uint64_t unit = 1;
    while (unit * 10 <= value)
        unit *= 10;
    return value <= unit       ? unit
           : value <= 2 * unit ? 2 * unit
           : value <= 5 * unit ? 5 * unit
                               : 10 * unit;
}

static void advise(struct uetd_doctor *doctor, uetd_time turnaround, bool virtual_time)
{
    struct uetd_device device = doctor->profile->device;
    struct uetd_cms_settings *cms = &device.cms;
    uetd_time least = round_up(turnaround * UETD_BASE_RTT_IN_TURNAROUNDS * HEADROOM);
    cms->base_rtt = UETD_MAX(cms->base_rtt, least);
    uetd_time rto = round_up(cms->base_rtt * UETD_RTO_IN_BASE_RTTS);
    rto = UETD_MAX(rto, virtual_time ? 0 : LEAST_REAL_RTO);
    uint64_t packets = uetd_feedback_packets(&device);
    uint64_t mpr = packets / UETD_MPR_UNIT + 1;

    char base_text[UETD_TIME_TEXT];
    char rto_text[UETD_TIME_TEXT];
    uetd_doctor_advise(doctor, "for suites/cms, set on the DUT and in its profile:");
    uetd_doctor_advise(doctor, "  cms.base_rtt = %s", uetd_format_time(cms->base_rtt, base_text));
    uetd_doctor_advise(doctor, "  pds.rto = %s or more", uetd_format_time(rto, rto_text));
    if (mpr <= UINT8_MAX)
        uetd_doctor_advise(doctor,
                           "  pds.default_mpr = %" PRIu64 " or more, for a window of %" PRIu64
                           " packets at %" PRIu64 " Mb/s",
                           mpr, packets, cms->link_speed / 1000000);
    if (mpr > device.default_mpr || mpr > UINT8_MAX)
        uetd_doctor_advise(doctor, "  %scms.link_speed = %" PRIu64 "Mbit, with any pds.default_mpr",
                           mpr <= UINT8_MAX ? "or else " : "",
                           cms->link_speed * HANDY_PACKETS / packets / 1000000 + 1);
}

void uetd_doctor_timing(struct uetd_doctor *doctor)
{
    struct uetd_outcome outcome;
    if (!uetd_doctor_has_endpoint(doctor->profile) ||
        !uetd_doctor_try(doctor, "title timing\nturnaround\n", &outcome))
        return;
    uetd_time turnaround = uetd_doctor_figure(&outcome, "turnaround", 0);
    char text[UETD_TIME_TEXT];
    doctor->turnaround = turnaround;
    if (turnaround) {
        uetd_doctor_ok(doctor, "a request and its answer take %s",
                       uetd_format_time(turnaround, text));
        advise(doctor, turnaround,
               doctor->profile->attachment == UETD_ATTACH_MODEL ||
                   doctor->profile->attachment == UETD_ATTACH_COSIM);
    } else {
        uetd_doctor_problem(doctor, "the turnaround cannot be measured: %s", outcome.reason.text);
    }
    uetd_outcome_free(&outcome);
}
