#include "explore/pace.h"

#include "base/array.h"

#define BRIEFEST_WAIT UETD_MS

enum {
    CLEAN_RUNS_TO_HALVE = 64,
    FIRST_WIDTH = 4,
    SEATS_OF_A_WAIT = 8,  /* for so many, the brief wait is added once more */
    TURNS_OF_A_SEAT = 16, /* in a batch */
    MOST_SETBACKS = 8
};

uetd_time uetd_pace_wait(const struct uetd_explore_pace *pace)
{
    uetd_time wait = BRIEFEST_WAIT << pace->doublings;
    return wait < pace->grace ? wait : 0;
}

uetd_time uetd_pace_wait_in_company(const struct uetd_explore_pace *pace)
{
    return UETD_MIN(uetd_pace_wait(pace) * (1 + pace->width / SEATS_OF_A_WAIT), pace->grace);
}

size_t uetd_pace_batch(const struct uetd_explore_pace *pace)
{
    return pace->width > 1 ? (size_t)TURNS_OF_A_SEAT * pace->width : 1;
}

void uetd_pace_was_fine(struct uetd_explore_pace *pace)
{
    pace->calm_runs++;
    pace->clean_runs++;
    if (!pace->doublings || pace->clean_runs < CLEAN_RUNS_TO_HALVE)
        return;
    pace->doublings--;
    pace->clean_runs = 0;
}

void uetd_pace_was_too_fast(struct uetd_explore_pace *pace)
{
    pace->doublings++;
    pace->clean_runs = 0;
}

/* Once, it may as well have been the haste, or the path. */
void uetd_pace_was_crowded(struct uetd_explore_pace *pace)
{
    bool is_again = pace->was_crowded && pace->calm_runs < uetd_pace_batch(pace);
    if (uetd_pace_wait(pace))
        uetd_pace_was_too_fast(pace);
    pace->calm_runs = 0;
    pace->was_crowded = !is_again;
    if (!is_again)
        return;
    pace->width /= 2;
    pace->setbacks = UETD_MIN(pace->setbacks + 1, (unsigned)MOST_SETBACKS);
}

/* Each setback costs time-outs, so the next try waits four times as long. */
void uetd_pace_widen(struct uetd_explore_pace *pace)
{
    uint64_t needed = (uint64_t)TURNS_OF_A_SEAT / 2 * pace->width << 2 * pace->setbacks;
    if (pace->calm_runs < needed)
        return;
    pace->width = UETD_MIN(pace->width ? 2 * pace->width : FIRST_WIDTH, pace->most_width);
    pace->calm_runs = 0;
    pace->was_crowded = false;
}
