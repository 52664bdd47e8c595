/* Restart tokens. A restart may use any PDC, so only a live run shows all that matters. */
#include "oracle/endpoint/parts.h"

enum {
    MAX_TOKENS = 4096
};

static bool tester_used(const struct uetd_oracle *oracle, uint32_t token)
{
    return UETD_AMONG(token, oracle->tokens.items, oracle->tokens.count) ||
           oracle->tokens.count == MAX_TOKENS;
}

static void remember(struct uetd_oracle *oracle, const struct uetd_ses *ses)
{
    if (ses->opcode == UETD_OP_DEFERRABLE_RTR) {
        oracle->rtr_sent = true;
    } else if (!tester_used(oracle, ses->initiator_restart_token)) {
        if (!UETD_ADD(&oracle->tokens, ses->initiator_restart_token))
            oracle->ledger->out_of_memory = true;
    }
}

/* SES-073: the upper half of match_bits echoes the token of the send. */
static void check_token_order(struct uetd_oracle *oracle, const struct uetd_ses *ses)
{
    bool in_order = tester_used(oracle, ses->initiator_restart_token);
    if (!in_order && tester_used(oracle, ses->target_restart_token)) {
        UETD_REQUIRE_AS(oracle, RULE_SES_073, UETD_BREACH_UNPROVEN, false,
                        "the RTR has the send's token %#" PRIx32
                        " in the lower half of match_bits, not the upper",
                        ses->target_restart_token);
        return;
    }
    UETD_REQUIRE(oracle, RULE_SES_073, in_order,
                 "neither token of the RTR, %#" PRIx32 " and %#" PRIx32
                 ", is that of a deferrable send",
                 ses->initiator_restart_token, ses->target_restart_token);
}

void uetd_judge_deferral(struct uetd_oracle *oracle)
{
    const struct uetd_ses *ses = &oracle->packet->ses;
    if (uetd_judge_is_stimulus(oracle)) {
        remember(oracle, ses);
        return;
    }
    if (!oracle->complete || oracle->irregular || !ses->som)
        return;
    if (ses->opcode == UETD_OP_DEFERRABLE_RTR && oracle->tokens.count)
        check_token_order(oracle, ses);
    else if (ses->opcode != UETD_OP_DEFERRABLE_RTR && !oracle->rtr_sent)
        UETD_REQUIRE(oracle, RULE_SES_070, !ses->target_restart_token,
                     "target_restart_token is %#" PRIx32 " before any RTR, not 0",
                     ses->target_restart_token);
}
