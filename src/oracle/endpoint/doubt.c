#include "oracle/endpoint/doubt.h"

#include "base/text.h"
#include "oracle/endpoint/judge.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_HELD = 64, /* for one rule and kind of doubt */
    /* One frame may be misplaced and leave no other trace. So many are not. */
    RECURRENT = 3,
    PERVASIVE = 12,
};

#define REUSE_WAIT (10 * UETD_MS)

static bool are_alike(const struct uetd_held *one, const struct uetd_held *other)
{
    return one->rule == other->rule && one->doubt == other->doubt;
}

static void drop(struct uetd_oracle *oracle, size_t index)
{
    struct uetd_held *held = &oracle->held.items[index];
    oracle->held.count--;
    memmove(held, held + 1, (oracle->held.count - index) * sizeof *held);
}

static size_t count_alike(const struct uetd_oracle *oracle, const struct uetd_held *finding)
{
    size_t count = 0;
    for (size_t i = 0; i < oracle->held.count; i++)
        count += are_alike(&oracle->held.items[i], finding);
    return count;
}

static bool is_explained(const struct uetd_oracle *oracle, enum uetd_doubt doubt, size_t alike)
{
    const struct uetd_signs *signs = &oracle->signs;
    if (oracle->live || doubt == UETD_DOUBT_REUSE)
        return false;
    if (doubt == UETD_DOUBT_ECHO)
        return signs->stale_echoes;
    if (signs->disorder || signs->early_answers || signs->echoes)
        return true;
    if (doubt == UETD_DOUBT_CLAIM || doubt == UETD_DOUBT_CLEAR)
        return signs->orphans && alike < PERVASIVE;
    return doubt != UETD_DOUBT_ORDER && signs->orphans;
}

/* A packet that the capture delayed has an ACK that knows less than the one that overtook it. */
static bool is_borne_out(const struct uetd_oracle *oracle, enum uetd_doubt doubt)
{
    const struct uetd_signs *signs = &oracle->signs;
    if (!oracle->config.skew_assumed)
        return true;
    if (doubt == UETD_DOUBT_CLEAR)
        return signs->outrun && !signs->orphans;
    if (doubt == UETD_DOUBT_CLAIM)
        return signs->newer_acks >= RECURRENT ||
               (signs->equal_acks >= RECURRENT && !signs->older_acks);
    return true;
}

/* `alike`: how often its like occurred. */
static void decide(struct uetd_oracle *oracle, const struct uetd_held *held, size_t alike)
{
    const struct uetd_signs *signs = &oracle->signs;
    struct uetd_ledger *ledger = oracle->ledger;
    bool on_order = held->doubt != UETD_DOUBT_ECHO && held->doubt != UETD_DOUBT_REUSE;
    bool recurrent = alike >= RECURRENT && is_borne_out(oracle, held->doubt);
    bool stray = on_order && !recurrent && !held->sweeping && oracle->config.skew && !oracle->live;
    if (is_explained(oracle, held->doubt, alike) || (stray && signs->copies)) {
        uetd_ledger_skip(ledger, held->rule,
                         "what looks like a breach may come from frames that the capture "
                         "misplaced, repeated or dropped");
        return;
    }
    enum uetd_breach breach = held->breach;
    const char *caveat = "";
    if (stray && signs->overtaking && breach != UETD_BREACH_UNPROVEN) {
        breach = UETD_BREACH_UNPROVEN;
        caveat = " (unless the capture misplaced a frame; --skew 0 says that it did not)";
    }
    uetd_ledger_breach(ledger, held->rule, breach, held->frame, "%s%s", held->message, caveat);
    ledger->breaches[held->rule][uetd_ledger_severity(ledger, held->rule, breach)] += held->more;
}

/* Of one kind of doubt, or with UETD_DOUBT_NONE of all. */
static void release(struct uetd_oracle *oracle, enum uetd_doubt doubt, uetd_time before)
{
    size_t kept = 0;
    struct uetd_held *items = oracle->held.items;
    for (size_t i = 0; i < oracle->held.count; i++)
        if ((!doubt || items[i].doubt == doubt) && items[i].time <= before)
            decide(oracle, &items[i], count_alike(oracle, &items[i]));
    for (size_t i = 0; i < oracle->held.count; i++)
        if ((doubt && items[i].doubt != doubt) || items[i].time > before)
            items[kept++] = items[i];
    oracle->held.count = kept;
}

/* Past the limit a finding is only counted, unless it might yet be withdrawn. */
static void count_beyond_limit(struct uetd_oracle *oracle, const struct uetd_held *finding)
{
    size_t index = oracle->held.count - 1;
    while (!are_alike(&oracle->held.items[index], finding))
        index--;
    if (finding->doubt != UETD_DOUBT_REANSWER)
        oracle->held.items[index].more += 1 + finding->more;
}

static void keep(struct uetd_oracle *oracle, const struct uetd_held *finding)
{
    if (count_alike(oracle, finding) == MAX_HELD) {
        if (finding->doubt != UETD_DOUBT_REUSE) {
            count_beyond_limit(oracle, finding);
            return;
        }
        release(oracle, UETD_DOUBT_REUSE, UETD_NEVER);
    }
    if (!UETD_ADD(&oracle->held, *finding))
        oracle->ledger->out_of_memory = true;
}

void uetd_doubt_hold(struct uetd_oracle *oracle, struct uetd_held finding, const char *format, ...)
{
    assert(finding.doubt != UETD_DOUBT_NONE);
    UETD_FORMAT(finding.message, sizeof finding.message, format);
    finding.time = oracle->time;
    /* Where the order is exact, no later sign can tell against it. */
    bool exact = oracle->live || !oracle->config.skew;
    bool awaits_answer = finding.doubt == UETD_DOUBT_REANSWER || finding.doubt == UETD_DOUBT_ECHO ||
                         finding.doubt == UETD_DOUBT_REUSE;
    if (exact && !awaits_answer)
        decide(oracle, &finding, RECURRENT);
    else
        keep(oracle, &finding);
}

void uetd_doubt_withdraw(struct uetd_oracle *oracle, const struct uetd_flow *flow, uint32_t psn)
{
    for (size_t i = oracle->held.count; i-- > 0;) {
        const struct uetd_held *held = &oracle->held.items[i];
        if (held->doubt == UETD_DOUBT_REANSWER && held->flow == flow && held->psn == psn)
            drop(oracle, i);
    }
}

void uetd_doubt_settle_reuse(struct uetd_oracle *oracle, bool reused)
{
    for (size_t i = oracle->held.count; reused && i-- > 0;)
        if (oracle->held.items[i].doubt == UETD_DOUBT_REUSE)
            drop(oracle, i);
    if (oracle->time > REUSE_WAIT)
        release(oracle, UETD_DOUBT_REUSE, oracle->time - REUSE_WAIT);
}

void uetd_doubt_release(struct uetd_oracle *oracle, uetd_time before)
{
    release(oracle, UETD_DOUBT_NONE, before);
}

void uetd_doubt_absorb(struct uetd_oracle *oracle, struct uetd_oracle *part)
{
    struct uetd_signs *signs = &oracle->signs;
    const struct uetd_signs *more = &part->signs;
    signs->orphans += more->orphans;
    signs->older_acks += more->older_acks;
    signs->equal_acks += more->equal_acks;
    signs->newer_acks += more->newer_acks;
    signs->lead = UETD_MAX(signs->lead, more->lead);
    signs->early_answers |= more->early_answers;
    signs->disorder |= more->disorder;
    signs->copies |= more->copies;
    signs->echoes |= more->echoes;
    signs->stale_echoes |= more->stale_echoes;
    signs->outrun |= more->outrun;
    signs->overtaking |= more->overtaking;
    for (size_t i = 0; i < part->held.count; i++)
        keep(oracle, &part->held.items[i]);
    part->held.count = 0;
}

void uetd_doubt_finish(struct uetd_oracle *oracle)
{
    const struct uetd_signs *signs = &oracle->signs;
    uetd_doubt_release(oracle, UETD_NEVER);
    if (oracle->live)
        return;
    if (signs->early_answers)
        uetd_ledger_note(oracle->ledger,
                         "some ACKs precede their requests, by up to %" PRIu64 " us, as when two "
                         "taps are merged; nothing is concluded from the order of frames",
                         UETD_MAX((signs->lead + UETD_US - 1) / UETD_US, 1));
    else if (signs->disorder)
        uetd_ledger_note(oracle->ledger,
                         "frames are out of their order, as when several queues are captured; "
                         "nothing is concluded from that order (reordercap may restore it)");
    if (signs->orphans)
        uetd_ledger_note(oracle->ledger,
                         "%" PRIu64 " answers came without the packet that they answer: the "
                         "capture starts late, shows one direction, or dropped packets",
                         signs->orphans);
}
