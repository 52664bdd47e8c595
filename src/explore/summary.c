/* What the sequences that are done have reached. */
#include "explore/explorer.h"

#include <inttypes.h>

void uetd_explorer_tally(struct uetd_explorer *explorer, struct uetd_drawn *drawn,
                         const struct uetd_outcome *outcome)
{
    for (size_t i = 0; i < UETD_MACHINE_COUNT; i++)
        explorer->coverage.taken[i] |= outcome->coverage.taken[i];
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        explorer->sum->occasions[i] += outcome->ledger->occasions[i];
    for (size_t i = 0; i < outcome->ledger->findings.count; i++)
        explorer->breached[outcome->ledger->findings.items[i].rule] = true;
    explorer->frames += outcome->recording.frames.count;
    explorer->undecided += outcome->verdict == UETD_VERDICT_INCONCLUSIVE;
    if (outcome->verdict == UETD_VERDICT_SKIP && !explorer->skipped++)
        explorer->why_skipped = outcome->reason;
    drawn->state = UETD_DRAWN_DONE;
    if (!drawn->steps) {
        explorer->orders++;
        return;
    }
    explorer->walks++;
    uint64_t *skips = &explorer->skips[drawn->kind];
    if (*skips != UINT64_MAX)
        *skips = outcome->verdict == UETD_VERDICT_SKIP ? *skips + 1 : UINT64_MAX;
}

static void note_transitions(struct uetd_ledger *ledger,
                             const struct uetd_machine_description *machine, uint64_t edges,
                             const char *what)
{
    char text[UETD_MESSAGE_TEXT] = "";
    for (unsigned edge = 0; edge < UETD_STATE_LIMIT * UETD_STATE_LIMIT; edge++)
        if (UETD_IN(edge, edges))
            uetd_text_append(text, sizeof text, " %s>%s", machine->states[edge / UETD_STATE_LIMIT],
                             machine->states[edge % UETD_STATE_LIMIT]);
    if (*text)
        uetd_ledger_note(ledger, "%s, transitions %s:%s", machine->name, what, text);
}

static void note_machine(struct uetd_ledger *ledger, const struct uetd_machine_description *machine,
                         uint64_t taken)
{
    char states[2][UETD_MESSAGE_TEXT / 3] = {"", ""};
    for (unsigned state = 0; state < UETD_STATE_LIMIT; state++) {
        bool reached = false;
        for (unsigned other = 0; other < UETD_STATE_LIMIT; other++)
            reached |= UETD_IN(other * UETD_STATE_LIMIT + state, taken) ||
                       UETD_IN(state * UETD_STATE_LIMIT + other, taken);
        if (machine->states[state])
            uetd_text_append(states[reached], sizeof states[reached], " %s",
                             machine->states[state]);
    }
    uetd_ledger_note(ledger, "%s, states reached:%s; not reached:%s", machine->name,
                     *states[1] ? states[1] : " none", *states[0] ? states[0] : " none");
    note_transitions(ledger, machine, taken, "reached");
    note_transitions(ledger, machine, machine->transitions & ~taken, "not reached");
}

bool uetd_explorer_sum_up(struct uetd_explorer *explorer)
{
    struct uetd_ledger *sum = explorer->sum;
    uint64_t sequences = explorer->orders + explorer->walks;
    size_t rules = 0;
    for (size_t i = 0; i < UETD_RULE_COUNT; i++) {
        rules += sum->occasions[i] > 0;
        /* A rule that was broken has its own result, and must not also pass here. */
        if (explorer->breached[i])
            sum->occasions[i] = 0;
    }
    uetd_ledger_note(sum,
                     "%" PRIu64 " of %" PRIu64 " exhaustive sequences and %" PRIu64
                     " random walks put %zu rules to the test",
                     explorer->orders, uetd_orders_count(), explorer->walks, rules);
    if (explorer->brief)
        uetd_ledger_note(sum,
                         "%" PRIu64 " showed nothing with waits shorter than dut.grace, and "
                         "were not run again",
                         explorer->brief);
    if (explorer->in_company)
        uetd_ledger_note(sum, "%" PRIu64 " ran in company, up to %u at a time",
                         explorer->in_company, explorer->widest);
    if (explorer->unconfirmed)
        uetd_ledger_note(sum, "%" PRIu64 " showed something in company, and nothing new alone",
                         explorer->unconfirmed);
    if (explorer->skipped)
        uetd_ledger_note(sum, "%" PRIu64 " stopped early, the first with: %s", explorer->skipped,
                         explorer->why_skipped.text);
    if (explorer->undecided)
        uetd_ledger_note(sum, "%" PRIu64 " were inconclusive", explorer->undecided);
    for (size_t i = 0; i < UETD_MACHINE_COUNT; i++)
        note_machine(sum, &uetd_machines[i], explorer->coverage.taken[i]);
    uetd_report_count(explorer->report, "sequences", sequences);
    struct uetd_result nothing = {.id = "explore",
                                  .title = "",
                                  .outcome = UETD_VERDICT_INCONCLUSIVE,
                                  .reason = "no sequence ran to its end"};
    if (sequences <= explorer->skipped + explorer->undecided &&
        !uetd_report_add(explorer->report, &nothing, explorer->error))
        return false;
    return uetd_report_add_rules(explorer->report, sum, explorer->error);
}
