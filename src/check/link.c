#include "check/link.h"

#include "base/error.h"
#include "capture/trace.h"

struct uetd_link_oracle_config uetd_link_check_config(const struct uetd_profile *profile,
                                                      uint64_t rate)
{
    struct uetd_link_oracle_config config = {.setup.rate = rate, .passive = true};
    const struct uetd_link_profile *link = profile ? &profile->link : NULL;
    uetd_link_settings_init(&config.settings);
    if (!link)
        return config;
    config.setup.rate = rate ? rate : link->rate;
    config.setup.allowance = link->allowance * UETD_PS_PER_NS;
    config.lldp_allowance = link->lldp_time * UETD_PS_PER_NS;
    config.storm_time = link->storm_time * UETD_PS_PER_NS;
    config.settings = link->settings;
    config.layout = link->layout;
    return config;
}

/* What a trace says of itself goes before the profile. */
static bool take_header(struct uetd_link_check *check, struct uetd_trace *trace, const char *name,
                        struct uetd_link_oracle_config *config, struct uetd_error *error)
{
    struct uetd_link_setup setup = trace->setup;
    const struct uetd_link_settings *settings = &trace->settings;
    setup.rate = setup.rate && !check->rate ? setup.rate : config->setup.rate;
    setup.allowance = setup.allowance ? setup.allowance : config->setup.allowance;
    config->setup = setup;
    for (unsigned setting = 0; setting < UETD_LINK_SETTING_COUNT; setting++)
        if (settings->known[setting])
            uetd_link_settings_put(&config->settings, setting, settings->value[setting]);
    if (!setup.allowance)
        uetd_ledger_note(check->ledger,
                         "%s gives no allowance, so the port is taken to react within 2us", name);
    if (setup.simulated) {
        check->ledger->evidence = UETD_EVIDENCE_SIMULATION;
        uetd_ledger_note(check->ledger, "the evidence is a simulation, not a wire");
    }
    trace->setup.rate = setup.rate;
    return setup.rate ||
           UETD_FAIL(error, "%s: its header needs a line such as 'rate 400G', or give --link-rate",
                     name);
}

static bool judge_trace(struct uetd_link_check *check, struct uetd_trace *trace, const char *name,
                        struct uetd_error *error)
{
    struct uetd_link_oracle_config config = uetd_link_check_config(check->profile, check->rate);
    struct uetd_link_event event;
    if (!take_header(check, trace, name, &config, error))
        return false;
    if (!uetd_trace_next(trace, &event))
        return true;
    config.start = event.time;
    config.name = check->traces++ ? name : NULL;
    struct uetd_link_oracle *oracle = uetd_link_oracle_new(&config, check->ledger);
    if (!oracle)
        return UETD_FAIL_MEMORY(error);
    do
        uetd_link_oracle_event(oracle, &event);
    while (uetd_trace_next(trace, &event));
    uetd_link_oracle_finish(oracle, uetd_trace_clock_end(&trace->clock));
    check->trace_frames += uetd_link_oracle_frames(oracle);
    uetd_link_oracle_free(oracle);
    return true;
}

bool uetd_link_check_trace(struct uetd_link_check *check, struct uetd_input *input,
                           struct uetd_error *error)
{
    struct uetd_trace *trace = uetd_trace_open(input, error);
    if (!trace)
        return false;
    struct uetd_error later;
    bool judged = judge_trace(check, trace, input->name, error);
    return uetd_trace_close(trace, judged ? error : &later) && judged;
}

static bool counts_credits(const struct uetd_link_check *check)
{
    return check->profile && check->profile->link.settings.value[UETD_SET_TX_LOSSLESS];
}

static bool watch_frame(struct uetd_link_check *check, const struct uetd_seen *seen)
{
    const struct uetd_frame *frame = &seen->frame;
    const struct uetd_profile *profile = check->profile;
    if (!check->watch) {
        struct uetd_link_oracle_config config = uetd_link_check_config(check->profile, check->rate);
        bool has_dut = profile && uetd_profile_stated(profile, "dut.mac");
        check->watch = uetd_link_watch_new(&config, has_dut ? profile->dut.mac : 0, check->ledger);
        check->ledger->out_of_memory |= !check->watch;
        if (!check->watch)
            return false;
    }
    uetd_link_watch_time(check->watch, check->latest);
    if (frame->link_type == UETD_LINK_MPACKET)
        return uetd_link_watch_packet(check->watch, frame->number, frame->bytes);
    if (seen->inner.kind != UETD_INNER_ETHERNET || (seen->is_uet && !counts_credits(check)))
        return false;
    struct uetd_bytes bytes = seen->inner.bytes;
    if (!seen->inner.wrappers && bytes.original >= frame->fcs_size) {
        bytes.original -= frame->fcs_size;
        bytes.captured = UETD_MIN(bytes.captured, bytes.original);
    }
    return uetd_link_watch_frame(check->watch, frame->number, bytes);
}

bool uetd_link_check_frame(struct uetd_link_check *check, const struct uetd_seen *seen)
{
    check->latest = UETD_MAX(check->latest, seen->frame.time);
    bool only_time = check->watch && seen->is_uet && seen->frame.link_type != UETD_LINK_MPACKET &&
                     !counts_credits(check);
    return !only_time && watch_frame(check, seen);
}

void uetd_link_check_finish(struct uetd_link_check *check)
{
    if (check->watch)
        uetd_link_watch_time(check->watch, check->latest);
    check->latest = 0;
    uetd_link_watch_finish(check->watch);
    check->watch = NULL;
}
