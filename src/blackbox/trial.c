#include "blackbox/trial.h"

#include "base/error.h"
#include "codec/envelope.h"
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
    for (struct uetd_round_step *step = round->steps; step < round->steps + round->step_count;
         step++) {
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
 * Among mutated packets that share a PSN, the oracle cannot tell which one an answer is for. These
 * rules ask only that the answer be a packet at all.
 */
static bool is_about_layout(enum uetd_rule_id rule)
{
    static const enum uetd_rule_id rules[] = {
        RULE_WIRE_001, RULE_WIRE_002, RULE_WIRE_003, RULE_WIRE_005, RULE_WIRE_007, RULE_WIRE_010,
        RULE_WIRE_013, RULE_WIRE_020, RULE_WIRE_022, RULE_WIRE_025, RULE_WIRE_026, RULE_WIRE_027,
        RULE_WIRE_028, RULE_WIRE_029, RULE_WIRE_031, RULE_WIRE_032, RULE_WIRE_033, RULE_WIRE_034,
        RULE_WIRE_035, RULE_WIRE_036, RULE_WIRE_037, RULE_WIRE_038, RULE_WIRE_040, RULE_WIRE_042,
        RULE_WIRE_043, RULE_WIRE_045, RULE_WIRE_050, RULE_WIRE_052};
    return UETD_AMONG(rule, rules, UETD_COUNT(rules));
}

static bool is_scripts(const struct uetd_finding *finding)
{
    return strncmp(finding->message, SCRIPT_NAME ":", sizeof SCRIPT_NAME) == 0;
}

static enum uetd_symptom symptom_at(const struct uetd_finding *finding,
                                    const unsigned lines[UETD_SYMPTOM_COUNT])
{
    unsigned long line = strtoul(finding->message + sizeof SCRIPT_NAME, NULL, 10);
    enum uetd_symptom symptom = UETD_SYMPTOM_SILENT;
    while (symptom < UETD_SYMPTOM_REFUSAL && line >= lines[symptom + 1])
        symptom++;
    return symptom;
}

/* Takes the gravest symptom, and of equal ones the first. */
static void read_outcome(const struct uetd_campaign *campaign, struct uetd_trial *trial,
                         const unsigned lines[UETD_SYMPTOM_COUNT])
{
    const struct uetd_ledger *ledger = trial->outcome.ledger;
    trial->end =
        trial->outcome.verdict == UETD_VERDICT_PASS ? UETD_TRIAL_SURVIVED : UETD_TRIAL_UNDECIDED;
    UETD_EACH (finding, ledger->findings) {
        enum uetd_symptom symptom = UETD_SYMPTOM_MALFORMED;
        if (is_scripts(finding))
            symptom = symptom_at(finding, lines);
        else if (!is_about_layout(finding->rule) || campaign->known_misfits[finding->rule])
            continue;
        bool is_graver = finding->severity > trial->severity ||
                         (finding->severity == trial->severity && symptom < trial->symptom);
        if (trial->end == UETD_TRIAL_SYMPTOM && !is_graver)
            continue;
        trial->end = UETD_TRIAL_SYMPTOM;
        trial->symptom = symptom;
        trial->severity = finding->severity;
        trial->rule = finding->rule;
        uetd_error_set(&trial->outcome.reason, "%s", finding->message);
    }
}

/* What valid traffic already draws is for `run` to report, and would end every round. */
static void learn_misfits(struct uetd_campaign *campaign, const struct uetd_ledger *ledger)
{
    UETD_EACH (finding, ledger->findings)
        if (!is_scripts(finding) && is_about_layout(finding->rule))
            campaign->known_misfits[finding->rule] = true;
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

static bool run_script(struct uetd_campaign *campaign, struct uetd_round_batch *batch,
                       struct uetd_trial *trial)
{
    unsigned lines[UETD_SYMPTOM_COUNT];
    uetd_trial_free(trial);
    for (size_t i = 0; i < batch->count; i++)
        spend_icvs(campaign, &batch->rounds[i]);
    trial->script = uetd_batch_script(&campaign->rules, batch, lines);
    if (!trial->script)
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
    if (!batch->rounds[0].step_count && !batch->rounds[0].leftover_count)
        learn_misfits(campaign, trial->outcome.ledger);
    read_outcome(campaign, trial, lines);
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

/* Every PDC that has acknowledged one of a round's packets, but not its last Close Command. */
static void find_leftovers(const struct uetd_campaign *campaign,
                           const struct uetd_recording *recording, struct uetd_cipher *cipher,
                           struct uetd_round_batch *batch)
{
    struct uetd_wire wire = uetd_device_wire(&campaign->config->profile->device);
    uint32_t closing_psns[UETD_BATCH_ROUNDS] = {0};
    UETD_EACH (frame, recording->frames) {
        uint8_t plaintext[UETD_MAX_FRAME];
        struct uetd_packet packet;
        const struct uetd_pds *pds = &packet.pds;
        uetd_decode_whole(&wire, frame->bytes, frame->length, &packet);
        if (frame->length <= sizeof plaintext)
            uetd_cipher_open(cipher, UETD_SEAL_ERROR_NONE, &packet, plaintext);
        uint16_t spdcid = frame->from_dut ? pds->dpdcid : pds->spdcid;
        size_t round = 0;
        while (round < batch->count && batch->rounds[round].spdcid != spdcid)
            round++;
        if (round == batch->count)
            continue;
        if (!frame->from_dut && pds->ctl_type == UETD_CTL_CLOSE_COMMAND)
            closing_psns[round] = pds->psn;
        else if (frame->from_dut && uetd_packet_is_ack(&packet) && !pds->flags.p)
            note_answer(&packet, closing_psns[round], &batch->rounds[round]);
    }
}

/* Overwrites the batch. */
static bool sweep(struct uetd_campaign *campaign, const struct uetd_recording *recording,
                  struct uetd_round_batch *batch)
{
    struct uetd_cipher *cipher;
    if (!uetd_device_cipher(&campaign->config->profile->device, &cipher))
        return UETD_FAIL_MEMORY(campaign->error);
    find_leftovers(campaign, recording, cipher, batch);
    uetd_cipher_free(cipher);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rounds[i].step_count = 0;
        if (batch->rounds[i].leftover_count)
            batch->rounds[kept++] = batch->rounds[i];
    }
    batch->count = kept;
    struct uetd_trial swept = {0};
    bool ran = !kept || run_script(campaign, batch, &swept);
    uetd_trial_free(&swept);
    return ran;
}

bool uetd_trial_run(struct uetd_campaign *campaign, const struct uetd_round_batch *batch,
                    struct uetd_trial *trial)
{
    struct uetd_round_batch copy = *batch;
    if (!run_script(campaign, &copy, trial))
        return false;
    if (trial->end == UETD_TRIAL_SYMPTOM && trial->symptom <= UETD_SYMPTOM_STALLED)
        return true;
    return sweep(campaign, &trial->outcome.recording, &copy);
}

bool uetd_trial_call(struct uetd_campaign *campaign, struct uetd_trial *trial)
{
    struct uetd_round_batch batch = {.count = 1};
    uetd_round_make(&campaign->rules, ~campaign->state.seed, campaign->calls++, batch.rounds);
    batch.rounds[0].step_count = 0;
    return run_script(campaign, &batch, trial);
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
    campaign->mute = !uetd_recording_has_dut(&trial.outcome.recording);
    if (!*up)
        campaign->why_down = trial.outcome.reason;
    uetd_trial_free(&trial);
    return ran;
}

bool uetd_campaign_open(struct uetd_campaign *campaign, uint64_t seed)
{
    struct uetd_session *session = &campaign->session;
    /* A DUT that was not really restarted would take a repeated counter for a replay. */
    uint64_t counters = session->tss_usage.counters;
    uetd_session_close(session);
    *session = (struct uetd_session){.profile = campaign->config->profile,
                                     .deviation = campaign->config->deviation,
                                     .seed = seed,
                                     .keep_model = true,
                                     .probing = true,
                                     .unscored = true,
                                     .tss_usage.counters = counters};
    return uetd_session_open(session, campaign->error);
}

bool uetd_campaign_restart(struct uetd_campaign *campaign)
{
    const struct uetd_profile *profile = campaign->config->profile;
    const struct uetd_profile_commands *commands = &profile->commands;
    struct uetd_dut *dut = campaign->session.dut;
    bool by_command = commands->restart && dut && !uetd_dut_is_virtual(dut);
    campaign->restarts += by_command || commands->start || commands->stop || profile->agent.command;
    if (by_command && !uetd_dut_restart(dut, &campaign->why_down)) {
        uetd_error_prefix(&campaign->why_down, "commands.restart: ");
        campaign->down = true;
        return true;
    }
    uetd_time patience = uetd_clock_now() + (by_command ? commands->timeout : 0);
    for (bool up = false;; sleep_until(campaign, uetd_clock_now() + RETRY_INTERVAL)) {
        if (by_command)
            uetd_dut_forget_start_failures(dut);
        if ((!by_command && !uetd_campaign_open(campaign, campaign->session.seed)) ||
            !uetd_campaign_is_up(campaign, &up))
            return false;
        campaign->down = !up;
        if (up || is_stopped(campaign) || uetd_clock_now() >= patience)
            return true;
    }
}
