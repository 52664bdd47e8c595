/* The LLDP agent: negotiates LLR and CBFC through the UE TLVs, and the PFC set through DCBX. */
#include "refmodel/link/port.h"

#define NEAREST_CUSTOMER_BRIDGE UINT64_C(0x0180c2000000)
#define PS_PER_SECOND (UETD_SECOND * UETD_PS_PER_NS)

/* What this port offers as a receiver. */
enum {
    CELL_SIZE = 128,
    OVERHEAD = 20,
    CREDITS_PER_VC = 256,
    LEAST_CREDIT_SIZE = 32,
    MOST_CREDIT_SIZE = 2048,
    TTL = 120,
    LONGEST_KNOWN_OPTIONS = 6,
    FULL_BANDWIDTH = 100,
    SHORT_BANDWIDTH = 90,
    LOSSLESS_PRIORITY = 3,
};

/* NEG-003, NEG-010 to NEG-012. */
static void negotiate_llr(struct uetd_link_model *port)
{
    const struct negotiation *state = &port->negotiation;
    const struct uetd_options *options = &port->config.options;
    uint32_t wish = state->peer.value[UETD_UE_LLR_W];
    bool wanted = SETTING_OF(port, LLR_WANTED);
    bool assumed = options->link_assumes_ue_peer && state->has_peer && !state->peer.has_options;
    bool agreed = wanted && (options->link_any_llr_w ? wish != 0 : wish == UETD_LLR_WANTED);
    bool peer_ready = state->peer.value[UETD_UE_LLR_E] || options->link_early_llr;
    uetd_link_change(port, UETD_SET_LLR_MODE_LOCAL,
                     agreed || (wanted && options->link_early_llr_e));
    uetd_link_change(port, UETD_SET_LLR_MODE_REMOTE, (agreed && peer_ready) || (wanted && assumed));
}

static void adopt_grant(struct uetd_link_model *port)
{
    const struct uetd_ue *peer = &port->negotiation.peer;
    int64_t size = LEAST_CREDIT_SIZE;
    while (size < MOST_CREDIT_SIZE && 2 * size <= peer->value[UETD_UE_CELL_SIZE])
        size *= 2;
    if (!port->negotiation.rts || port->config.options.link_changes_credit_size) { /* NEG-022 */
        SETTING_OF(port, CREDIT_SIZE) = size;
        SETTING_OF(port, PACKET_OVERHEAD) = uetd_ue_signed(peer, UETD_UE_OVERHEAD);
    }
    SETTING_OF(port, TOTAL_CREDITS) = peer->value[UETD_UE_TOTAL_CREDITS];
    for (unsigned vc = 0; vc < UETD_VC_COUNT; vc++)
        port->settings.value[UETD_SET_VC_LIMIT + vc] = peer->credit_limit[vc];
}

/* NEG-021, NEG-023. */
static void negotiate_sender(struct uetd_link_model *port)
{
    struct negotiation *state = &port->negotiation;
    const struct uetd_options *options = &port->config.options;
    uint32_t want =
        state->peer.value[UETD_UE_CELL_SIZE] >= LEAST_CREDIT_SIZE ? state->peer.want : 0;
    uint32_t ready = options->link_early_credits ? want : state->peer.rtr;
    if (want)
        adopt_grant(port);
    state->initialising = (state->initialising | ~state->rts) & want & ~ready;
    state->rts = want | (options->link_keeps_rts ? state->rts : 0);
    uetd_link_change(port, UETD_SET_TX_LOSSLESS, want & ready);
}

/* NEG-021, CBFC-041. RTR is rx_lossless. */
static void negotiate_receiver(struct uetd_link_model *port)
{
    const struct uetd_ue *peer = &port->negotiation.peer;
    const struct uetd_options *options = &port->config.options;
    int64_t rts = options->link_early_rtr ? UINT32_MAX : peer->value[UETD_UE_RTS];
    int64_t open = SETTING_OF(port, RX_LOSSLESS);
    if (!open && peer->value[UETD_UE_CREDIT_SIZE]) {
        SETTING_OF(port, RX_CREDIT_SIZE) = peer->value[UETD_UE_CREDIT_SIZE];
        SETTING_OF(port, RX_PACKET_OVERHEAD) = uetd_ue_signed(peer, UETD_UE_SENDER_OVERHEAD);
    }
    uetd_link_change(port, UETD_SET_RX_LOSSLESS,
                     (rts & (SETTING_OF(port, CBFC_WANTED) | open)) |
                         (options->link_keeps_rtr ? open : 0));
}

/* PFC-011. */
static void negotiate_pfc(struct uetd_link_model *port)
{
    const struct negotiation *state = &port->negotiation;
    bool adopts = SETTING_OF(port, DCBX_WILLING) && state->peer_lldp.pfc.present &&
                  (!state->peer_lldp.pfc.willing || port->peer_mac < port->config.mac) &&
                  !port->config.options.link_never_adopts;
    SETTING_OF(port, PFC_ENABLE) = adopts ? state->peer_lldp.pfc.enable : state->own_pfc;
}

/* What the LLDPDU says that negotiation can change, to tell when a new one is due at once. */
static uint64_t digest(const struct uetd_link_model *port, unsigned half)
{
    if (half)
        return (uint64_t)SETTING_OF(port, RX_LOSSLESS) << UETD_VC_COUNT | port->negotiation.rts;
    return (uint64_t)(SETTING_OF(port, CREDIT_SIZE) << 16 | SETTING_OF(port, PFC_ENABLE) << 8 |
                      SETTING_OF(port, LLR_MODE_LOCAL));
}

static void apply(struct uetd_link_model *port)
{
    if (SETTING_OF(port, DCBX))
        negotiate_pfc(port);
    if (SETTING_OF(port, NEGOTIATE)) {
        negotiate_llr(port);
        negotiate_sender(port);
        negotiate_receiver(port);
    }
}

void uetd_negotiate(struct uetd_link_model *port)
{
    apply(port);
    port->negotiation.send_at = SETTING_OF(port, LLDP) ? port->now : UETD_NEVER;
}

static void meet(struct uetd_link_model *port, const struct uetd_lldp *lldp,
                 const struct uetd_ue *ue)
{
    struct negotiation *state = &port->negotiation;
    uint64_t before[] = {digest(port, 0), digest(port, 1)};
    bool stranger = !state->has_peer;
    state->has_peer = lldp->ttl != 0;
    state->peer_expires = lldp->ttl ? port->now + lldp->ttl * PS_PER_SECOND : UETD_NEVER;
    state->peer_lldp = *lldp;
    state->peer = *ue;
    apply(port);
    if (stranger || before[0] != digest(port, 0) || before[1] != digest(port, 1))
        state->send_at = port->now;
}

static void forget_peer(struct uetd_link_model *port)
{
    meet(port, &(struct uetd_lldp){0}, &(struct uetd_ue){0});
}

void uetd_negotiate_received(struct uetd_link_model *port, const struct uetd_link_header *header)
{
    const struct uetd_options *options = &port->config.options;
    struct uetd_lldp lldp;
    struct uetd_ue ue;
    if (!SETTING_OF(port, LLDP) || !uetd_lldp_decode(header, &lldp))
        return;
    if (!lldp.ttl) { /* NEG-026 */
        if (!options->link_ignores_ttl)
            forget_peer(port);
        return;
    }
    if (options->link_refuses_long_tlv && lldp.ue_count &&
        lldp.ue[0].length > LONGEST_KNOWN_OPTIONS)
        lldp.ue_count = 0;
    uetd_ue_decode(&port->config.layout, &lldp, &ue);
    if (options->link_refuses_long_entries && ue.value[UETD_UE_ENTRY_LENGTH] > UETD_UE_CBFC_ENTRY)
        ue.want &= ~(ue.want - 1);
    meet(port, &lldp, &ue);
}

void uetd_negotiate_step(struct uetd_link_model *port)
{
    if (port->now >= port->negotiation.peer_expires)
        forget_peer(port);
}

static void describe(const struct uetd_link_model *port, struct uetd_ue *ue)
{
    const struct uetd_options *options = &port->config.options;
    uint32_t wish = options->link_sends_llr_w_1 ? 1 : UETD_LLR_WANTED;
    uint32_t rts = port->negotiation.rts;
    *ue = (struct uetd_ue){.has_options = true,
                           .has_cbfc = true,
                           .want = (uint32_t)SETTING_OF(port, CBFC_WANTED),
                           .rtr = (uint32_t)SETTING_OF(port, RX_LOSSLESS),
                           .extra_length = options->link_odd_cbfc_length ? 2 : 0};
    ue->listed = ue->want | ue->rtr;
    ue->value[UETD_UE_LLR_W] = SETTING_OF(port, LLR_WANTED) ? wish : 0;
    ue->value[UETD_UE_LLR_E] = (uint32_t)SETTING_OF(port, LLR_MODE_LOCAL);
    ue->value[UETD_UE_RTS] = rts;
    ue->value[UETD_UE_CREDIT_SIZE] = rts ? (uint32_t)SETTING_OF(port, CREDIT_SIZE) : 0;
    ue->value[UETD_UE_SENDER_OVERHEAD] = rts ? (uint8_t)SETTING_OF(port, PACKET_OVERHEAD) : 0;
    ue->value[UETD_UE_CELL_SIZE] = CELL_SIZE;
    ue->value[UETD_UE_OVERHEAD] = OVERHEAD;
    bool total = options->link_grants_total;
    if (total || options->link_both_grants)
        ue->value[UETD_UE_TOTAL_CREDITS] = CREDITS_PER_VC;
    for (unsigned vc = 0; vc < UETD_VC_COUNT && !total; vc++)
        ue->credit_limit[vc] = CREDITS_PER_VC;
}

static void describe_dcbx(const struct uetd_link_model *port, struct uetd_lldp *lldp)
{
    static const uint8_t short_pfc[] = {0x00, 0x80, 0xc2, UETD_DCBX_PFC, UETD_PRIORITIES};
    const struct uetd_options *options = &port->config.options;
    lldp->ets = (struct uetd_ets){
        .present = true,
        .bandwidth = {options->link_ets_not_100 ? SHORT_BANDWIDTH : FULL_BANDWIDTH},
        .algorithm = {UETD_ETS_ALGORITHM}};
    lldp->pfc.present = !options->link_short_dcbx;
    lldp->pfc.willing = SETTING_OF(port, DCBX_WILLING);
    lldp->pfc.capability = UETD_PRIORITIES;
    lldp->pfc.enable = (uint8_t)SETTING_OF(port, PFC_ENABLE);
    if (!lldp->pfc.present)
        lldp->ue[lldp->ue_count++] = (struct uetd_tlv){short_pfc, sizeof short_pfc};
}

struct queued *uetd_negotiate_next(struct uetd_link_model *port)
{
    const struct uetd_options *options = &port->config.options;
    struct uetd_lldp lldp = {.ttl = TTL};
    struct uetd_ue ue;
    struct uetd_ue_bytes tlvs;
    port->negotiation.send_at = port->now + port->config.lldp_interval;
    if (SETTING_OF(port, NEGOTIATE)) {
        describe(port, &ue);
        uetd_ue_encode(&port->config.layout, &ue, &tlvs, &lldp);
        if (options->link_wrong_cid)
            tlvs.options[0] = tlvs.cbfc[0] = 0;
    }
    if (SETTING_OF(port, DCBX))
        describe_dcbx(port, &lldp);
    struct uetd_link_header header = {.source = port->config.mac,
                                      .destination = options->link_lldp_wrong_address
                                                         ? NEAREST_CUSTOMER_BRIDGE
                                                         : UETD_NEAREST_BRIDGE,
                                      .tagged = options->link_lldp_on_vc,
                                      .pcp = LOSSLESS_PRIORITY};
    uint8_t bytes[UETD_LLDP_ROOM];
    return uetd_link_queued(port, bytes, uetd_lldp_encode(&header, &lldp, bytes));
}
