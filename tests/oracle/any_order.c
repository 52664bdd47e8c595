/* Right traffic passes however the network and the capture treat it; a fault shows in any order. */
#include "base/random.h"
#include "oracle/scene.h"

enum {
    SEEDS = 400,
    ROUNDS = 6,
    MESSAGES = 3, /* in flight at once; every round uses their ids again */
    MAX_PACKETS = MESSAGES * 4,
};

struct round {
    struct uetd_packet packets[MAX_PACKETS];
    uint32_t count;
};

static void build(struct round *round, const struct scene *scene, struct uetd_random *random,
                  uint32_t first)
{
    static const uint32_t lengths[] = {0, 1, MTU - 1, MTU, MTU + 1, 3 * MTU, 3 * MTU + 9};
    round->count = 0;
    for (unsigned id = 1; id <= MESSAGES; id++) {
        uint32_t length = lengths[uetd_random_below(random, UETD_COUNT(lengths))];
        uint32_t at = first + round->count;
        for (uint32_t i = 0; !i || i * MTU < length; i++) {
            struct uetd_packet packet = scene_write(scene, at, (uint16_t)id, length, i);
            round->packets[round->count++] =
                first ? scene_established(scene, packet, first) : packet;
        }
    }
}

static void shuffle(struct round *round, struct uetd_random *random)
{
    for (uint32_t i = round->count; i > 1; i--) {
        struct uetd_packet *other = &round->packets[uetd_random_below(random, i)];
        struct uetd_packet last = round->packets[i - 1];
        round->packets[i - 1] = *other;
        *other = last;
    }
}

static void capture(struct scene *scene, struct uetd_random *random, double loss,
                    struct uetd_packet packet)
{
    if (!uetd_random_chance(random, loss))
        scene_show(scene, packet);
}

/* The target answers each arrival; a skewed tap may show the answer first. */
static void play(struct scene *scene, struct uetd_random *random, const struct round *round,
                 uint32_t first, double loss, double skew)
{
    uint32_t arrived = 0;
    for (uint32_t i = 0; i < round->count; i++) {
        struct uetd_packet packet = round->packets[i];
        arrived |= 1U << (packet.pds.psn - scene->start - first);
        uint32_t done = (uint32_t)__builtin_ctz(~arrived);
        for (int copy = 0; !copy || uetd_random_chance(random, 0.2); copy++) {
            packet.pds.flags.retx = copy && uetd_random_chance(random, 0.5);
            struct uetd_packet ack = scene_ack(scene, &packet, first + done);
            ack.pds.sack_psn_offset = 1;
            ack.pds.sack_bitmap = arrived >> done;
            bool early = uetd_random_chance(random, skew);
            capture(scene, random, loss, early ? ack : packet);
            capture(scene, random, loss, early ? packet : ack);
        }
    }
}

static void right_traffic_passes(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct uetd_random random = {seed};
        struct scene scene;
        struct round round;
        double loss = seed % 2 ? 0.25 : 0;
        scene_capture(&scene, UINT32_MAX - (uint32_t)uetd_random_below(&random, 40));
        for (uint32_t i = 0, first = 0; i < ROUNDS; i++, first += round.count) {
            build(&round, &scene, &random, first);
            shuffle(&round, &random);
            play(&scene, &random, &round, first, loss, seed % 3 ? 0 : 0.3);
        }
        if (seed % 2 == 0)
            assert_int_equal(uetd_oracle_counts(scene.oracle).messages, ROUNDS * MESSAGES);
        scene_expect(&scene, "");
    }
}

static void a_changed_field_is_found_in_any_order(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct uetd_random random = {seed};
        struct scene scene;
        struct round round;
        scene_capture(&scene, UINT32_MAX - 2);
        build(&round, &scene, &random, 0);
        struct uetd_ses *ses = &round.packets[uetd_random_below(&random, round.count)].ses;
        bool visible = !(ses->som && ses->eom);
        ses->buffer_offset = 1;
        shuffle(&round, &random);
        play(&scene, &random, &round, 0, 0, 0);
        assert_int_equal(scene.ledger->findings.count, visible);
        assert_int_equal(uetd_ledger_breaches(scene.ledger, RULE_SES_014), visible);
        uetd_oracle_free(scene.oracle);
        uetd_ledger_free(scene.ledger);
    }
}

UNIT_MAIN(cmocka_unit_test(right_traffic_passes),
          cmocka_unit_test(a_changed_field_is_found_in_any_order))
