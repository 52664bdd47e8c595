#include "oracle/link/judge.h"

enum {
    FULL_BANDWIDTH = 100
};

static void judge_bandwidth(struct uetd_link_oracle *oracle, const struct uetd_ets *ets,
                            const char *name)
{
    unsigned total = 0;
    bool shares = false;
    for (unsigned class = 0; class < UETD_PRIORITIES; class ++) {
        total += ets->bandwidth[class];
        shares |= ets->algorithm[class] == UETD_ETS_ALGORITHM;
    }
    if (!ets->present || !shares) /* with no class under ETS there is nothing to share */
        return;
    UETD_REQUIRE(oracle, RULE_PFC_011, total == FULL_BANDWIDTH,
                 "the percentages of the ETS %s total %u", name, total);
}

void uetd_judge_dcbx(struct uetd_link_oracle *oracle, const struct uetd_lldp *lldp)
{
    if (lldp->ets.present || lldp->recommendation.present || lldp->pfc.present ||
        lldp->has_applications)
        occasion(oracle, RULE_PFC_010);
    if (lldp->misfit)
        UETD_REPORT_AS(oracle, RULE_PFC_010, UETD_BREACH_HARM,
                       "the DCBX TLV of subtype %u cannot be %zu bytes long", lldp->misfit,
                       lldp->misfit_length);
    if (lldp->has_cee)
        uetd_ledger_note(oracle->ledger, "TLVs of CEE, the older dialect of DCBX, are not judged");
    judge_bandwidth(oracle, &lldp->ets, "configuration");
    judge_bandwidth(oracle, &lldp->recommendation, "recommendation");
}
