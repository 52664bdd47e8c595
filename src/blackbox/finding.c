/* From a batch that went wrong to a small script and a capture. */
#include "blackbox/trial.h"

#include "base/error.h"
#include "codec/names.h"
#include "report/frames.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *word, *sentence;
} symptoms[UETD_SYMPTOM_COUNT] = {
    {"silent", "the DUT crashed or hung: it answers no valid request"},
    {"reboot", "the DUT has lost the witness PDC, as after a reboot"},
    {"stalled", "a valid message on the witness PDC draws no answer"},
    {"guard", "the DUT wrote to guard bytes"},
    {"executed", "the DUT carried out a write that it had to refuse"},
    {"harmed", "a valid write that was under way on the witness PDC failed, or has wrong bytes"},
    {"memory", "a valid write then succeeded, but its bytes are wrong"},
    {"refusal", "a valid write then failed"},
    {"malformed", "an answer is malformed"},
};

struct inquiry {
    struct uetd_campaign *campaign;
    struct uetd_round_batch batch; /* the smallest that is known to do it */
    struct uetd_trial *trial;
    bool repeats;
    bool narrowed; /* nothing more can be taken out */
};

/* A device may also die after the round's own checks, so a silence that follows counts. */
static bool run_and_watch(struct uetd_campaign *campaign, const struct uetd_round_batch *batch,
                          struct uetd_trial *trial, bool watch)
{
    bool up = true;
    if (!uetd_trial_run(campaign, batch, trial) ||
        (watch && trial->end != UETD_TRIAL_SYMPTOM && !uetd_campaign_is_up(campaign, &up)))
        return false;
    if (!up && campaign->mute)
        uetd_trial_blame(trial);
    /* Also if it survived: state that it keeps would let too short a script seem enough. */
    return uetd_campaign_restart(campaign);
}

/* Runs the inquiry's batch, and keeps the trial if it has the same symptom. */
static bool attempt(struct inquiry *inquiry, bool *same)
{
    struct uetd_trial *known = inquiry->trial;
    struct uetd_trial trial = {0};
    bool ran = run_and_watch(inquiry->campaign, &inquiry->batch, &trial,
                             known->symptom == UETD_SYMPTOM_SILENT);
    *same = ran && trial.end == UETD_TRIAL_SYMPTOM && trial.symptom == known->symptom &&
            (trial.symptom != UETD_SYMPTOM_MALFORMED || trial.rule == known->rule);
    uetd_trial_free(*same ? known : &trial);
    if (*same)
        *known = trial;
    return ran;
}

/*
 * Takes runs of items out of a list in the inquiry's batch, from the longest down to single ones:
 * at first, a bisection. At least `least` stay.
 */
static bool thin(struct inquiry *inquiry, void *items, size_t item_size, size_t *count,
                 size_t longest, size_t least)
{
    char *bytes = items;
    for (size_t size = longest; size; size /= 2) {
        for (size_t end = *count; end && *count >= size + least; end -= UETD_MIN(size, end)) {
            if (uetd_campaign_is_over(inquiry->campaign))
                return true;
            struct uetd_round_batch known = inquiry->batch;
            size_t start = end - UETD_MIN(size, end);
            bool same;
            memmove(bytes + start * item_size, bytes + end * item_size, (*count - end) * item_size);
            *count -= end - start;
            bool ran = attempt(inquiry, &same);
            if (!same)
                inquiry->batch = known;
            if (!ran)
                return false;
        }
    }
    return true;
}

static bool narrow(struct inquiry *inquiry)
{
    struct uetd_round_batch *batch = &inquiry->batch;
    if (!thin(inquiry, batch->rounds, sizeof *batch->rounds, &batch->count, UETD_BATCH_ROUNDS / 2,
              1))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct uetd_round *round = &batch->rounds[i];
        struct uetd_round_step *step = round->steps;
        if (!thin(inquiry, step, sizeof *step, &round->step_count, UETD_ROUND_MUTATIONS / 2, 1))
            return false;
        for (; step < round->steps + round->step_count; step++)
            if (!thin(inquiry, step->edits, sizeof *step->edits, &step->edit_count, 1, 0))
                return false;
    }
    inquiry->narrowed = !uetd_campaign_is_over(inquiry->campaign);
    return true;
}

/* By what was changed in the last packet that it takes, or else by what that packet is. */
static void name_cause(const struct uetd_round *round, char *kind, size_t size)
{
    const struct uetd_round_step *last = &round->steps[round->step_count - 1];
    const struct uetd_packet *packet = &last->packet;
    uetd_text_append(kind, size, " after");
    if (last->ban)
        uetd_text_append(kind, size, " %s", last->ban->name);
    for (size_t i = 0; i < last->edit_count; i++)
        uetd_text_append(kind, size, " %s", last->edits[i].name);
    if (last->edit_count || last->ban)
        return;
    const char *name = uetd_name_of(UETD_KIND_PDS_TYPE, packet->pds.type);
    if (packet->pds.type == UETD_PDS_CP)
        name = uetd_name_of(UETD_KIND_CTL_TYPE, packet->pds.ctl_type);
    else if (uetd_packet_has_ses_request(packet))
        name = uetd_name_of(UETD_KIND_REQUEST_OPCODE, packet->ses.opcode);
    uetd_text_append(kind, size, " %s", name);
}

static void describe(const struct inquiry *inquiry, bool was_down, struct uetd_group *group)
{
    const struct uetd_trial *trial = inquiry->trial;
    const struct uetd_round_batch *batch = &inquiry->batch;
    const struct uetd_round *last = &batch->rounds[batch->count - 1];
    const char *word = symptoms[trial->symptom].word;
    size_t packets = 0;
    for (size_t i = 0; i < batch->count; i++)
        packets += batch->rounds[i].step_count;
    *group = (struct uetd_group){.severity = trial->severity, .rule = trial->rule, .count = 1};
    snprintf(group->name, sizeof group->name, "%s-%" PRIu64 "-%" PRIu64, word, last->seed,
             last->number);
    snprintf(group->kind, sizeof group->kind, "%s", word);
    if (inquiry->narrowed)
        name_cause(last, group->kind, sizeof group->kind);
    if (!inquiry->repeats && !inquiry->campaign->down)
        uetd_text_append(group->kind, sizeof group->kind, ", not repeated");
    /* One lost frame looks the same as a silence that ends by itself and does not come again. */
    if (!inquiry->repeats && !was_down &&
        (trial->symptom == UETD_SYMPTOM_SILENT || trial->symptom == UETD_SYMPTOM_STALLED))
        group->severity = UETD_SEVERITY_WARN;
    uetd_text_append(group->message, sizeof group->message, "%s",
                     symptoms[trial->symptom].sentence);
    if (trial->symptom == UETD_SYMPTOM_MALFORMED)
        uetd_text_append(group->message, sizeof group->message, ": %.250s",
                         trial->outcome.reason.text);
    uetd_text_append(group->message, sizeof group->message, "; %s %zu packet%s",
                     inquiry->narrowed ? "narrowed to" : "seen after", packets,
                     packets == 1 ? "" : "s");
}

static bool save_files(struct uetd_campaign *campaign, const char *name,
                       const struct uetd_trial *trial)
{
    const char *folder = campaign->config->folder;
    const char *output = trial->outcome.output;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.uet", name);
    if (!uetd_campaign_write(folder, path, trial->script, strlen(trial->script), campaign->error))
        return false;
    snprintf(path, sizeof path, "%s.log", name);
    if (output && !uetd_campaign_write(folder, path, output, strlen(output), campaign->error))
        return false;
    snprintf(path, sizeof path, "%s/%s.pcapng", folder, name);
    return uetd_frames_write(path, &trial->outcome.recording, &(struct uetd_test_record){0},
                             campaign->error);
}

/* One that the clock kept from being narrowed joins any earlier one with its symptom. */
static struct uetd_group *find_like(const struct inquiry *inquiry, const struct uetd_group *found)
{
    struct uetd_campaign_state *state = &inquiry->campaign->state;
    size_t compared = strlen(found->kind) + (inquiry->narrowed || !inquiry->repeats);
    for (size_t i = 0; i < state->groups.count; i++)
        if (strncmp(state->groups.items[i].kind, found->kind, compared) == 0 &&
            (inquiry->trial->symptom != UETD_SYMPTOM_MALFORMED ||
             state->groups.items[i].rule == found->rule))
            return &state->groups.items[i];
    return NULL;
}

static bool keep(const struct inquiry *inquiry, bool was_down)
{
    struct uetd_campaign *campaign = inquiry->campaign;
    struct uetd_group found;
    describe(inquiry, was_down, &found);
    struct uetd_group *group = find_like(inquiry, &found);
    if (group) {
        group->count++;
        if (found.severity <= group->severity)
            return true;
        found.count = group->count;
    } else if (!(group = UETD_PUSH(&campaign->state.groups))) {
        return UETD_FAIL_MEMORY(campaign->error);
    }
    *group = found;
    return save_files(campaign, found.name, inquiry->trial);
}

bool uetd_campaign_examine(struct uetd_campaign *campaign, const struct uetd_round_batch *batch,
                           struct uetd_trial *trial, bool was_down)
{
    struct inquiry inquiry = {.campaign = campaign, .batch = *batch, .trial = trial};
    campaign->narrowing = true;
    /* What was seen is kept even if the inquiry then fails. */
    bool sound = uetd_campaign_restart(campaign) &&
                 (campaign->down || attempt(&inquiry, &inquiry.repeats)) &&
                 (!inquiry.repeats || narrow(&inquiry));
    campaign->narrowing = false;
    /* One case of each is enough, and narrowing them all would leave no time to fuzz. */
    if (trial->symptom == UETD_SYMPTOM_MALFORMED)
        campaign->known_misfits[trial->rule] = true;
    struct uetd_error first = *campaign->error;
    bool kept = keep(&inquiry, was_down);
    if (!sound)
        *campaign->error = first;
    return sound && kept;
}
