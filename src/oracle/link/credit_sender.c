/* The port as a CBFC sender: what it spends, and what its CC_Updates say of that. */
#include "oracle/link/judge.h"

#include <inttypes.h>

void uetd_spending_open(struct uetd_link_oracle *oracle, uint32_t vcs)
{
    struct credit_sender_view *view = &oracle->spending;
    for (unsigned vc = 0; vc < UETD_VC_COUNT; vc++) {
        if (!UETD_IN(vc, vcs))
            continue;
        uint32_t before = view->vc[vc].consumed;
        view->vc[vc] = (struct spending_vc){
            .counted = true, .balanced = true, .reopened = true, .before_reopening = before};
    }
}

static bool is_lossless(const struct uetd_link_oracle *oracle, unsigned vc)
{
    return IS_KNOWN(oracle, TX_LOSSLESS) && UETD_IN(vc, SETTING_OF(oracle, TX_LOSSLESS));
}

static bool knows_prices(const struct uetd_link_oracle *oracle)
{
    return IS_KNOWN(oracle, CREDIT_SIZE) && IS_KNOWN(oracle, PACKET_OVERHEAD);
}

/* A CF_Update counts from the moment that it passes the tap. */
static void judge_limit(struct uetd_link_oracle *oracle, unsigned vc, uint32_t credits)
{
    const struct credit_sender_view *view = &oracle->spending;
    const struct uetd_link_settings *settings = &oracle->config.settings;
    bool by_port = IS_ON(oracle, TOTAL_CREDITS);
    unsigned limit = by_port ? UETD_SET_TOTAL_CREDITS : UETD_SET_VC_LIMIT + vc;
    if (oracle->config.sight != UETD_SIGHT_WORDS || !view->vc[vc].balanced ||
        !settings->known[limit])
        return;
    uint64_t in_use = 0;
    for (unsigned other = 0; other < UETD_VC_COUNT; other++)
        if (other == vc || (by_port && is_lossless(oracle, other) && view->vc[other].balanced))
            in_use += view->vc[other].in_use;
    UETD_REQUIRE(oracle, RULE_CBFC_010, in_use + credits <= (uint64_t)settings->value[limit],
                 "a frame of %u credits is sent on VC %u with %" PRIu64 " of the %s's %" PRId64
                 " in use",
                 credits, vc, in_use, by_port ? "port" : "VC", settings->value[limit]);
}

void uetd_spending_frame(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame,
                         const struct uetd_link_header *header)
{
    unsigned vc = uetd_oracle_vc(&oracle->config.settings, header);
    struct spending_vc *state = &oracle->spending.vc[vc];
    enum novelty novelty = oracle->sender.novelty;
    if (!is_lossless(oracle, vc))
        return;
    uint32_t credits = uetd_oracle_credits(frame->length, SETTING_OF(oracle, CREDIT_SIZE),
                                           SETTING_OF(oracle, PACKET_OVERHEAD));
    if (novelty == FRAME_REPLAYED) {
        state->replayed += credits;
        return;
    }
    if (novelty == FRAME_UNSURE || frame->broken || !knows_prices(oracle) ||
        oracle->line[UETD_TX].started < oracle->settled_at) {
        state->counted = state->balanced = false;
        return;
    }
    if (uetd_sender_is_numbering(oracle))
        UETD_REQUIRE(oracle, RULE_CBFC_032, novelty != FRAME_PLAIN,
                     "a frame of the lossless VC %u is not numbered", vc);
    judge_limit(oracle, vc, credits);
    state->consumed = (state->consumed + credits) & UETD_CC_MASK;
    state->in_use += credits;
}

void uetd_spending_cf_update(struct uetd_link_oracle *oracle, const struct uetd_ctlos *update)
{
    for (unsigned slot = 0; slot < 2; slot++) {
        struct spending_vc *state = &oracle->spending.vc[update->freed[slot].vc];
        uint32_t freed = (update->freed[slot].count - state->freed) & UETD_CF_MASK;
        state->freed = update->freed[slot].count;
        if (freed > state->in_use) /* the peer's mistake, and no rule says what comes of it */
            state->balanced = false;
        else
            state->in_use -= freed;
    }
}

/* The rule whose breach would give just this count. `net` is the error over all VCs. */
static enum uetd_rule_id explain(const struct uetd_link_oracle *oracle, unsigned vc, uint32_t count,
                                 uint32_t net)
{
    const struct spending_vc *state = &oracle->spending.vc[vc];
    uint32_t excess = (count - state->consumed) & UETD_CC_MASK;
    if (excess == (state->replayed & UETD_CC_MASK))
        return RULE_CBFC_030;
    if (state->reopened && excess == state->before_reopening)
        return RULE_CBFC_040;
    if (!(excess & UETD_CF_MASK))
        return RULE_CBFC_007;
    return net & UETD_CC_MASK ? RULE_CBFC_023 : RULE_CBFC_002;
}

static void judge_count(struct uetd_link_oracle *oracle, unsigned vc, uint32_t count, uint32_t net)
{
    struct spending_vc *state = &oracle->spending.vc[vc];
    if (oracle->config.sight == UETD_SIGHT_CAPTURED) {
        /* Frames that the capture lacks would raise the count; none lowers it. */
        if (state->counted && ((count - state->consumed) & UETD_CC_MASK) > UETD_CC_MASK / 2)
            UETD_REPORT_AS(oracle, RULE_CBFC_023, UETD_BREACH_UNPROVEN,
                           "CC_Update gives %u for VC %u, but the frames captured come to %u",
                           count, vc, state->consumed);
    } else if (state->counted && count != state->consumed) {
        UETD_REPORT(oracle, explain(oracle, vc, count, net),
                    "CC_Update gives %u for VC %u, but the frames before it come to %u", count, vc,
                    state->consumed);
        state->balanced = false;
    }
    if (state->counted) {
        occasion(oracle, RULE_CBFC_023);
        if (state->consumed)
            occasion(oracle, RULE_CBFC_002);
        if (state->consumed > UETD_CF_MASK)
            occasion(oracle, RULE_CBFC_007);
        if (state->replayed)
            occasion(oracle, RULE_CBFC_030);
        if (state->reopened)
            occasion(oracle, RULE_CBFC_040);
    }
    state->counted = knows_prices(oracle);
    state->consumed = count;
    state->replayed = 0;
    state->reopened = false;
}

static void judge_counts(struct uetd_link_oracle *oracle, const struct uetd_mac_control *update)
{
    unsigned first = uetd_cc_update_first_vc(update);
    uint32_t net = 0;
    for (unsigned i = 0; i < UETD_CC_UPDATE_VCS; i++)
        if (is_lossless(oracle, first + i))
            net += update->consumed[i] - oracle->spending.vc[first + i].consumed;
    for (unsigned i = 0; i < UETD_CC_UPDATE_VCS; i++) {
        if (is_lossless(oracle, first + i))
            judge_count(oracle, first + i, update->consumed[i], net);
        else
            UETD_REQUIRE(oracle, RULE_CBFC_021, !update->consumed[i],
                         "CC_Update gives %u for the best-effort VC %u", update->consumed[i],
                         first + i);
    }
}

static void judge_with_llr(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame)
{
    if (oracle->sender.broke_replay)
        UETD_REPORT(oracle, RULE_CBFC_033, "a new CC_Update is sent during a replay");
    if (!uetd_sender_is_numbering(oracle))
        return;
    if (oracle->sender.passes_ever)
        occasion(oracle, RULE_CBFC_033);
    UETD_REQUIRE(oracle, RULE_CBFC_031, frame->preamble.eligible,
                 "CC_Update is not numbered, although LLR is on");
}

void uetd_spending_cc_update(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame,
                             const struct uetd_mac_control *update)
{
    if (update->cid != SETTING_OF(oracle, CC_CID))
        return; /* another organisation's extension of MAC control */
    if (!UETD_REQUIRE(oracle, RULE_CBFC_020, uetd_is_cc_update(update, update->cid),
                      "CC_Update has type %u and is %zu bytes long", update->type,
                      frame->length + UETD_FCS_BYTES))
        return;
    oracle->spending.update_since[update->type - 1] = oracle->now;
    judge_with_llr(oracle, frame);
    if (oracle->sender.novelty == FRAME_UNSURE)
        return;
    uetd_negotiation_cc_update(oracle, update);
    if (IS_KNOWN(oracle, TX_LOSSLESS) && oracle->line[UETD_TX].started >= oracle->settled_at)
        judge_counts(oracle, update);
    if (IS_KNOWN(oracle, CC_MSG_TIMER) && oracle->config.sight != UETD_SIGHT_CAPTURED)
        occasion(oracle, RULE_CBFC_022);
}

void uetd_spending_deadlines(struct uetd_link_oracle *oracle)
{
    if (!IS_ON(oracle, TX_LOSSLESS) || !IS_KNOWN(oracle, CC_MSG_TIMER))
        return;
    uetd_ps period = (uetd_ps)SETTING_OF(oracle, CC_MSG_TIMER) * UETD_PS_PER_NS;
    bool held = oracle->config.sight == UETD_SIGHT_WORDS && !uetd_sender_is_free(oracle);
    for (unsigned half = 0; half < 2; half++) {
        uetd_ps *since = &oracle->spending.update_since[half];
        if (held || !(SETTING_OF(oracle, TX_LOSSLESS) >> half * UETD_CC_UPDATE_VCS & UINT16_MAX))
            *since = oracle->now;
        if (!overdue(oracle, UETD_MAX(*since, oracle->settled_at),
                     PERIODS_ALLOWED * period + line_time(oracle, UETD_LINK_MOST_FRAME)))
            continue;
        UETD_REPORT(oracle, RULE_CBFC_022,
                    "no CC_Update of type %u for more than twice cc_msg_timer (%" PRId64 " ns)",
                    half + 1, SETTING_OF(oracle, CC_MSG_TIMER));
        *since = UETD_NEVER;
    }
}
