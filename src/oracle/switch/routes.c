/* Which way the packets of one address pair and entropy value leave. */
#include "oracle/switch/state.h"

#include <inttypes.h>

enum {
    FLOW_LIMIT = 1 << 20
};

/* Where a flow's latest whole packet went. */
struct route {
    unsigned port;
    uint64_t next_hop;
    uint64_t frame;
};

static struct route *add_route(struct uetd_pairs *pairs, struct uetd_wide flow)
{
    if (pairs->flows.count == FLOW_LIMIT) {
        uetd_ledger_note(pairs->ledger, "only the routes of the first %d flows were judged",
                         FLOW_LIMIT);
        return NULL;
    }
    struct route *route = uetd_table_obtain(&pairs->flows, flow, sizeof *route);
    pairs->ledger->out_of_memory |= !route;
    return route;
}

static void expect_same_way(struct uetd_pairs *pairs, const struct uetd_pair *pair,
                            enum uetd_rule_id rule, const struct route *route)
{
    unsigned port = pair->sighting->port;
    UETD_REQUIRE(pairs, rule, route->port == port && route->next_hop == pair->out->next_hop,
                 "entropy value %u left by port %u to %012" PRIx64 ", but by port %u to %012" PRIx64
                 " in frame %" PRIu64,
                 pair->out->entropy, port, pair->out->next_hop, route->port, route->next_hop,
                 route->frame);
}

/* SW-018 */
static void check_trimmed(struct uetd_pairs *pairs, const struct uetd_pair *pair,
                          const struct route *route)
{
    const struct uetd_pairs_config *config = &pairs->config;
    bool returned = config->live && pair->sighting->port == pair->in->port;
    if (!returned && route && config->declared &&
        config->settings.balancing != UETD_BALANCING_SPRAY)
        expect_same_way(pairs, pair, RULE_SW_018, route);
    else if (config->live)
        UETD_REQUIRE(pairs, RULE_SW_018, !returned, "the trimmed packet came back out of port %u",
                     pair->in->port);
}

/* SW-020, SW-021 */
static void check_whole(struct uetd_pairs *pairs, const struct uetd_pair *pair,
                        const struct route *route)
{
    const struct uetd_switch_settings *settings = &pairs->config.settings;
    if (pairs->config.live && !uetd_wide_equal(pair->out->ip.dst, settings->multipath_ip))
        return;
    if (settings->balancing == UETD_BALANCING_ECMP)
        expect_same_way(pairs, pair, RULE_SW_020, route);
    else if (!pairs->config.live)
        uetd_ledger_skip(pairs->ledger, RULE_SW_020, "needs a profile that declares ECMP");
    if (settings->path_aware)
        expect_same_way(pairs, pair, RULE_SW_021, route);
}

void uetd_pair_judge_route(struct uetd_pairs *pairs, const struct uetd_pair *pair, bool trimmed)
{
    struct uetd_wide flow = uetd_view_flow(pair->out);
    /* A switch may hash its ingress port too. */
    flow.high += pair->in->port;
    struct route *route = uetd_table_get(&pairs->flows, flow);
    if (trimmed) {
        check_trimmed(pairs, pair, route);
        return;
    }
    if (route)
        check_whole(pairs, pair, route);
    else
        route = add_route(pairs, flow);
    if (route)
        *route = (struct route){pair->sighting->port, pair->out->next_hop, pair->sighting->frame};
}
