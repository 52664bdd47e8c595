#include "oracle/endpoint/long_run.h"

#include "oracle/endpoint/parts.h"

enum {
    /* Clears and credits may come with every message. An ACK of one is wrong, known or not. */
    CONTROL_PACKETS_KEPT = 16
};

static bool flow_awaits(const struct uetd_flow *flow, uetd_time sent_before)
{
    for (uint32_t psn = flow->base; psn != flow->next; psn++) {
        const struct uetd_slot *slot = uetd_flow_slot(flow, psn);
        uint32_t settled = slot->flags & UETD_SLOT_REPEATED ? flow->clear : flow->cack;
        if ((slot->flags & (UETD_SLOT_OWED | UETD_SLOT_IRREGULAR)) == UETD_SLOT_OWED &&
            slot->time <= sent_before && uetd_psn_after(psn, settled))
            return true;
    }
    return false;
}

bool uetd_oracle_awaits(const struct uetd_oracle *oracle, uetd_time sent_before)
{
    if (!oracle->complete)
        return false;
    for (const struct uetd_oracle_pdc *pdc = oracle->pdcs.open.oldest; pdc; pdc = pdc->newer) {
        bool dut_initiates = uetd_judge_blames(oracle, pdc->initiator);
        if (!pdc->unjudged && pdc->state == UETD_PDC_OPEN && !pdc->renumbered &&
            flow_awaits(dut_initiates ? &pdc->back : &pdc->forward, sent_before))
            return true;
    }
    UETD_EACH (stray, oracle->illegal_stimuli)
        if (stray->nack_code && stray->time <= sent_before)
            return true;
    return false;
}

void uetd_oracle_forget(struct uetd_oracle *oracle, uetd_time sent_before)
{
    struct uetd_illegal_stimulus *strays = oracle->illegal_stimuli.items;
    size_t count = oracle->illegal_stimuli.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_old = strays[i].time <= sent_before ||
                      (strays[i].rule == RULE_PDS_065 && count - i > CONTROL_PACKETS_KEPT);
        if (!is_old || strays[i].nack_code)
            strays[kept++] = strays[i];
    }
    oracle->illegal_stimuli.count = kept;
}
