#include "blackbox/trial.h"

#include "base/error.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SCRIPT_NAME "round"
#define RETRY_INTERVAL (50 * UETD_MS)

enum {
    CALL_TRIES = 2
};

void uetd_trial_free(struct uetd_trial *trial)
{
    free(trial->script);
    uetd_outcome_free(&trial->outcome);
    *trial = (struct uetd_trial){0};
}

static bool is_stopped(const struct uetd_campaign *campaign)
{
    return *campaign->config->stop;
}

bool uetd_campaign_is_over(const struct uetd_campaign *campaign)
{
    return campaign->down || is_stopped(campaign) ||
           UETD_MAX(uetd_clock_now(), campaign->sendable) >= campaign->deadline;
}

static void sleep_until(const struct uetd_campaign *campaign, uetd_time time)
{
    while (!is_stopped(campaign) && uetd_clock_now() < time)
        uetd_clock_poll(NULL, 0, time);
}

/* So many bad ICVs lock a secure domain, and a locked one would look like a hang. */
static void spend_icvs(struct uetd_campaign *campaign, struct uetd_round *round)
{
    if (campaign->config->profile->device.protect != UETD_PROTECT_TSS)
        return;
    for (struct uetd_step *step = round->steps; step < round->steps + round->step_count; step++) {
        size_t kept = 0;
        for (size_t i = 0; i < step->edit_count; i++) {
            bool bad = step->edits[i].bad_trailer;
            if (bad && campaign->state.bad_icvs >= campaign->config->bad_icvs)
                continue;
            campaign->state.bad_icvs += bad;
            step->edits[kept++] = step->edits[i];
        }
        step->edit_count = kept;
    }
}

/*
 * Only the script's own checks count. The oracle's findings do not: among mutated packets that
 * share a PSN, it cannot tell which one an answer is for.
 */
static void read_outcome(struct uetd_trial *trial, const unsigned lines[UETD_SYMPTOM_COUNT])
{
    const struct uetd_ledger *ledger = trial->outcome.ledger;
    trial->end =
        trial->outcome.verdict == UETD_VERDICT_PASS ? UETD_TRIAL_SURVIVED : UETD_TRIAL_UNDECIDED;
    for (size_t i = 0; i < ledger->findings.count; i++) {
        const struct uetd_finding *finding = &ledger->findings.items[i];
        if (strncmp(finding->message, SCRIPT_NAME ":", sizeof SCRIPT_NAME) != 0)
            continue;
        unsigned long line = strtoul(finding->message + sizeof SCRIPT_NAME, NULL, 10);
        trial->end = UETD_TRIAL_SYMPTOM;
        trial->symptom = 0;
        while (trial->symptom < UETD_SYMPTOM_REFUSAL && line >= lines[trial->symptom + 1])
            trial->symptom++;
        trial->severity = finding->severity;
        uetd_error_set(&trial->outcome.reason, "%s", finding->message);
    }
}

static void count_packets(struct uetd_campaign *campaign, const struct uetd_recording *recording,
                          uetd_time began)
{
    uint64_t sent = 0;
    for (size_t i = 0; i < recording->frames.count; i++)
        sent += !recording->frames.items[i].from_dut;
    campaign->state.packets += sent;
    if (campaign->config->profile->attachment != UETD_ATTACH_MODEL)
        campaign->sendable = began + sent * UETD_SECOND / campaign->config->rate;
}

static void show_progress(struct uetd_campaign *campaign)
{
    const struct uetd_campaign_state *state = &campaign->state;
    uetd_time now = uetd_clock_now();
    if (!campaign->config->progress || now < campaign->next_progress)
        return;
    campaign->next_progress = now + UETD_SECOND;
    fprintf(campaign->config->progress,
            UETD_ERASE_LINE "%" PRIu64 " s: rounds %" PRIu64 ", packets %" PRIu64
                            ", restarts %" PRIu64 ", kinds of finding %zu%s",
            (now - campaign->began) / UETD_SECOND, state->rounds, state->packets,
            campaign->restarts, state->groups.count, campaign->narrowing ? "; narrowing" : "");
}

static bool run_script(struct uetd_campaign *campaign, struct uetd_round round,
                       struct uetd_trial *trial)
{
    unsigned lines[UETD_SYMPTOM_COUNT];
    uetd_trial_free(trial);
    spend_icvs(campaign, &round);
    if (!(trial->script = uetd_round_script(&campaign->rules, &round, lines)))
        return UETD_FAIL_MEMORY(campaign->error);
    struct uetd_test *test = uetd_test_parse("fuzz", SCRIPT_NAME, trial->script, campaign->error);
    if (!test)
        return false;
    show_progress(campaign);
    sleep_until(campaign, campaign->sendable);
    uetd_time began = uetd_clock_now();
    /* Silence is what is looked for here, not a reason to stop trying. */
    campaign->session.silent_tests = 0;
    campaign->session.seed++;
    bool ran = uetd_session_run(&campaign->session, test, &trial->outcome, campaign->error);
    uetd_test_free(test);
    if (!ran || trial->outcome.tester_fault)
        return false;
    count_packets(campaign, &trial->outcome.recording, began);
    read_outcome(trial, lines);
    return true;
}

static void note_answer(const struct uetd_packet *answer, uint32_t closing_psn,
                        struct uetd_round *sweep)
{
    struct uetd_leftover *open = sweep->leftovers;
    size_t place = 0;
    while (place < sweep->leftover_count && open[place].id != answer->pds.spdcid)
        place++;
    if (place == UETD_ROUND_LEFTOVERS)
        return;
    sweep->leftover_count += place == sweep->leftover_count;
    open[place] = (struct uetd_leftover){answer->pds.spdcid, answer->pds.cack_psn};
    if (uetd_packet_ack_psn(answer) == closing_psn && answer->pds.next_hdr == UETD_HDR_NONE)
        open[place] = open[--sweep->leftover_count];
}

/* Every PDC that has acknowledged one of the round's packets, but not its last Close Command. */
static void find_leftovers(const struct uetd_campaign *campaign,
                           const struct uetd_recording *recording, struct uetd_cipher *cipher,
                           struct uetd_round *sweep)
{
    struct uetd_wire wire = uetd_device_wire(&campaign->config->profile->device);
    uint32_t closing_psn = 0;
    for (size_t i = 0; i < recording->frames.count; i++) {
        const struct uetd_recorded *frame = &recording->frames.items[i];
        uint8_t plaintext[UETD_MAX_FRAME];
        struct uetd_packet packet;
        const struct uetd_pds *pds = &packet.pds;
        uetd_decode(&wire, (struct uetd_bytes){frame->bytes, frame->length, frame->length},
                    &packet);
        if (frame->length <= sizeof plaintext)
            uetd_cipher_open(cipher, UETD_SEAL_ERROR_NONE, &packet, plaintext);
        if ((frame->from_dut ? pds->dpdcid : pds->spdcid) != sweep->spdcid)
            continue;
        if (!frame->from_dut && pds->ctl_type == UETD_CTL_CLOSE_COMMAND)
            closing_psn = pds->psn;
        else if (frame->from_dut && uetd_packet_is_ack(&packet) && !pds->flags.p)
            note_answer(&packet, closing_psn, sweep);
    }
}

bool uetd_trial_run(struct uetd_campaign *campaign, const struct uetd_round *round,
                    struct uetd_trial *trial)
{
    if (!run_script(campaign, *round, trial))
        return false;
    if (trial->end == UETD_TRIAL_SYMPTOM && trial->symptom <= UETD_SYMPTOM_STALLED)
        return true;
    struct uetd_round sweep = *round;
    struct uetd_cipher *cipher;
    struct uetd_trial swept = {0};
    sweep.step_count = 0;
    if (!uetd_device_cipher(&campaign->config->profile->device, &cipher))
        return UETD_FAIL_MEMORY(campaign->error);
    find_leftovers(campaign, &trial->outcome.recording, cipher, &sweep);
    uetd_cipher_free(cipher);
    bool ran = !sweep.leftover_count || run_script(campaign, sweep, &swept);
    uetd_trial_free(&swept);
    return ran;
}

bool uetd_trial_was_answered(const struct uetd_trial *trial)
{
    for (size_t i = 0; i < trial->outcome.recording.frames.count; i++)
        if (trial->outcome.recording.frames.items[i].from_dut)
            return true;
    return false;
}

bool uetd_trial_call(struct uetd_campaign *campaign, struct uetd_trial *trial)
{
    struct uetd_round round;
    uetd_round_make(&campaign->rules, ~campaign->state.seed, campaign->calls++, &round);
    round.step_count = 0;
    return run_script(campaign, round, trial);
}

bool uetd_campaign_is_up(struct uetd_campaign *campaign, bool *up)
{
    struct uetd_trial trial = {0};
    bool ran = true;
    *up = false;
    for (unsigned i = 0; ran && !*up && i < CALL_TRIES; i++) {
        ran = uetd_trial_call(campaign, &trial);
        *up = trial.end == UETD_TRIAL_SURVIVED;
    }
    campaign->mute = !uetd_trial_was_answered(&trial);
    if (!*up)
        campaign->why_down = trial.outcome.reason;
    uetd_trial_free(&trial);
    return ran;
}

/* Runs the profile's stop and start commands, and starts a new agent. */
static bool reopen(struct uetd_campaign *campaign)
{
    struct uetd_session *session = &campaign->session;
    struct uetd_session fresh = {.profile = session->profile,
                                 .deviation = session->deviation,
                                 .seed = session->seed,
                                 .keep_model = true};
    /* A DUT that was not really restarted would take a repeated counter for a replay. */
    fresh.tss_usage.counters = session->tss_usage.counters;
    uetd_session_close(session);
    *session = fresh;
    return uetd_session_open(session, campaign->error);
}

bool uetd_campaign_restart(struct uetd_campaign *campaign)
{
    const struct uetd_profile *profile = campaign->config->profile;
    const struct uetd_profile_commands *commands = &profile->commands;
    struct uetd_dut *dut = campaign->session.dut;
    bool by_command = commands->restart && dut && !uetd_dut_is_virtual(dut);
    campaign->restarts += by_command || commands->start || commands->stop || profile->agent_command;
    if (by_command && !uetd_dut_restart(dut, &campaign->why_down)) {
        uetd_error_prefix(&campaign->why_down, "commands.restart: ");
        campaign->down = true;
        return true;
    }
    uetd_time patience = uetd_clock_now() + (by_command ? commands->timeout : 0);
    for (bool up = false;; sleep_until(campaign, uetd_clock_now() + RETRY_INTERVAL)) {
        if (by_command)
            uetd_dut_forget_start_failures(dut);
        if ((!by_command && !reopen(campaign)) || !uetd_campaign_is_up(campaign, &up))
            return false;
        campaign->down = !up;
        if (up || is_stopped(campaign) || uetd_clock_now() >= patience)
            return true;
    }
}
