#include "check/switch.h"

#include "base/error.h"
#include "oracle/switch/pairs.h"

#include <inttypes.h>
#include <string.h>

/* Ingress packets that are read beyond the latest one that was paired. */
enum {
    READ_AHEAD = UETD_PAIRS_REMEMBERED / 2
};

struct side {
    char *path;
    struct uetd_traffic *traffic;
    struct uetd_seen *next; /* NULL at the end */
    bool unfinished;        /* a signal ended the reading */
};

static bool open_side(struct side *side, const struct uetd_traffic_config *how,
                      struct uetd_ledger *ledger, struct uetd_error *error)
{
    struct uetd_traffic_config config = *how;
    config.frames.paths = &side->path;
    config.frames.path_count = 1;
    side->traffic = uetd_traffic_open(&config, ledger, error);
    side->next = side->traffic ? uetd_traffic_next(side->traffic) : NULL;
    return side->traffic != NULL;
}

static bool close_side(struct side *side, struct uetd_error *error)
{
    struct uetd_traffic_totals totals = {0};
    bool sound = !side->traffic || uetd_traffic_close(side->traffic, &totals, error);
    side->unfinished = totals.frames.interrupted;
    return sound;
}

/* A mirror's wrapping is taken off. VXLAN stays on, since a switch acts on the outer header. */
static struct uetd_switch_packet sighting_of(const struct uetd_seen *seen)
{
    struct uetd_switch_packet sighting = {seen->frame.number, seen->frame.time,
                                          seen->frame.interface, seen->inner.bytes,
                                          seen->inner.kind == UETD_INNER_IP};
    if (UETD_IN(UETD_WRAPPER_VXLAN, seen->inner.wrappers) ||
        UETD_IN(UETD_WRAPPER_GENEVE, seen->inner.wrappers) ||
        UETD_IN(UETD_WRAPPER_IP, seen->inner.wrappers)) {
        sighting.bytes = seen->frame.bytes;
        sighting.bare_ip = false;
        if (seen->frame.link_type != UETD_LINK_ETHERNET)
            sighting.bytes = (struct uetd_bytes){seen->frame.bytes.data, 0, 0};
    }
    return sighting;
}

static void pair_up(struct uetd_pairs *pairs, struct side *in, struct side *out)
{
    while (out->next) {
        struct uetd_pairs_counts counts = uetd_pairs_counts(pairs);
        bool reads_ahead = in->next && counts.ingress < counts.newest_paired + READ_AHEAD;
        struct side *side = reads_ahead ? in : out;
        struct uetd_switch_packet sighting = sighting_of(side->next);
        if (reads_ahead)
            uetd_pairs_ingress(pairs, &sighting);
        else
            uetd_pairs_egress(pairs, &sighting);
        side->next = uetd_traffic_next(side->traffic);
    }
}

static struct uetd_pairs_config configure(const struct uetd_profile *profile, struct side *in)
{
    struct uetd_pairs_config config = {0};
    if (profile) {
        config.device = profile->device;
        config.settings = profile->fabric;
        config.declared = profile->is_switch;
    }
    while (in->next && !in->next->is_uet)
        in->next = uetd_traffic_next(in->traffic);
    const struct uetd_wire *wire = uetd_traffic_wire(in->traffic);
    config.device.udp_port = wire->udp_port ? wire->udp_port : UETD_UDP_PORT;
    config.device.ip_protocol = wire->ip_protocol ? wire->ip_protocol : UETD_PROTOCOL_EXPERIMENTAL;
    return config;
}

static void explain(struct uetd_ledger *ledger, const struct uetd_pairs_counts *counts)
{
    static const enum uetd_rule_id timed[] = {RULE_SW_003, RULE_SW_004, RULE_SW_005, RULE_SW_007};
    uetd_ledger_note(ledger,
                     "%" PRIu64 " of %" PRIu64 " egress packets were paired with an ingress "
                     "packet; %" PRIu64 " were marked and %" PRIu64 " trimmed",
                     counts->paired, counts->egress, counts->marked, counts->trimmed);
    for (size_t i = 0; i < UETD_COUNT(timed); i++)
        uetd_ledger_skip(ledger, timed[i], "two captures do not show what the queues held");
}

static bool judge(const struct uetd_check_config *config, struct side *in, struct side *out,
                  struct uetd_ledger *ledger, struct uetd_pairs_counts *counts,
                  struct uetd_error *error)
{
    struct uetd_pairs *pairs = NULL;
    struct uetd_error later;
    bool done = open_side(in, &config->traffic, ledger, error) &&
                open_side(out, &config->traffic, ledger, error);
    if (done) {
        struct uetd_pairs_config declared = configure(config->profile, in);
        done = (pairs = uetd_pairs_new(&declared, ledger)) || UETD_FAIL_MEMORY(error);
    }
    if (done) {
        pair_up(pairs, in, out);
        uetd_pairs_finish(pairs);
        *counts = uetd_pairs_counts(pairs);
        explain(ledger, counts);
    }
    uetd_pairs_free(pairs);
    done &= close_side(in, done ? error : &later);
    return close_side(out, done ? error : &later) && done;
}

static enum uetd_exit conclude(const struct uetd_check_config *config,
                               const struct uetd_ledger *ledger,
                               const struct uetd_pairs_counts *counts, bool whole,
                               struct uetd_error *error)
{
    struct uetd_error later;
    struct uetd_report *report = uetd_report_open(&config->report, error);
    if (!report)
        return UETD_EXIT_ERROR;
    uetd_report_count(report, "packets", counts->paired + counts->stubs);
    uetd_report_count(report, "messages", 0);
    bool added = uetd_report_add_rules(report, ledger, error);
    enum uetd_exit status = uetd_report_close(report, added && whole, added ? error : &later);
    if (added && whole && status == UETD_EXIT_UNDECIDED)
        uetd_error_set(error,
                       "none of the %" PRIu64 " UET packets that left is among the %" PRIu64
                       " that entered",
                       counts->egress, counts->ingress);
    return added ? status : UETD_EXIT_ERROR;
}

enum uetd_exit uetd_check_switch(const struct uetd_check_config *config, const char *ingress,
                                 const char *egress, struct uetd_error *error)
{
    struct side in = {.path = (char *)ingress};
    struct side out = {.path = (char *)egress};
    struct uetd_pairs_counts counts;
    struct uetd_ledger *ledger = uetd_ledger_new();
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (strcmp(ingress, egress) == 0)
        uetd_error_set(error, "--ingress and --egress are both %s", ingress);
    else if (!ledger)
        uetd_error_set(error, "out of memory");
    else if (judge(config, &in, &out, ledger, &counts, error))
        status = conclude(config, ledger, &counts, !in.unfinished && !out.unfinished, error);
    uetd_ledger_free(ledger);
    return status;
}
