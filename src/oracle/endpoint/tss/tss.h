/* Judges transport security: the TSS header, the sealing, and the use of IVs. A part of the oracle.
 */
#ifndef UETD_ORACLE_ENDPOINT_TSS_TSS_H
#define UETD_ORACLE_ENDPOINT_TSS_TSS_H

#include "base/table.h"
#include "oracle/endpoint/oracle.h"
#include "oracle/report.h"

struct uetd_key_tally {
    uint64_t good, bad;
    uint64_t first_bad; /* frame */
};

struct uetd_tss_oracle {
    const struct uetd_oracle_config *config;
    struct uetd_ledger *ledger;
    struct uetd_reporter reporter;
    uint64_t frame; /* of the packet in hand */
    struct uetd_table domains, senders, pdcs;
    struct uetd_key_tally tallies[UETD_ASSOCIATIONS];
    uint64_t keyless, unproven; /* packets that stayed sealed, by cause */
    uint64_t snapped;
    uint64_t tester_bad_icvs;
    bool tester_sent_plain;
};

/* The configuration and the ledger must outlive it. */
void uetd_tss_oracle_start(struct uetd_tss_oracle *oracle, const struct uetd_oracle_config *config,
                           struct uetd_ledger *ledger);

/*
 * Takes every TSS packet, after uetd_cipher_observe if there are keys, and the plain ones of a
 * secured device. False for a packet of the tester's that TSS must drop, so that no other layer
 * expects an answer to it.
 */
UETD_MUST_USE bool uetd_tss_oracle_packet(struct uetd_tss_oracle *oracle, uint64_t frame,
                                          uetd_time time, const struct uetd_packet *packet);
void uetd_tss_oracle_finish(struct uetd_tss_oracle *oracle);
void uetd_tss_oracle_free(struct uetd_tss_oracle *oracle);

#endif
