/* The model's incast against the reference figures of docs/reference/congestion.md. */
#include "support/unit.h"

#include "gen/incast.h"

static void meets(unsigned senders, enum uetd_cc_mode mode, uint64_t reference_trims)
{
    struct uetd_incast_config config = {
        .senders = senders, .size = UETD_INCAST_SIZE, .mode = mode, .seed = 1};
    struct uetd_incast_figures figures;
    struct uetd_error error;
    if (!uetd_incast_run(&config, &figures, &error))
        fail_msg("%s", error.text);
    /* The reference's ideal is for smaller headers than ours, so it is the harder one to meet. */
    uetd_time reference_ideal = UINT64_C(162510) * senders + 13690;
    assert_in_range(figures.last_done, reference_ideal, reference_ideal * 105 / 100);
    assert_true(figures.fairness >= 0.98);
    assert_in_range(figures.trims, reference_trims * 7 / 10, reference_trims * 13 / 10);
    assert_int_equal(figures.drops, 0);
}

static void nscc_meets_the_reference(void **state)
{
    (void)state;
    meets(1, UETD_CC_MODE_NSCC, 0);
    meets(8, UETD_CC_MODE_NSCC, 421);
    meets(32, UETD_CC_MODE_NSCC, 2300);
}

static void rccc_meets_the_reference(void **state)
{
    (void)state;
    meets(1, UETD_CC_MODE_RCCC, 0);
    meets(8, UETD_CC_MODE_RCCC, 303);
    meets(32, UETD_CC_MODE_RCCC, 1678);
}

static void both_together_do_as_rccc_alone(void **state)
{
    (void)state;
    meets(8, UETD_CC_MODE_BOTH, 303);
}

UNIT_MAIN(cmocka_unit_test(nscc_meets_the_reference), cmocka_unit_test(rccc_meets_the_reference),
          cmocka_unit_test(both_together_do_as_rccc_alone))
