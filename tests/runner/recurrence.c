/* A path that misbehaves at random is never taken for a fault, and does not hide one. */
#include "runner/recurrence.h"
#include "base/random.h"
#include "support/unit.h"

#include <ctype.h>

enum {
    CASES = 2000,
    FAULT_WORDING = 1
};

/* One test's cases, each of which ends at the first packet that is lost or wrong. */
struct rig {
    struct uetd_random random;
    struct uetd_path_record path;
    unsigned packets;
    unsigned loss_in_1000;
    unsigned faulty_packet; /* from 1; 0 in a correct device */
};

/* The packet at which a run of the case goes wrong, or 0. A loss has the fault's own words. */
static unsigned run_case(struct rig *rig)
{
    for (unsigned packet = 1; packet <= rig->packets; packet++)
        if (packet == rig->faulty_packet ||
            uetd_random_below(&rig->random, 1000) < rig->loss_in_1000)
            return packet;
    return 0;
}

static bool is_blamed(struct rig *rig)
{
    struct uetd_recurrence recurrence = {.path = &rig->path};
    enum uetd_standing standing = UETD_STANDING_OPEN;
    while (standing == UETD_STANDING_OPEN) {
        struct uetd_fingerprint seen = {RULE_PDS_081, UETD_SEVERITY_FAIL, FAULT_WORDING,
                                        run_case(rig), false};
        uetd_recurrence_begin_run(&recurrence, rig->packets);
        standing = UETD_STANDING_REFUTED;
        if (!seen.place)
            break;
        assert_true(uetd_recurrence_add(&recurrence, &seen));
        standing = uetd_recurrence_standing(&recurrence, seen.rule, seen.severity);
    }
    uetd_recurrence_end(&recurrence);
    return standing == UETD_STANDING_CONFIRMED;
}

static unsigned count_blamed(struct rig rig)
{
    unsigned blamed = 0;
    for (unsigned i = 0; i < CASES; i++)
        blamed += is_blamed(&rig);
    return blamed;
}

static void a_correct_device_is_never_blamed(void **state)
{
    (void)state;
    static const unsigned lengths[] = {1, 4, 20, 64, 500, 5000};
    for (size_t i = 0; i < UETD_COUNT(lengths); i++) {
        assert_int_equal(
            count_blamed((struct rig){.random = {i}, .packets = lengths[i], .loss_in_1000 = 1}), 0);
        assert_int_equal(
            count_blamed((struct rig){.random = {i}, .packets = lengths[i], .loss_in_1000 = 10}),
            0);
    }
    assert_int_equal(count_blamed((struct rig){.packets = 8, .loss_in_1000 = 50}), 0);
}

static void a_fault_that_is_always_there_is_blamed(void **state)
{
    (void)state;
    assert_int_equal(count_blamed((struct rig){.packets = 500, .faulty_packet = 400}), CASES);
    assert_int_equal(
        count_blamed((struct rig){.packets = 20, .loss_in_1000 = 10, .faulty_packet = 10}), CASES);
}

static void one_that_moves_is_blamed_only_on_a_path_that_was_quiet(void **state)
{
    (void)state;
    struct rig rig = {.packets = 5000};
    for (unsigned i = 0; i < 10; i++)
        assert_false(is_blamed(&rig));
    rig.loss_in_1000 = 5;
    assert_true(is_blamed(&rig));
    rig.path = (struct uetd_path_record){0};
    assert_false(is_blamed(&rig));
}

/* One letter a run: h has harm, p another finding, and . none. A capital's frames are disorderly.
 */
static enum uetd_standing standing_after(const char *runs, size_t frames, bool disturbed)
{
    struct uetd_path_record path = {.disturbed = disturbed};
    struct uetd_recurrence recurrence = {.path = &path};
    for (unsigned i = 0; runs[i]; i++) {
        struct uetd_fingerprint seen = {RULE_SES_050, UETD_SEVERITY_FAIL, i, i,
                                        tolower(runs[i]) == 'h'};
        uetd_recurrence_begin_run(&recurrence, frames);
        recurrence.orderly_runs += !isupper(runs[i]);
        assert_true(runs[i] == '.' || uetd_recurrence_add(&recurrence, &seen));
    }
    enum uetd_standing standing =
        uetd_recurrence_standing(&recurrence, RULE_SES_050, UETD_SEVERITY_FAIL);
    uetd_recurrence_end(&recurrence);
    return standing;
}

static void harm_that_moves_stands_if_the_frames_clear_the_path(void **state)
{
    (void)state;
    assert_int_equal(standing_after("hhh", 5000, false), UETD_STANDING_CONFIRMED);
    assert_int_equal(standing_after("h....h....h", 5000, false), UETD_STANDING_CONFIRMED);
    assert_int_equal(standing_after("h....h.....", 5000, false), UETD_STANDING_OPEN);
    assert_int_equal(standing_after("h....h......", 5000, false), UETD_STANDING_REFUTED);
    assert_int_equal(standing_after("hhHhh", 5000, false), UETD_STANDING_REFUTED);
    assert_int_equal(standing_after("ppppp", 5000, false), UETD_STANDING_REFUTED);
    assert_int_equal(standing_after("hhhhh", 100, false), UETD_STANDING_REFUTED);
    assert_int_equal(standing_after("hhhhh", 5000, true), UETD_STANDING_REFUTED);
}

UNIT_MAIN(cmocka_unit_test(harm_that_moves_stands_if_the_frames_clear_the_path),
          cmocka_unit_test(one_that_moves_is_blamed_only_on_a_path_that_was_quiet),
          cmocka_unit_test(a_correct_device_is_never_blamed),
          cmocka_unit_test(a_fault_that_is_always_there_is_blamed))
