/* A secure domain (SD): what its members must agree on before a TSS packet makes sense. */
#ifndef UETD_CODEC_DOMAIN_H
#define UETD_CODEC_DOMAIN_H

#include <uetdrill/base.h>

enum {
    UETD_AES_KEY_SIZE = 32,
    UETD_IV_SIZE = 12,
    UETD_ASSOCIATIONS = 2, /* the AN is one bit */
    UETD_COUNTER_BITS = 48,
};

#define UETD_COUNTER_END (UINT64_C(1) << UETD_COUNTER_BITS)

enum uetd_tss_mode {
    UETD_TSS_DIRECT,
    UETD_TSS_CLUSTER,
    UETD_TSS_CLIENT_SERVER
};

enum uetd_start_method {
    UETD_START_1RTT,
    UETD_START_0RTT,
    UETD_START_ANY /* a tester's way: to its peer, a 0-RTT target that happens never to refuse */
};

struct uetd_secret {
    uint8_t key[UETD_AES_KEY_SIZE];
    uint8_t iv_mask[UETD_IV_SIZE]; /* a configured one counts in direct mode only */
};

/* Hands out counters that no packet, of this process or any other, has had under a key. */
struct uetd_counter_source {
    /* Raises the counter in *tsc to a free one, for IVs that start with `sender`. False if none. */
    bool (*take)(struct uetd_counter_source *source, const uint8_t key[UETD_AES_KEY_SIZE],
                 uint32_t sender, uint64_t *tsc);
};

struct uetd_keys {
    bool present[UETD_ASSOCIATIONS];
    struct uetd_secret secrets[UETD_ASSOCIATIONS];
    struct uetd_counter_source *counters; /* NULL for keys that protect nothing */
};

struct uetd_domain {
    /* Borrowed, so that copies of the settings spread no key. NULL: packets stay sealed. */
    const struct uetd_keys *keys;
    uint32_t sdi;
    enum uetd_tss_mode mode;
    bool has_ssi;
    uint64_t rekey_mask;
    uint8_t rekey_shift;

    /* The member that these settings describe, and whoever talks to it. */
    struct uetd_wide member;
    uint32_t ssi, peer_ssi;
    bool is_server;            /* in client-server mode; its peers have the other role */
    bool server_sends_own_ssi; /* otherwise both directions carry the client's (TSS-025) */

    /* Where the sources disagree or are silent. */
    uint16_t aad_before;      /* -Aoff in bytes; 0: from the IP source address */
    uint16_t clear_after;     /* Coff in bytes, less the TSS header */
    bool covers_udp_checksum; /* otherwise the AAD takes it as 0 */
    bool long_ssi_context;    /* IPv6 with an SSI derives from the address all the same */

    /* What a member sends and accepts. Each limit is 0 if there is none, or none is known. */
    uint8_t an;
    bool accepts_both;  /* a rotation is under way, so the other AN is active too */
    bool drops_trimmed; /* rather than decrypt their PDS header and NACK them (TSS-050) */
    uint16_t epoch;
    bool rejects_old_epochs;
    uint16_t epoch_lifetime;  /* rxMaxEpochLifetime */
    uint64_t counter_limit;   /* invokeFatalThreshold */
    uint32_t bad_icv_limit;   /* one more locks the domain */
    uint32_t psn_range_limit; /* 2^31 with Limit_PSN_Range */
    enum uetd_start_method start_method;
    uetd_time new_pdc_time;
    bool has_foreign_index; /* an endpoint of the member that does not admit this domain */
    uint16_t foreign_index;
};

static inline bool uetd_domain_is_server(const struct uetd_domain *domain, struct uetd_wide address)
{
    return domain->mode == UETD_TSS_CLIENT_SERVER &&
           uetd_wide_equal(address, domain->member) == domain->is_server;
}

static inline uint32_t uetd_domain_client_ssi(const struct uetd_domain *domain)
{
    return domain->is_server ? domain->peer_ssi : domain->ssi;
}

/* The SSI in packets from this address. */
static inline uint32_t uetd_domain_ssi(const struct uetd_domain *domain, struct uetd_wide address)
{
    if (uetd_domain_is_server(domain, address) && !domain->server_sends_own_ssi)
        return uetd_domain_client_ssi(domain);
    return uetd_wide_equal(address, domain->member) ? domain->ssi : domain->peer_ssi;
}

static inline uint16_t uetd_tsc_epoch(uint64_t tsc)
{
    return (uint16_t)(tsc >> UETD_COUNTER_BITS);
}

static inline uint64_t uetd_tsc_counter(uint64_t tsc)
{
    return tsc % UETD_COUNTER_END;
}

static inline uint64_t uetd_tsc(uint16_t epoch, uint64_t counter)
{
    return (uint64_t)epoch << UETD_COUNTER_BITS | uetd_tsc_counter(counter);
}

#endif
