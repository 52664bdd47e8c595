/* PAUSE and PFC: their frames, whether the port obeys them, and how long they last. */
#include "codec/address.h"
#include "oracle/link/judge.h"

#include <stdio.h>

enum {
    WHOLE_LINK = UETD_PRIORITIES,
    REACTION_TIME = 614400, /* ps; PFC-007 */
    MERELY_LATE = 4,        /* times that; a frame that is later still ignores the pause */
    LABEL = 96,
};

#define GROUP_BIT (UINT64_C(1) << 40)

static const char *name_of(const struct uetd_mac_control *control)
{
    return control->kind == UETD_MAC_PFC ? "PFC" : "PAUSE";
}

static const char *label(unsigned index, char text[LABEL])
{
    snprintf(text, LABEL, index == WHOLE_LINK ? "the whole link" : "priority %u", index);
    return text;
}

/* A pause that is refreshed before it ends is one pause. */
static void set_timer(struct uetd_link_oracle *oracle, enum uetd_direction direction,
                      unsigned index, uint16_t quanta)
{
    struct pause_timer *timer = &oracle->pauses.of[direction][index];
    if (oracle->now > timer->until) {
        timer->total += timer->until - timer->from;
        timer->longest = UETD_MAX(timer->longest, timer->until - timer->from);
        timer->from = oracle->now;
        timer->stormed = false;
    }
    timer->until = oracle->now + line_time(oracle, (uint64_t)quanta * UETD_QUANTUM_BYTES);
    if (direction == UETD_RX)
        return;
    char text[LABEL];
    occasion(oracle, RULE_PFC_012);
    if (!timer->stormed && oracle->now - timer->from >= oracle->config.storm_time) {
        timer->stormed = true;
        UETD_REPORT(oracle, RULE_PFC_012,
                    "a pause storm: it has kept %s paused for %.3f ms without a break",
                    label(index, text), (double)(oracle->now - timer->from) / 1e9);
    }
}

static void set_timers(struct uetd_link_oracle *oracle, enum uetd_direction direction,
                       const struct uetd_mac_control *control)
{
    if (control->kind == UETD_MAC_PAUSE)
        set_timer(oracle, direction, WHOLE_LINK, control->quanta[0]);
    for (unsigned priority = 0; priority < UETD_PRIORITIES; priority++)
        if (control->kind == UETD_MAC_PFC && UETD_IN(priority, control->enable))
            set_timer(oracle, direction, priority, control->quanta[priority]);
}

static void judge_layout(struct uetd_link_oracle *oracle, const struct uetd_link_header *header,
                         const struct uetd_mac_control *control)
{
    bool pfc = control->kind == UETD_MAC_PFC;
    enum uetd_rule_id rule = pfc ? RULE_PFC_001 : RULE_PFC_002;
    char address[UETD_ADDRESS_TEXT];
    occasion(oracle, rule);
    if (control->cut)
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_HARM, "the %s frame ends inside its times",
                       name_of(control));
    else if (control->enable > UINT8_MAX)
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_HARM,
                       "the enable vector is %#06x; its high byte must be 0", control->enable);
    else if (!control->zero_padding)
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_UNPROVEN, "the %s frame is not padded with zeros",
                       name_of(control));
    if (header->destination != UETD_MAC_CONTROL_ADDRESS && (pfc || header->destination & GROUP_BIT))
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_UNPROVEN,
                       "%s goes to %s, not to 01:80:c2:00:00:01", name_of(control),
                       uetd_format_mac(header->destination, address));
    UETD_REQUIRE(oracle, RULE_PFC_005, !header->tagged, "the %s frame is tagged", name_of(control));
}

void uetd_pauses_sent(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame,
                      const struct uetd_link_header *header, const struct uetd_mac_control *control)
{
    struct pause_view *view = &oracle->pauses;
    judge_layout(oracle, header, control);
    if (frame->preamble.known_mark)
        occasion(oracle, RULE_LLR_005);
    if (frame->preamble.eligible)
        UETD_REPORT(oracle, RULE_LLR_005, "the %s frame is numbered", name_of(control));
    bool pause = control->kind == UETD_MAC_PAUSE;
    bool other = IS_KNOWN(oracle, PFC_ENABLE) ? SETTING_OF(oracle, PFC_ENABLE) : view->sent_pfc;
    other |= IS_ON(oracle, TX_LOSSLESS) || IS_ON(oracle, RX_LOSSLESS);
    view->sent_pfc |= !pause;
    if ((other || !pause) && oracle->now >= oracle->settled_at)
        UETD_REQUIRE(oracle, RULE_PFC_008, !pause, "PAUSE is sent on a link that runs PFC or CBFC");
    if (!control->cut)
        set_timers(oracle, UETD_TX, control);
}

void uetd_pauses_received(struct uetd_link_oracle *oracle, const struct uetd_link_header *header,
                          const struct uetd_mac_control *control)
{
    if (control->cut || oracle->config.sight == UETD_SIGHT_CAPTURED)
        return;
    struct uetd_mac_control taken = *control;
    /* It may obey an odd frame or not, so that can end a pause but not start one. */
    if (header->tagged || header->destination != UETD_MAC_CONTROL_ADDRESS ||
        control->enable > UINT8_MAX || oracle->now < oracle->settled_at)
        taken = (struct uetd_mac_control){.kind = control->kind, .enable = control->enable};
    set_timers(oracle, UETD_RX, &taken);
}

static bool must_obey(const struct uetd_link_oracle *oracle, unsigned index)
{
    if (index == WHOLE_LINK)
        return IS_ON(oracle, PAUSE_ENABLE) && !IS_ON(oracle, PFC_ENABLE) &&
               !IS_ON(oracle, TX_LOSSLESS) && !IS_ON(oracle, RX_LOSSLESS);
    /* A willing port may have taken another set from its peer. */
    return IS_KNOWN(oracle, PFC_ENABLE) && UETD_IN(index, SETTING_OF(oracle, PFC_ENABLE)) &&
           !IS_ON(oracle, DCBX_WILLING);
}

void uetd_pauses_frame_starts(struct uetd_link_oracle *oracle)
{
    for (unsigned index = 0; index <= WHOLE_LINK; index++) {
        const struct pause_timer *timer = &oracle->pauses.of[UETD_RX][index];
        bool runs = oracle->now + oracle->allowance < timer->until;
        oracle->pauses.paused_for[index] = runs ? oracle->now - timer->from : 0;
    }
}

static void judge_frame(struct uetd_link_oracle *oracle, unsigned index)
{
    char text[LABEL];
    uetd_ps paused_for = oracle->pauses.paused_for[index];
    uetd_ps limit = REACTION_TIME + oracle->allowance;
    enum uetd_rule_id rule = index == WHOLE_LINK ? RULE_PFC_002 : RULE_PFC_003;
    if (!must_obey(oracle, index) || !oracle->pauses.of[UETD_RX][index].until)
        return;
    occasion(oracle, rule);
    bool timed = index != WHOLE_LINK && oracle->config.sight == UETD_SIGHT_WORDS;
    if (timed)
        occasion(oracle, RULE_PFC_007);
    if (paused_for > limit && paused_for <= MERELY_LATE * limit && timed)
        UETD_REPORT(oracle, RULE_PFC_007, "a frame of %s starts %.1f ns after the PFC frame",
                    label(index, text), (double)paused_for / UETD_PS_PER_NS);
    else if (paused_for > MERELY_LATE * limit)
        UETD_REPORT(oracle, rule, "a frame starts although %s has been paused for %.1f us%s",
                    label(index, text), (double)paused_for / 1e6,
                    paused_for >= oracle->config.storm_time ? "; a watchdog may explain it" : "");
}

/* The priority of a frame is known only from its tag. */
void uetd_pauses_frame(struct uetd_link_oracle *oracle, const struct uetd_link_header *header)
{
    judge_frame(oracle, WHOLE_LINK);
    if (header->tagged && SETTING_OF(oracle, VC_SELECTOR) == UETD_SELECT_PCP)
        judge_frame(oracle, header->pcp);
}

bool uetd_pauses_any(const struct uetd_link_oracle *oracle)
{
    for (unsigned index = 0; index <= WHOLE_LINK; index++)
        if (oracle->now < oracle->pauses.of[UETD_RX][index].until)
            return true;
    return false;
}

static void measure(struct uetd_link_oracle *oracle, enum uetd_direction direction, unsigned index)
{
    const struct pause_timer *timer = &oracle->pauses.of[direction][index];
    uetd_ps last = UETD_MIN(timer->until, oracle->now) - timer->from;
    uetd_ps longest = UETD_MAX(timer->longest, last);
    uetd_ps watched = oracle->now - oracle->began;
    double share = watched ? (double)(timer->total + last) / (double)watched : 0;
    const char *who = oracle->config.name    ? oracle->config.name
                      : direction == UETD_TX ? "tx"
                                             : "rx";
    char text[LABEL], name[2 * LABEL];
    uetd_ledger_note(oracle->ledger,
                     "%s pauses %s for %.2f%% of the time; the longest pause is %.3f us", who,
                     label(index, text), 100 * share, (double)longest / 1e6);
    snprintf(text, sizeof text, index == WHOLE_LINK ? "link" : "priority%u", index);
    snprintf(name, sizeof name, "pause.%s.%s.share", who, text);
    uetd_ledger_measure(oracle->ledger, name, share);
    snprintf(name, sizeof name, "pause.%s.%s.longest_ns", who, text);
    uetd_ledger_measure(oracle->ledger, name, (double)longest / UETD_PS_PER_NS);
}

void uetd_pauses_finish(struct uetd_link_oracle *oracle)
{
    for (unsigned direction = UETD_TX; direction <= UETD_RX && oracle->config.passive; direction++)
        for (unsigned index = 0; index <= WHOLE_LINK; index++)
            if (oracle->pauses.of[direction][index].until)
                measure(oracle, direction, index);
}
