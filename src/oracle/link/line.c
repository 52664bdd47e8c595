/* The shape of what the port sends: preambles, CtlOS and their spacing, the FCS. */
#include "oracle/link/judge.h"

#include <inttypes.h>

void uetd_judge_preamble(struct uetd_link_oracle *oracle, const struct uetd_preamble *preamble)
{
    occasion(oracle, RULE_LLR_001);
    if (!preamble->known_mark)
        UETD_REPORT_AS(oracle, RULE_LLR_001, UETD_BREACH_HARM,
                       "the low nibble of the preamble's byte 1 is neither 5 nor 7");
    else if (preamble->eligible && !preamble->has_delimiter)
        UETD_REPORT_AS(oracle, RULE_LLR_001, UETD_BREACH_HARM,
                       "the preamble of frame %#x does not end in 0xD5", preamble->seq);
    else if (!preamble->plain_filler || !preamble->has_delimiter)
        UETD_REPORT_AS(oracle, RULE_LLR_001, UETD_BREACH_UNPROVEN,
                       "the preamble has unexpected filler; a later edition's CRC-4 or frame "
                       "preemption would explain it");
}

static void judge_layout(struct uetd_link_oracle *oracle, const struct uetd_ctlos *ctlos)
{
    const char *name = uetd_ctlos_name(ctlos->type);
    bool credits = ctlos->type == UETD_CF_UPDATE;
    enum uetd_rule_id rule = credits ? RULE_CBFC_012 : RULE_LLR_003;
    occasion(oracle, rule);
    if (credits)
        occasion(oracle, RULE_CBFC_013);
    if (!name)
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_UNPROVEN, "a CtlOS has the unknown type %#x",
                       ctlos->type);
    else if (ctlos->o_code != UETD_CTLOS_O_CODE)
        UETD_REPORT_AS(oracle, rule, UETD_BREACH_HARM,
                       "%s has %#x in D4[3:0], where the O code 6 belongs", name, ctlos->o_code);
    else if (ctlos->filler)
        UETD_REPORT_AS(
            oracle, credits ? RULE_CBFC_013 : rule, UETD_BREACH_UNPROVEN,
            "%s ends in %#x where zeros belong; a later edition's CRC-4 would explain it", name,
            ctlos->filler);
}

/* Distances run from start to start, and a frame's head includes its preamble: the lenient way. */
void uetd_judge_ctlos(struct uetd_link_oracle *oracle, const struct uetd_ctlos *ctlos)
{
    struct line *line = &oracle->line[UETD_TX];
    judge_layout(oracle, ctlos);
    if (line->ctlos_at) {
        uint64_t apart = line->position - line->ctlos_at;
        UETD_REQUIRE(oracle, RULE_CBFC_016, apart >= UETD_CTLOS_LEAST_SPACING,
                     "two CtlOS are %" PRIu64 " bytes apart, less than %d", apart,
                     UETD_CTLOS_LEAST_SPACING);
    }
    line->ctlos_at = line->position;
    line->after_ctlos = line->deframer.in_frame;
    if (line->started) /* waiting for the end of a frame keeps the rule too */
        occasion(oracle, RULE_LLR_036);
    if (!line->deframer.in_frame)
        return;
    bool credits = ctlos->type == UETD_CF_UPDATE;
    size_t head = line->deframer.length + UETD_WORD_BYTES;
    uint64_t apart = line->position - line->ctlos_in_frame_at;
    if (head < UETD_CTLOS_FRAME_HEAD)
        UETD_REPORT(oracle, credits ? RULE_CBFC_016 : RULE_LLR_036,
                    "a CtlOS interrupts a frame after %zu bytes, within its first %d", head,
                    UETD_CTLOS_FRAME_HEAD);
    if (line->ctlos_in_frame_at && apart < UETD_CTLOS_SPACING_IN_FRAME && !credits)
        UETD_REPORT(oracle, RULE_LLR_036,
                    "two CtlOS in one frame are %" PRIu64 " bytes apart, less than %d", apart,
                    UETD_CTLOS_SPACING_IN_FRAME);
    /* The rule is LLR's; whether it binds CF_Update is not known. */
    if (!credits)
        line->ctlos_in_frame_at = line->position;
}

void uetd_judge_alignment(struct uetd_link_oracle *oracle, struct uetd_word word)
{
    struct line *line = &oracle->line[UETD_TX];
    if (line->after_ctlos && word.control & 1 && uetd_word_lane(word, 0) == UETD_XMII_IDLE)
        UETD_REPORT(oracle, RULE_CBFC_016, "a frame does not resume at once after a CtlOS");
    line->after_ctlos = false;
    for (unsigned lane = 1; word.control >> lane; lane++)
        if (UETD_IN(lane, word.control) && uetd_word_lane(word, lane) == UETD_XMII_CTLOS)
            UETD_REPORT(oracle, RULE_CBFC_016, "a CtlOS starts in lane %u, not in lane 0", lane);
}

/* The tap is at the port, so no line error has touched this FCS: a wrong one is meant as poison. */
void uetd_judge_fcs(struct uetd_link_oracle *oracle, const struct uetd_link_frame *frame)
{
    if (!frame->preamble.eligible || !frame->fcs_error || frame->broken)
        return;
    UETD_REQUIRE(oracle, RULE_LLR_051, frame->fcs_error == SETTING_OF(oracle, POISON_MASK),
                 "the FCS of frame %#x is the right one XOR %#x%s, not XOR %#" PRIx64,
                 frame->preamble.seq, frame->fcs_error,
                 frame->fcs_error == UETD_POISON_REVERSED
                     ? " (the usual mask with its bits reversed; see poison_mask)"
                     : "",
                 (uint64_t)SETTING_OF(oracle, POISON_MASK));
}
