/* The keys of [cms]: an endpoint's congestion management. */
#include "profile/option.h"

#include "base/error.h"

#define SLOWEST_LINK UINT64_C(100000)
#define FASTEST_LINK UINT64_C(100000000000000)

enum {
    LARGEST_CELL = 9216,
    LARGEST_OVERHEAD = 256,
    LARGEST_WINDOW = 1 << 28,
    LONGEST_BURST = 1024,
};

static const char *const modes[] = {"none", "nscc", "rccc", "both", "tfc", NULL};
static const char *const path_selections[] = {"any", "oblivious", "reps", "bitmap", NULL};

static const struct uetd_setting cms_keys[] = {
    {UETD_KEY("mode", CHOICE, device.cms.mode), .choices = modes, .usual = "`none`",
     .help = "Its algorithm. With `none`, no window or credit is judged"},
    {UETD_KEY("link_speed", RATE, device.cms.link_speed), .least = SLOWEST_LINK,
     .most = FASTEST_LINK, .usual = "needed for NSCC and RCCC",
     .help = "Its link speed, as it is configured"},
    {UETD_KEY("base_rtt", TIME, device.cms.base_rtt), .least = UETD_SERVICE_TIME_UNIT,
     .most = UETD_SECOND, .usual = "needed for NSCC and RCCC",
     .help = "Its base RTT. MaxWnd is 1.5 times this times `link_speed`"},
    {UETD_KEY("target_qdelay", TIME, device.cms.target_qdelay), .most = UETD_SECOND,
     .usual = "from `base_rtt`", .help = "The queueing delay that NSCC aims at"},
    {UETD_KEY("trimming", FLAG, device.cms.trimming), .usual = "`yes`",
     .help = "It assumes that the fabric trims"},
    {UETD_KEY("lossless", FLAG, device.cms.lossless), .usual = "`no`",
     .help = "It assumes that the fabric is lossless"},
    {UETD_KEY("quick_adapt", FLAG, device.cms.quick_adapt), .no_default = true,
     .help = "NSCC runs with quick adapt"},
    {UETD_KEY("paths", CHOICE, device.cms.paths), .choices = path_selections, .usual = "`any`",
     .help = "How it selects paths"},
    {UETD_KEY("entropy_values", NUMBER, device.cms.entropy_values), .least = 1,
     .most = UETD_ENTROPY_VALUES_LIMIT, .usual = "`64`", .help = "How many entropy values it uses"},
    {UETD_KEY("ports", NUMBER, device.cms.ports), .least = 1, .most = UETD_PORT_LIMIT,
     .usual = "`1`", .help = "Ports that share its address; each further one needs a `[port N]`"},
    {UETD_KEY("other_dscp", NUMBER, device.cms.other_dscp), .least = 1, .most = 63,
     .no_default = true, .help = "The DSCP of a second class of data, which its agent can ask for"},
    {UETD_KEY("credit_burst", NUMBER, device.cms.credit_burst), .least = 1, .most = LONGEST_BURST,
     .usual = "`4`", .help = "Packets' worth of credit in one RCCC grant"},
    {UETD_KEY("tfc_cell", NUMBER, device.cms.tfc_cell), .least = UETD_CC_UNIT, .most = LARGEST_CELL,
     .usual = "`256`", .help = "Bytes in a TFC cell"},
    {UETD_KEY("tfc_overhead", NUMBER, device.cms.tfc_overhead), .most = LARGEST_OVERHEAD,
     .usual = "`256`", .help = "Bytes that TFC adds to each packet"},
    {UETD_KEY("tfc_initial_credit", NUMBER, device.cms.tfc_initial_credit), .most = LARGEST_WINDOW,
     .usual = "the overhead", .help = "The TFC credit that a new PDC starts with, in bytes"},
    {0},
};

static bool cms_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    const struct uetd_cms_settings *cms = &profile->device.cms;
    bool real = profile->attachment != UETD_ATTACH_MODEL;
    if (cms->tfc_cell % UETD_CC_UNIT)
        return UETD_FAIL(error, "cms.tfc_cell must be a multiple of %d", UETD_CC_UNIT);
    if (!real || cms->mode == UETD_CC_MODE_NONE || cms->mode == UETD_CC_MODE_TFC)
        return true;
    if (!uetd_profile_stated(profile, "cms.link_speed") ||
        !uetd_profile_stated(profile, "cms.base_rtt"))
        return UETD_FAIL(error, "cms.mode needs cms.link_speed and cms.base_rtt, as the device is "
                                "configured: its window follows from them");
    return uetd_link_bytes(cms->link_speed, cms->base_rtt) <= (double)LARGEST_WINDOW ||
           UETD_FAIL(error, "cms.link_speed times cms.base_rtt is more than 256 MiB");
}

const struct uetd_section uetd_section_cms = {
    .name = "cms", .keys = cms_keys, .finish = cms_finish};
