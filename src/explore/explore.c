/*
 * The search goes batch by batch. Where the DUT can be shared, a batch runs in company, and what
 * shows anything there runs again alone. Elsewhere a batch is one sequence.
 */
#include "explore/explorer.h"

#include "os/clock.h"

#include <stdlib.h>

static bool is_stopped(const struct uetd_explorer *explorer)
{
    return *explorer->config->stop || (explorer->failed && !explorer->config->keep_going) ||
           explorer->session->silent_tests || explorer->is_down;
}

static bool is_over(const struct uetd_explorer *explorer)
{
    return is_stopped(explorer) || uetd_clock_now() - explorer->start >= explorer->config->time;
}

static void show_progress(struct uetd_explorer *explorer)
{
    const struct uetd_explore_config *config = explorer->config;
    double of_time = (double)(uetd_clock_now() - explorer->start) / (double)config->time;
    double of_count = (double)(explorer->orders + explorer->walks) / (double)config->sequences;
    uetd_progress_show(&explorer->progress, explorer->frames, UETD_MAX(of_time, of_count));
}

/* Whether a run with brief waits can stand: it shows nothing but what has been reported. */
static bool is_no_news(const struct uetd_explorer *explorer, const struct uetd_outcome *outcome)
{
    return outcome->verdict != UETD_VERDICT_INCONCLUSIVE && !explorer->session->silent_tests &&
           uetd_explorer_new_sign(explorer, outcome).rule == UETD_SIGN_NONE;
}

/* As uetd_explorer_run. All that it shows comes from a run with the profile's waits. */
static bool run_at_pace(struct uetd_explorer *explorer, bool patient, struct uetd_test **test,
                        struct uetd_outcome *outcome)
{
    struct uetd_session *session = explorer->session;
    bool is_brief = !patient && uetd_pace_wait(&explorer->pace);
    if (is_brief) {
        session->brief_wait = uetd_pace_wait(&explorer->pace);
        bool ran =
            uetd_explorer_run(explorer, session, &explorer->sequence, "sequence", test, outcome);
        session->brief_wait = 0;
        if (!ran)
            return false;
        if (is_no_news(explorer, outcome)) {
            explorer->brief++;
            uetd_pace_was_fine(&explorer->pace);
            return true;
        }
        /* It has had the full time-out to show that it lives, and a second run would show less. */
        if (session->silent_tests)
            return true;
        uetd_outcome_free(outcome);
        uetd_test_free(*test);
        uetd_clock_poll(NULL, 0, uetd_clock_now() + explorer->pace.grace);
    }
    if (!uetd_explorer_run(explorer, session, &explorer->sequence, "sequence", test, outcome))
        return false;
    if (is_no_news(explorer, outcome))
        (is_brief ? uetd_pace_was_too_fast : uetd_pace_was_fine)(&explorer->pace);
    return true;
}

/* Sets *is_news if it shows something new, or decides nothing. */
static bool try_alone(struct uetd_explorer *explorer, struct uetd_drawn *drawn, bool *is_news)
{
    struct uetd_test *test;
    struct uetd_outcome outcome;
    show_progress(explorer);
    uetd_sequence_set(&explorer->sequence, drawn->text);
    bool ran = run_at_pace(explorer, drawn->is_patient, &test, &outcome);
    if (ran) {
        struct uetd_sign sign = uetd_explorer_new_sign(explorer, &outcome);
        *is_news |= !is_no_news(explorer, &outcome);
        if (drawn->state == UETD_DRAWN_DECLINED && drawn->steps == 1 &&
            outcome.verdict != UETD_VERDICT_SKIP)
            explorer->declined[drawn->kind] = true;
        uetd_explorer_tally(explorer, drawn, &outcome);
        ran =
            sign.rule == UETD_SIGN_NONE || uetd_explorer_hand_back(explorer, sign, test, &outcome);
    } else if (!explorer->broken) {
        fprintf(explorer->config->log, "# the sequence that could not be run\n%s\n", drawn->text);
    }
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return ran;
}

/* The batch ends with the first suspect, since a DUT that is broken would keep the rest waiting. */
static bool take_outcome(void *context, struct uetd_drawn *member,
                         const struct uetd_outcome *outcome, enum uetd_answer refusal)
{
    struct uetd_explorer *explorer = context;
    if (refusal == UETD_ANSWER_ERROR || !is_no_news(explorer, outcome)) {
        member->state = UETD_DRAWN_SUSPECT;
        return false;
    }
    if (refusal == UETD_ANSWER_UNSUPPORTED && outcome->verdict == UETD_VERDICT_SKIP) {
        member->state = UETD_DRAWN_DECLINED;
        return !is_over(explorer);
    }
    uetd_explorer_tally(explorer, member, outcome);
    uetd_pace_was_fine(&explorer->pace);
    explorer->brief += !member->is_patient && uetd_pace_wait(&explorer->pace);
    explorer->in_company++;
    show_progress(explorer);
    return !is_over(explorer);
}

/* Those that wait come first, and of them the longest, so that the batch has no long tail. */
static int compare_drawn(const void *a, const void *b)
{
    const struct uetd_drawn *first = a;
    const struct uetd_drawn *second = b;
    unsigned first_length = first->steps << first->is_patient;
    unsigned second_length = second->steps << second->is_patient;
    if (first->state != second->state)
        return first->state < second->state ? -1 : 1;
    if (first_length != second_length)
        return first_length > second_length ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

/* Each suspect runs alone, even when the time is up. */
static bool confirm(struct uetd_explorer *explorer)
{
    uint64_t suspects = 0;
    bool is_news = false;
    UETD_EACH (drawn, explorer->queue) {
        if (drawn->state != UETD_DRAWN_SUSPECT || is_stopped(explorer))
            continue;
        suspects++;
        if (!try_alone(explorer, drawn, &is_news))
            return false;
    }
    if (!suspects || is_news)
        return true;
    explorer->unconfirmed += suspects;
    uetd_pace_was_crowded(&explorer->pace);
    return true;
}

static bool try_in_company(struct uetd_explorer *explorer)
{
    struct uetd_company company = {.session = explorer->session,
                                   .members = explorer->queue.items,
                                   .width = explorer->pace.width,
                                   .brief_wait = uetd_pace_wait_in_company(&explorer->pace),
                                   .take = take_outcome,
                                   .context = explorer};
    qsort(explorer->queue.items, explorer->queue.count, sizeof *explorer->queue.items,
          compare_drawn);
    while (company.count < UETD_MIN(explorer->queue.count, uetd_pace_batch(&explorer->pace)) &&
           company.members[company.count].state == UETD_DRAWN_WAITING)
        company.count++;
    if (!company.count)
        return true;
    if (!uetd_company_run(&company, explorer->error))
        return false;
    explorer->widest = UETD_MAX(explorer->widest, (unsigned)UETD_MIN(company.width, company.count));
    /* Alone, a sequence says why the DUT does not come up. */
    if (!company.began)
        company.members[0].state = UETD_DRAWN_LONE;
    else if (!company.dut_lives)
        return uetd_explorer_bisect(explorer, &company);
    return confirm(explorer);
}

static void drop_done(struct uetd_explorer *explorer)
{
    size_t kept = 0;
    UETD_EACH (drawn, explorer->queue) {
        if (drawn->state == UETD_DRAWN_DONE)
            free(drawn->text);
        else
            explorer->queue.items[kept++] = *drawn;
    }
    explorer->queue.count = kept;
}

/* Those that run alone are few, so they come first, and the end of the time cuts off others. */
static bool try_batch(struct uetd_explorer *explorer)
{
    bool in_company = uetd_pace_batch(&explorer->pace) > 1;
    bool is_news = false;
    UETD_EACH (drawn, explorer->queue) {
        if (drawn->state == UETD_DRAWN_DONE || (in_company && drawn->state == UETD_DRAWN_WAITING))
            continue;
        if (is_over(explorer))
            break;
        if (!try_alone(explorer, drawn, &is_news))
            return false;
    }
    if (in_company && !is_over(explorer) && !try_in_company(explorer))
        return false;
    drop_done(explorer);
    uetd_pace_widen(&explorer->pace);
    return true;
}

static bool search(struct uetd_explorer *explorer)
{
    while (!is_over(explorer)) {
        uetd_time began = uetd_clock_now();
        if (!uetd_explorer_draw(explorer))
            return false;
        if (!explorer->queue.count)
            break;
        bool is_of_walks = explorer->queue.items[explorer->queue.count - 1].steps > 0;
        if (!try_batch(explorer))
            return false;
        *(is_of_walks ? &explorer->walk_time : &explorer->order_time) += uetd_clock_now() - began;
    }
    return true;
}

bool uetd_explore(struct uetd_session *session, const struct uetd_explore_config *config,
                  struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_explorer *explorer = uetd_allocate(sizeof *explorer, error);
    if (!explorer)
        return false;
    explorer->session = session;
    explorer->config = config;
    explorer->report = report;
    explorer->error = error;
    explorer->walk_random.state = session->seed;
    explorer->order_random.state = ~session->seed;
    explorer->progress.stream = config->progress;
    explorer->start = uetd_clock_now();
    unsigned limit = uetd_seating_limit(session, config->steps);
    explorer->pace.most_width = UETD_MIN(config->in_flight, limit);
    if (session->dut && !uetd_dut_is_virtual(session->dut))
        explorer->pace.grace = session->profile->waits.grace;
    explorer->sum = uetd_ledger_new();
    explorer->model.profile = uetd_profile_load(NULL, error);
    bool done =
        explorer->model.profile && (explorer->sum || UETD_FAIL_MEMORY(error)) && search(explorer);
    uetd_progress_erase(&explorer->progress);
    done = done && uetd_explorer_sum_up(explorer);
    uetd_session_close(&explorer->model);
    uetd_profile_free(explorer->model.profile);
    uetd_ledger_free(explorer->sum);
    UETD_EACH (drawn, explorer->queue)
        free(drawn->text);
    free(explorer->queue.items);
    free(explorer);
    return done;
}
