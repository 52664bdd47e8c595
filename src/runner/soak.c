#include "runner/soak.h"

#include "base/random.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/progress.h"

#include <inttypes.h>
#include <stdlib.h>

#define SHORTEST_LOG_INTERVAL (10 * UETD_SECOND)
enum {
    LONG_ROUND_EVERY = 4,
    MOST_LOG_LINES = 100
};

struct soak_entry {
    const struct uetd_test *test;
    uint64_t runs;
    bool dropped_out;
    struct uetd_outcome kept; /* without a ledger, nothing is kept */
    uint64_t kept_seed;
    size_t order; /* in entry n: the index of the entry that runs nth in this round */
};

struct uetd_soak {
    struct uetd_session *session;
    size_t count;
    size_t place; /* in the order, of the next test */
    struct soak_entry *running;
    size_t dropped_out, taken;

    uint64_t first_seed, round_seed;
    uint64_t round; /* from 1 */
    uint64_t runs;
    uetd_time began, span;
    uetd_time next_log_line;
    struct uetd_progress progress;
    struct soak_entry entries[]; /* in the order of the selection */
};

static void use_seed(struct uetd_session *session, uint64_t seed)
{
    session->seed = seed;
    session->effort = seed % LONG_ROUND_EVERY ? UETD_EFFORT_USUAL : UETD_EFFORT_SOAK;
}

static void begin_round(struct uetd_soak *soak, uint64_t seed)
{
    struct uetd_random random = {seed};
    for (size_t i = 0; i < soak->count; i++) {
        size_t other = uetd_random_below(&random, i + 1);
        soak->entries[i].order = soak->entries[other].order;
        soak->entries[other].order = i;
    }
    soak->place = 0;
    soak->round++;
    soak->round_seed = seed;
}

static uetd_time log_interval(const struct uetd_soak *soak)
{
    return UETD_MAX(SHORTEST_LOG_INTERVAL, soak->span / MOST_LOG_LINES);
}

struct uetd_soak *uetd_soak_new(struct uetd_session *session,
                                const struct uetd_selection *selection, uetd_time span)
{
    struct uetd_soak *soak =
        calloc(1, sizeof *soak + selection->tests.count * sizeof *soak->entries);
    if (!soak)
        return NULL;
    soak->session = session;
    soak->count = selection->tests.count;
    for (size_t i = 0; i < soak->count; i++)
        soak->entries[i].test = selection->tests.items[i];
    soak->first_seed = session->seed;
    soak->span = span;
    soak->began = uetd_clock_now();
    soak->next_log_line = soak->began + log_interval(soak);
    soak->progress =
        (struct uetd_progress){.stream = uetd_progress_terminal(), .unit = "test runs"};
    session->deadline = soak->began + span;
    begin_round(soak, session->seed);
    return soak;
}

void uetd_soak_free(struct uetd_soak *soak)
{
    if (!soak)
        return;
    for (size_t i = 0; i < soak->count; i++)
        uetd_outcome_free(&soak->entries[i].kept);
    free(soak);
}

static void log_line(const struct uetd_soak *soak, uetd_time now)
{
    char span[UETD_TIME_TEXT];
    fprintf(stderr, "soak: %" PRIu64 "s of %s, round %" PRIu64 ", %" PRIu64 " test runs\n",
            (now - soak->began) / UETD_SECOND, uetd_format_time(soak->span, span), soak->round,
            soak->runs);
}

/* A terminal gets one line that is kept up to date, and a log a new one now and then. */
static void show_progress(struct uetd_soak *soak)
{
    uetd_time now = uetd_clock_now();
    uetd_progress_show(&soak->progress, soak->runs,
                       (double)(now - soak->began) / (double)soak->span);
    if (soak->progress.stream || now < soak->next_log_line)
        return;
    log_line(soak, now);
    soak->next_log_line = now + log_interval(soak);
}

const struct uetd_test *uetd_soak_next(struct uetd_soak *soak)
{
    if (soak->dropped_out == soak->count || uetd_session_is_out_of_time(soak->session))
        return NULL;
    do {
        if (soak->place == soak->count)
            begin_round(soak, uetd_mix(soak->round_seed + 1));
        soak->running = &soak->entries[soak->entries[soak->place].order];
        soak->place++;
    } while (soak->running->dropped_out);
    use_seed(soak->session, soak->round_seed);
    show_progress(soak);
    return soak->running->test;
}

/* What went before may be the cause, so the note says how to repeat that too. */
static void note_place(const struct uetd_soak *soak, struct uetd_ledger *ledger)
{
    uetd_ledger_note(ledger,
                     "in round %" PRIu64 " of the soak with seed %" PRIu64 ", after %" PRIu64
                     " other test runs",
                     soak->round, soak->first_seed, soak->runs - 1);
}

static void discard(struct uetd_outcome *outcome)
{
    uetd_outcome_free(outcome);
    *outcome = (struct uetd_outcome){0};
}

static void add_counts(struct uetd_ledger *sum, const struct uetd_ledger *part)
{
    for (size_t rule = 0; rule < UETD_RULE_SLOTS; rule++) {
        sum->occasions[rule] += part->occasions[rule];
        sum->breaches[rule][UETD_SEVERITY_WARN] += part->breaches[rule][UETD_SEVERITY_WARN];
        sum->breaches[rule][UETD_SEVERITY_FAIL] += part->breaches[rule][UETD_SEVERITY_FAIL];
    }
}

static bool has_warning(const struct uetd_soak *soak, const struct uetd_ledger *ledger)
{
    UETD_EACH (finding, ledger->findings)
        if (uetd_override_of(soak->session->profile->overrides, finding->rule) != UETD_OVERRIDE_OFF)
            return true;
    return false;
}

/* The outcome that stays is the first with a warning, or else the first. */
static void absorb(struct uetd_soak *soak, struct uetd_outcome *outcome)
{
    struct soak_entry *entry = soak->running;
    const struct uetd_ledger *kept = entry->kept.ledger;
    bool warns = has_warning(soak, outcome->ledger);
    if (kept && (has_warning(soak, kept) || !warns)) {
        add_counts(entry->kept.ledger, outcome->ledger);
        discard(outcome);
        return;
    }
    if (kept)
        add_counts(outcome->ledger, kept);
    if (warns)
        note_place(soak, outcome->ledger);
    else
        uetd_recording_free(&outcome->recording);
    discard(&entry->kept);
    entry->kept = *outcome;
    entry->kept_seed = soak->round_seed;
    *outcome = (struct uetd_outcome){0};
}

bool uetd_soak_keep(struct uetd_soak *soak, struct uetd_outcome *outcome, enum uetd_verdict verdict)
{
    struct soak_entry *entry = soak->running;
    bool has_news = outcome->ledger->findings.count || outcome->tester_fault;
    if (!has_news && uetd_session_is_out_of_time(soak->session)) {
        discard(outcome);
        return true;
    }
    entry->runs++;
    soak->runs++;
    bool fails = uetd_ledger_has_failure(outcome->ledger, soak->session->profile->overrides);
    /* Other values may leave a family nothing to try, which takes nothing from earlier rounds. */
    bool skipped_now = verdict == UETD_VERDICT_SKIP && entry->kept.ledger;
    if (!fails && (verdict == UETD_VERDICT_PASS || skipped_now)) {
        absorb(soak, outcome);
        return true;
    }
    if (verdict != UETD_VERDICT_SKIP)
        note_place(soak, outcome->ledger);
    discard(&entry->kept);
    entry->dropped_out = true;
    soak->dropped_out++;
    uetd_progress_erase(&soak->progress);
    return false;
}

bool uetd_soak_end(struct uetd_soak *soak)
{
    size_t unseen = 0;
    for (size_t i = 0; i < soak->count; i++)
        unseen += !soak->entries[i].runs;
    soak->session->deadline = 0;
    uetd_progress_erase(&soak->progress);
    log_line(soak, uetd_clock_now());
    if (unseen)
        fprintf(stderr, "soak: %zu of %zu tests had no turn, and are not in the results\n", unseen,
                soak->count);
    return soak->runs > 0;
}

const struct uetd_test *uetd_soak_take(struct uetd_soak *soak, struct uetd_outcome *outcome)
{
    while (soak->taken < soak->count && !soak->entries[soak->taken].kept.ledger)
        soak->taken++;
    if (soak->taken == soak->count)
        return NULL;
    struct soak_entry *entry = &soak->entries[soak->taken];
    uetd_ledger_measure(entry->kept.ledger, "runs in the soak", (double)entry->runs);
    use_seed(soak->session, entry->kept_seed);
    *outcome = entry->kept;
    entry->kept = (struct uetd_outcome){0};
    return entry->test;
}
