/* NSCC against the worked values of the specification's example: 100 Gb/s, 12 us, trimming. */
#include "support/unit.h"

#include "refmodel/cms/nscc.h"

#include <uetdrill/wire.h>

enum {
    MTU = 4204,
    RTT = 12000,
    START = 1000000,
};

static const struct uetd_options plain;
static struct uetd_nscc_parameters parameters;

static struct uetd_nscc example(enum uetd_cc_mode mode, double window)
{
    struct uetd_cms_settings settings;
    struct uetd_nscc nscc;
    uetd_cms_defaults(&settings);
    settings.mode = mode;
    uetd_nscc_derive(&settings, MTU, &parameters);
    uetd_nscc_init(&nscc, &parameters, &plain, START);
    nscc.window = window;
    return nscc;
}

static void acknowledge(struct uetd_nscc *nscc, uetd_time after, uint32_t bytes, bool marked,
                        uetd_time delay)
{
    struct uetd_nscc_ack ack = {.bytes = bytes, .marked = marked, .rtt = RTT + delay};
    uetd_nscc_ack(nscc, START + after, &ack);
}

static void derives_the_parameters(void **state)
{
    (void)state;
    example(UETD_CC_MODE_NSCC, 0);
    assert_float_equal(parameters.max_window, 225000, 0.5);
    assert_float_equal(parameters.target_qdelay, 9000, 0.5);
    assert_float_equal(parameters.alpha * 1000, 1401.3, 0.05);
    assert_float_equal(parameters.fi, 21020, 0.5);
    assert_float_equal(parameters.eta, 630.6, 0.05);
    assert_float_equal(parameters.fi_scale, 0.25, 0.001);
}

static void first_window_is_53_packets_with_ar_on_the_last(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 225000);
    for (int sent = 1; sent <= 53; sent++) {
        assert_true(uetd_nscc_may_send(&nscc));
        uetd_nscc_sent(&nscc, MTU);
        assert_int_equal(uetd_nscc_wants_ack(&nscc, 16384), sent == 53);
    }
    assert_false(uetd_nscc_may_send(&nscc));
}

static double window_after_mark(uetd_time mean_delay, uetd_time delay)
{
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 100000);
    nscc.mean_delay = (double)mean_delay;
    nscc.adjusted_at = START + 2 * RTT;
    acknowledge(&nscc, 2 * RTT, MTU, true, delay);
    return nscc.window;
}

static void decreases_by_the_mean_delay(void **state)
{
    (void)state;
    assert_float_equal(window_after_mark(18000, 18000), 60000, 1);
    assert_float_equal(window_after_mark(24000, 24000), 50000, 1);
    assert_float_equal(window_after_mark(90000, 90000), 50000, 1);
    assert_float_equal(window_after_mark(18000, 3000), 100000, 1);
}

static void increases_proportionally_or_fairly(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 100000);
    acknowledge(&nscc, 1, 34048, false, 3000);
    assert_float_equal(nscc.window, 102862, 1);
    nscc = example(UETD_CC_MODE_NSCC, 100000);
    acknowledge(&nscc, 1, 34048, false, 9000);
    assert_float_equal(nscc.window, 107156, 1);
}

static void increases_fast_after_a_window_without_delay(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 10000);
    acknowledge(&nscc, 1, 12000, false, 0);
    assert_float_equal(nscc.window, 13000, 1);
}

static void takes_and_returns_the_receivers_penalty(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 100000);
    nscc.inflight = 80000 + 4352;
    uetd_nscc_ack(&nscc, START,
                  &(struct uetd_nscc_ack){.bytes = 4352, .penalty = 64, .rtt = UETD_NEVER});
    assert_float_equal(nscc.window, 77824, 0.5);
    uetd_nscc_ack(&nscc, START, &(struct uetd_nscc_ack){.restore = true, .rtt = UETD_NEVER});
    assert_float_equal(nscc.window, 100000, 0.5);
}

static double window_after_trim(double achieved)
{
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 100000);
    nscc.period_end = START;
    nscc.achieved_bytes = achieved;
    uetd_nscc_nack(&nscc, START, MTU, UETD_NACK_TRIMMED, UETD_NEVER);
    return nscc.window;
}

static void quick_adapt_fires_below_an_eighth_of_the_ceiling(void **state)
{
    (void)state;
    assert_float_equal(window_after_trim(28124), 28124, 0.5);
    assert_float_equal(window_after_trim(28125), 100000 - MTU, 0.5);
    assert_float_equal(window_after_trim(0), MTU, 0.5);
}

static void last_hop_trims_are_left_to_rccc(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_BOTH, 100000);
    uetd_nscc_nack(&nscc, START, MTU, UETD_NACK_TRIMMED_LASTHOP, UETD_NEVER);
    uetd_nscc_nack(&nscc, START, MTU, UETD_NACK_NO_PKT_BUFFER, UETD_NEVER);
    assert_float_equal(nscc.window, 100000, 0.5);
    assert_float_equal(nscc.inflight, -2 * MTU, 0.5);
    uetd_nscc_nack(&nscc, START, MTU, UETD_NACK_TRIMMED, UETD_NEVER);
    uetd_nscc_lost(&nscc, MTU);
    assert_float_equal(nscc.window, 100000 - 2 * MTU, 0.5);
}

static void a_shorter_rtt_lowers_the_ceiling_for_good(void **state)
{
    (void)state;
    struct uetd_nscc nscc = example(UETD_CC_MODE_NSCC, 225000);
    uetd_nscc_nack(&nscc, START, MTU, UETD_NACK_NO_PKT_BUFFER, RTT / 2);
    acknowledge(&nscc, RTT, MTU, false, 0);
    assert_float_equal(nscc.window, 112500, 0.5);
}

UNIT_MAIN(cmocka_unit_test(derives_the_parameters),
          cmocka_unit_test(first_window_is_53_packets_with_ar_on_the_last),
          cmocka_unit_test(decreases_by_the_mean_delay),
          cmocka_unit_test(increases_proportionally_or_fairly),
          cmocka_unit_test(increases_fast_after_a_window_without_delay),
          cmocka_unit_test(takes_and_returns_the_receivers_penalty),
          cmocka_unit_test(quick_adapt_fires_below_an_eighth_of_the_ceiling),
          cmocka_unit_test(last_hop_trims_are_left_to_rccc),
          cmocka_unit_test(a_shorter_rtt_lowers_the_ceiling_for_good))
