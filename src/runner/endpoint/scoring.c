#include "runner/endpoint/scoring.h"

#include "runner/basics/basics.h"
#include "runner/timing.h"

enum {
    COMPLETION_LIMIT = 100000,
    /* A DUT that owes something and keeps on talking is waited for this many time-outs. */
    BUSY_ROUNDS = 4,
    /* And one that is still sending a message which the script gave up, this many. */
    DRAIN_ROUNDS = 40
};

static bool read_memory(void *context, uetd_id id, uint64_t offset, uint8_t *bytes, size_t length)
{
    struct uetd_tester *tester = context;
    struct uetd_error error;
    if (!length)
        return true;
    return uetd_agent_read(uetd_dut_agent(tester->dut), id, offset, bytes, length, &error) ==
           UETD_ANSWER_OK;
}

bool uetd_scoring_begin(struct uetd_tester *tester)
{
    const struct uetd_profile *profile = tester->profile;
    bool has_agent = uetd_dut_agent(tester->dut) && !tester->run->session->unscored;
    struct uetd_scoreboard_config config = {.device = profile->device,
                                            .address = profile->dut.ip,
                                            .grace = profile->waits.timeout,
                                            .sees_completions = has_agent,
                                            .sees_all_regions = has_agent && !profile->has_region &&
                                                                !tester->run->session->setup,
                                            .read = has_agent ? read_memory : NULL,
                                            .context = tester,
                                            .reads_at_once = has_agent,
                                            .aims = tester->run->test->covers,
                                            .aim_count = tester->run->test->cover_count};
    tester->scoreboard = uetd_scoreboard_new(&config, tester->run->outcome->ledger);
    return tester->scoreboard || UETD_FAIL_MEMORY(tester->error);
}

enum uetd_answer uetd_scoring_post(struct uetd_tester *tester, const struct uetd_receive *receive)
{
    enum uetd_answer answer = uetd_agent_post(uetd_dut_agent(tester->dut), receive, tester->error);
    if (answer == UETD_ANSWER_OK)
        uetd_scoreboard_post(tester->scoreboard, receive);
    return answer;
}

enum uetd_answer uetd_scoring_start(struct uetd_tester *tester,
                                    const struct uetd_operation *operation)
{
    enum uetd_answer answer =
        uetd_agent_start(uetd_dut_agent(tester->dut), operation, tester->error);
    if (answer == UETD_ANSWER_OK)
        uetd_scoreboard_start(tester->scoreboard, operation);
    return answer;
}

enum uetd_answer uetd_scoring_poll(struct uetd_tester *tester, struct uetd_completion *completion,
                                   struct uetd_error *error)
{
    enum uetd_answer answer = uetd_agent_poll(uetd_dut_agent(tester->dut), completion, error);
    if (answer == UETD_ANSWER_OK && completion->id)
        uetd_scoreboard_completion(tester->scoreboard, completion);
    return answer;
}

static void note_completion(struct uetd_tester *tester, bool on_dut,
                            const struct uetd_completion *completion)
{
    for (size_t i = tester->objects.count; i-- > 0;) {
        struct uetd_object *object = tester->objects.items[i];
        if (object->buffer.id == completion->id && object->buffer.on_dut == on_dut) {
            object->finished = true;
            object->completion = *completion;
            return;
        }
    }
}

static enum uetd_answer poll_dut(struct uetd_tester *tester, struct uetd_error *error)
{
    for (unsigned i = 0; i < COMPLETION_LIMIT; i++) {
        struct uetd_completion completion;
        enum uetd_answer answer = uetd_scoring_poll(tester, &completion, error);
        if (answer != UETD_ANSWER_OK || !completion.id)
            return answer;
        note_completion(tester, true, &completion);
    }
    uetd_error_set(error, "they come without end");
    return UETD_ANSWER_ERROR;
}

bool uetd_scoring_collect(struct uetd_tester *tester, bool on_dut)
{
    struct uetd_completion completion;
    if (on_dut)
        return uetd_tester_agent(tester) &&
               uetd_tester_answered(tester, poll_dut(tester, tester->error), "give completions");
    while (uetd_model_poll(tester->model, uetd_tester_now(tester), &completion))
        note_completion(tester, false, &completion);
    return true;
}

bool uetd_scoring_glance(struct uetd_tester *tester)
{
    struct uetd_error ignored;
    return uetd_dut_agent(tester->dut) && poll_dut(tester, &ignored) == UETD_ANSWER_OK;
}

/* Sets *overdue if the DUT still owes something after a whole time-out of silence. */
static bool await_debts(struct uetd_tester *tester, bool *overdue)
{
    uetd_time patience = uetd_basics_patience(tester->run, tester->profile->waits.timeout);
    uetd_time quiet_since = uetd_tester_now(tester);
    uetd_time limit = quiet_since + BUSY_ROUNDS * patience;
    uetd_time interval = UETD_FIRST_POLL;
    *overdue = false;
    for (;;) {
        uetd_time now = uetd_tester_now(tester);
        if (!uetd_scoring_glance(tester) || !uetd_scoreboard_is_owed(tester->scoreboard))
            return true;
        *overdue = now >= quiet_since + tester->profile->waits.timeout;
        if (*overdue || now >= limit)
            return true;
        enum uetd_pumped pumped = uetd_tester_pump(tester, now + interval);
        if (pumped == UETD_PUMP_STOP)
            return false;
        if (pumped == UETD_PUMP_FRAME)
            quiet_since = uetd_tester_now(tester);
        else
            interval = UETD_MIN(2 * interval, UETD_LAST_POLL);
    }
}

bool uetd_scoring_review(struct uetd_tester *tester)
{
    struct uetd_scoreboard *board = tester->scoreboard;
    bool overdue;
    if (!uetd_dut_agent(tester->dut) || tester->proved_silent || tester->run->session->unscored)
        return true;
    if (!await_debts(tester, &overdue))
        return false;
    /* Silence is the DUT's fault only if it is there at all. */
    if (overdue && !uetd_tester_probe(tester, &overdue))
        return false;
    if (overdue && uetd_scoring_glance(tester)) {
        uetd_timing_note_wait_ran_out(tester->run);
        uetd_scoreboard_overdue(board);
    }
    uetd_time visible_at = uetd_scoreboard_visible_at(board);
    uetd_time now = uetd_tester_now(tester);
    if (now < visible_at && !uetd_scoreboard_shows_all(board) &&
        !uetd_tester_wait(tester, visible_at - now))
        return false;
    uetd_scoreboard_audit(board, UETD_MAX(now, visible_at));
    if (tester->dut_buffers)
        uetd_scoreboard_overrun(board, uetd_agent_guards(uetd_dut_agent(tester->dut)));
    return true;
}

static bool has_open_operation(const struct uetd_tester *tester)
{
    for (size_t i = tester->objects.count; i-- > 0;) {
        const struct uetd_object *object = tester->objects.items[i];
        if (object->message.from_dut && object->buffer.id && !object->finished)
            return true;
    }
    return false;
}

static uetd_time last_heard(const struct uetd_tester *tester)
{
    if (!tester->rx_packets.count)
        return tester->start;
    return tester->rx_packets.items[tester->rx_packets.count - 1].time;
}

bool uetd_scoring_drain(struct uetd_tester *tester)
{
    const struct uetd_profile *profile = tester->profile;
    if (!uetd_dut_agent(tester->dut) || tester->proved_silent)
        return true;
    uetd_time silence = profile->waits.timeout;
    uetd_time rto = uetd_timing_rto(tester->run);
    if (rto)
        silence = 2 * rto + profile->waits.grace;
    silence = uetd_basics_patience(tester->run, silence);
    uetd_time limit = uetd_tester_now(tester) + DRAIN_ROUNDS * profile->waits.timeout;
    while (has_open_operation(tester)) {
        uetd_time now = uetd_tester_now(tester);
        if (now >= limit || now >= last_heard(tester) + silence)
            return true;
        if (!uetd_tester_wait(tester, silence / 32 + 1))
            return false;
        if (!uetd_scoring_glance(tester))
            return true;
    }
    return true;
}
