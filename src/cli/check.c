#include "check/check.h"
#include "base/error.h"
#include "base/units.h"
#include "check/switch.h"
#include "cli/options/capture.h"
#include "cli/options/session.h"
#include "os/progress.h"
#include "os/workers.h"

#include <string.h>

/* Long enough for a software stack to have read a packet that passed its port. */
#define USUAL_GRACE (100 * UETD_MS)
#define MOST_JOBS 1024
#define LEAST_RATE 1000000
#define USUAL_FOLD (500 * UETD_US)

static bool read_source(const struct uetd_arguments *arguments, struct uetd_frames_config *frames,
                        struct uetd_error *error)
{
    frames->interface = uetd_argument(arguments, "interface");
    bool ingress = uetd_argument(arguments, "ingress") != NULL;
    bool egress = uetd_argument(arguments, "egress") != NULL;
    if (ingress != egress || (ingress && (frames->interface || frames->path_count)))
        return UETD_FAIL(error, "--ingress and --egress go together, and with no other capture");
    if (!ingress && !frames->interface == !frames->path_count)
        return UETD_FAIL(error, "check needs either captures (- is standard input) or --interface");
    if (!uetd_argument_time(arguments, "time", &frames->duration, error))
        return false;
    if (uetd_argument(arguments, "time") && (!frames->interface || !frames->duration))
        return UETD_FAIL(error, "--time goes with --interface, and is more than 0");
    return uetd_argument_time(arguments, "skew", &frames->skew, error);
}

static bool read_judging(const struct uetd_arguments *arguments, struct uetd_check_config *config,
                         struct uetd_error *error)
{
    static const char *const vantages[] = {"unknown", "initiator", "target", NULL};
    if (!uetd_argument_choice(arguments, "vantage", vantages, &config->vantage, error))
        return false;
    const char *rate = uetd_argument(arguments, "link-rate");
    if (rate &&
        (!uetd_parse_rate(rate, &config->link_rate, error) || config->link_rate < LEAST_RATE))
        return UETD_FAIL(error, "--link-rate takes a rate of at least 1M, such as 400G");
    config->jobs = uetd_workers_cores();
    config->asks_for_link = rate != NULL;
    config->asks_for_uet = uetd_argument_first(arguments, true, "port ip-protocol protect mtu");
    config->skew_assumed = !uetd_argument(arguments, "skew");
    config->assume_in_order = uetd_argument(arguments, "assume-in-order") != NULL;
    return uetd_argument_count(arguments, "jobs", 1, MOST_JOBS, &config->jobs, error) &&
           uetd_argument_mtu(arguments, &config->payload_mtu, error) &&
           uetd_argument_time(arguments, "grace", &config->grace, error) &&
           uetd_argument_time(arguments, "fold", &config->fold, error);
}

static bool has_section(const struct uetd_profile *profile, const char *start)
{
    for (size_t i = 0; i < profile->settings.count; i++)
        if (strncmp(profile->settings.items[i].name, start, strlen(start)) == 0)
            return true;
    return false;
}

static void take_profile(const struct uetd_profile *profile, struct uetd_check_config *config)
{
    /* A profile is of an endpoint, unless it describes a link or only weighs rules. */
    bool of_link = has_section(profile, "link.") || has_section(profile, "vc") ||
                   has_section(profile, "ue_tlv.");
    bool of_endpoint = has_section(profile, "dut.ip") || has_section(profile, "wire.") ||
                       has_section(profile, "pds.") || has_section(profile, "ses.") ||
                       has_section(profile, "cms.") || has_section(profile, "tss.");
    config->asks_for_link |= of_link;
    config->asks_for_uet |= of_endpoint && !config->asks_for_link;
    config->profile = profile;
    config->report.dut = profile->name;
    config->report.declared = profile;
    config->report.profile = profile->path;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_check_config config = {
        .grace = USUAL_GRACE, .fold = USUAL_FOLD, .progress = uetd_progress_terminal()};
    const struct uetd_profile *profile;
    if (!uetd_arguments_report(arguments, &config.report, error) ||
        !uetd_arguments_traffic(arguments, "dut", &config.traffic, &profile, error) ||
        !read_source(arguments, &config.traffic.frames, error) ||
        !read_judging(arguments, &config, error))
        return UETD_EXIT_ERROR;
    const struct uetd_frames_config *frames = &config.traffic.frames;
    const char *ingress = uetd_argument(arguments, "ingress");
    const char *egress = uetd_argument(arguments, "egress");
    config.report.dut = egress ? egress : frames->interface ? frames->interface : frames->paths[0];
    char again[4 * PATH_MAX];
    uetd_arguments_command(arguments, again, sizeof again);
    config.report.again = again;
    if (profile)
        take_profile(profile, &config);
    return egress ? uetd_check_switch(&config, ingress, egress, error) : uetd_check(&config, error);
}

const struct uetd_command uetd_command_check = {
    .name = "check",
    .operands = "CAPTURE...",
    .summary = "Judge captured traffic against the rules",
    .example = "uetdrill check port1.pcapng --out results",
    .options =
        (const struct uetd_cli_option[]){
            UETD_CAPTURE_OPTIONS,
            {"mtu", "N", "the payload MTU (default: detected)"},
            {"vantage", "initiator|target|unknown",
             "at whose port the capture was made (default: unknown)"},
            {"grace", "TIME",
             "the longest that an endpoint takes to act on a packet (default: 100ms)"},
            {"skew", "TIME",
             "how far the capture's clocks or queues may put an answer before its request "
             "(default: 1ms)"},
            {"fold", "TIME",
             "take the same frame within this time for a mirror port's copy (default: 500us)"},
            {"link-rate", "RATE",
             "the speed of the link, such as 400G; needed to tell how long a pause lasts"},
            {"assume-in-order", NULL,
             "also count what an in-order assertion, as for RoCE, would fail"},
            {"jobs", "N", "threads to use; the results are the same (default: one per core)"},
            {"interface", "NAME", "watch live, in place of captures"},
            {"time", "TIME", "stop watching after this long"},
            {"ingress", "CAPTURE", "judge a switch: the capture of what entered it"},
            {"egress", "CAPTURE", "with --ingress: the capture of what left the switch"},
            UETD_VERDICT_OPTIONS,
            {0}},
    .run = run,
};
