/* How a scenario lets time pass: packet by packet, with the workload's moves in between. */
#include "inline/scenario.h"

#include "base/units.h"

enum {
    /* Time-outs at 1, 3, 7 and 15 RTOs are room for a packet that is lost again and again. */
    DRAINING_RTOS = 16,
    LOOKS_IN_A_GRACE = 10,
    BULK_LIMIT = 4096,
};

static bool get_going(struct uetd_scenario *scenario)
{
    struct uetd_case *run = scenario->run;
    struct uetd_error error;
    scenario->going = true;
    if (!uetd_pair_start(scenario->pair, &error))
        return uetd_case_give_up(run, "%s", error.text);
    if (!uetd_pair_has_agents(scenario->pair))
        return true;
    scenario->has_workload = true;
    if (!uetd_workload_begin(&scenario->workload, scenario->pair, run->seed, &error))
        return uetd_case_give_up(run, "%s", error.text);
    int64_t bulk = 0;
    uetd_case_get(run, "bulk", &bulk);
    if (bulk < 0 || bulk > BULK_LIMIT)
        return UETD_FAIL(run->scope.error, "%s: bulk is from 0 to %d packets",
                         run->test->tree->file, BULK_LIMIT);
    scenario->workload.bulk = (uint32_t)bulk;
    return true;
}

/* A mistake in a tamper line is the script's. Anything else is the end of the line. */
static void stop(struct uetd_scenario *scenario, const struct uetd_error *error)
{
    struct uetd_case *run = scenario->run;
    if (*run->scope.error->text)
        return;
    scenario->pair->over = *error;
    uetd_case_give_up(run, "%s", error->text);
}

enum uetd_wait uetd_scenario_next(struct uetd_scenario *scenario, uetd_time deadline, bool more,
                                  struct uetd_sighting *sighting)
{
    struct uetd_error error;
    if (!scenario->going && !get_going(scenario))
        return UETD_WAIT_ERROR;
    for (;;) {
        uetd_time until = deadline;
        if (scenario->has_workload) {
            if (!uetd_workload_advance(&scenario->workload, more, &error)) {
                uetd_case_give_up(scenario->run, "%s", error.text);
                return UETD_WAIT_ERROR;
            }
            until = UETD_MIN(until, scenario->workload.next_poll);
        }
        *scenario->run->scope.error->text = '\0';
        enum uetd_wait wait = uetd_pair_step(scenario->pair, until, sighting, &error);
        if (wait == UETD_WAIT_ERROR)
            stop(scenario, &error);
        if (wait == UETD_WAIT_FRAME && !uetd_scenario_check_prohibitions(scenario, sighting))
            return UETD_WAIT_ERROR;
        if (wait != UETD_WAIT_TIMEOUT || until == deadline)
            return wait;
    }
}

bool uetd_scenario_forward(struct uetd_scenario *scenario, uetd_time deadline, bool more)
{
    struct uetd_sighting sighting;
    enum uetd_wait wait;
    do
        wait = uetd_scenario_next(scenario, deadline, more, &sighting);
    while (wait == UETD_WAIT_FRAME && sighting.time < deadline);
    return wait != UETD_WAIT_ERROR;
}

/* Forwards for a moment, or for less if the deadline is nearer. */
static bool linger(struct uetd_scenario *scenario, uetd_time deadline)
{
    uetd_time soon = uetd_line_now(scenario->line) + scenario->grace / LOOKS_IN_A_GRACE + 1;
    return uetd_scenario_forward(scenario, UETD_MIN(deadline, soon), false);
}

bool uetd_scenario_was_late(const struct uetd_scenario *scenario)
{
    const struct uetd_line_end *ends = scenario->line->ends;
    return uetd_figures_delay(scenario->figures, UETD_DELAY_WORST) >
           UETD_MIN(uetd_inline_bearable_delay(ends[UETD_SIDE_DUT].profile),
                    uetd_inline_bearable_delay(ends[UETD_SIDE_PEER].profile));
}

bool uetd_scenario_prove_life(struct uetd_scenario *scenario, enum uetd_line_side side)
{
    struct uetd_device_pair *pair = scenario->pair;
    const struct uetd_line_end *end = &scenario->line->ends[side];
    const struct uetd_pair_member *member = &pair->members[side];
    uetd_time since = uetd_line_now(scenario->line);
    uetd_time deadline = since + pair->patience;
    /* Its agent has been answering polls all along. */
    if (scenario->has_workload)
        return true;
    while (end->heard < since && !member->finished && uetd_line_now(scenario->line) < deadline)
        if (!linger(scenario, deadline))
            return false;
    if (end->heard >= since)
        return true;
    char time[UETD_TIME_TEXT];
    struct uetd_error why;
    if (member->finished)
        return uetd_case_skip(scenario->run, "the program of the %s ended too soon", end->name);
    uetd_error_set(&why, "the %s owes a packet, but has sent none for %s: it has died, or is stuck",
                   end->name, uetd_format_time(pair->patience, time));
    if (!uetd_pair_restarts(pair))
        pair->over = why;
    return uetd_case_give_up(scenario->run, "%s", why.text);
}

static bool drain_workload(struct uetd_scenario *scenario)
{
    struct uetd_workload *workload = &scenario->workload;
    uetd_time deadline =
        uetd_line_now(scenario->line) + DRAINING_RTOS * scenario->rto + 2 * scenario->timeout;
    while (!uetd_workload_is_idle(workload) && uetd_line_now(scenario->line) < deadline)
        if (!linger(scenario, deadline))
            return false;
    bool is_stuck = !workload->closed;
    /* A receive may complete a little after its message did. */
    while (!is_stuck && uetd_workload_is_owed(workload) && uetd_line_now(scenario->line) < deadline)
        if (!linger(scenario, deadline))
            return false;
    uetd_workload_audit(workload);
    scenario->in_line->needs_renewal |= is_stuck;
    if (is_stuck && uetd_scenario_was_late(scenario))
        scenario->run->doubt = UETD_SCENARIO_LATE;
    return true;
}

static bool settle_side(struct uetd_scenario *scenario, enum uetd_line_side side, uetd_time mark)
{
    struct uetd_line *line = scenario->line;
    uetd_time timeout = line->ends[side].profile->waits.timeout;
    while (uetd_umpire_awaits(line->umpire, side, mark) && uetd_line_now(line) < mark + timeout)
        if (!linger(scenario, mark + timeout))
            return false;
    /* Only what has had its whole time-out is overdue. */
    uetd_time due = uetd_line_now(line) - timeout;
    if (uetd_umpire_awaits(line->umpire, side, due) && !uetd_scenario_prove_life(scenario, side))
        return false;
    uetd_umpire_overdue(line->umpire, side, due);
    return true;
}

bool uetd_scenario_settle(struct uetd_scenario *scenario)
{
    /* Frames that were just let go leave first. */
    if (!linger(scenario, UETD_NEVER))
        return false;
    if (scenario->has_workload && !drain_workload(scenario))
        return false;
    uetd_time mark = uetd_line_now(scenario->line);
    return settle_side(scenario, UETD_SIDE_DUT, mark) &&
           settle_side(scenario, UETD_SIDE_PEER, mark);
}
