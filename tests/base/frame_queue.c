/* The queue of timed frames, against seeded orders of adding and taking. */
#include "base/frame_queue.h"

#include "base/random.h"
#include "support/unit.h"

enum {
    FRAMES = 2000,
    TIMES = 8, /* so few that most frames share theirs */
};

static void frames_leave_by_time_and_then_in_order(void **state)
{
    (void)state;
    struct uetd_frame_queue queue = {0};
    struct uetd_random random = {1};
    struct uetd_arrival last = {0};
    unsigned added = 0;
    unsigned taken = 0;
    while (taken < FRAMES) {
        if (added < FRAMES && uetd_random_below(&random, 3)) {
            added++;
            struct uetd_arrival frame = {last.time + uetd_random_below(&random, TIMES), added,
                                         (const uint8_t *)&added, sizeof added};
            assert_true(uetd_frame_queue_add(&queue, &frame));
            continue;
        }
        uetd_time due = uetd_frame_queue_next_time(&queue);
        struct uetd_arrival frame;
        assert_int_equal(uetd_frame_queue_count(&queue), added - taken);
        if (!uetd_frame_queue_take(&queue, &frame)) {
            assert_true(due == UETD_NEVER);
            continue;
        }
        assert_int_equal(frame.time, due);
        assert_true(frame.time > last.time || (frame.time == last.time && frame.port > last.port));
        assert_memory_equal(frame.bytes, &frame.port, sizeof frame.port);
        last = frame;
        taken++;
    }
    uetd_frame_queue_clear(&queue);
}

UNIT_MAIN(cmocka_unit_test(frames_leave_by_time_and_then_in_order))
