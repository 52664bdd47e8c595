/* Correct go-back-N endpoints on a lossy network draw no finding, wherever the tap is. */
#include "base/random.h"
#include "codec/roce.h"
#include "oracle/roce/roce.h"
#include "support/unit.h"

enum {
    PMTU = 256,
    MESSAGE = 3, /* packets */
    PACKETS = 150,
    WINDOW = 8,
    TIMEOUT = 60, /* ticks, of 100 us */
    PATH = 6,     /* ticks from end to end */
    PSN_MASK = 0xffffff,
};

/* PSNs count from the first; an index of -1 is no packet. */
struct flying {
    int index;
    uint8_t syndrome;
    uint32_t msn;
};

struct world {
    struct uetd_random random;
    struct uetd_roce_oracle *oracle;
    uint64_t frames, tick;
    uint32_t first_psn;
    unsigned tap; /* ticks from the requester */
    struct flying forward[PATH + 1], back[PATH + 1];
    int next, acked, idle, expected;
    bool naked;
};

static void show(struct world *world, struct flying packet, bool request)
{
    static const uint8_t writes[MESSAGE] = {0x06, 0x07, 0x08};
    if (packet.index < 0)
        return;
    struct uetd_roce roce = {.ip = {.version = 4, .df = 1, .protocol = UETD_PROTOCOL_UDP},
                             .udp.dport = UETD_ROCE_PORT,
                             .bth = {.opcode = request ? writes[packet.index % MESSAGE] : 0x11,
                                     .destqp = request ? 5 : 6,
                                     .ackreq = request && packet.index % MESSAGE == MESSAGE - 1,
                                     .psn = (world->first_psn + (uint32_t)packet.index) & PSN_MASK},
                             .reth.length = MESSAGE * PMTU,
                             .aeth = {packet.msn, packet.syndrome},
                             .payload_size = request ? PMTU : 0};
    roce.ip.src.low = request ? 1 : 2;
    roce.ip.dst.low = request ? 2 : 1;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_roce_encode(&roce, frame, sizeof frame);
    struct uetd_packet decoded;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &decoded);
    assert_true(uetd_roce_oracle_packet(world->oracle, ++world->frames, world->tick * 100 * UETD_US,
                                        &decoded));
}

static struct flying respond(struct world *world, int index)
{
    struct flying none = {.index = -1};
    if (index < 0 || (index > world->expected && world->naked))
        return none;
    if (index > world->expected) {
        world->naked = true;
        return (struct flying){world->expected, UETD_ROCE_NAK_SEQUENCE,
                               (uint32_t)world->expected / MESSAGE};
    }
    if (index == world->expected) {
        world->naked = false;
        if (++world->expected % MESSAGE)
            return none;
    }
    return (struct flying){world->expected - 1, 0, (uint32_t)world->expected / MESSAGE};
}

static struct flying request(struct world *world, struct flying response)
{
    if (response.index >= 0) {
        world->idle = 0;
        world->acked = response.index + !response.syndrome;
        if (response.syndrome || world->next < world->acked)
            world->next = world->acked;
    } else if (++world->idle == TIMEOUT) {
        world->idle = 0;
        world->next = world->acked;
    }
    bool may_send = world->next < PACKETS && world->next < world->acked + WINDOW;
    return (struct flying){.index = may_send ? world->next++ : -1};
}

static void step(struct world *world)
{
    for (unsigned hop = PATH; hop > 0; hop--) {
        world->forward[hop] = world->forward[hop - 1];
        world->back[PATH - hop] = world->back[PATH - hop + 1];
        if (uetd_random_chance(&world->random, 0.01))
            world->forward[hop].index = -1;
        if (uetd_random_chance(&world->random, 0.01))
            world->back[PATH - hop].index = -1;
    }
    world->back[PATH] = respond(world, world->forward[PATH].index);
    world->forward[0] = request(world, world->back[0]);
    if (world->tap)
        show(world, world->forward[world->tap], true);
    show(world, world->back[world->tap], false);
    if (!world->tap)
        show(world, world->forward[0], true);
    world->tick++;
}

static void correct_endpoints_draw_no_finding(void **state)
{
    (void)state;
    struct uetd_ledger *ledger = uetd_ledger_new();
    for (uint64_t seed = 0; seed < 700 && !ledger->findings.count; seed++) {
        struct world world = {
            .random = {seed}, .first_psn = PSN_MASK - 40, .tap = seed % (PATH + 1)};
        struct uetd_roce_config config = {.vantage = world.tap == 0      ? UETD_VANTAGE_INITIATOR
                                                     : world.tap == PATH ? UETD_VANTAGE_TARGET
                                                                         : UETD_VANTAGE_UNKNOWN};
        world.oracle = uetd_roce_oracle_new(config, ledger);
        for (unsigned hop = 0; hop <= PATH; hop++)
            world.forward[hop].index = world.back[hop].index = -1;
        while (world.acked < PACKETS)
            step(&world);
        uetd_roce_oracle_finish(world.oracle);
        uetd_roce_oracle_free(world.oracle);
        if (ledger->findings.count)
            print_message("# seed %u: %s\n", (unsigned)seed, ledger->findings.items[0].message);
    }
    assert_int_equal(ledger->findings.count, 0);
    static const enum uetd_rule_id tried[] = {RULE_ROCE_010, RULE_ROCE_020, RULE_ROCE_021,
                                              RULE_ROCE_023, RULE_ROCE_024, RULE_ROCE_025};
    for (size_t i = 0; i < UETD_COUNT(tried); i++)
        assert_true(ledger->occasions[tried[i]] > 100);
    uetd_ledger_free(ledger);
}

UNIT_MAIN(cmocka_unit_test(correct_endpoints_draw_no_finding))
