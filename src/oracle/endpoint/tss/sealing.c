/* What an ICV shows. A good one passes every rule that went into it; a seal error names the one
 * broken.
 */
#include "oracle/endpoint/tss/checks.h"

#include "codec/seal_error.h"

#include <inttypes.h>

/* The rule that says how this packet's key is derived. */
static enum uetd_rule_id derivation_rule(const struct sighting *seen)
{
    if (seen->domain->mode == UETD_TSS_DIRECT)
        return RULE_TSS_021;
    if (seen->domain->mode == UETD_TSS_CLIENT_SERVER)
        return RULE_TSS_024;
    return seen->packet->ipv6 && !seen->packet->tss.sp ? RULE_TSS_023 : RULE_TSS_022;
}

static enum uetd_rule_id aad_rule(const struct sighting *seen)
{
    return seen->packet->native ? RULE_TSS_008 : RULE_TSS_009;
}

static bool has_iv_mask(const struct sighting *seen)
{
    uint8_t any = seen->domain->mode != UETD_TSS_DIRECT;
    for (size_t i = 0; i < UETD_IV_SIZE && seen->domain->keys; i++)
        any |= seen->domain->keys->secrets[seen->packet->tss.an].iv_mask[i];
    return any;
}

static void count_occasions(const struct sighting *seen)
{
    const enum uetd_rule_id always[] = {RULE_TSS_004,  RULE_TSS_006,   RULE_TSS_011,
                                        RULE_WIRE_013, aad_rule(seen), derivation_rule(seen)};
    struct uetd_ledger *ledger = seen->oracle->ledger;
    for (size_t i = 0; i < UETD_COUNT(always); i++)
        uetd_ledger_occasion(ledger, always[i]);
    if (has_iv_mask(seen))
        uetd_ledger_occasion(ledger, RULE_TSS_010);
    if (seen->domain->mode != UETD_TSS_DIRECT)
        uetd_ledger_occasion(ledger, RULE_TSS_020);
    if (seen->domain->mode == UETD_TSS_CLUSTER && seen->packet->tss.tsc & seen->domain->rekey_mask)
        uetd_ledger_occasion(ledger, RULE_TSS_026);
}

static void name_seal_error(const struct sighting *seen)
{
    bool direct = seen->domain->mode == UETD_TSS_DIRECT;
    enum uetd_rule_id derivation = derivation_rule(seen);
    /* Where the sources disagree, the finding is not certain. */
    const struct {
        enum uetd_rule_id rule;
        bool certain;
        const char *text;
    } seal_errors[UETD_SEAL_ERROR_COUNT] = {
        [UETD_SEAL_ERROR_EPOCH_HOST_ORDER] = {derivation, true,
                                              "the KDF takes the epoch little-endian"},
        [UETD_SEAL_ERROR_LENGTH_384] = {RULE_TSS_020, true,
                                        "the KDF's length is 384 bits, not 352"},
        [UETD_SEAL_ERROR_OTHER_MODE] = {derivation, true,
                                        direct
                                            ? "the key is derived as in cluster mode (see tss.mode)"
                                            : "the key is used as in direct mode (see tss.mode)"},
        [UETD_SEAL_ERROR_OTHER_CONTEXT] =
            {derivation, !seen->packet->tss.sp,
             seen->packet->tss.sp ? "the KDF has the other context (tss.long_ssi_context)"
                                  : "the KDF takes just the IPv6 address's last 32 bits"},
        [UETD_SEAL_ERROR_OTHER_END] = {derivation, true, "the KDF takes the other end's address"},
        [UETD_SEAL_ERROR_NO_REKEY] = {RULE_TSS_026, true, "rekey stays 0 (see tss.rekey_mask)"},
        [UETD_SEAL_ERROR_NO_IV_MASK] = {RULE_TSS_010, !direct, "the IV is not masked"},
        [UETD_SEAL_ERROR_IV_WITHOUT_SOURCE] = {RULE_TSS_011, true,
                                               "the IV starts with 0, not the source"},
        [UETD_SEAL_ERROR_NO_AAD] = {RULE_TSS_006, true, "there is no AAD"},
        [UETD_SEAL_ERROR_AAD_WITHOUT_ADDRESSES] =
            {aad_rule(seen), true, "the AAD lacks the IP addresses (tss.aad_before)"},
        [UETD_SEAL_ERROR_NOT_ENCRYPTED] = {RULE_TSS_004, true,
                                           "the whole packet is AAD: none is encrypted"},
        [UETD_SEAL_ERROR_CRC_AFTER_ICV] = {RULE_WIRE_013, true,
                                           "four more bytes, as of a CRC, follow it"},
        [UETD_SEAL_ERROR_OTHER_SSI] =
            {RULE_TSS_025, false,
             "the KDF takes the client's SSI, not the packet's (tss.server_sends_own_ssi)"},
    };
    unsigned seal_error = seen->packet->icv_seal_error % UETD_SEAL_ERROR_COUNT;
    UETD_REPORT_AS(seen->oracle, seal_errors[seal_error].rule,
                   uetd_breach_if(seal_errors[seal_error].certain), "the ICV is good only if %s",
                   seal_errors[seal_error].text);
}

void uetd_tss_check_sealing(const struct sighting *seen)
{
    struct uetd_key_tally *tally = &seen->oracle->tallies[seen->packet->tss.an];
    if (seen->authentic) {
        count_occasions(seen);
        if (seen->packet->icv_seal_error)
            name_seal_error(seen);
    } else if (seen->packet->icv_state != UETD_ICV_BAD) {
        return;
    } else if (tally->good) {
        /* In a capture it may be a forgery, or damage on the way. */
        UETD_REPORT_AS(
            seen->oracle, RULE_TSS_004, uetd_breach_if(seen->live),
            "the ICV is wrong, though the key fits other packets (is tss.rekey_mask right?)");
    } else if (!tally->bad++) {
        tally->first_bad = seen->frame;
    }
}

void uetd_tss_finish_sealing(struct uetd_tss_oracle *oracle)
{
    bool live = oracle->config->vantage == UETD_VANTAGE_TESTER;
    for (unsigned an = 0; an < UETD_ASSOCIATIONS; an++) {
        const struct uetd_key_tally *tally = &oracle->tallies[an];
        if (tally->bad && tally->good) {
            uetd_ledger_breach(oracle->ledger, RULE_TSS_004, uetd_breach_if(live), tally->first_bad,
                               "the ICV is wrong, though the key fits later packets (%" PRIu64
                               " such before the first good one)",
                               tally->bad);
        } else if (tally->bad) {
            uetd_ledger_skip(oracle->ledger, RULE_TSS_004, "no ICV is good under the given key");
            uetd_ledger_note(oracle->ledger,
                             "likely a wrong key: key%u fits none of %" PRIu64 " packets, so they "
                             "stay sealed. If it is right, compare the other [tss] settings",
                             an, tally->bad);
        }
    }
}
