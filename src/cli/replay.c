#include "replay/replay.h"
#include "base/error.h"
#include "base/foreign.h"
#include "base/units.h"
#include "cli/options/capture.h"
#include "cli/options/session.h"
#include "codec/address.h"
#include "os/progress.h"
#include "replay/blind.h"
#include "script/dialect.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define USUAL_WAIT (10 * UETD_SECOND)
#define LONGEST_WAIT (3600 * UETD_SECOND)

/* What both kinds of replay read from the command line. */
struct setting {
    struct uetd_traffic_config traffic;
    const struct uetd_profile *recorded_with; /* may be NULL */
    struct uetd_plan_sides sides;
    struct uetd_session session;
    struct uetd_report_config report;
};

static bool check_options(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    bool blind = uetd_argument(arguments, "blind") != NULL;
    const char *other =
        blind ? uetd_argument_first(arguments, false,
                                    "blind rate interface dut fault variant seed as filter count")
              : uetd_argument_first(arguments, true, "rate interface");
    if (other && blind)
        return UETD_FAIL(error,
                         "--%s does not go with --blind, which judges nothing and reads no headers",
                         other);
    if (other)
        return UETD_FAIL(error, "--%s goes with --blind", other);
    if (!arguments->operand_count)
        return UETD_FAIL(error, "replay needs a capture (- is standard input)");
    bool has_interface = uetd_argument(arguments, "interface") != NULL;
    bool has_deviation = uetd_argument(arguments, "fault") || uetd_argument(arguments, "variant");
    if (blind && has_interface == (uetd_argument(arguments, "dut") != NULL))
        return UETD_FAIL(error, "--blind needs either --dut or --interface");
    return !has_interface || !has_deviation ||
           UETD_FAIL(error, "--fault and --variant change the model, and --interface has none");
}

static bool read_sides(const struct uetd_arguments *arguments, const struct uetd_profile *profile,
                       struct uetd_plan_sides *sides, struct uetd_error *error)
{
    const char *as = uetd_argument(arguments, "as");
    bool blind = uetd_argument(arguments, "blind") != NULL;
    bool ipv6;
    if (!as) {
        *sides = (struct uetd_plan_sides){
            uetd_profile_stated(profile, "dut.ip") ? UETD_PLAY_USUAL : UETD_PLAY_INITIATOR,
            profile->dut.ip};
    } else if (!blind && uetd_text_same(as, "initiator")) {
        sides->choice = UETD_PLAY_INITIATOR;
    } else if (!blind && uetd_text_same(as, "target")) {
        sides->choice = UETD_PLAY_TARGET;
    } else if (uetd_parse_ip(as, &sides->address, &ipv6, error)) {
        sides->choice = UETD_PLAY_ADDRESS;
    } else {
        return UETD_FAIL(error, "--as takes an IP address of the capture%s; not '%.60s'",
                         blind ? "" : ", initiator or target", as);
    }
    return true;
}

static bool read_setting(const struct uetd_arguments *arguments, struct setting *setting,
                         struct uetd_error *error)
{
    if (!uetd_arguments_session(arguments, &setting->session, &setting->report, error) ||
        !read_sides(arguments, setting->session.profile, &setting->sides, error))
        return false;
    const struct uetd_deviation *deviation = setting->session.deviation;
    if (deviation && deviation->dialect != &uetd_dialect_endpoint)
        return UETD_FAIL(error, "%s is for the %s bench, but replay plays at a UET endpoint",
                         deviation->name, deviation->dialect->name);
    return uetd_arguments_traffic(arguments, "recorded-with", &setting->traffic,
                                  &setting->recorded_with, error);
}

static enum uetd_exit run_stateful(const struct uetd_arguments *arguments, struct setting *setting,
                                   struct uetd_error *error)
{
    char again[4 * PATH_MAX];
    struct uetd_replay_config config = {.traffic = setting->traffic,
                                        .sides = setting->sides,
                                        .patience = USUAL_WAIT,
                                        .again = again,
                                        .progress = uetd_progress_terminal(),
                                        .notes = setting->report.format == UETD_FORMAT_TEXT ? stderr
                                                                                            : NULL};
    /* The recording may come from another network, so all but the DUT's keys is detected. */
    const struct uetd_device *device = &setting->session.profile->device;
    if (!setting->recorded_with && device->protect == UETD_PROTECT_TSS && device->tss.keys)
        config.traffic.domain = &device->tss;
    if (!uetd_argument_time(arguments, "wait", &config.patience, error))
        return UETD_EXIT_ERROR;
    if (config.patience > LONGEST_WAIT)
        return UETD_REFUSE(error, "--wait is at most 1h");
    struct uetd_report *report = uetd_session_open(&setting->session, error)
                                     ? uetd_report_open(&setting->report, error)
                                     : NULL;
    if (!report)
        return UETD_EXIT_ERROR;
    const volatile sig_atomic_t *stop = config.traffic.frames.stop;
    bool done = true;
    config.traffic.frames.path_count = 1;
    for (size_t i = 0; done && !*stop && i < arguments->operand_count; i++) {
        config.traffic.frames.paths = &arguments->operands[i];
        uetd_replay_command(arguments, arguments->operands[i], again, sizeof again);
        done = uetd_replay(&config, &setting->session, report, error);
    }
    if (done)
        *error->text = '\0';
    return uetd_cli_close_report(report, done, done && !*stop, error);
}

static bool read_pace(const struct uetd_arguments *arguments, struct uetd_blind_config *config,
                      struct uetd_error *error)
{
    static const char per_second[] = "pps";
    const char *rate = uetd_argument(arguments, "rate");
    if (!rate || uetd_text_same(rate, "recorded"))
        return true;
    if (uetd_text_same(rate, "top")) {
        config->pace = UETD_PACE_TOP;
        return true;
    }
    char number[64];
    size_t length = strlen(rate);
    bool in_frames = length > strlen(per_second) &&
                     strcasecmp(rate + length - strlen(per_second), per_second) == 0;
    snprintf(number, sizeof number, "%.*s", (int)(length - (in_frames ? strlen(per_second) : 0)),
             rate);
    config->pace = in_frames ? UETD_PACE_FRAMES : UETD_PACE_BITS;
    return (uetd_parse_rate(number, &config->rate, error) && config->rate) ||
           UETD_FAIL(error,
                     "--rate takes recorded, top, bits per second such as 10G, or frames per "
                     "second such as 5000pps; not '%.40s'",
                     rate);
}

static void print_totals(const struct uetd_blind_config *config,
                         const struct uetd_blind_totals *totals, const struct uetd_ledger *remarks)
{
    double seconds = (double)totals->elapsed / (double)UETD_SECOND;
    for (size_t i = 0; i < remarks->notes.count; i++)
        uetd_foreign_line(stderr, "note: %s", remarks->notes.items[i].text);
    if (totals->snapped)
        fprintf(stderr, "note: %" PRIu64 " frames were sent as short as they were captured\n",
                totals->snapped);
    printf("sent %" PRIu64 " frames, %" PRIu64 " bytes, in %.6f s", totals->frames, totals->bytes,
           seconds);
    if (totals->elapsed)
        printf(": %.0f frames/s, %.1f Mb/s", (double)totals->frames / seconds,
               (double)totals->bytes * 8 / seconds / 1e6);
    if (config->dut)
        printf("; %" PRIu64 " frames came back", totals->answers);
    putchar('\n');
}

static enum uetd_exit send_blind(const struct uetd_blind_config *config, struct uetd_error *error)
{
    struct uetd_blind_totals totals;
    struct uetd_ledger *remarks = uetd_ledger_new();
    bool sent = remarks ? uetd_blind(config, remarks, &totals, error) : UETD_FAIL_MEMORY(error);
    if (sent)
        print_totals(config, &totals, remarks);
    uetd_ledger_free(remarks);
    if (!sent)
        return UETD_EXIT_ERROR;
    if (totals.frames && !*config->frames.stop)
        return UETD_EXIT_OK;
    uetd_error_set(error, *config->frames.stop ? "interrupted" : "there was no frame to send");
    return UETD_EXIT_UNDECIDED;
}

static enum uetd_exit run_blind(const struct uetd_arguments *arguments, struct setting *setting,
                                struct uetd_error *error)
{
    struct uetd_session *session = &setting->session;
    const struct uetd_profile *profile = session->profile;
    struct uetd_blind_config config = {
        .frames = setting->traffic.frames,
        .sender = setting->sides.choice == UETD_PLAY_ADDRESS ? &setting->sides.address : NULL,
        .interface = uetd_argument(arguments, "interface"),
        .progress = uetd_progress_terminal()};
    if (!read_pace(arguments, &config, error))
        return UETD_EXIT_ERROR;
    if (config.interface)
        return send_blind(&config, error);
    config.dut = uetd_dut_open(session->profile, session->deviation, session->seed, error);
    if (!config.dut)
        return UETD_EXIT_ERROR;
    config.linger = profile->waits.grace;
    if (profile->attachment == UETD_ATTACH_RAW)
        config.interface = profile->ports[0].interface;
    enum uetd_exit status =
        uetd_dut_begin_test(config.dut, error) ? send_blind(&config, error) : UETD_EXIT_UNDECIDED;
    uetd_dut_end_test(config.dut);
    uetd_dut_close(config.dut);
    return status;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct setting setting = {0};
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (check_options(arguments, error) && read_setting(arguments, &setting, error))
        status = uetd_argument(arguments, "blind") ? run_blind(arguments, &setting, error)
                                                   : run_stateful(arguments, &setting, error);
    uetd_session_close(&setting.session);
    return status;
}

const struct uetd_command uetd_command_replay = {
    .name = "replay",
    .operands = "CAPTURE...",
    .summary = "Play one side of a recording at a device",
    .details = "Each capture is one test. Its packets are rebuilt for a new connection and sent in "
               "the recorded order; the oracle judges the answers, and the outcome of each message "
               "is compared with the recorded one. With --blind the frames are sent as they are, "
               "and nothing is judged.",
    .example = "uetdrill replay incident.pcapng --dut nic.ini --out out\n"
               "uetdrill replay --blind load.pcap --interface eth2 --rate 10G",
    .options =
        (const struct uetd_cli_option[]){
            UETD_SESSION_OPTIONS,
            {"as", "initiator|target|ADDRESS",
             "the recorded side to play (default: initiator, the first to send a request)"},
            {"wait", "TIME",
             "how long to wait for a DUT without an agent to begin a message (default: 10s)"},
            {"recorded-with", "FILE.ini",
             "a profile that says how to read the capture, keys included"},
            {"port", "N", "the UDP destination port of UET in the capture (default: detected)"},
            {"ip-protocol", "N", "the IP protocol of UET in the capture (default: detected)"},
            {"protect", "auto|none|crc|tss", "what ends each recorded packet (default: auto)"},
            {"filter", "BPF", "read only the frames that match, as in tcpdump"},
            {"count", "N", "stop after this many frames"},
            {"blind", NULL, "send the frames as they are"},
            {"rate", "recorded|top|RATE",
             "with --blind: a RATE is like 10G or 5000pps (default: recorded)"},
            {"interface", "NAME", "with --blind: where to send, in place of --dut"},
            UETD_VERDICT_OPTIONS,
            {0}},
    .run = run,
};
