/*
 * A device whose basics are badly broken has its verdict, and its user waits for it. The tests that
 * are not blocked still run, but those that wait for timers would take minutes. So each gets a
 * share of the time, and the run ends within a minute at the usual dut.timeout.
 */
#include "runner/basics/probe.h"

#include "os/clock.h"

enum {
    LEAST_BROKEN = 3,
    /* In units of dut.timeout. */
    CASE_LIMIT = 2,
    FURTHER_CASES_PER_TIMEOUT = 8,
    LAST_MESSAGE = 80,
    LAST_CASE = 96
};

#define LEAST_UNIT (500 * UETD_MS)

static bool is_badly_broken(const struct uetd_basics *basics)
{
    size_t broken = 0;
    for (size_t i = 0; i < basics->count; i++)
        broken += basics->tried[i].broken && basics->tried[i].plan.mode <= UETD_MODE_ROD;
    return broken >= LEAST_BROKEN || basics->deaf || basics->unresponsive || basics->unestablished;
}

void uetd_basics_hasten(struct uetd_session *session)
{
    struct uetd_basics *basics = session->basics;
    if (session->dut && !uetd_dut_is_virtual(session->dut) && is_badly_broken(basics))
        basics->haste.unit = UETD_MAX(session->profile->waits.timeout, LEAST_UNIT);
}

/* A finding is confirmed whatever that takes. */
static const struct uetd_haste *haste_of(const struct uetd_case *run)
{
    const struct uetd_basics *basics = run->session->basics;
    return basics && basics->may_block && basics->haste.unit && !run->attempt ? &basics->haste
                                                                              : NULL;
}

bool uetd_basics_cut_short(struct uetd_case *run)
{
    return uetd_case_skip(run, "cut short, since basics are broken; --no-blocking gives it time");
}

static bool has_had_its_share(const struct uetd_basics *basics, uetd_time now)
{
    const struct uetd_haste *haste = &basics->haste;
    if (!haste->test_began)
        return now - haste->run_began > LAST_CASE * haste->unit;
    return basics->blocker || now - haste->run_began > LAST_MESSAGE * haste->unit ||
           now - haste->test_began > haste->unit / FURTHER_CASES_PER_TIMEOUT;
}

bool uetd_haste_admit_case(struct uetd_case *run)
{
    struct uetd_basics *basics = run->session->basics;
    if (!haste_of(run))
        return true;
    uetd_time now = uetd_clock_now();
    if (has_had_its_share(basics, now))
        return uetd_basics_cut_short(run);
    if (!basics->haste.test_began)
        basics->haste.test_began = now;
    return true;
}

/* Until the last case, tests still get as far as saying what blocks them, or what they lack. */
bool uetd_haste_admit_message(struct uetd_case *run)
{
    const struct uetd_haste *haste = haste_of(run);
    return !haste || uetd_clock_now() - haste->run_began < LAST_MESSAGE * haste->unit ||
           uetd_basics_cut_short(run);
}

uetd_time uetd_basics_cutoff(const struct uetd_case *run, uetd_time start)
{
    const struct uetd_haste *haste = haste_of(run);
    return haste ? start + CASE_LIMIT * haste->unit : UETD_NEVER;
}
