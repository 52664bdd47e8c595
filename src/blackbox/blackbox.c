#include "blackbox/trial.h"

#include "base/error.h"
#include "os/clock.h"
#include "os/paths.h"

#include <inttypes.h>
#include <stdlib.h>

#define SAVE_INTERVAL UETD_SECOND

enum {
    UNDECIDED_LIMIT = 8, /* batches in a row */
    /* A batch is one burst, so each round in it takes this much of the rate. */
    RATE_OF_A_ROUND = 500,
    PDCS_OF_A_ROUND = 8, /* of those that the DUT declares */
    LEAST_REGION = 4 * UETD_GUARD_SIZE,
};

struct run {
    struct uetd_campaign campaign;
    struct uetd_round_batch batches[2]; /* this one and the one before, by the parity of `played` */
    struct uetd_trial trials[2];
    uint64_t played;
    uint64_t width; /* rounds in a batch */
    uint64_t judged, undecided, undecided_in_a_row;
    struct uetd_error why_undecided;
    uetd_time next_save;
};

/* Finds the best way to see stray writes that the DUT and its agent allow. */
static bool choose_guarding(struct uetd_campaign *campaign)
{
    const struct uetd_profile *profile = campaign->config->profile;
    struct uetd_round_rules *rules = &campaign->rules;
    struct uetd_dut *dut = campaign->session.dut;
    *rules = (struct uetd_round_rules){.profile = profile,
                                       .has_agent = dut ? uetd_dut_agent(dut) != NULL
                                                        : profile->agent.enabled,
                                       .raw = !dut || uetd_dut_is_raw(dut)};
    bool readable = profile->has_region && profile->region.length >= LEAST_REGION &&
                    uetd_device_has(&profile->device, UETD_FEATURE_READ);
    if (!rules->has_agent)
        rules->guarding = readable ? UETD_GUARD_BAND : UETD_GUARD_NONE;
    struct uetd_trial trial = {0};
    bool ran;
    while ((ran = uetd_trial_call(campaign, &trial)) &&
           trial.outcome.verdict == UETD_VERDICT_SKIP && rules->guarding < UETD_GUARD_NONE)
        rules->guarding++;
    uetd_trial_free(&trial);
    bool up = false;
    ran = ran && uetd_campaign_is_up(campaign, &up);
    campaign->down = !up;
    return ran;
}

/*
 * A batch that never reached its checks. If the DUT is now mute, it died in this one or at the
 * end of the last. One that answers but cannot serve has run out of something, which is no hang.
 */
static bool after_undecided(struct run *run, uint64_t number, bool up)
{
    struct uetd_campaign *campaign = &run->campaign;
    size_t culprit =
        (number - !uetd_recording_has_dut(&run->trials[number % 2].outcome.recording)) % 2;
    run->undecided += run->batches[number % 2].count;
    /* It may have been too much at once. */
    run->width = UETD_MAX(run->width / 2, 1U);
    run->why_undecided = run->trials[number % 2].outcome.reason;
    if (++run->undecided_in_a_row > UNDECIDED_LIMIT) {
        campaign->down = true;
        campaign->why_down = run->why_undecided;
        return true;
    }
    if (!up && campaign->mute && run->trials[culprit].script) {
        uetd_trial_blame(&run->trials[culprit]);
        return uetd_campaign_examine(campaign, &run->batches[culprit], &run->trials[culprit], true);
    }
    return (up && run->undecided_in_a_row < UNDECIDED_LIMIT / 2) || uetd_campaign_restart(campaign);
}

static bool play_batch(struct run *run, uint64_t rounds)
{
    struct uetd_campaign *campaign = &run->campaign;
    uint64_t number = run->played++;
    struct uetd_round_batch *batch = &run->batches[number % 2];
    struct uetd_trial *trial = &run->trials[number % 2];
    bool up = true;
    for (batch->count = 0; batch->count < rounds; batch->count++)
        uetd_round_make(&campaign->rules, campaign->state.seed, campaign->state.rounds++,
                        &batch->rounds[batch->count]);
    if (!uetd_trial_run(campaign, batch, trial) ||
        (trial->end != UETD_TRIAL_SURVIVED && !uetd_campaign_is_up(campaign, &up)))
        return false;
    if (trial->end == UETD_TRIAL_UNDECIDED)
        return after_undecided(run, number, up);
    run->judged++;
    run->undecided_in_a_row = 0;
    return trial->end == UETD_TRIAL_SURVIVED ||
           uetd_campaign_examine(campaign, batch, trial, !up && campaign->mute);
}

static uint64_t widest_batch(const struct uetd_blackbox_config *config)
{
    uint64_t pdcs = config->profile->device.max_pdcs;
    uint64_t width = UETD_MIN(config->rate / RATE_OF_A_ROUND, (uint64_t)UETD_BATCH_ROUNDS);
    if (pdcs)
        width = UETD_MIN(width, pdcs / PDCS_OF_A_ROUND);
    return UETD_MAX(width, 1U);
}

static bool play(struct run *run)
{
    struct uetd_campaign *campaign = &run->campaign;
    const struct uetd_blackbox_config *config = campaign->config;
    uint64_t left = config->rounds ? config->rounds : UINT64_MAX;
    bool sound = choose_guarding(campaign);
    run->width = widest_batch(config);
    while (sound && left && !uetd_campaign_is_over(campaign)) {
        size_t groups = campaign->state.groups.count;
        uint64_t rounds = UETD_MIN(left, run->width);
        left -= rounds;
        sound = play_batch(run, rounds);
        if (sound &&
            (groups != campaign->state.groups.count || uetd_clock_now() > run->next_save)) {
            run->next_save = uetd_clock_now() + SAVE_INTERVAL;
            sound = uetd_campaign_save(config->folder, &campaign->state, campaign->error);
        }
    }
    if (config->progress)
        fputs(UETD_ERASE_LINE, config->progress);
    struct uetd_error later;
    return (!campaign->state.rounds || uetd_campaign_save(config->folder, &campaign->state,
                                                          sound ? campaign->error : &later)) &&
           sound;
}

static bool report_group(const struct uetd_campaign *campaign, const struct uetd_group *group,
                         struct uetd_report *report, struct uetd_ledger *ledger)
{
    const struct uetd_blackbox_config *config = campaign->config;
    char id[sizeof group->name + sizeof "fuzz/"];
    char path[PATH_MAX];
    char again[2 * PATH_MAX];
    enum uetd_rule_id rule = group->rule;
    snprintf(id, sizeof id, "fuzz/%s", group->name);
    snprintf(path, sizeof path, "%s/%s.uet", config->folder, group->name);
    config->command(config->context, path, again, sizeof again);
    uetd_ledger_reset(ledger);
    uetd_ledger_occasion(ledger, rule);
    uetd_ledger_add_finding(ledger, rule, group->severity, 0, "%s (%s; %" PRIu64 " time%s)",
                            group->message, group->kind, group->count,
                            group->count == 1 ? "" : "s");
    struct uetd_result result = {.id = id,
                                 .title = group->kind,
                                 .rules = &rule,
                                 .rule_count = 1,
                                 .ledger = ledger,
                                 .again = again};
    return uetd_report_add(report, &result, campaign->error);
}

static bool report_rounds(const struct run *run, struct uetd_report *report,
                          struct uetd_ledger *ledger)
{
    const struct uetd_campaign *campaign = &run->campaign;
    const struct uetd_campaign_state *state = &campaign->state;
    char title[UETD_MESSAGE_TEXT];
    struct uetd_result result = {.id = "fuzz/rounds", .title = title, .ledger = ledger};
    struct uetd_error reason = {"no round ran to its checks"};
    uetd_ledger_reset(ledger);
    snprintf(title, sizeof title,
             "Seed %" PRIu64 ": %" PRIu64 " rounds, %" PRIu64 " packets, %" PRIu64 " restarts",
             state->seed, state->rounds, state->packets, campaign->restarts);
    if (run->undecided)
        uetd_text_append(title, sizeof title, ", %" PRIu64 " rounds undecided", run->undecided);
    if (campaign->rules.guarding == UETD_GUARD_NONE)
        uetd_text_append(title, sizeof title, ", no guard bytes");
    if (run->undecided)
        uetd_ledger_note(ledger, "%" PRIu64 " rounds did not reach their checks; the last: %s",
                         run->undecided, run->why_undecided.text);
    if (campaign->rules.guarding == UETD_GUARD_NONE)
        uetd_ledger_note(ledger,
                         "no guard bytes were checked: that needs writes, and an agent or a "
                         "[region] with UET READ");
    if (campaign->down)
        uetd_error_set(&reason, "%s: %s",
                       run->judged ? "stopped early, since the DUT could not be brought back (see "
                                     "commands.restart)"
                                   : "the DUT does not complete a valid exchange",
                       campaign->why_down.text);
    if (campaign->down || !run->judged) {
        result.outcome = UETD_VERDICT_INCONCLUSIVE;
        result.reason = reason.text;
    }
    uetd_report_count(report, "rounds", state->rounds);
    uetd_report_count(report, "sent", state->packets);
    uetd_report_count(report, "bad_icvs", state->bad_icvs);
    return uetd_report_add(report, &result, campaign->error);
}

static enum uetd_exit play_and_report(struct run *run, struct uetd_ledger *ledger)
{
    struct uetd_campaign *campaign = &run->campaign;
    struct uetd_report_config config = campaign->config->report;
    config.seed = campaign->state.seed;
    struct uetd_report *report = uetd_report_open(&config, campaign->error);
    if (!report)
        return UETD_EXIT_ERROR;
    bool played = play(run);
    struct uetd_error first = *campaign->error;
    bool sound = true;
    for (size_t i = 0; sound && i < campaign->state.groups.count; i++)
        sound = report_group(campaign, &campaign->state.groups.items[i], report, ledger);
    sound = sound && (!played || report_rounds(run, report, ledger));
    if (played && sound)
        *campaign->error->text = '\0';
    struct uetd_error later;
    enum uetd_exit status =
        uetd_report_close(report, played && sound, sound ? campaign->error : &later);
    if (!played)
        *campaign->error = first;
    return played && sound ? status : UETD_EXIT_ERROR;
}

static bool prepare(struct uetd_campaign *campaign)
{
    const struct uetd_blackbox_config *config = campaign->config;
    const struct uetd_profile *profile = config->profile;
    struct uetd_error *error = campaign->error;
    uint32_t limit = profile->device.tss.bad_icv_limit;
    if (profile->is_switch)
        return UETD_FAIL(error, "%s describes a switch; fuzz needs an endpoint", profile->path);
    if (profile->habits.exits_on_wrong_content)
        return UETD_FAIL(error,
                         "%s: a DUT that exits on wrong content would seem to crash in every round",
                         profile->path);
    if (limit && config->bad_icvs > limit)
        return UETD_FAIL(error, "more bad ICVs than tss.bad_icv_limit would lock the domain");
    campaign->state.seed = config->seed;
    if (config->resume && !uetd_campaign_load(config->folder, &campaign->state, error))
        return false;
    if (config->has_seed && config->seed != campaign->state.seed)
        return UETD_FAIL(error, "the run in %s has seed %" PRIu64, config->folder,
                         campaign->state.seed);
    campaign->calls = campaign->state.packets;
    campaign->began = uetd_clock_now();
    campaign->deadline = campaign->began + UETD_MIN(config->duration, UETD_NEVER / 2);
    return uetd_make_directory(config->folder, error) &&
           uetd_campaign_check(config->folder, error) &&
           uetd_campaign_open(campaign, campaign->state.seed + campaign->state.packets);
}

enum uetd_exit uetd_blackbox(const struct uetd_blackbox_config *config, struct uetd_error *error)
{
    struct run run = {.campaign = {.config = config, .error = error}};
    struct uetd_ledger *ledger = uetd_ledger_new();
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (ledger ? prepare(&run.campaign) : UETD_FAIL_MEMORY(error))
        status = play_and_report(&run, ledger);
    uetd_session_close(&run.campaign.session);
    uetd_trial_free(&run.trials[0]);
    uetd_trial_free(&run.trials[1]);
    free(run.campaign.state.groups.items);
    uetd_ledger_free(ledger);
    return status;
}
