#include "explore/company.h"

#include "os/clock.h"

struct gathering {
    struct uetd_seating seating; /* first, so that a seat leads here */
    struct uetd_company *company;
    bool is_closed; /* to further members */
};

static void run_members(void *context)
{
    struct uetd_seat *seat = context;
    struct gathering *gathering = (struct gathering *)seat->seating;
    struct uetd_company *company = gathering->company;
    while (company->started < company->count && !gathering->is_closed) {
        struct uetd_drawn *member = &company->members[company->started++];
        struct uetd_outcome outcome;
        if (!uetd_seat_run(seat, member->text, member->steps, member->is_patient, &outcome))
            gathering->is_closed = true;
        else if (company->take && !company->take(company->context, member, &outcome, seat->refusal))
            gathering->is_closed = true;
        member->ended = uetd_clock_now();
        uetd_outcome_free(&outcome);
    }
}

/* One frame may be lost, so the DUT is asked again. Each time it has its full time-out. */
static void probe(void *context)
{
    struct uetd_seat *seat = context;
    struct uetd_company *company = ((struct gathering *)seat->seating)->company;
    uetd_time asked = uetd_clock_now();
    bool ran = true;
    for (unsigned i = 0; ran && i < UETD_COMPANY_PROBES && !company->dut_lives; i++) {
        struct uetd_outcome outcome;
        ran = uetd_seat_run(seat, "expect alive for PDS-008\n", 0, true, &outcome);
        company->dut_lives = seat->seating->last_heard >= asked;
        uetd_outcome_free(&outcome);
    }
}

static uetd_time due_time(const struct uetd_seat *seat)
{
    return seat->seating->broken || uetd_frame_queue_count(&seat->frames) ? 0 : seat->wake;
}

/* Resumes each seat that has something to do. Gives the time for the next; UETD_NEVER at the end.
 */
static uetd_time go_round(struct uetd_seating *seating)
{
    struct uetd_seat *end = seating->seats + seating->width;
    uetd_time next = UETD_NEVER;
    for (struct uetd_seat *seat = seating->seats; seat < end; seat++) {
        if (!seat->coroutine || due_time(seat) > uetd_clock_now() ||
            uetd_coroutine_resume(seat->coroutine))
            continue;
        uetd_coroutine_free(seat->coroutine);
        seat->coroutine = NULL;
    }
    for (const struct uetd_seat *seat = seating->seats; seat < end; seat++)
        if (seat->coroutine)
            next = UETD_MIN(next, due_time(seat));
    return next;
}

/* Runs the body in so many seats, until it has returned in all. */
static void take_turns(struct uetd_seating *seating, unsigned seats, void (*body)(void *seat))
{
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seats; seat++) {
        seat->seating = seating;
        seat->wake = 0;
        seat->coroutine = uetd_coroutine_new(body, seat, seating->error);
        seating->broken |= !seat->coroutine;
    }
    for (uetd_time next; (next = go_round(seating)) != UETD_NEVER;)
        uetd_seating_collect(seating, next);
}

bool uetd_company_run(struct uetd_company *company, struct uetd_error *error)
{
    struct gathering gathering = {.seating = {.whole = company->session,
                                              .width = company->width,
                                              .brief_wait = company->brief_wait,
                                              .error = error},
                                  .company = company};
    struct uetd_seating *seating = &gathering.seating;
    struct uetd_error why_not;
    company->started = 0;
    company->dut_lives = false;
    company->began = uetd_dut_begin_test(company->session->dut, &why_not);
    if (company->began) {
        take_turns(seating, company->width, run_members);
        company->last_heard = seating->last_heard;
        take_turns(seating, 1, probe);
    }
    uetd_dut_end_test(company->session->dut);
    uetd_seating_clear(seating);
    return !seating->broken;
}
