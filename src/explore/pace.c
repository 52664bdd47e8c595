#include "explore/pace.h"

#define BRIEFEST_WAIT UETD_MS

enum {
    CLEAN_RUNS_TO_HALVE = 64
};

uetd_time uetd_pace_wait(const struct uetd_explore_pace *pace)
{
    uetd_time wait = BRIEFEST_WAIT << pace->doublings;
    return wait < pace->grace ? wait : 0;
}

void uetd_pace_was_fine(struct uetd_explore_pace *pace)
{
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
