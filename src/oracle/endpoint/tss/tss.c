/* The TSS header against its domain, and which of the tester's packets must go unanswered. */
#include "oracle/endpoint/tss/checks.h"

#include <inttypes.h>

struct encapsulation {
    uint64_t frame;
    bool native;
};

enum {
    TABLE_BYTES = 128 << 20, /* of the items of one table */
    TABLE_ITEMS = 1 << 18,
};

static void record(void *context, enum uetd_rule_id rule, enum uetd_breach breach, const char *text)
{
    const struct uetd_tss_oracle *oracle = context;
    uetd_ledger_breach(oracle->ledger, rule, breach, oracle->frame, "%s", text);
}

void uetd_tss_oracle_start(struct uetd_tss_oracle *oracle, const struct uetd_oracle_config *config,
                           struct uetd_ledger *ledger)
{
    *oracle = (struct uetd_tss_oracle){
        .config = config, .ledger = ledger, .reporter = {ledger->occasions, record, oracle}};
}

void *uetd_tss_item(const struct sighting *seen, struct uetd_table *table, struct uetd_wide key,
                    size_t size)
{
    bool is_full = table->count == TABLE_ITEMS || table->count * size >= TABLE_BYTES;
    if (is_full && !uetd_table_get(table, key)) {
        uetd_ledger_note(seen->oracle->ledger,
                         "TSS: there were too many senders, domains or PDCs to remember, so "
                         "their history was started afresh");
        uetd_table_free_with_values(table);
    }
    void *item = uetd_table_obtain(table, key, size);
    seen->oracle->ledger->out_of_memory |= !item;
    return item;
}

static void check_domain(const struct sighting *seen)
{
    const struct uetd_packet *packet = seen->packet;
    UETD_REQUIRE(seen->oracle, RULE_TSS_003, packet->tss.sdi != 0, "the SDI is 0");
    struct encapsulation *first = uetd_tss_item(
        seen, &seen->oracle->domains, (struct uetd_wide){0, packet->tss.sdi}, sizeof *first);
    if (first && !first->frame)
        *first = (struct encapsulation){seen->frame, packet->native};
    if (first && first->native != packet->native)
        UETD_REPORT(seen->oracle, RULE_TSS_003, "SDI %u travels %s UDP, unlike in frame %" PRIu64,
                    packet->tss.sdi, packet->native ? "without" : "over", first->frame);
}

static void check_identity(const struct sighting *seen)
{
    const struct uetd_tss *tss = &seen->packet->tss;
    const struct uetd_domain *domain = seen->domain;
    if (seen->authentic && domain->mode == UETD_TSS_DIRECT && seen->packet->ipv6)
        UETD_REQUIRE(seen->oracle, RULE_TSS_012, tss->sp,
                     "direct mode over IPv6 without an SSI: members share IVs");
    if (!seen->live)
        return;
    uint32_t ssi = uetd_domain_ssi(domain, seen->packet->ip.src);
    bool borrowed =
        uetd_domain_is_server(domain, seen->packet->ip.src) && !domain->server_sends_own_ssi;
    enum uetd_rule_id rule = borrowed ? RULE_TSS_025 : RULE_TSS_002;
    if (UETD_BREAKS(seen->oracle, RULE_TSS_002, tss->sdi == domain->sdi))
        UETD_REPORT(seen->oracle, RULE_TSS_002,
                    "the SDI is %u, but the tester is a member of %u alone", tss->sdi, domain->sdi);
    else if (tss->sp && domain->has_ssi)
        UETD_REQUIRE_AS(seen->oracle, rule, uetd_breach_if(tss->ssi == domain->peer_ssi),
                        tss->ssi == ssi, "the SSI is %u, not %s %u", tss->ssi,
                        borrowed ? "the client's" : "the device's own", ssi);
}

/* TSS-032 to TSS-036, from the side of what the DUT may ignore. */
static bool deserves_an_answer(struct uetd_tss_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_domain *domain = &oracle->config->device.tss;
    if (packet->protect != UETD_PROTECT_TSS) {
        oracle->tester_sent_plain = true;
        return true; /* TSS-038: PDS still gets it */
    }
    oracle->tester_bad_icvs += packet->icv_state == UETD_ICV_BAD;
    uint16_t age = (uint16_t)(domain->epoch - uetd_tsc_epoch(packet->tss.tsc));
    return packet->status != UETD_SEALED && packet->tss.sp == domain->has_ssi &&
           (packet->tss.an == domain->an || domain->accepts_both) &&
           !(domain->rejects_old_epochs && age > domain->epoch_lifetime && age <= INT16_MAX) &&
           !(domain->counter_limit && uetd_tsc_counter(packet->tss.tsc) >= domain->counter_limit) &&
           !(domain->bad_icv_limit && oracle->tester_bad_icvs > domain->bad_icv_limit);
}

bool uetd_tss_oracle_packet(struct uetd_tss_oracle *oracle, uint64_t frame, uetd_time time,
                            const struct uetd_packet *packet)
{
    const struct uetd_oracle_config *config = oracle->config;
    bool secured = packet->protect == UETD_PROTECT_TSS;
    struct sighting seen = {oracle,
                            &config->device.tss,
                            packet,
                            frame,
                            time,
                            config->vantage == UETD_VANTAGE_TESTER,
                            packet->icv_state == UETD_ICV_GOOD};
    oracle->frame = frame;
    bool blamed = !config->has_dut || uetd_wide_equal(packet->ip.src, config->dut);
    if (seen.live && !blamed)
        return deserves_an_answer(oracle, packet);
    if (!secured) {
        /* TSS-001: a plain packet may be answered in kind. */
        if (seen.live && !oracle->tester_sent_plain)
            UETD_REQUIRE(oracle, RULE_TSS_014, false,
                         "a packet to a member of the domain is in the clear");
        return true;
    }
    if (packet->status != UETD_SEALED && !packet->headers[UETD_LAYER_PDS].layout)
        return true; /* its TSS header or ICV is cut short */
    if (packet->status == UETD_SEALED && packet->icv_state != UETD_ICV_BAD) {
        bool has_key = config->device.tss.keys && packet->icv_state != UETD_ICV_NO_KEY;
        ++*(has_key ? &oracle->unproven : &oracle->keyless);
    }
    oracle->snapped += packet->snapped;
    oracle->tallies[packet->tss.an].good += seen.authentic;
    if (!blamed)
        return true;
    check_domain(&seen);
    check_identity(&seen);
    uetd_tss_check_sealing(&seen);
    uetd_tss_check_counter(&seen);
    uetd_tss_check_psn_range(&seen);
    return true;
}

void uetd_tss_oracle_finish(struct uetd_tss_oracle *oracle)
{
    uetd_tss_finish_sealing(oracle);
    if (oracle->snapped)
        uetd_ledger_skip(oracle->ledger, RULE_TSS_004, "the capture lacks the ICV of some packets");
    if (oracle->unproven)
        uetd_ledger_note(
            oracle->ledger,
            "%" PRIu64
            " trimmed or snapped packets stay sealed, as no whole one had yet shown the key to fit",
            oracle->unproven);
    if (!oracle->keyless)
        return;
    uetd_ledger_skip(oracle->ledger, RULE_TSS_004, "there is no key for some packets");
    uetd_ledger_note(oracle->ledger,
                     "%" PRIu64 " packets stay sealed, as %s. Their network and TSS headers were "
                     "judged; their ICV and every PDS, SES and CMS rule were skipped",
                     oracle->keyless,
                     oracle->config->device.tss.keys ? "no key is for their SDI and AN"
                                                     : "no profile gives keys (tss.keys)");
}

void uetd_tss_oracle_free(struct uetd_tss_oracle *oracle)
{
    uetd_table_free_with_values(&oracle->domains);
    uetd_table_free_with_values(&oracle->senders);
    uetd_table_free_with_values(&oracle->pdcs);
}
