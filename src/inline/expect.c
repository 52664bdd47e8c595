/* `await`, `maybe` and `expect`: they see the packets that come from their own line on. */
#include "inline/scenario.h"

#include "base/units.h"
#include "codec/print.h"
#include "script/pattern.h"

#include <inttypes.h>

enum {
    ENDLESS_RETRIES = 15
};

enum search_end {
    SEARCH_FOUND,
    SEARCH_FAILED,
    SEARCH_STOPPED /* the case has ended */
};

bool uetd_scenario_can_see(struct uetd_scenario *scenario, const struct uetd_statement *statement)
{
    static const char *const inner_words[] = {"request", "ack",          "nack",
                                              "reply",   "rudi_request", "rudi_response",
                                              "uud",     "control",      "recovered"};
    const struct uetd_line_end *ends = scenario->line->ends;
    if (ends[UETD_SIDE_DUT].profile->device.protect != UETD_PROTECT_TSS ||
        (ends[UETD_SIDE_DUT].cipher && ends[UETD_SIDE_PEER].cipher))
        return true;
    for (size_t i = 0; i < UETD_COUNT(inner_words); i++)
        if (uetd_statement_has(statement, inner_words[i]))
            return uetd_case_skip(
                scenario->run, "TSS hides what a packet means, so this needs tss.key_file in both "
                               "profiles; without keys, `any` packet can be dropped, delayed, "
                               "repeated, marked or trimmed");
    return true;
}

static bool admits_sender(const struct uetd_scenario *scenario,
                          const struct uetd_statement *statement, enum uetd_line_side from)
{
    return !uetd_statement_has(statement, from == scenario->line->subject ? "in" : "out");
}

static bool matches(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                    const struct uetd_sighting *sighting, bool *match)
{
    *match = false;
    if (!admits_sender(scenario, statement, sighting->from) ||
        (uetd_statement_has(statement, "tampered") && !sighting->tampered))
        return true;
    scenario->line->at_hand = sighting;
    return uetd_pattern_match(&scenario->run->scope, statement, &sighting->packet, match);
}

static enum search_end search(struct uetd_scenario *scenario,
                              const struct uetd_statement *statement, uetd_time deadline, bool more,
                              struct uetd_sighting *sighting)
{
    for (;;) {
        enum uetd_wait wait = uetd_scenario_next(scenario, deadline, more, sighting);
        bool match;
        if (wait == UETD_WAIT_TIMEOUT)
            return SEARCH_FAILED;
        if (wait == UETD_WAIT_ERROR || !matches(scenario, statement, sighting, &match))
            return SEARCH_STOPPED;
        if (match)
            return SEARCH_FOUND;
        if (sighting->time > deadline)
            return SEARCH_FAILED;
    }
}

/* The time-out, and what within= adds to it. */
static bool read_span(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                      uetd_time *span)
{
    int64_t within = 0;
    if (uetd_statement_has(statement, "in") && uetd_statement_has(statement, "out"))
        return UETD_FAIL_IN(statement, scenario->run->scope.error,
                            "give one of `in` and `out`, or neither for both ways");
    if (!uetd_eval_option(&scenario->run->scope, statement, "within", 0, UETD_SCENARIO_LONGEST_WAIT,
                          &within))
        return false;
    *span = scenario->timeout + (uetd_time)within;
    return uetd_scenario_can_see(scenario, statement);
}

/* When a device last sent something of the kind that the statement waits for. */
static uetd_time last_traffic(const struct uetd_scenario *scenario,
                              const struct uetd_statement *statement)
{
    bool needs_source =
        uetd_statement_has(statement, "request") || uetd_statement_has(statement, "control");
    uetd_time last = scenario->pair->started;
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        const struct uetd_line_end *end = &scenario->line->ends[side];
        if (admits_sender(scenario, statement, side))
            last = UETD_MAX(last, needs_source ? end->requested : end->heard);
    }
    return last;
}

/* A device that has had no such traffic for as long as the patience is not waited for again. */
static bool is_worth_waiting(const struct uetd_scenario *scenario,
                             const struct uetd_statement *statement, uetd_time since)
{
    const struct uetd_device_pair *pair = scenario->pair;
    uetd_time from = UETD_MAX(since, pair->started);
    if (scenario->has_workload && uetd_workload_is_spent(&scenario->workload))
        return false;
    if (pair->members[UETD_SIDE_DUT].finished || pair->members[UETD_SIDE_PEER].finished)
        return false;
    if (!scenario->has_workload)
        from = UETD_MIN(from, last_traffic(scenario, statement));
    return uetd_line_now(scenario->line) < from + pair->patience;
}

static bool skip_for_traffic(struct uetd_scenario *scenario, const char *needed)
{
    const struct uetd_line *line = scenario->line;
    const struct uetd_device_pair *pair = scenario->pair;
    const char *hint = "";
    if (pair->members[UETD_SIDE_DUT].finished || pair->members[UETD_SIDE_PEER].finished)
        hint = "; a program has ended, and commands.per = test would start it for each scenario";
    else if (line->ends[UETD_SIDE_DUT].heard || line->ends[UETD_SIDE_PEER].heard)
        hint = "";
    else if (line->strangers)
        hint = "; UET passes, but not between the dut.ip of the two profiles: are they swapped?";
    else
        hint = "; no UET has passed at all";
    return uetd_case_skip(scenario->run, "needs traffic from the %s: %s%s",
                          uetd_side_word(line->subject), needed, hint);
}

/* `await ... needs="what"`: the traffic is the devices' own, and may have no such packet. */
static bool await_trigger(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                          const struct uetd_node *needed)
{
    if (needed->kind != UETD_NODE_STRING)
        return UETD_FAIL_AT(needed, scenario->run->scope.error,
                            "expected the traffic that it needs, in quotes");
    uetd_time since = uetd_line_now(scenario->line);
    struct uetd_sighting sighting;
    enum search_end end;
    do
        end = search(scenario, statement, uetd_line_now(scenario->line) + scenario->grace, true,
                     &sighting);
    while (end == SEARCH_FAILED && is_worth_waiting(scenario, statement, since));
    if (end == SEARCH_FAILED)
        return skip_for_traffic(scenario, needed->name);
    return end == SEARCH_FOUND && uetd_scenario_keep(scenario, statement, &sighting);
}

static bool give_up_waiting(struct uetd_case *run, const struct uetd_statement *statement,
                            uetd_time span)
{
    char time[UETD_TIME_TEXT];
    char quote[UETD_MESSAGE_TEXT];
    uetd_case_quote(run, statement, quote, sizeof quote);
    return uetd_case_give_up(run, "%s:%u: expected %s within %s, but none passed", statement->file,
                             statement->line, quote, uetd_format_time(span, time));
}

enum uetd_step uetd_scenario_await(struct uetd_case *run, const struct uetd_statement *statement)
{
    struct uetd_scenario *scenario = run->state;
    const struct uetd_node *needed = uetd_statement_option(statement, "needs");
    uetd_time span;
    if (!read_span(scenario, statement, &span))
        return uetd_case_stopped(run);
    if (needed)
        return uetd_step_after(run, await_trigger(scenario, statement, needed));
    struct uetd_sighting sighting;
    enum search_end end =
        search(scenario, statement, uetd_line_now(scenario->line) + span, true, &sighting);
    if (end == SEARCH_STOPPED)
        return uetd_case_stopped(run);
    if (end == SEARCH_FOUND || uetd_statement_is(statement, "maybe"))
        return uetd_step_after(
            run, uetd_scenario_keep(scenario, statement, end == SEARCH_FOUND ? &sighting : NULL));
    return uetd_step_after(run, give_up_waiting(run, statement, span));
}

/* Ends the case, and is false, if the other device's own fault may be the cause. */
static bool is_to_blame(struct uetd_scenario *scenario, enum uetd_line_side side)
{
    enum uetd_line_side other = uetd_side_opposite(side);
    /* A breach that its profile waives can mislead this side all the same. */
    if (uetd_ledger_has_failure(uetd_umpire_ledger(scenario->line->umpire, other), NULL))
        return uetd_case_give_up(scenario->run, "the %s broke a rule first", uetd_side_word(other));
    scenario->has_debtor = true;
    scenario->debtor = side;
    uetd_window_keep(scenario->line->window, UETD_WINDOW_FINDING);
    return true;
}

/* retries=N: the packet is owed only by a device that declares so many (PDS-172). */
static bool has_retries(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                        enum uetd_line_side side)
{
    const struct uetd_profile *profile = scenario->line->ends[side].profile;
    bool is_known = profile->attachment == UETD_ATTACH_MODEL ||
                    uetd_profile_stated(profile, "pds.max_rto_retx");
    int64_t needed = 0;
    if (!uetd_eval_option(&scenario->run->scope, statement, "retries", 0, ENDLESS_RETRIES, &needed))
        return false;
    if (needed <= (is_known ? profile->device.max_rto_retx : 1))
        return true;
    return uetd_case_give_up(scenario->run,
                             "the %s did not resend, but may have spent its retries: that takes "
                             "pds.max_rto_retx of %" PRId64 " or more in its profile",
                             uetd_side_word(side), needed);
}

/* The statement at hand did not get its packet, so not even a warning lets the script go on. */
static bool stop_script(struct uetd_case *run)
{
    if (run->stop == UETD_STEP_WARNED)
        run->stop = UETD_STEP_BREACHED;
    return false;
}

/* The first packet that the script named, if it came; else NULL. */
static const struct uetd_sighting *trigger_of(const struct uetd_scenario *scenario)
{
    const struct uetd_kept_sighting *first = scenario->kept.items;
    return scenario->kept.count && first->seen ? &first->sighting : NULL;
}

/* Why a device that stays silent may be within its rights; NULL if nothing says so. */
static const char *find_excuse(const struct uetd_scenario *scenario, enum uetd_line_side side)
{
    const struct uetd_sighting *trigger = trigger_of(scenario);
    uint16_t pdc = 0;
    if (trigger)
        pdc = trigger->from == side ? trigger->packet.pds.spdcid : trigger->packet.pds.dpdcid;
    if (scenario->line->ends[side].refused >= scenario->start)
        return "a NACK ended the PDC, or numbered it anew";
    if (uetd_meter_may_have_left(scenario->line->meter, side, pdc))
        return "the device had asked to close the PDC, or had spent its retries on it";
    return NULL;
}

static bool missed(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                   enum uetd_line_side side, uetd_time span)
{
    struct uetd_case *run = scenario->run;
    char time[UETD_TIME_TEXT];
    uetd_format_time(span, time);
    if (uetd_scenario_was_late(scenario))
        run->doubt = UETD_SCENARIO_LATE;
    if (!is_to_blame(scenario, side))
        return false;
    char quote[UETD_MESSAGE_TEXT];
    uetd_case_quote(run, statement, quote, sizeof quote);
    const char *excuse = find_excuse(scenario, side);
    if (excuse) {
        /* The next attempt may well pick a packet of another PDC. */
        run->doubt = excuse;
        return give_up_waiting(run, statement, span);
    }
    if (!has_retries(scenario, statement, side) || !uetd_scenario_prove_life(scenario, side))
        return false;
    const struct uetd_sighting *trigger = trigger_of(scenario);
    uetd_case_breach(run, statement, trigger ? trigger->frame : 0,
                     "expected %s within %s, but none passed", quote, time);
    return stop_script(run);
}

/* `expect recovered`: a whole copy has passed of each request that the lines took away. */
static bool expect_recovery(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                            enum uetd_line_side side, uetd_time span)
{
    uetd_time deadline = uetd_line_now(scenario->line) + span;
    while (uetd_meter_missing(scenario->line->meter, side)) {
        struct uetd_sighting sighting;
        uetd_time soon = UETD_MIN(deadline, uetd_line_now(scenario->line) + scenario->grace);
        enum uetd_wait wait = uetd_scenario_next(scenario, soon, false, &sighting);
        if (wait == UETD_WAIT_ERROR)
            return false;
        uetd_time reached = wait == UETD_WAIT_FRAME ? sighting.time : soon;
        if (reached >= deadline && uetd_meter_missing(scenario->line->meter, side))
            return missed(scenario, statement, side, span);
    }
    return uetd_case_holds(scenario->run, statement);
}

enum uetd_step uetd_scenario_expect(struct uetd_case *run, const struct uetd_statement *statement)
{
    struct uetd_scenario *scenario = run->state;
    enum uetd_line_side side = scenario->line->subject;
    uetd_time span;
    if (!read_span(scenario, statement, &span))
        return uetd_case_stopped(run);
    if (uetd_statement_has(statement, "no")) {
        if (!UETD_ADD(&scenario->prohibitions, statement))
            return uetd_step_after(run, UETD_FAIL_MEMORY(run->scope.error));
        return UETD_STEP_NEXT;
    }
    if (uetd_statement_has(statement, "in"))
        side = uetd_side_opposite(side);
    else if (!uetd_statement_has(statement, "out"))
        return uetd_case_mistake(
            run, statement, "`expect` needs `in` or `out`, to say which device owes the packet");
    if (uetd_statement_has(statement, "recovered"))
        return uetd_step_after(run, expect_recovery(scenario, statement, side, span));
    struct uetd_sighting sighting;
    enum search_end end =
        search(scenario, statement, uetd_line_now(scenario->line) + span, false, &sighting);
    if (end == SEARCH_FAILED)
        return uetd_step_after(run, missed(scenario, statement, side, span));
    return uetd_step_after(run, end == SEARCH_FOUND && uetd_case_holds(run, statement) &&
                                    uetd_scenario_keep(scenario, statement, &sighting));
}

bool uetd_scenario_check_prohibitions(struct uetd_scenario *scenario,
                                      const struct uetd_sighting *sighting)
{
    for (size_t i = 0; i < scenario->prohibitions.count; i++) {
        const struct uetd_statement *statement = scenario->prohibitions.items[i];
        bool match;
        if (!matches(scenario, statement, sighting, &match))
            return false;
        if (!match)
            continue;
        char summary[UETD_SUMMARY_TEXT];
        uetd_packet_summary(&sighting->packet, summary);
        scenario->prohibitions.count = 0;
        /* A cable can lose a packet, but does not make one up. */
        if (statement->has_rule)
            scenario->run->outcome->ledger->certain[statement->rule] = true;
        char quote[UETD_MESSAGE_TEXT];
        uetd_case_quote(scenario->run, statement, quote, sizeof quote);
        if (is_to_blame(scenario, sighting->from))
            uetd_case_breach(scenario->run, statement, sighting->frame,
                             "expected %s, but it sent %s", quote, summary);
        return stop_script(scenario->run);
    }
    return true;
}
