/* Sorts RoCE packets into streams, and hands each to the checks for its kind. */
#include "oracle/roce/state.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    STREAM_LIMIT = 1 << 16
};

static void record(void *context, enum uetd_rule_id rule, enum uetd_breach breach, const char *text)
{
    const struct uetd_roce_oracle *oracle = context;
    const struct uetd_roce *roce = &oracle->roce;
    if (UETD_IN(UETD_ROCE_BTH, roce->headers))
        uetd_ledger_breach(oracle->ledger, rule, breach, oracle->frame, "to QP %u, PSN %u: %s",
                           roce->bth.destqp, roce->bth.psn, text);
    else
        uetd_ledger_breach(oracle->ledger, rule, breach, oracle->frame, "%s", text);
}

struct uetd_roce_oracle *uetd_roce_oracle_new(struct uetd_roce_config config,
                                              struct uetd_ledger *ledger)
{
    struct uetd_roce_oracle *oracle = calloc(1, sizeof *oracle);
    if (!oracle)
        return NULL;
    oracle->config = config;
    oracle->ledger = ledger;
    oracle->reporter = (struct uetd_reporter){ledger->occasions, record, oracle};
    oracle->figures.least_cnp_interval = UETD_NEVER;
    return oracle;
}

void uetd_roce_oracle_free(struct uetd_roce_oracle *oracle)
{
    if (!oracle)
        return;
    uetd_table_free_with_values(&oracle->paths);
    uetd_table_free_with_values(&oracle->streams);
    free(oracle);
}

/* A zeroed item is added if there is none. */
static void *item_of(struct uetd_roce_oracle *oracle, struct uetd_table *table,
                     struct uetd_wide key, size_t size)
{
    if (table->count >= STREAM_LIMIT && !uetd_table_get(table, key)) {
        uetd_ledger_note(oracle->ledger, "RoCE: order is followed on the first %d QPs only",
                         STREAM_LIMIT);
        return NULL;
    }
    void *item = uetd_table_obtain(table, key, size);
    oracle->ledger->out_of_memory |= !item;
    return item;
}

static struct path *path_of(struct uetd_roce_oracle *oracle, struct uetd_wide from,
                            struct uetd_wide to)
{
    struct uetd_wide key = {uetd_mix(from.high) ^ from.low, uetd_mix(to.high) ^ to.low};
    return item_of(oracle, &oracle->paths, key, sizeof(struct path));
}

static struct stream *stream_of(struct uetd_roce_oracle *oracle)
{
    const struct uetd_roce *roce = &oracle->roce;
    struct path *path = path_of(oracle, roce->ip.src, roce->ip.dst);
    if (path && !path->reverse)
        path->reverse = path_of(oracle, roce->ip.dst, roce->ip.src);
    if (!path || !path->reverse)
        return NULL;
    struct uetd_wide key = {(uintptr_t)path, roce->bth.destqp};
    struct stream *stream = item_of(oracle, &oracle->streams, key, sizeof *stream);
    if (stream && !stream->path) {
        stream->path = path;
        stream->qp = roce->bth.destqp;
        stream->sibling = path->streams;
        path->streams = stream;
    }
    return stream;
}

static void place_tap(const struct uetd_roce_oracle *oracle, struct path *path)
{
    if (!path->has_requests && !path->reverse->has_requests) {
        path->from_tap = oracle->config.vantage == UETD_VANTAGE_INITIATOR;
        path->reverse->from_tap = oracle->config.vantage == UETD_VANTAGE_TARGET;
    }
    path->has_requests = true;
}

static void follow(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    enum uetd_roce_operation operation = oracle->opcode->operation;
    if (operation == UETD_ROCE_CNP) {
        uetd_roce_cnp(oracle, stream);
        return;
    }
    uetd_roce_data(oracle, stream);
    /* A UD QP hears from many QPs, each with a PSN and a port of its own. */
    if (operation == UETD_ROCE_UNKNOWN || uetd_roce_service(&oracle->roce) == UETD_ROCE_UD)
        return;
    if (operation <= UETD_ROCE_ATOMIC) {
        place_tap(oracle, stream->path);
        uetd_roce_request(oracle, stream);
    } else {
        uetd_roce_response(oracle, stream);
    }
    uetd_roce_check_port(oracle, stream);
}

static uint64_t hash_of(const struct uetd_roce *roce)
{
    uint64_t hash = uetd_mix((uint64_t)roce->icrc << 32 | roce->bth.psn << 8 | roce->bth.opcode);
    return uetd_mix(hash ^ roce->ip.dst.low) ^ roce->bth.destqp << 8 ^ roce->aeth.syndrome;
}

/* A resend has the same bytes as a copy, but comes after a NAK, a go-back or a long time. */
static bool is_copy(const struct uetd_roce_oracle *oracle, uint64_t hash)
{
    const struct print *print = &oracle->prints[hash % PRINTS];
    uetd_time apart = UETD_MAX(print->time, oracle->time) - UETD_MIN(print->time, oracle->time);
    /* CNPs have no PSN, so two equal ones are two unless other packets come in pairs. */
    return print->hash == hash && print->turns == oracle->figures.turns &&
           apart < oracle->config.fold &&
           (oracle->opcode->operation != UETD_ROCE_CNP || oracle->figures.copies);
}

bool uetd_roce_oracle_packet(struct uetd_roce_oracle *oracle, uint64_t frame, uetd_time time,
                             const struct uetd_packet *packet)
{
    oracle->frame = frame;
    oracle->time = time;
    if (!uetd_roce_decode(packet, &oracle->roce)) {
        uetd_roce_trap_icmp(oracle, packet);
        return false;
    }
    oracle->opcode = uetd_roce_opcode(oracle->roce.bth.opcode);
    uint64_t hash = hash_of(&oracle->roce);
    bool has_bth = UETD_IN(UETD_ROCE_BTH, oracle->roce.headers);
    if (has_bth && is_copy(oracle, hash)) {
        oracle->figures.copies++;
        return true;
    }
    oracle->figures.packets++;
    bool sound = uetd_roce_check_format(oracle);
    struct stream *stream = has_bth ? stream_of(oracle) : NULL;
    if (stream && sound)
        follow(oracle, stream);
    else if (stream)
        stream->flow.damaged = true;
    oracle->prints[hash % PRINTS] = (struct print){hash, time, oracle->figures.turns};
    return true;
}

static void explain_skips(struct uetd_roce_oracle *oracle)
{
    static const enum uetd_rule_id two_way[] = {RULE_ROCE_020, RULE_ROCE_021, RULE_ROCE_022,
                                                RULE_ROCE_023, RULE_ROCE_025, RULE_ROCE_026,
                                                RULE_ROCE_027, RULE_ROCE_028};
    if (oracle->config.vantage == UETD_VANTAGE_UNKNOWN) {
        uetd_ledger_skip(oracle->ledger, RULE_ROCE_010,
                         "a gap is the sender's only if seen at its port: give --vantage");
        uetd_ledger_skip(oracle->ledger, RULE_ROCE_024,
                         "a missing ACK shows only at the responder's port: give --vantage");
    }
    for (size_t i = 0; i < UETD_COUNT(two_way) && oracle->figures.unpaired; i++)
        if (!oracle->ledger->occasions[two_way[i]])
            uetd_ledger_skip(oracle->ledger, two_way[i],
                             "responses could not be paired with the requests of one QP");
}

void uetd_roce_oracle_finish(struct uetd_roce_oracle *oracle)
{
    const struct figures *figures = &oracle->figures;
    if (!figures->packets)
        return;
    size_t position = 0;
    for (struct stream *stream; (stream = uetd_table_next(&oracle->streams, &position));)
        uetd_roce_end_flow(oracle, stream);
    explain_skips(oracle);
    uetd_ledger_note(oracle->ledger,
                     "%" PRIu64 " RoCE packets were judged, and %" PRIu64 " copies folded",
                     figures->packets, figures->copies);
    uetd_ledger_measure(oracle->ledger, "roce.packets", (double)figures->packets);
    uetd_ledger_measure(oracle->ledger, "roce.gaps", (double)figures->gaps);
    uetd_ledger_measure(oracle->ledger, "roce.resent_packets", (double)figures->resent_packets);
    uetd_ledger_measure(oracle->ledger, "roce.resent_bytes", (double)figures->resent_bytes);
    uetd_ledger_measure(oracle->ledger, "roce.naks", (double)figures->naks);
    uetd_ledger_measure(oracle->ledger, "roce.rnr_naks", (double)figures->rnrs);
    uetd_ledger_measure(oracle->ledger, "roce.unpaired_responses", (double)figures->unpaired);
    uetd_ledger_measure(oracle->ledger, "roce.mtu_traps", (double)figures->mtu_traps);
    uetd_roce_measure_congestion(oracle);
}
