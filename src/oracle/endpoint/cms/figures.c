/* The oracle's measurements of load: over all flows, and for the busiest ones of a capture. */
#include "codec/address.h"
#include "oracle/endpoint/judge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum measure {
    PDCS,
    RESENDS,
    NACKS,
    /* From here on, a single flow has them too. */
    REQUESTS,
    SENT_BYTES,
    INFLIGHT_PEAK,
    RTT_MIN,
    RTT_MEAN,
    RTT_MAX,
    MARKS,
    TRIMS,
    REORDER_DEPTH,
    ENTROPIES,
    /* The rest are for tests. */
    INFLIGHT,
    TIMEOUTS,
    TFC_COST,
    CREDIT,
    ENTROPY_TOP,
};

static const char *const names[] = {
    "pdcs",      "resends",  "nacks",    "requests", "sent_bytes", "inflight_peak",
    "rtt_min",   "rtt_mean", "rtt_max",  "marks",    "trims",      "reorder_depth",
    "entropies", "inflight", "timeouts", "tfc_cost", "credit",     "entropy_top"};

const char *uetd_oracle_measure_name(size_t index)
{
    return index < UETD_COUNT(names) ? names[index] : NULL;
}

/* Counts add up. Of the others, the extreme of any one flow is kept. */
static void add(struct uetd_load_figures *sum, const struct uetd_load_figures *flow)
{
    if (flow->rtt_samples && (!sum->rtt_samples || flow->rtt_least < sum->rtt_least))
        sum->rtt_least = flow->rtt_least;
    sum->requests += flow->requests;
    sum->bytes += flow->bytes;
    sum->resends += flow->resends;
    sum->trims += flow->trims;
    sum->marked_requests += flow->marked_requests;
    sum->marked_acks += flow->marked_acks;
    sum->rtt_samples += flow->rtt_samples;
    sum->rtt_sum += flow->rtt_sum;
    sum->rtt_most = UETD_MAX(sum->rtt_most, flow->rtt_most);
    sum->inflight_peak = UETD_MAX(sum->inflight_peak, flow->inflight_peak);
    sum->reorder_depth = UETD_MAX(sum->reorder_depth, flow->reorder_depth);
    sum->entropies = UETD_MAX(sum->entropies, flow->entropies);
}

static void rank(struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS],
                 const struct uetd_flow_summary *flow)
{
    size_t place = UETD_BUSIEST_FLOWS;
    while (place > 0 && flow->figures.bytes > busiest[place - 1].figures.bytes)
        place--;
    if (place == UETD_BUSIEST_FLOWS)
        return;
    memmove(busiest + place + 1, busiest + place,
            (UETD_BUSIEST_FLOWS - place - 1) * sizeof *busiest);
    busiest[place] = *flow;
}

/* Takes a flow into a sum and a ranking. */
static void take(const struct uetd_flow_load *load, struct uetd_load_figures *sum,
                 struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS])
{
    struct uetd_flow_summary summary = {load->figures, load->source, load->id};
    if (!load->blamed)
        return;
    for (size_t i = 0; i < UETD_COUNT(load->entropies); i++)
        summary.figures.entropies += (uint32_t)__builtin_popcountll(load->entropies[i]);
    add(sum, &summary.figures);
    rank(busiest, &summary);
}

void uetd_load_forget(struct uetd_load *all, struct uetd_flow *flow)
{
    struct uetd_flow_load *load = flow->load;
    if (!load)
        return;
    flow->load = NULL;
    if (!all->finished)
        take(load, &all->ended, all->busiest);
    LIST_REMOVE(load, link);
    free(load);
}

/* Over the flows that have ended and those that have not. */
static struct uetd_load_figures sum_up(const struct uetd_load *all,
                                       struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS])
{
    struct uetd_load_figures sum = all->ended;
    memcpy(busiest, all->busiest, sizeof all->busiest);
    for (const struct uetd_flow_load *load = LIST_FIRST(&all->flows); load;
         load = LIST_NEXT(load, link))
        take(load, &sum, busiest);
    return sum;
}

void uetd_load_absorb(struct uetd_load *all, const struct uetd_load *other)
{
    struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS];
    struct uetd_load_figures sum = sum_up(other, busiest);
    add(&all->ended, &sum);
    for (size_t i = 0; i < UETD_BUSIEST_FLOWS; i++)
        rank(all->busiest, &busiest[i]);
    all->ipv6 |= other->ipv6;
}

static bool read_figure(const struct uetd_load_figures *figures, size_t measure, double *value)
{
    const uint64_t values[] = {
        [REQUESTS] = figures->requests,
        [SENT_BYTES] = figures->bytes,
        [INFLIGHT_PEAK] = figures->inflight_peak,
        [RTT_MIN] = figures->rtt_least,
        [RTT_MEAN] = figures->rtt_sum / UETD_MAX(figures->rtt_samples, 1),
        [RTT_MAX] = figures->rtt_most,
        /* Before the switch that marks, only the ACKs tell. */
        [MARKS] = UETD_MAX(figures->marked_requests, figures->marked_acks),
        [TRIMS] = figures->trims,
        [REORDER_DEPTH] = figures->reorder_depth,
        [ENTROPIES] = figures->entropies,
    };
    *value = (double)values[measure];
    return figures->requests && (measure < RTT_MIN || measure > RTT_MAX || figures->rtt_samples);
}

static bool measure_at(const struct uetd_oracle *oracle, size_t index, double *value)
{
    const struct uetd_load *all = &oracle->load;
    const uint64_t counts[] = {oracle->pdcs_opened, oracle->resends, oracle->nacks};
    struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS];
    if (index < REQUESTS) {
        *value = (double)counts[index];
        return true;
    }
    if (index >= INFLIGHT && !all->live)
        return false;
    struct uetd_load_figures sum = all->finished ? all->final : sum_up(all, busiest);
    if (index < INFLIGHT)
        return read_figure(&sum, index, value);
    const double values[] = {(double)all->window_used, (double)UETD_MAX(all->timeouts, 0),
                             (double)all->tfc_cost, (double)all->credit, all->entropy_top};
    *value = values[index - INFLIGHT];
    bool has_mode = all->device && all->device->cms.mode != UETD_CC_MODE_NONE;
    return has_mode || (index == ENTROPY_TOP && sum.requests);
}

bool uetd_oracle_measure(const struct uetd_oracle *oracle, const char *name, double *value)
{
    for (size_t i = 0; i < UETD_COUNT(names); i++)
        if (strcmp(names[i], name) == 0)
            return measure_at(oracle, i, value);
    return false;
}

static void report_flow(struct uetd_ledger *ledger, const struct uetd_flow_summary *flow, bool ipv6)
{
    char address[UETD_ADDRESS_TEXT];
    char name[sizeof ledger->measurements.items->name + UETD_ADDRESS_TEXT];
    int length = snprintf(name, sizeof name, "%s/%#x.", uetd_format_ip(flow->source, ipv6, address),
                          flow->id);
    for (size_t measure = REQUESTS; measure < INFLIGHT; measure++) {
        double value;
        snprintf(name + length, sizeof name - (size_t)length, "%s", names[measure]);
        if (read_figure(&flow->figures, measure, &value))
            uetd_ledger_measure(ledger, name, value);
    }
    snprintf(name + length, sizeof name - (size_t)length, "resends");
    uetd_ledger_measure(ledger, name, (double)flow->figures.resends);
}

void uetd_load_finish(struct uetd_oracle *oracle)
{
    struct uetd_load *all = &oracle->load;
    struct uetd_flow_summary busiest[UETD_BUSIEST_FLOWS];
    all->final = sum_up(all, busiest);
    all->finished = true;
    /* Last comes the busiest, so that it wins where a PDCID was used twice. */
    for (size_t i = UETD_BUSIEST_FLOWS; i-- > 0;)
        if (busiest[i].figures.requests && !all->live)
            report_flow(oracle->ledger, &busiest[i], all->ipv6);
    double value;
    for (size_t i = 0; i < UETD_COUNT(names); i++)
        if (measure_at(oracle, i, &value))
            uetd_ledger_measure(oracle->ledger, names[i], value);
}
