/* Near-right packets in any mix: the oracle stays sound, and in a live run blames only the DUT. */
#include "base/random.h"
#include "codec/field.h"
#include "oracle/scene.h"

enum {
    SEEDS = 300,
    PACKETS = 200,
    PSNS = 24,
};

static struct uetd_packet invent(const struct scene *scene, struct uetd_random *random)
{
    uint32_t at = (uint32_t)uetd_random_below(random, PSNS);
    uint32_t some = (uint32_t)uetd_random_below(random, PSNS);
    struct uetd_packet packet;
    switch (uetd_random_below(random, 5)) {
    case 0:
        packet = scene_control(scene, at, some % (UETD_CTL_NEGOTIATION + 2));
        break;
    case 1:
        packet = some % 2 ? scene_read(scene, at, 1, some) : scene_data(scene, at, 1, some);
        break;
    default:
        packet = scene_write(scene, at / 2 * 2, (uint16_t)(at / 2), MTU + 1, at % 2);
    }
    if (uetd_random_chance(random, 0.5))
        packet = scene_established(scene, packet, UETD_MIN(at, some));
    if (uetd_random_chance(random, 0.4))
        return scene_ack(scene, &packet, some);
    return uetd_random_chance(random, 0.1) ? scene_nack(scene, &packet, some) : packet;
}

/* Sets one field from the PDS header on to a small, a large or any value. */
static void mutate(struct uetd_packet *packet, struct uetd_random *random)
{
    const struct uetd_field *chosen = NULL;
    struct uetd_field_walk walk = {.layer = UETD_LAYER_PDS};
    uint64_t count = 0;
    uetd_packet_plan(packet);
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));)
        if (!uetd_random_below(random, ++count))
            chosen = field;
    uint64_t value = uetd_random_next(random) >> uetd_random_below(random, 64);
    uetd_field_set(chosen, packet, (struct uetd_wide){0, value % 2 ? value / 2 : ~value / 2});
}

static void only_the_dut_is_blamed(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct uetd_random random = {seed};
        struct scene scene;
        unsigned dut = seed % 3; /* 0: a capture */
        bool from_tester[PACKETS + 1] = {false};
        if (dut)
            scene_live(&scene, UINT32_MAX - PSNS / 2, dut);
        else
            scene_capture(&scene, UINT32_MAX - PSNS / 2);
        for (size_t frame = 1; frame <= PACKETS; frame++) {
            struct uetd_packet packet = invent(&scene, &random);
            while (uetd_random_chance(&random, 0.2))
                mutate(&packet, &random);
            from_tester[frame] = dut && packet.ip.src.low != dut;
            scene_show(&scene, packet);
        }
        uetd_oracle_finish(scene.oracle);
        assert_int_equal(uetd_oracle_counts(scene.oracle).packets, PACKETS);
        assert_false(scene.ledger->out_of_memory);
        for (size_t i = 0; i < scene.ledger->findings.count; i++) {
            uint64_t frame = scene.ledger->findings.items[i].frame;
            assert_in_range(frame, 1, PACKETS);
            assert_false(from_tester[frame]);
        }
        uetd_oracle_overdue(scene.oracle, scene.now);
        uetd_oracle_free(scene.oracle);
        uetd_ledger_free(scene.ledger);
    }
}

UNIT_MAIN(cmocka_unit_test(only_the_dut_is_blamed))
