/*
 * The DUT did not answer the probe after a batch. It is restarted and given half of the batch, and
 * so on, until one sequence is left that silences it alone. That one is shrunk like any other.
 */
#include "explore/explorer.h"

#include "os/clock.h"

#include <inttypes.h>

#define RETRY_INTERVAL (50 * UETD_MS)

/* Sets explorer->is_down unless the DUT answers again, after whatever the profile has for that. */
static void revive(struct uetd_explorer *explorer)
{
    struct uetd_session *session = explorer->session;
    const struct uetd_profile_commands *commands = &session->profile->commands;
    struct uetd_company nobody = {.session = session, .width = 1};
    struct uetd_error ignored;
    uetd_time patience = 0;
    explorer->is_down = true;
    if (commands->restart) {
        if (!uetd_dut_restart(session->dut, &ignored))
            return;
        patience = uetd_clock_now() + commands->timeout;
    } else {
        uetd_dut_stop_processes(session->dut);
    }
    while (!explorer->broken) {
        uetd_dut_forget_start_failures(session->dut);
        explorer->broken = !uetd_company_run(&nobody, explorer->error);
        explorer->is_down = !nobody.dut_lives;
        if (nobody.dut_lives || *explorer->config->stop || uetd_clock_now() >= patience)
            return;
        uetd_clock_poll(NULL, 0, uetd_clock_now() + RETRY_INTERVAL);
    }
}

/* Whether the members do it again. If so, the DUT is brought back. */
static bool silence(struct uetd_explorer *explorer, struct uetd_drawn *members, size_t count)
{
    struct uetd_company company = {.session = explorer->session,
                                   .members = members,
                                   .count = count,
                                   .width = explorer->pace.width,
                                   .brief_wait = uetd_pace_wait_in_company(&explorer->pace)};
    if (explorer->broken || explorer->is_down || *explorer->config->stop)
        return false;
    explorer->broken = !uetd_company_run(&company, explorer->error);
    if (explorer->broken || !company.began || company.dut_lives)
        return false;
    revive(explorer);
    return true;
}

static bool still_silences(void *context, const struct uetd_sequence *candidate)
{
    struct uetd_explorer *explorer = context;
    struct uetd_drawn drawn = {
        .text = (char *)candidate->text, .steps = explorer->config->steps, .is_patient = true};
    return silence(explorer, &drawn, 1);
}

/* Moves those that were in flight when the DUT was last heard to the front, and counts them. */
static size_t gather_in_flight(const struct uetd_company *fatal)
{
    size_t count = 0;
    for (size_t i = 0; i < fatal->started; i++) {
        struct uetd_drawn member = fatal->members[i];
        if (member.ended < fatal->last_heard)
            continue;
        fatal->members[i] = fatal->members[count];
        fatal->members[count++] = member;
    }
    return count;
}

/* Narrows the suspects down for as long as one half does it. */
static void halve(struct uetd_explorer *explorer, struct uetd_drawn **suspects, size_t *count)
{
    while (*count > 1) {
        size_t half = *count / 2;
        if (silence(explorer, *suspects, half)) {
            *count = half;
        } else if (silence(explorer, *suspects + half, *count - half)) {
            *suspects += half;
            *count -= half;
        } else {
            return;
        }
    }
}

static bool report_culprit(struct uetd_explorer *explorer, const struct uetd_drawn *culprit)
{
    struct uetd_sign sign = {RULE_PDS_081, UETD_SEVERITY_FAIL};
    char path[PATH_MAX];
    uetd_sequence_set(&explorer->sequence, culprit->text);
    uetd_explorer_shrink(explorer, still_silences);
    uetd_sequence_add(&explorer->sequence, "sync\n");
    if (explorer->broken || !uetd_explorer_save(explorer, uetd_rules[sign.rule].id, true, path))
        return false;
    struct uetd_ledger *ledger = uetd_ledger_new();
    if (!ledger)
        return UETD_FAIL_MEMORY(explorer->error);
    uetd_ledger_occasion(ledger, sign.rule);
    uetd_ledger_breach(ledger, sign.rule, UETD_BREACH_PLAIN, 0,
                       "the DUT crashed or hung: it answered before this sequence, and after it "
                       "not even valid requests on a fresh PDC");
    sign.severity = uetd_ledger_severity(ledger, sign.rule, UETD_BREACH_PLAIN);
    explorer->breached[sign.rule] = true;
    bool added = uetd_explorer_report(explorer, sign, path, (struct uetd_result){.ledger = ledger});
    uetd_ledger_free(ledger);
    return added;
}

static bool report_suspects(struct uetd_explorer *explorer, const struct uetd_drawn *suspects,
                            size_t count, const char *why)
{
    struct uetd_error reason;
    char path[PATH_MAX];
    for (size_t i = 0; i < count; i++) {
        uetd_sequence_set(&explorer->sequence, suspects[i].text);
        if (!uetd_explorer_save(explorer, "in-flight", false, path))
            return false;
    }
    uetd_error_set(&reason,
                   "the DUT stopped answering, and %s; the %zu sequences in question are saved as "
                   "in-flight-*.uet",
                   why, count);
    struct uetd_result result = {.id = "explore/silent-in-company",
                                 .title = "",
                                 .outcome = UETD_VERDICT_INCONCLUSIVE,
                                 .reason = reason.text};
    return uetd_report_add(explorer->report, &result, explorer->error);
}

static bool inquire(struct uetd_explorer *explorer, const struct uetd_company *fatal)
{
    struct uetd_drawn *suspects = fatal->members;
    size_t count = gather_in_flight(fatal);
    bool recurs = silence(explorer, suspects, count);
    if (!recurs && count < fatal->started && silence(explorer, suspects, fatal->started)) {
        recurs = true;
        count = fatal->started;
    }
    if (recurs)
        halve(explorer, &suspects, &count);
    if (explorer->broken)
        return false;
    if (recurs && count == 1)
        return report_culprit(explorer, suspects);
    const char *why = recurs ? "does so again, but not for either half of them"
                             : "did not do so again after a restart";
    if (*explorer->config->stop)
        why = "the search for the cause was interrupted";
    if (explorer->is_down)
        why = "could not be brought back (see commands.restart)";
    return report_suspects(explorer, suspects, count, why);
}

bool uetd_explorer_bisect(struct uetd_explorer *explorer, const struct uetd_company *fatal)
{
    revive(explorer);
    bool is_known = explorer->has_died || explorer->reported[RULE_PDS_081][UETD_SEVERITY_FAIL];
    explorer->has_died = true;
    if (explorer->broken || ((!is_known || explorer->is_down) && !inquire(explorer, fatal)))
        return false;
    /* What they showed of a dead DUT means nothing, and alone one would silence it again. */
    for (struct uetd_drawn *member = fatal->members; member < fatal->members + fatal->started;
         member++) {
        if (member->state == UETD_DRAWN_DONE)
            continue;
        member->state = UETD_DRAWN_DONE;
        *(member->steps ? &explorer->walks : &explorer->orders) += 1;
        explorer->undecided++;
    }
    return true;
}
