#include "check/check.h"

#include "base/error.h"
#include "base/units.h"
#include "check/excerpt.h"
#include "check/fold.h"
#include "check/link.h"
#include "check/remarks.h"
#include "codec/address.h"
#include "oracle/layout/survey.h"
#include "oracle/roce/in_order.h"
#include "oracle/roce/roce.h"
#include "os/progress.h"

#include <inttypes.h>

enum {
    FRAMES_PER_PROGRESS = 1024
};

struct check {
    const struct uetd_check_config *config;
    struct uetd_ledger *ledger;
    struct uetd_report *report;
    struct uetd_traffic *traffic;
    struct uetd_excerpt *excerpt;     /* NULL without --out */
    struct uetd_oracle *oracle;       /* from the first UET packet on, when the wire is known */
    struct uetd_oracle_batch waiting; /* for the oracle */
    struct uetd_oracle_config judging;
    struct uetd_oracle_counts counts; /* of the oracles that have finished */
    struct uetd_roce_oracle *roce;
    struct uetd_link_check link;
    struct uetd_in_order habit;
    bool saw_dut;
    bool doubts_key;
    struct uetd_remarks remarks;
    struct uetd_fold fold;
    struct uetd_survey survey;
};

static void describe_device(struct check *check, const struct uetd_packet *first)
{
    const struct uetd_check_config *config = check->config;
    const struct uetd_profile *profile = config->profile;
    struct uetd_oracle_config *judging = &check->judging;
    struct uetd_device *device = &judging->device;
    *judging = (struct uetd_oracle_config){.declared = profile != NULL,
                                           .vantage = config->vantage,
                                           .grace = config->grace,
                                           .skew = config->traffic.frames.skew,
                                           .skew_assumed = config->skew_assumed};
    if (profile) {
        *device = profile->device;
        judging->mtu_known = uetd_profile_stated(profile, "pds.payload_mtu") != NULL;
        judging->has_dut = uetd_profile_stated(profile, "dut.ip") != NULL;
        judging->dut = profile->dut.ip;
    } else {
        uetd_device_defaults(device);
        device->has_dscp_map = false;
        device->ipv6 = first->ipv6;
    }
    if (config->payload_mtu) {
        device->payload_mtu = config->payload_mtu;
        judging->mtu_known = true;
    }
    const struct uetd_wire *wire = uetd_traffic_wire(check->traffic);
    device->native = first->native;
    device->udp_port = wire->udp_port ? wire->udp_port : device->udp_port;
    device->ip_protocol = wire->ip_protocol ? wire->ip_protocol : device->ip_protocol;
    device->protect = (enum uetd_protect)wire->protect;
    check->ledger->edition = device->edition;
}

_Static_assert((int)UETD_ORACLE_BATCH <= (int)UETD_TRAFFIC_KEPT, "a waiting packet must last");

static void judge_waiting(struct check *check)
{
    if (check->waiting.count)
        uetd_oracle_packets(check->oracle, &check->waiting);
    check->waiting.count = 0;
}

static void finish_oracle(struct check *check)
{
    if (!check->oracle)
        return;
    judge_waiting(check);
    if (check->fold.copies)
        uetd_oracle_copies_folded(check->oracle);
    uetd_oracle_finish(check->oracle);
    check->doubts_key |= uetd_oracle_doubts_key(check->oracle);
    struct uetd_oracle_counts counts = uetd_oracle_counts(check->oracle);
    check->counts.packets += counts.packets;
    check->counts.messages += counts.messages;
    uetd_oracle_free(check->oracle);
    check->oracle = NULL;
}

static void judge_uet(struct check *check, struct uetd_seen *seen)
{
    if (uetd_fold_is_copy(&check->fold, seen))
        return;
    uetd_remarks_uet(&check->remarks, seen);
    uetd_survey_packet(&check->survey, seen->frame.number, seen->inner.bytes, &seen->packet, true);
    if (!check->oracle) {
        describe_device(check, &seen->packet);
        check->oracle = uetd_oracle_new(&check->judging, check->ledger);
        check->ledger->out_of_memory |= !check->oracle;
    }
    if (check->config->assume_in_order)
        uetd_in_order_packet(&check->habit, &seen->packet);
    if (check->judging.has_dut && uetd_wide_equal(seen->packet.ip.src, check->judging.dut))
        check->saw_dut = true;
    if (!check->oracle)
        return;
    check->waiting.items[check->waiting.count++] =
        (struct uetd_oracle_item){seen->frame.number, seen->frame.time, &seen->packet};
    /* A packet can wait for further frames only if nothing needs its bytes or its findings now. */
    if (check->excerpt || seen->packet.protect == UETD_PROTECT_TSS) {
        judge_waiting(check);
    } else {
        seen->packet.payload = NULL;
        seen->packet.payload_captured = 0;
    }
}

static bool judge_roce(struct check *check, const struct uetd_seen *seen)
{
    const struct uetd_check_config *config = check->config;
    if (!check->roce) {
        struct uetd_roce_config roce = {config->vantage, config->traffic.frames.skew, config->fold};
        check->roce = uetd_roce_oracle_new(roce, check->ledger);
        check->ledger->out_of_memory |= !check->roce;
    }
    return check->roce && uetd_roce_oracle_packet(check->roce, seen->frame.number, seen->frame.time,
                                                  &seen->packet);
}

/* Every frame comes here. A protocol beside UET takes its own frames, and returns. */
static void judge_frame(struct check *check, struct uetd_seen *seen)
{
    if (uetd_link_check_frame(&check->link, seen))
        return;
    if (seen->is_uet) {
        judge_uet(check, seen);
        return;
    }
    if (judge_roce(check, seen))
        return;
    uetd_remarks_other(&check->remarks, seen);
}

/* The frames have ended, or the next one does not continue them. */
static void finish_judging(struct check *check)
{
    finish_oracle(check);
    uetd_link_check_finish(&check->link);
    if (check->roce)
        uetd_roce_oracle_finish(check->roce);
    uetd_roce_oracle_free(check->roce);
    check->roce = NULL;
}

static void judge_all(struct check *check)
{
    struct uetd_progress progress = {.stream = check->config->progress};
    const char *interface = check->config->traffic.frames.interface;
    if (interface)
        fprintf(stderr, "watching %s; Ctrl-C ends it\n", interface);
    uint64_t frames = 0;
    for (struct uetd_seen *seen; (seen = uetd_traffic_next(check->traffic));) {
        if (seen->afresh)
            finish_judging(check);
        judge_frame(check, seen);
        if (check->excerpt)
            uetd_excerpt_add(check->excerpt, seen);
        if (++frames % UETD_ORACLE_BATCH == 0)
            judge_waiting(check);
        if (check->ledger->out_of_memory)
            break;
        if (frames % FRAMES_PER_PROGRESS == 0 || interface)
            uetd_progress_show(&progress, frames, uetd_traffic_share(check->traffic));
    }
    finish_judging(check);
    uetd_progress_erase(&progress);
}

static void write_notes(struct check *check, const struct uetd_traffic_totals *totals)
{
    char text[UETD_ADDRESS_TEXT];
    if (check->judging.has_dut)
        uetd_ledger_note(check->ledger, "only the profile's device, %s, is judged",
                         uetd_format_ip(check->judging.dut, check->judging.device.ipv6, text));
    if (check->fold.copies)
        uetd_ledger_note(check->ledger,
                         "%" PRIu64 " duplicate frames were folded: each repeats a packet within "
                         "%s, as a mirror port does (--fold 0 keeps them)",
                         check->fold.copies, uetd_format_time(check->fold.window, text));
    if (check->config->assume_in_order)
        uetd_in_order_finish(&check->habit, check->ledger);
    uetd_remarks_write(&check->remarks, totals->others, check->ledger);
}

static bool judged_anything(const struct uetd_ledger *ledger)
{
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (ledger->occasions[rule] || uetd_ledger_breaches(ledger, rule))
            return true;
    return false;
}

static void explain_undecided(const struct check *check, const struct uetd_traffic_totals *totals,
                              struct uetd_error *error)
{
    if (totals->frames.interrupted)
        uetd_error_set(error, "interrupted after %" PRIu64 " frames", totals->frames.frames);
    else if (check->doubts_key)
        uetd_error_set(error, "the profile's keys opened no packet");
    else if (check->judging.has_dut && !check->saw_dut)
        uetd_error_set(error, "no UET packet comes from the profile's dut.ip");
    else if (check->link.traces && !judged_anything(check->ledger))
        uetd_error_set(error, "the port sends nothing in this trace that a rule speaks of");
    else if (!totals->uet && !judged_anything(check->ledger))
        uetd_error_set(error, "no UET found in %" PRIu64 " frames%s%s", totals->frames.frames,
                       *totals->others ? "; the busiest ports: " : "", totals->others);
}

/* What was judged before an error is still reported. */
static enum uetd_exit run(struct check *check, struct uetd_error *error)
{
    judge_all(check);
    struct uetd_error later;
    struct uetd_traffic_totals totals;
    bool sound = uetd_traffic_close(check->traffic, &totals, error);
    if (check->excerpt)
        sound &= uetd_excerpt_close(check->excerpt, sound ? error : &later);
    write_notes(check, &totals);
    uetd_report_count(check->report, "packets", check->counts.packets);
    uetd_report_count(check->report, "messages", check->counts.messages);
    uetd_report_count(check->report, "frames", totals.frames.frames + check->link.trace_frames);
    uetd_report_count(check->report, "folded", check->fold.copies);
    uetd_report_count(check->report, "dropped", totals.frames.dropped);
    uetd_report_survey(check->report, &check->survey);
    sound &= uetd_report_add_rules(check->report, check->ledger, sound ? error : &later);
    enum uetd_exit status = uetd_report_close(check->report, sound && !totals.frames.interrupted,
                                              sound ? error : &later);
    if (check->doubts_key && status == UETD_EXIT_OK)
        status = UETD_EXIT_UNDECIDED;
    if (sound && status == UETD_EXIT_UNDECIDED)
        explain_undecided(check, &totals, error);
    return sound ? status : UETD_EXIT_ERROR;
}

static enum uetd_exit open_and_run(struct check *check, struct uetd_error *error)
{
    const struct uetd_check_config *config = check->config;
    struct uetd_traffic_config traffic = config->traffic;
    traffic.frames.other_file = uetd_link_check_trace;
    traffic.frames.context = &check->link;
    check->link = (struct uetd_link_check){
        .profile = config->profile, .rate = config->link_rate, .ledger = check->ledger};
    check->traffic = uetd_traffic_open(&traffic, check->ledger, error);
    if (!check->traffic)
        return UETD_EXIT_ERROR;
    check->report = uetd_report_open(&config->report, error);
    if (!check->report) {
        struct uetd_error later;
        struct uetd_traffic_totals totals;
        (void)!uetd_traffic_close(check->traffic, &totals, &later);
        return UETD_EXIT_ERROR;
    }
    if (config->report.out) {
        check->excerpt = uetd_excerpt_new(check->report, check->ledger, config->report.overrides);
        check->ledger->out_of_memory |= !check->excerpt;
        uetd_ledger_want_plot(check->ledger);
    }
    check->fold.window = config->fold;
    return run(check, error);
}

enum uetd_exit uetd_check(const struct uetd_check_config *config, struct uetd_error *error)
{
    struct check check = {.config = config, .ledger = uetd_ledger_new()};
    if (!check.ledger) {
        (void)UETD_FAIL_MEMORY(error);
        return UETD_EXIT_ERROR;
    }
    enum uetd_exit status = open_and_run(&check, error);
    uetd_in_order_free(&check.habit);
    uetd_ledger_free(check.ledger);
    return status;
}
