#include "runner/recurrence.h"

#include <stdlib.h>

/*
 * A path that spoils one packet in five hits the same packet in 4 more runs once in 600 times, and
 * in 7 more, of 10, once in 1,000. The runs that may lack a finding are those that the path
 * spoils before the fault can show.
 */
enum {
    RUNS_ON_A_QUIET_PATH = 3,
    RUNS_ON_AN_UNKNOWN_PATH = 5,
    RUNS_ON_A_DISTURBED_PATH = 8,
    RUNS_WITHOUT_IT = 3,
    RUNS_FOR_A_MOVING_FINDING = 16,
    CASES_TO_CALL_IT_QUIET = 200,
    FRAMES_OF_A_SHORT_CASE = 64,
    QUIET_FRAMES_PER_FRAME = 4,
    /* A path that spoils one packet in 100 leaves three such runs alone once in 5 million times. */
    FRAMES_OF_A_WEAR_CASE = 512,
    RUNS_WITH_HARM = 3,
    RUNS_TO_WAIT_FOR_HARM = 12,
};

void uetd_recurrence_begin_run(struct uetd_recurrence *recurrence, size_t frames)
{
    recurrence->runs++;
    recurrence->frames = UETD_MAX(recurrence->frames, frames);
}

static struct uetd_fingerprint_count *find_or_add(struct uetd_recurrence *recurrence,
                                                  const struct uetd_fingerprint *fingerprint)
{
    struct uetd_fingerprint_count fresh = {.fingerprint = *fingerprint};
    UETD_EACH (count, recurrence->counts) {
        if (count->fingerprint.wording != fingerprint->wording)
            continue;
        if (count->fingerprint.place == fingerprint->place)
            return count;
        fresh.runs_anywhere = count->runs_anywhere;
        fresh.last_run_anywhere = count->last_run_anywhere;
    }
    struct uetd_fingerprint_count *count = UETD_PUSH(&recurrence->counts);
    if (count)
        *count = fresh;
    return count;
}

bool uetd_recurrence_add(struct uetd_recurrence *recurrence,
                         const struct uetd_fingerprint *fingerprint)
{
    struct uetd_fingerprint_count *count = find_or_add(recurrence, fingerprint);
    if (!count)
        return false;
    count->runs += count->last_run != recurrence->runs;
    count->last_run = recurrence->runs;
    if (fingerprint->is_harm && recurrence->runs <= RUNS_TO_WAIT_FOR_HARM)
        count->harmed_runs |= UINT32_C(1) << recurrence->runs;
    for (size_t i = 0; i < recurrence->counts.count; i++) {
        count = &recurrence->counts.items[i];
        if (count->fingerprint.wording != fingerprint->wording)
            continue;
        count->runs_anywhere += count->last_run_anywhere != recurrence->runs;
        count->last_run_anywhere = recurrence->runs;
    }
    return true;
}

static bool was_confirmed(const struct uetd_path_record *path, uint64_t wording)
{
    return UETD_AMONG(wording, path->confirmed, path->confirmed_count);
}

static unsigned runs_needed(const struct uetd_recurrence *recurrence,
                            const struct uetd_fingerprint_count *count)
{
    if (recurrence->path->disturbed || count->runs < recurrence->runs)
        return RUNS_ON_A_DISTURBED_PATH;
    if (recurrence->path->quiet_cases < CASES_TO_CALL_IT_QUIET)
        return RUNS_ON_AN_UNKNOWN_PATH;
    return RUNS_ON_A_QUIET_PATH;
}

/* A bad path would spoil every run of a long case, each at another packet. A quiet one would not.
 */
static bool path_could_spoil_every_run(const struct uetd_recurrence *recurrence)
{
    const struct uetd_path_record *path = recurrence->path;
    if (recurrence->frames <= FRAMES_OF_A_SHORT_CASE)
        return false;
    return path->disturbed || path->quiet_frames < QUIET_FRAMES_PER_FRAME * recurrence->frames;
}

/* Harm under one rule, wherever and however it shows, in long runs that the path left alone. */
static enum uetd_standing standing_as_wear(const struct uetd_recurrence *recurrence,
                                           const struct uetd_fingerprint_count *count)
{
    if (!count->harmed_runs || recurrence->path->disturbed ||
        recurrence->orderly_runs < recurrence->runs || recurrence->frames < FRAMES_OF_A_WEAR_CASE)
        return UETD_STANDING_REFUTED;
    uint32_t harmed_runs = 0;
    for (size_t i = 0; i < recurrence->counts.count; i++)
        if (recurrence->counts.items[i].fingerprint.rule == count->fingerprint.rule)
            harmed_runs |= recurrence->counts.items[i].harmed_runs;
    if (__builtin_popcount(harmed_runs) >= RUNS_WITH_HARM)
        return UETD_STANDING_CONFIRMED;
    return recurrence->runs < RUNS_TO_WAIT_FOR_HARM ? UETD_STANDING_OPEN : UETD_STANDING_REFUTED;
}

bool uetd_recurrence_awaits_harm(const struct uetd_recurrence *recurrence)
{
    for (size_t i = 0; i < recurrence->counts.count; i++)
        if (standing_as_wear(recurrence, &recurrence->counts.items[i]) == UETD_STANDING_OPEN)
            return true;
    return false;
}

static enum uetd_standing standing_of(const struct uetd_recurrence *recurrence,
                                      const struct uetd_fingerprint_count *count)
{
    bool may_stay = recurrence->runs - count->runs <= RUNS_WITHOUT_IT;
    /* A fault may depend on timing, or on a count that runs on, and so move about. */
    bool may_move =
        !path_could_spoil_every_run(recurrence) && count->runs_anywhere == recurrence->runs;
    /* A path that is known to misbehave may well give a true finding's words to a false one. */
    if (!recurrence->path->disturbed && was_confirmed(recurrence->path, count->fingerprint.wording))
        return UETD_STANDING_CONFIRMED;
    if (count->runs >= runs_needed(recurrence, count))
        return UETD_STANDING_CONFIRMED;
    if (may_move && recurrence->runs >= RUNS_FOR_A_MOVING_FINDING)
        return UETD_STANDING_CONFIRMED;
    enum uetd_standing as_wear = standing_as_wear(recurrence, count);
    if (as_wear == UETD_STANDING_REFUTED && (may_stay || may_move))
        return UETD_STANDING_OPEN;
    return as_wear;
}

enum uetd_standing uetd_recurrence_standing(const struct uetd_recurrence *recurrence,
                                            enum uetd_rule_id rule, enum uetd_severity severity)
{
    enum uetd_standing best = UETD_STANDING_REFUTED;
    UETD_EACH (count, recurrence->counts)
        if (count->fingerprint.rule == rule && count->fingerprint.severity == severity)
            best = UETD_MAX(best, standing_of(recurrence, count));
    return best;
}

void uetd_recurrence_end(struct uetd_recurrence *recurrence)
{
    struct uetd_path_record *path = recurrence->path;
    bool confirmed_any = false;
    UETD_EACH (count, recurrence->counts) {
        if (standing_of(recurrence, count) != UETD_STANDING_CONFIRMED)
            continue;
        confirmed_any = true;
        if (!was_confirmed(path, count->fingerprint.wording) &&
            path->confirmed_count < UETD_PATH_CONFIRMED_LIMIT)
            path->confirmed[path->confirmed_count++] = count->fingerprint.wording;
    }
    if (!recurrence->counts.count) {
        path->quiet_cases++;
        path->quiet_frames += recurrence->frames;
    }
    path->disturbed |= recurrence->runs > 1 && recurrence->counts.count && !confirmed_any;
    free(recurrence->counts.items);
}
