/*
 * Two link models on a cable that loses and corrupts frames and CtlOS, from seeds. The model must
 * keep its promises, and the oracle, watching one end, must find nothing against it.
 */
#include "oracle/link/link.h"
#include "base/cursor.h"
#include "base/random.h"
#include "refmodel/link/port.h"
#include "support/unit.h"

#include <inttypes.h>
#include <stdlib.h>

#define RATE UINT64_C(100000000000)

enum {
    WORD_TIME = 640,
    CABLE = 40,      /* words */
    ALLOWANCE = 200, /* ns */
    LOSSLESS = 1 << 3 | 1 << 5,
    CREDIT_SIZE = 32,
    OVERHEAD = 127,
    SERIAL_AT = 18,
    BACKLOG = 24,
};

struct plan {
    uint64_t seed;
    bool llr, cbfc, by_port, flushes, pauses, small_frames;
    double damage;
    uint64_t frames;     /* that each end offers */
    uint64_t watch_from; /* the word at which the oracle starts */
    struct uetd_options options;
};

struct end {
    struct link *link;
    struct uetd_link_model *port;
    struct uetd_word cable[CABLE];
    uint64_t offered[UETD_PRIORITIES], started[UETD_PRIORITIES], waiting;
    uint64_t expected[UETD_PRIORITIES], delivered, skipped; /* of the frames that it receives */
    uint32_t holding, held[UETD_PRIORITIES];
    uint64_t credits; /* of the frames that it received on VC 3 */
};

struct link {
    struct plan plan;
    struct uetd_random random;
    struct end ends[2];
    struct uetd_link_oracle *oracle; /* watches end 0 */
    struct uetd_ledger *ledger;
    uint64_t word;
    uint32_t limit;
    bool clean;
    struct uetd_link_event delivery;
    uint8_t delivered[UETD_LINK_MOST_FRAME];
};

static bool chance(struct link *link, double probability)
{
    return uetd_random_chance(&link->random, probability);
}

static uint64_t between(struct link *link, uint64_t least, uint64_t most)
{
    return least + uetd_random_below(&link->random, most - least + 1);
}

static unsigned priority_of(const uint8_t *bytes)
{
    return bytes[14] >> 5;
}

static void deliver(void *context, const struct uetd_link_frame *frame, bool bad)
{
    struct end *end = context;
    struct link *link = end->link;
    unsigned vc = priority_of(frame->bytes);
    uint64_t serial = uetd_load(frame->bytes + SERIAL_AT, 8);
    assert_true(serial >= end->expected[vc]); /* once, and in order */
    assert_int_equal(bad, link->plan.llr && serial % 97 == 96);
    end->skipped += serial - end->expected[vc];
    end->expected[vc] = serial + 1;
    end->delivered++;
    uint32_t credits = uetd_link_credits(frame->length, CREDIT_SIZE, OVERHEAD);
    end->credits += vc == 3 ? credits : 0;
    end->held[vc] += end->holding >> vc & 1 ? credits : 0;
    if (link->plan.cbfc) /* the buffer never overflows */
        assert_true((link->plan.by_port ? end->held[3] + end->held[5] : end->held[vc]) <=
                    link->limit);
    if (end == link->ends)
        link->delivery =
            (struct uetd_link_event){.kind = UETD_EVENT_DELIVER,
                                     .bytes = memcpy(link->delivered, frame->bytes, frame->length),
                                     .length = frame->length,
                                     .bad = bad};
}

/* End 0 is watched at its port, so what it sends is damaged further down the cable. */
static bool edit_ctlos(void *context, struct uetd_ctlos *ctlos)
{
    struct end *end = context;
    (void)ctlos;
    return end == end->link->ends || end->link->clean ||
           !chance(end->link, 4 * end->link->plan.damage);
}

static bool edit_frame(void *context, struct uetd_link_frame *frame)
{
    struct end *end = context;
    struct link *link = end->link;
    unsigned vc = priority_of(frame->bytes);
    if (frame->bytes[12] == 0x81 && uetd_load(frame->bytes + SERIAL_AT, 8) == end->started[vc]) {
        end->started[vc]++;
        end->waiting--;
    }
    return end == link->ends || link->clean || !chance(link, link->plan.damage);
}

static struct uetd_word damaged(struct link *link, struct uetd_word word)
{
    if (link->clean || !link->plan.damage)
        return word;
    if (!word.control && chance(link, link->plan.damage / 40))
        word.data ^= UINT64_C(1) << between(link, 0, 63);
    else if (uetd_word_starts(word, UETD_XMII_CTLOS) && chance(link, 4 * link->plan.damage))
        return UETD_WORD_ERROR;
    return word;
}

static void tell(struct link *link, struct uetd_link_event event)
{
    event.time = link->word * WORD_TIME;
    if (link->oracle)
        uetd_link_oracle_event(link->oracle, &event);
}

static void watch(struct link *link, bool from_reset)
{
    struct uetd_link_oracle_config config = {
        .setup = {RATE, ALLOWANCE * UETD_PS_PER_NS, from_reset, true, true},
        .start = link->word * WORD_TIME,
        .settings = *uetd_link_model_settings(link->ends[0].port)};
    if (!from_reset && link->plan.seed % 2)
        uetd_link_settings_init(&config.settings);
    assert_non_null(link->oracle = uetd_link_oracle_new(&config, link->ledger));
}

static void step(struct link *link)
{
    if (link->word && link->word == link->plan.watch_from)
        watch(link, false);
    size_t slot = link->word % CABLE;
    struct uetd_word sent[2];
    for (size_t i = 0; i < 2; i++)
        sent[i] = uetd_link_model_step(link->ends[i].port, link->word * WORD_TIME,
                                       link->ends[i].cable[slot]);
    tell(link, (struct uetd_link_event){
                   .direction = UETD_RX, .word = link->ends[0].cable[slot], .repeat = 1});
    tell(link, (struct uetd_link_event){.direction = UETD_TX, .word = sent[0], .repeat = 1});
    if (link->delivery.bytes)
        tell(link, link->delivery);
    link->delivery.bytes = NULL;
    for (size_t i = 0; i < 2; i++)
        link->ends[i].cable[slot] = damaged(link, sent[!i]);
    link->word++;
}

static void run_for(struct link *link, uint64_t words)
{
    while (words--)
        step(link);
}

static void set(struct link *link, unsigned setting, uint64_t value)
{
    for (size_t i = 0; i < 2; i++)
        assert_true(uetd_link_model_set(link->ends[i].port, setting, (int64_t)value));
    tell(link, (struct uetd_link_event){
                   .kind = UETD_EVENT_SET, .setting = setting, .value = (int64_t)value});
}

static void configure(struct link *link)
{
    const struct plan *plan = &link->plan;
    link->limit = (uint32_t)between(link, 320, 2000);
    set(link, UETD_SET_OUTSTANDING_SEQ_MAX, plan->small_frames ? 200 : between(link, 2, 40));
    set(link, UETD_SET_OUTSTANDING_DATA_MAX, between(link, 2000, 40000));
    set(link, UETD_SET_REPLAY_TIMER_MAX, between(link, plan->flushes ? 300 : 1500, 4000));
    set(link, UETD_SET_REPLAY_CT_MAX, plan->flushes ? between(link, 0, 3) : UETD_REPLAYS_UNLIMITED);
    set(link, UETD_SET_DATA_AGE_TIMER_MAX, plan->flushes ? between(link, 2000, 9000) : UETD_SECOND);
    set(link, UETD_SET_CTLOS_TARGET_SPACING, between(link, 400, chance(link, 0.2) ? 16384 : 3000));
    set(link, UETD_SET_RE_INIT_ON_DISCARD, 1);
    set(link, UETD_SET_INIT_BEHAVIOR, UETD_LLR_BLOCK);
    set(link, UETD_SET_FLUSH_BEHAVIOR, UETD_LLR_BLOCK);
    set(link, UETD_SET_CREDIT_SIZE, CREDIT_SIZE);
    set(link, UETD_SET_RX_CREDIT_SIZE, CREDIT_SIZE);
    set(link, UETD_SET_PACKET_OVERHEAD, OVERHEAD);
    set(link, UETD_SET_RX_PACKET_OVERHEAD, OVERHEAD);
    set(link, UETD_SET_CF_MIN_TIMER, between(link, 800, 3000));
    set(link, UETD_SET_CF_MAX_TIMER, 16 << 10);
    set(link, UETD_SET_CC_MSG_TIMER, between(link, 1000, 4000));
    set(link, UETD_SET_TOTAL_CREDITS, plan->by_port ? link->limit : 0);
    set(link, UETD_SET_VC_LIMIT + 3, link->limit);
    set(link, UETD_SET_VC_LIMIT + 5, link->limit);
    set(link, UETD_SET_PFC_ENABLE, plan->pauses ? LOSSLESS : 0);
    set(link, UETD_SET_RX_LOSSLESS, plan->cbfc ? LOSSLESS : 0);
    set(link, UETD_SET_TX_LOSSLESS, plan->cbfc ? LOSSLESS : 0);
    set(link, UETD_SET_LLR_MODE_LOCAL, plan->llr);
    run_for(link, 1000);
    set(link, UETD_SET_LLR_MODE_REMOTE, plan->llr);
    run_for(link, 1000);
}

static void offer(struct end *end, unsigned vc, size_t length)
{
    static uint8_t bytes[UETD_LINK_MOST_FRAME];
    uetd_link_header_encode(&(struct uetd_link_header){.tagged = true, .pcp = (uint8_t)vc}, bytes);
    uetd_store(bytes + SERIAL_AT, 8, end->offered[vc]);
    bool bad = end->link->plan.llr && end->offered[vc] % 97 == 96;
    assert_true(uetd_link_model_offer(end->port, bytes, length, bad ? UETD_OFFER_BAD : 0));
    end->offered[vc]++;
    end->waiting++;
}

static uint64_t total(const uint64_t *counts)
{
    return counts[1] + counts[3] + counts[5];
}

static void hold(struct end *end, uint32_t vcs)
{
    end->holding = vcs;
    memset(end->held, 0, sizeof end->held);
    uetd_link_model_hold(end->port, 0);
    uetd_link_model_hold(end->port, vcs);
}

static void act(struct link *link, struct end *end)
{
    const struct plan *plan = &link->plan;
    for (uint64_t burst = plan->small_frames ? BACKLOG : between(link, 0, 3);
         burst && end->waiting < BACKLOG && total(end->offered) < plan->frames; burst--)
        offer(end, plan->small_frames ? 3 : 1 + 2 * (unsigned)between(link, 0, 2),
              plan->small_frames ? 60 : between(link, 60, chance(link, 0.1) ? 9000 : 600));
    if (plan->small_frames || end == link->ends) /* the watched client takes each frame at once */
        return;
    if (chance(link, 0.02))
        hold(end, end->holding ? 0 : LOSSLESS);
    if (plan->pauses && chance(link, 0.01))
        uetd_link_model_request_pause(end->port, (uint8_t)between(link, 0, 255),
                                      (uint16_t)between(link, 0, 1500));
}

/* With nothing returned, each end can still fill the other's buffer to the last frame that fits. */
static void check_no_credit_leaked(struct link *link)
{
    uint32_t price = uetd_link_credits(60, CREDIT_SIZE, OVERHEAD);
    for (size_t i = 0; i < 2; i++) {
        hold(&link->ends[!i], LOSSLESS);
        for (uint32_t frames = link->limit / price + 3; frames; frames--)
            offer(&link->ends[i], 3, 60);
    }
    for (unsigned rounds = 0; rounds < 300 && (link->ends[0].held[3] + price <= link->limit ||
                                               link->ends[1].held[3] + price <= link->limit);
         rounds++)
        run_for(link, 3000);
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(link->ends[i].held[3], link->limit / price * price);
}

static void check_findings(struct link *link)
{
    const struct uetd_ledger *ledger = link->ledger;
    if (link->oracle)
        uetd_link_oracle_finish(link->oracle, link->word * WORD_TIME);
    uetd_link_oracle_free(link->oracle);
    link->oracle = NULL;
    if (ledger->findings.count)
        fail_msg("seed %" PRIu64 ": %s: %s", link->plan.seed,
                 uetd_rules[ledger->findings.items[0].rule].id, ledger->findings.items[0].message);
}

static void run_plan(struct plan plan, struct uetd_ledger *ledger, struct link *link)
{
    *link = (struct link){.plan = plan, .random = {plan.seed}, .ledger = ledger};
    for (struct end *end = link->ends; end < link->ends + 2; end++) {
        struct uetd_link_model_config config = {
            .rate = RATE, .options = plan.options, .hooks = {end, deliver, edit_ctlos, edit_frame}};
        end->link = link;
        assert_non_null(end->port = uetd_link_model_new(&config));
        for (size_t i = 0; i < CABLE; i++)
            end->cable[i] = UETD_WORD_IDLE;
    }
    if (!plan.watch_from)
        watch(link, true);
    configure(link);
    while (total(link->ends[0].started) + total(link->ends[1].started) < 2 * plan.frames) {
        if (link->word > 10000 * plan.frames)
            fail_msg("seed %" PRIu64 ": the link has stalled", plan.seed);
        act(link, &link->ends[0]);
        act(link, &link->ends[1]);
        run_for(link, 100);
    }
    link->clean = true;
    hold(&link->ends[1], 0);
    run_for(link, 30000);
    check_findings(link);
    for (size_t i = 0; i < 2; i++)
        if (!plan.damage || (plan.llr && !link->ends[!i].port->sender.flushes))
            assert_int_equal(link->ends[i].delivered, plan.frames);
    if (plan.cbfc && !plan.flushes)
        check_no_credit_leaked(link);
}

static void end_plan(struct link *link)
{
    for (size_t i = 0; i < 2; i++)
        uetd_link_model_free(link->ends[i].port);
}

static struct uetd_options some_variants(struct uetd_random *random)
{
    uint32_t bits = (uint32_t)uetd_random_next(random);
    return (struct uetd_options){.choices.link_pipeline = bits & 1 ? (bits >> 16) % 300 : 0,
                                 .choices.link_ctlos_between_frames = bits & 2,
                                 .choices.link_exact_byte_limit = bits & 4,
                                 .choices.link_nack_replays_are_free = bits & 8,
                                 .choices.link_nack_restarts_replay = bits & 16,
                                 .choices.link_replays_acked = bits & 32,
                                 .choices.link_nacks_bad_duplicate = bits & 64,
                                 .choices.link_init_ends_nack_sent = bits & 128,
                                 .choices.link_strict_priority = bits & 256,
                                 .choices.link_spare_slot_best_effort = bits & 512,
                                 .choices.link_cf_skips_recent = bits & 1024,
                                 .choices.link_surplus_first = bits & 2048};
}

/* LINK_SEEDS=N runs more of them. */
static void random_links(void **state)
{
    (void)state;
    static struct link link;
    const char *wanted = getenv("LINK_SEEDS");
    uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : 48, flushes = 0, skipped = 0;
    struct uetd_ledger *ledger = uetd_ledger_new();
    assert_non_null(ledger);
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct uetd_random random = {seed};
        uint64_t bits = uetd_random_next(&random);
        struct plan plan = {.seed = seed,
                            .llr = bits & 3,
                            .cbfc = bits & 12,
                            .by_port = bits & 16,
                            .flushes = bits & 3 && bits & 32,
                            .pauses = bits & 64,
                            .damage = (double)(bits >> 8 & 3) * 0.02,
                            .frames = 400,
                            .watch_from = bits >> 12 & 3 ? 0 : 3000 + (bits >> 16) % 9000,
                            .options = some_variants(&random)};
        /* If the NACK for a duplicate is lost, nothing but a flush ends the silence after it. */
        if (!plan.flushes)
            plan.options.choices.link_nacks_bad_duplicate = 0;
        run_plan(plan, ledger, &link);
        flushes += link.ends[0].port->sender.flushes;
        skipped += plan.llr ? link.ends[1].skipped : 0;
        end_plan(&link);
    }
    assert_true(flushes > 10 && skipped > 10);
    static const enum uetd_rule_id met[] = {
        RULE_LLR_032, RULE_LLR_033,  RULE_LLR_034,  RULE_LLR_041,  RULE_LLR_043, RULE_LLR_047,
        RULE_LLR_050, RULE_CBFC_010, RULE_CBFC_023, RULE_CBFC_030, RULE_PFC_003};
    for (size_t i = 0; i < UETD_COUNT(met); i++)
        assert_true(ledger->occasions[met[i]] > 10);
    uetd_ledger_free(ledger);
}

static void every_counter_wraps(void **state)
{
    (void)state;
    static struct link link;
    struct uetd_ledger *ledger = uetd_ledger_new();
    assert_non_null(ledger);
    run_plan((struct plan){.seed = 7,
                           .llr = true,
                           .cbfc = true,
                           .small_frames = true,
                           .damage = 0.0005,
                           .frames = UETD_LLR_SEQ_MASK + 2000},
             ledger, &link);
    assert_true(link.ends[1].credits > UETD_CC_MASK);
    assert_true(uetd_link_model_counters(link.ends[0].port)->value[UETD_COUNTER_TX_REPLAY] > 10);
    assert_true(ledger->occasions[RULE_LLR_004] > UETD_LLR_SEQ_MASK);
    end_plan(&link);
    uetd_ledger_free(ledger);
}

/* Two ports agree on everything by LLDP alone, and fall back once the peer's entry has aged out. */
static void negotiation(void **state)
{
    (void)state;
    struct uetd_link_model_config config = {.rate = RATE, .lldp_interval = UETD_NEVER / 2};
    struct uetd_link_model *ports[2];
    struct uetd_word words[2] = {UETD_WORD_IDLE, UETD_WORD_IDLE};
    uetd_ue_layout_practice(&config.layout);
    for (size_t i = 0; i < 2; i++) {
        assert_non_null(ports[i] = uetd_link_model_new(&config));
        assert_true(uetd_link_model_set(ports[i], UETD_SET_LLR_WANTED, 1) &&
                    uetd_link_model_set(ports[i], UETD_SET_CBFC_WANTED, 8 << i) &&
                    uetd_link_model_set(ports[i], UETD_SET_NEGOTIATE, 1) &&
                    uetd_link_model_set(ports[i], UETD_SET_LLDP, 1));
    }
    for (uetd_ps word = 0; word < 5000; word++)
        words[word % 2] =
            uetd_link_model_step(ports[word % 2], word * WORD_TIME, words[!(word % 2)]);
    const int64_t *settings = uetd_link_model_settings(ports[0])->value;
    assert_true(settings[UETD_SET_LLR_MODE_LOCAL] && settings[UETD_SET_LLR_MODE_REMOTE]);
    assert_int_equal(settings[UETD_SET_RX_LOSSLESS], 8);
    assert_int_equal(settings[UETD_SET_TX_LOSSLESS], 16);
    uetd_link_model_step(ports[0], 119 * UETD_SECOND * UETD_PS_PER_NS, UETD_WORD_IDLE);
    assert_true(settings[UETD_SET_LLR_MODE_REMOTE]);
    uetd_link_model_step(ports[0], 121 * UETD_SECOND * UETD_PS_PER_NS, UETD_WORD_IDLE);
    assert_false(settings[UETD_SET_LLR_MODE_LOCAL] || settings[UETD_SET_LLR_MODE_REMOTE] ||
                 settings[UETD_SET_RX_LOSSLESS] || settings[UETD_SET_TX_LOSSLESS]);
    for (size_t i = 0; i < 2; i++)
        uetd_link_model_free(ports[i]);
}

UNIT_MAIN(cmocka_unit_test(random_links), cmocka_unit_test(every_counter_wraps),
          cmocka_unit_test(negotiation))
