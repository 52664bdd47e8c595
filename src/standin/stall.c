#include "standin/stall.h"

#include "base/array.h"

enum {
    FRAMES_PER_PAUSE = 12,
    /* Pauses stay apart, so that no answer waits for more than one of them. */
    RUN_PER_PAUSE = 16
};

void uetd_stall_on_new_pdc(struct uetd_stall *stall, uetd_time now)
{
    if (stall->for_new_pdc)
        stall->until = UETD_MAX(stall->until, now + stall->for_new_pdc);
}

void uetd_stall_on_frame(struct uetd_stall *stall, uetd_time now)
{
    if (!stall->pause || now < stall->next_pause)
        return;
    if (uetd_random_below(&stall->random, FRAMES_PER_PAUSE) != 0)
        return;
    stall->until = UETD_MAX(stall->until, now + stall->pause);
    stall->sends_first = uetd_random_below(&stall->random, 2);
    stall->next_pause = stall->until + RUN_PER_PAUSE * stall->pause;
}
