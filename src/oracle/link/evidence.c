/* What a port says of itself, and which rules the evidence at hand cannot decide. */
#include "base/text.h"
#include "oracle/link/judge.h"

#include <inttypes.h>

static void self_reported(struct uetd_link_oracle *oracle, enum uetd_rule_id rule)
{
    occasion(oracle, rule);
    oracle->ledger->self_reported[rule] = true;
}

void uetd_judge_setting(struct uetd_link_oracle *oracle, unsigned setting, int64_t value)
{
    char name[UETD_LINK_SETTING_NAME];
    if (setting != UETD_SET_OUTSTANDING_SEQ_MAX && setting != UETD_SET_VC_COUNT)
        return;
    enum uetd_rule_id rule = setting == UETD_SET_VC_COUNT ? RULE_CBFC_001 : RULE_LLR_021;
    self_reported(oracle, rule);
    if (!uetd_link_setting_is_legal(setting, value))
        UETD_REPORT(oracle, rule, "it reports %s as %" PRId64,
                    uetd_link_setting_name(setting, name), value);
}

void uetd_judge_counters(struct uetd_link_oracle *oracle, const struct uetd_link_counters *counters)
{
    char lacking[UETD_MESSAGE_TEXT] = "";
    unsigned count = 0;
    for (unsigned counter = 0; counter < UETD_LLR_COUNTERS; counter++)
        if (!counters->known[counter])
            uetd_text_append(lacking, sizeof lacking, "%s%s", count++ ? ", " : "",
                             uetd_link_counter_names[counter]);
    if (count == UETD_LLR_COUNTERS)
        return; /* a port without LLR, or a bench that does not read them */
    self_reported(oracle, RULE_LLR_060);
    if (count)
        UETD_REPORT(oracle, RULE_LLR_060, "these counters are lacking: %s", lacking);
}

enum need {
    WORDS = 1 << 0,
    PREAMBLES = 1 << 1,
    CLIENT = 1 << 2,
    LAYOUT = 1 << 3,
    REPORT = 1 << 4,
    STIMULUS = 1 << 5,
};

#define NOTHING UETD_LINK_SETTING_COUNT

/* The least evidence that decides each rule, and a setting that it needs. Others need frames. */
static const struct {
    enum uetd_rule_id rule;
    unsigned needs;
    unsigned setting;
} needs[] = {
    {RULE_LLR_001, PREAMBLES, NOTHING},
    {RULE_LLR_002, WORDS, UETD_SET_LLR_MODE_REMOTE},
    {RULE_LLR_003, WORDS, NOTHING},
    {RULE_LLR_004, PREAMBLES, NOTHING},
    {RULE_LLR_005, PREAMBLES, NOTHING},
    {RULE_LLR_006, WORDS, NOTHING},
    {RULE_LLR_007, WORDS, NOTHING},
    {RULE_LLR_010, WORDS, NOTHING},
    {RULE_LLR_011, WORDS, NOTHING},
    {RULE_LLR_012, WORDS, NOTHING},
    {RULE_LLR_013, STIMULUS, NOTHING},
    {RULE_LLR_020, WORDS, UETD_SET_OUTSTANDING_SEQ_MAX},
    {RULE_LLR_021, REPORT, NOTHING},
    {RULE_LLR_030, WORDS | CLIENT, NOTHING},
    {RULE_LLR_031, WORDS | CLIENT, NOTHING},
    {RULE_LLR_032, WORDS, NOTHING},
    {RULE_LLR_033, WORDS, NOTHING},
    {RULE_LLR_034, WORDS, NOTHING},
    {RULE_LLR_035, WORDS, NOTHING},
    {RULE_LLR_036, WORDS, NOTHING},
    {RULE_LLR_037, WORDS, NOTHING},
    {RULE_LLR_040, WORDS, NOTHING},
    {RULE_LLR_041, WORDS, NOTHING},
    {RULE_LLR_042, WORDS, NOTHING},
    {RULE_LLR_043, WORDS, UETD_SET_REPLAY_TIMER_MAX},
    {RULE_LLR_044, WORDS, UETD_SET_REPLAY_CT_MAX},
    {RULE_LLR_045, WORDS, UETD_SET_DATA_AGE_TIMER_MAX},
    {RULE_LLR_046, WORDS, UETD_SET_PCS_LOST_TIMER_MAX},
    {RULE_LLR_047, WORDS, NOTHING},
    {RULE_LLR_050, WORDS, NOTHING},
    {RULE_LLR_051, PREAMBLES, NOTHING},
    {RULE_LLR_060, REPORT, NOTHING},
    {RULE_CBFC_001, REPORT, NOTHING},
    {RULE_CBFC_002, 0, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_003, LAYOUT, NOTHING},
    {RULE_CBFC_004, LAYOUT, NOTHING},
    {RULE_CBFC_005, LAYOUT, NOTHING},
    {RULE_CBFC_006, STIMULUS, NOTHING},
    {RULE_CBFC_007, 0, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_010, WORDS, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_011, WORDS, UETD_SET_RX_LOSSLESS},
    {RULE_CBFC_012, WORDS, NOTHING},
    {RULE_CBFC_013, WORDS, NOTHING},
    {RULE_CBFC_014, WORDS, NOTHING},
    {RULE_CBFC_015, WORDS, UETD_SET_RX_LOSSLESS},
    {RULE_CBFC_016, WORDS, NOTHING},
    {RULE_CBFC_021, 0, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_022, WORDS, UETD_SET_CC_MSG_TIMER},
    {RULE_CBFC_023, 0, UETD_SET_CREDIT_SIZE},
    {RULE_CBFC_024, WORDS | CLIENT, UETD_SET_RX_LOSSLESS},
    {RULE_CBFC_025, STIMULUS, NOTHING},
    {RULE_CBFC_030, WORDS, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_031, WORDS, NOTHING},
    {RULE_CBFC_032, WORDS, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_033, WORDS, NOTHING},
    {RULE_CBFC_034, STIMULUS, NOTHING},
    {RULE_CBFC_040, WORDS, UETD_SET_TX_LOSSLESS},
    {RULE_CBFC_041, LAYOUT, NOTHING},
    {RULE_NEG_003, WORDS, UETD_SET_NEGOTIATE},
    {RULE_NEG_004, STIMULUS, NOTHING},
    {RULE_NEG_010, LAYOUT, NOTHING},
    {RULE_NEG_011, LAYOUT, NOTHING},
    {RULE_NEG_012, WORDS, UETD_SET_NEGOTIATE},
    {RULE_NEG_020, LAYOUT, NOTHING},
    {RULE_NEG_021, LAYOUT, NOTHING},
    {RULE_NEG_022, LAYOUT, NOTHING},
    {RULE_NEG_023, LAYOUT, NOTHING},
    {RULE_NEG_024, STIMULUS, NOTHING},
    {RULE_NEG_025, LAYOUT, NOTHING},
    {RULE_NEG_026, LAYOUT, NOTHING},
    {RULE_PFC_003, WORDS, UETD_SET_PFC_ENABLE},
    {RULE_PFC_004, STIMULUS, NOTHING},
    {RULE_PFC_006, STIMULUS, NOTHING},
    {RULE_PFC_007, WORDS, UETD_SET_PFC_ENABLE},
};

static const char *lack(const struct uetd_link_oracle *oracle, unsigned need, unsigned setting)
{
    const struct uetd_link_oracle_config *config = &oracle->config;
    bool words = config->sight == UETD_SIGHT_WORDS;
    if (need & STIMULUS)
        return "not observable: it takes an active test";
    if (need & WORDS && !words)
        return "not observable: it takes a trace of xMII words or 66b blocks";
    if (need & PREAMBLES && !words && !oracle->ledger->occasions[RULE_LLR_001])
        return "not observable: it takes preambles, from a trace or a capture of link type 274";
    if (need & CLIENT && !config->setup.has_client)
        return "not observable: the trace does not show what reaches the port's client";
    if (need & LAYOUT && !uetd_ue_layout_has_options(&config->layout) &&
        !uetd_ue_layout_has_cbfc(&config->layout))
        return "not observable: it takes the layout of the UE TLVs, from a profile";
    if (need & REPORT)
        return "not observable: it takes the port's own report of its settings and counters";
    if (setting != NOTHING && !config->settings.known[setting])
        return "not observable: the port's settings are not given";
    return NULL;
}

void uetd_skip_unobservable(struct uetd_link_oracle *oracle)
{
    for (size_t i = 0; i < UETD_COUNT(needs) && oracle->config.passive; i++) {
        const char *why = lack(oracle, needs[i].needs, needs[i].setting);
        bool was_judged = oracle->ledger->occasions[needs[i].rule];
        uetd_ledger_skip(oracle->ledger, needs[i].rule, was_judged ? NULL : why);
    }
}
