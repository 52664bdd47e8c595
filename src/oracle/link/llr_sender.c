/* The port as an LLR sender: initialisation, numbering, the window, and the order of a replay. */
#include "oracle/link/judge.h"

#include <inttypes.h>

enum {
    INIT_SPACINGS = 4,
    LONGEST_REPLAY = 1 << 20, /* bytes, where outstanding_data_max is not known */
    NEAR = 1024,              /* frames that may be between the port's counter and the tap */
};

static void restart_at(struct uetd_link_oracle *oracle, unsigned phase, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    *view =
        (struct sender_view){.phase = phase,
                             .since = oracle->now,
                             .next = seq,
                             .acked = uetd_llr_minus(seq, 1),
                             .acks = {view->acks.values, view->acks.values.count},
                             .frames = {view->frames.items, 0, view->frames.capacity},
                             .novelty = view->novelty == FRAME_PLAIN ? FRAME_PLAIN : FRAME_UNSURE,
                             .broke_replay = view->broke_replay};
    uetd_timers_stop(view);
}

void uetd_sender_forget(struct uetd_link_oracle *oracle)
{
    restart_at(oracle, TX_UNKNOWN, 0);
}

void uetd_sender_mode(struct uetd_link_oracle *oracle, bool was_off)
{
    struct sender_view *view = &oracle->sender;
    if (!SETTING_OF(oracle, LLR_MODE_REMOTE)) {
        restart_at(oracle, TX_OFF, 0);
        view->quiet_until = was_off ? 0 : oracle->now + oracle->allowance + oracle->slot;
    } else if (was_off && oracle->now >= view->quiet_until) {
        restart_at(oracle, TX_INIT, 0);
        view->seq_from_reset = true;
    } else {
        uetd_sender_forget(oracle);
    }
}

static void judge_repeated_init(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    uint64_t apart = oracle->line[UETD_TX].position - view->init_at;
    int64_t target = IS_KNOWN(oracle, CTLOS_TARGET_SPACING) && oracle->now >= oracle->settled_at
                         ? SETTING_OF(oracle, CTLOS_TARGET_SPACING)
                         : UETD_CTLOS_LEAST_SPACING;
    occasion(oracle, RULE_LLR_010);
    if (seq != view->next)
        UETD_REPORT(oracle, RULE_LLR_010, "init_seq changes from %#x to %#x within INIT",
                    view->next, seq);
    else if (apart < (uint64_t)(INIT_SPACINGS * target))
        UETD_REPORT(oracle, RULE_LLR_010,
                    "two LLR_INIT are %" PRIu64 " bytes apart, less than %d x %" PRId64, apart,
                    INIT_SPACINGS, target);
}

void uetd_sender_init(struct uetd_link_oracle *oracle, const struct uetd_ctlos *init)
{
    struct sender_view *view = &oracle->sender;
    if (view->phase == TX_OFF) {
        if (oracle->now >= view->quiet_until)
            UETD_REPORT(oracle, RULE_LLR_002, "LLR_INIT while llr_mode_remote is off");
        return;
    }
    bool advancing = view->phase == TX_ADVANCE;
    if (advancing && !view->frames_since_init && init->seq == view->next &&
        oracle->now <= view->since + oracle->allowance + oracle->slot)
        return; /* it crossed the echo */
    if (advancing)
        uetd_timers_judge_flush(oracle);
    if (view->phase == TX_INIT && view->init_at) {
        judge_repeated_init(oracle, init->seq);
    } else if (view->phase == TX_INIT && view->seq_from_reset) {
        UETD_REQUIRE(oracle, RULE_LLR_004, !init->seq,
                     "init_seq is %#x, but a change of llr_mode_remote sets tx_seq to 0",
                     init->seq);
    }
    if (view->phase != TX_INIT || init->seq != view->next) {
        restart_at(oracle, TX_INIT, init->seq);
        view->after_flush = advancing;
    }
    view->init_at = oracle->line[UETD_TX].position;
}

static void acknowledge(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    uetd_history_add(oracle, &view->acks, view->acked,
                     earlier(oracle->line[UETD_TX].decided, oracle->allowance));
    for (; view->acked != seq; view->acked = uetd_llr_plus(view->acked, 1))
        if (view->first < view->frames.count)
            view->bytes -= view->frames.items[view->first++].length;
    COMPACT(&view->frames, &view->first);
}

/* A run of frames is no replay once all of it is acknowledged in silence, or it is very long. */
static void learn_from_ack(struct uetd_link_oracle *oracle, bool frees)
{
    struct sender_view *view = &oracle->sender;
    const struct line *line = &oracle->line[UETD_TX];
    uint64_t longest =
        IS_KNOWN(oracle, OUTSTANDING_DATA_MAX)
            ? (uint64_t)SETTING_OF(oracle, OUTSTANDING_DATA_MAX) + UETD_LINK_MOST_FRAME
            : LONGEST_REPLAY;
    bool silent = view->run_bytes && !outstanding(view) && !line->deframer.in_frame &&
                  oracle->now > line->ended + 2 * oracle->allowance;
    if (!silent && !(frees && view->run_bytes > longest))
        return;
    view->phase = TX_ADVANCE;
    view->since = oracle->now;
    view->frames_since_init = UETD_LLR_HALF;
    view->cause_until = view->may_flush_at = oracle->now + oracle->allowance;
}

static void take_echo(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    if (view->phase != TX_INIT)
        return;
    if (seq != view->next) {
        occasion(oracle, RULE_LLR_012);
        view->wrong_echo = true;
    } else if (view->init_at) {
        view->phase = TX_ADVANCE;
        view->since = oracle->now;
    } else {
        uetd_sender_forget(oracle); /* it may not have been in INIT yet */
    }
}

void uetd_sender_answered(struct uetd_link_oracle *oracle, const struct uetd_ctlos *ctlos)
{
    struct sender_view *view = &oracle->sender;
    if (ctlos->type == UETD_LLR_INIT_ECHO) {
        take_echo(oracle, ctlos->seq);
        return;
    }
    if (view->phase != TX_ADVANCE && view->phase != TX_UNKNOWN)
        return;
    if (uetd_llr_minus(view->next - 1, ctlos->seq) > UETD_LLR_HALF ||
        uetd_llr_minus(ctlos->seq, view->acked) >= UETD_LLR_HALF) {
        if (view->phase == TX_UNKNOWN)
            return;
        occasion(oracle, RULE_LLR_040);
        view->saw_invalid = true;
        if (uetd_llr_minus(ctlos->seq, view->next) < NEAR &&
            oracle->now < oracle->line[UETD_TX].ended + oracle->allowance)
            uetd_sender_forget(oracle); /* inside the port it may be valid already */
        return;
    }
    bool frees = ctlos->seq != view->acked;
    if (frees)
        acknowledge(oracle, ctlos->seq);
    if (ctlos->type == UETD_LLR_NACK)
        uetd_timers_nack(oracle, frees);
    else
        uetd_timers_ack(oracle, frees);
    if (view->phase == TX_UNKNOWN && ctlos->type == UETD_LLR_ACK)
        learn_from_ack(oracle, frees);
}

/* An acknowledgement counts from the moment that it passes the tap. */
static void judge_window(struct uetd_link_oracle *oracle, uint32_t seq)
{
    const struct sender_view *view = &oracle->sender;
    if (oracle->now < oracle->settled_at)
        return;
    if (IS_KNOWN(oracle, OUTSTANDING_SEQ_MAX) || IS_KNOWN(oracle, OUTSTANDING_DATA_MAX))
        occasion(oracle, RULE_LLR_020);
    int64_t frames = IS_KNOWN(oracle, OUTSTANDING_SEQ_MAX) ? SETTING_OF(oracle, OUTSTANDING_SEQ_MAX)
                                                           : UETD_LLR_HALF;
    int64_t bytes = SETTING_OF(oracle, OUTSTANDING_DATA_MAX);
    if (outstanding(view) >= frames)
        UETD_REPORT(oracle, view->saw_invalid ? RULE_LLR_040 : RULE_LLR_020,
                    "frame %#x is sent with %u unacknowledged; outstanding_seq_max is %" PRId64,
                    seq, outstanding(view), frames);
    else if (IS_KNOWN(oracle, OUTSTANDING_DATA_MAX) && view->bytes &&
             view->bytes >= (uint64_t)bytes)
        UETD_REPORT(oracle, RULE_LLR_020,
                    "frame %#x is sent with %" PRIu64
                    " bytes unacknowledged; outstanding_data_max is %" PRId64,
                    seq, view->bytes, bytes);
}

static void add_frame(struct uetd_link_oracle *oracle)
{
    struct sender_view *view = &oracle->sender;
    view->next = uetd_llr_plus(view->next, 1);
    view->frames_since_init++;
    if (!UETD_PUSH(&view->frames))
        oracle->ledger->out_of_memory = true;
}

static bool judge_new(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    view->broke_replay = view->in_pass && outstanding(view);
    if (view->broke_replay) {
        UETD_REPORT(oracle, RULE_LLR_041,
                    "the new frame %#x is sent before the replay has reached frame %#x", seq,
                    view->pass_next);
        return false;
    }
    view->in_pass = false;
    occasion(oracle, RULE_LLR_004);
    occasion(oracle, RULE_LLR_006);
    if (view->after_flush && !view->frames_since_init)
        occasion(oracle, RULE_LLR_047);
    if (!uetd_timers_allow_new(oracle))
        return false;
    judge_window(oracle, seq);
    add_frame(oracle);
    view->novelty = FRAME_NEW;
    return outstanding(view) <= UETD_LLR_HALF;
}

static bool judge_replayed(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    uint32_t back = uetd_llr_minus(view->next, seq);
    uint32_t pass_back = uetd_llr_minus(view->next, view->pass_next);
    uint32_t oldest = uetd_history_oldest(
        &view->acks, view->acked, earlier(oracle->line[UETD_TX].decided, oracle->allowance));
    bool goes_on = view->in_pass && back <= pass_back;
    occasion(oracle, RULE_LLR_041);
    if (back > view->frames_since_init) {
        UETD_REPORT(oracle, view->after_flush ? RULE_LLR_047 : RULE_LLR_010,
                    "frame %#x is from before the last LLR_INIT", seq);
        return false;
    }
    if (back < outstanding(view) && !(goes_on && back == pass_back)) {
        UETD_REPORT(oracle, RULE_LLR_041, "the replay leaves out frames before frame %#x", seq);
        return false;
    }
    if (!goes_on && back >= uetd_llr_minus(view->next, oldest)) {
        UETD_REPORT(oracle, RULE_LLR_040,
                    "a replay starts at frame %#x, long after that was acknowledged", seq);
        return false;
    }
    if (!goes_on && !uetd_timers_allow_replay(oracle, seq))
        return false;
    if (back >= outstanding(view)) /* what skips to here may as well have started afresh */
        view->nack_owed = false;
    view->pass_next = uetd_llr_plus(seq, 1);
    view->in_pass = view->pass_next != view->next;
    view->novelty = FRAME_REPLAYED;
    return true;
}

static bool judge_numbered(struct uetd_link_oracle *oracle, uint32_t seq)
{
    struct sender_view *view = &oracle->sender;
    if (view->phase == TX_INIT) {
        UETD_REPORT(oracle, view->wrong_echo ? RULE_LLR_012 : RULE_LLR_020,
                    "frame %#x is numbered, but no echo of init_seq %#x has come", seq, view->next);
        return false;
    }
    if (seq == view->next)
        return judge_new(oracle, seq);
    if (uetd_llr_minus(view->next, seq) <= UETD_LLR_HALF)
        return judge_replayed(oracle, seq);
    UETD_REPORT(oracle, RULE_LLR_004, "a new frame is numbered %#x, but tx_seq is %#x", seq,
                view->next);
    return false;
}

void uetd_sender_start(struct uetd_link_oracle *oracle, const struct uetd_preamble *preamble)
{
    struct sender_view *view = &oracle->sender;
    view->novelty = preamble->eligible ? FRAME_UNSURE : FRAME_PLAIN;
    view->broke_replay = false;
    if (view->phase == TX_OFF && oracle->now >= view->quiet_until)
        UETD_REQUIRE(oracle, RULE_LLR_002, !preamble->eligible,
                     "a frame is numbered while llr_mode_remote is off");
    if (!preamble->eligible || view->phase == TX_OFF)
        return;
    if (view->phase != TX_UNKNOWN && judge_numbered(oracle, preamble->seq))
        return;
    if (view->phase != TX_UNKNOWN || preamble->seq != view->next ||
        outstanding(view) > UETD_LLR_HALF)
        restart_at(oracle, TX_UNKNOWN, preamble->seq);
    add_frame(oracle);
}

void uetd_sender_end(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame)
{
    struct sender_view *view = &oracle->sender;
    size_t back = uetd_llr_minus(view->next, frame->preamble.seq);
    if (!frame->preamble.eligible)
        return;
    uetd_timers_frame_ended(oracle);
    if (!back || back > view->frames.count - view->first)
        return;
    struct sent_frame *sent = &view->frames.items[view->frames.count - back];
    if (view->novelty != FRAME_REPLAYED) {
        view->bytes += frame->length - sent->length;
        view->run_bytes += frame->length;
        *sent = (struct sent_frame){frame->crc, (uint32_t)frame->length};
    } else if (sent->crc != frame->crc && uetd_link_frame_is_good(frame)) {
        /* A port may lawfully write a new timestamp or correction into a frame that it resends. */
        UETD_REPORT_AS(oracle, RULE_LLR_041, UETD_BREACH_UNPROVEN,
                       "frame %#x is replayed with other contents", frame->preamble.seq);
    }
}

bool uetd_sender_is_numbering(const struct uetd_link_oracle *oracle)
{
    const struct sender_view *view = &oracle->sender;
    return view->phase == TX_ADVANCE && view->may_flush_at == UETD_NEVER &&
           oracle->line[UETD_TX].started > view->since + 2 * oracle->allowance;
}

/* Whether nothing in LLR can be holding back a new frame. The replay buffer's size is not known. */
bool uetd_sender_is_free(const struct uetd_link_oracle *oracle)
{
    const struct sender_view *view = &oracle->sender;
    return view->phase == TX_OFF ||
           (view->phase == TX_ADVANCE && view->may_flush_at == UETD_NEVER && !outstanding(view));
}
