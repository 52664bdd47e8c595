/* What a PDS header shows by itself. */
#include "codec/names.h"
#include "codec/negotiation.h"
#include "oracle/endpoint/parts.h"

enum {
    PDC_INFO_RESERVED = 0x6, /* which of the outer two bits is use_rsv_pdc is disputed */
    RESERVED_REQ = 3,
    REQUEST_HEADERS =
        1 << UETD_HDR_REQUEST_SMALL | 1 << UETD_HDR_REQUEST_MEDIUM | 1 << UETD_HDR_REQUEST_STD,
    DATA_HEADERS = 1 << UETD_HDR_RESPONSE_DATA | 1 << UETD_HDR_RESPONSE_DATA_SMALL,
    RESPONSE_HEADERS = 1 << UETD_HDR_RESPONSE | DATA_HEADERS,
    DATAGRAM_HEADERS = 1 << UETD_HDR_REQUEST_MEDIUM | 1 << UETD_HDR_REQUEST_STD,
};

bool uetd_judge_unassigned(struct uetd_oracle *oracle, enum uetd_rule_id rule, unsigned kind,
                           const char *field, unsigned value)
{
    bool layout = kind == UETD_KIND_PDS_TYPE || kind == UETD_KIND_NEXT_HDR;
    switch (uetd_value_class(kind, value)) {
    case UETD_VALUE_LATER:
        return UETD_REQUIRE_AS(oracle, rule, UETD_BREACH_UNPROVEN, false,
                               "%s is %#x, which belongs to a later version: UEC 1.1 has %s there",
                               field, value, uetd_later_name_of(kind, value));
    case UETD_VALUE_RESERVED:
        return UETD_REQUIRE_AS(oracle, rule, layout ? UETD_BREACH_HARM : UETD_BREACH_PLAIN, false,
                               "%s is %#x, which is reserved", field, value);
    default:
        uetd_judge_occasion(oracle, rule);
        return true;
    }
}

static void report_reserved(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    const struct {
        const char *name;
        uint32_t value;
    } fields[] = {
        {"pds.entropy_rsvd", pds->entropy_rsvd},
        {"pds.rsvd.at10", pds->rsvd.at10},
        {"pds.rsvd.at12", pds->rsvd.at12},
        {"pds.rsvd.at13", pds->rsvd.at13},
        {"pds.rsvd.at14", pds->rsvd.at14},
        {"pds.rsvd.at15", pds->rsvd.at15},
        {"pds.rsvd.at216", pds->rsvd.at216},
        {"pds.cc_flags", pds->cc_flags},
        {"pds.pdc_info", pds->pdc_info & PDC_INFO_RESERVED},
        {"pds.rsvd.at9", pds->rsvd.at9},
    };
    size_t i = 0;
    while (i < UETD_COUNT(fields) - 1 && !fields[i].value)
        i++;
    /* One stack flags the ACK that closes an encrypted PDC. */
    bool disputed = i == UETD_COUNT(fields) - 1 && uetd_packet_is_ack(packet) &&
                    packet->protect == UETD_PROTECT_TSS;
    bool irregular = oracle->irregular;
    UETD_REPORT_AS(oracle, RULE_WIRE_020, uetd_breach_if(!disputed),
                   "%s has the reserved bits %#" PRIx32 " set", fields[i].name, fields[i].value);
    /* They are ignored on receipt (WIRE-021), so the other rules still apply. */
    oracle->irregular = irregular || uetd_judge_is_stimulus(oracle);
}

/* WIRE-020 */
static void check_reserved(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    uetd_judge_occasion(oracle, RULE_WIRE_020);
    if (pds->entropy_rsvd | pds->rsvd.at9 | pds->rsvd.at10 | pds->rsvd.at12 | pds->rsvd.at13 |
        pds->rsvd.at14 | pds->rsvd.at15 | pds->rsvd.at216 | pds->cc_flags |
        (pds->pdc_info & PDC_INFO_RESERVED))
        report_reserved(oracle, packet);
}

/* A next_hdr that is reserved has been reported already. */
static void check_next_hdr(struct uetd_oracle *oracle, enum uetd_rule_id rule, unsigned allowed)
{
    const struct uetd_pds *pds = &oracle->packet->pds;
    if (pds->next_hdr > UETD_HDR_RESPONSE_DATA_SMALL)
        return;
    /* What follows then has no meaning in this place. */
    oracle->irregular |= !UETD_REQUIRE_AS(
        oracle, rule, uetd_breach_if(rule != RULE_WIRE_026), UETD_IN(pds->next_hdr, allowed),
        "pds.next_hdr is %s, which a packet of type %s does not carry",
        uetd_name_of(UETD_KIND_NEXT_HDR, pds->next_hdr),
        uetd_name_of(UETD_KIND_PDS_TYPE, pds->type));
}

static void check_spdcid(struct uetd_oracle *oracle, const struct uetd_pds *pds)
{
    UETD_REQUIRE(oracle, RULE_WIRE_031, pds->spdcid, "pds.spdcid is 0, which names no PDC");
}

static void check_request(struct uetd_oracle *oracle, const struct uetd_pds *pds)
{
    check_next_hdr(oracle, RULE_WIRE_026, REQUEST_HEADERS | DATA_HEADERS);
    check_spdcid(oracle, pds);
    UETD_REQUIRE(oracle, RULE_WIRE_032, pds->clear_psn_offset <= 0, "pds.clear_psn_offset is %+d",
                 pds->clear_psn_offset);
}

static void check_ack(struct uetd_oracle *oracle, const struct uetd_pds *pds)
{
    check_next_hdr(oracle, RULE_WIRE_027, 1 << UETD_HDR_NONE | RESPONSE_HEADERS);
    check_spdcid(oracle, pds);
    UETD_REQUIRE(oracle, RULE_WIRE_033, pds->flags.req != RESERVED_REQ,
                 "pds.flags.req is 3, which is reserved");
    if (pds->flags.p)
        UETD_REQUIRE(oracle, RULE_WIRE_034, pds->flags.req == UETD_NO_REQUEST,
                     "pds.flags.req is %u, not 0", pds->flags.req);
    if (pds->type == UETD_PDS_ACK_CC && pds->cc_type <= UETD_CC_CREDIT)
        uetd_judge_occasion(oracle, RULE_WIRE_038);
    else if (pds->type == UETD_PDS_ACK_CC)
        uetd_judge_unassigned(oracle, RULE_WIRE_038, UETD_KIND_CC_TYPE, "pds.cc_type",
                              pds->cc_type);
}

static void check_nack(struct uetd_oracle *oracle, const struct uetd_pds *pds)
{
    const struct uetd_oracle_config *config = &oracle->config;
    check_next_hdr(oracle, RULE_WIRE_028, 1 << UETD_HDR_NONE);
    if (pds->nack_code == UETD_NACK_TRIMMED_ACK && config->declared &&
        config->device.edition >= UETD_EDITION_1_0_3)
        UETD_REQUIRE_AS(oracle, RULE_WIRE_029, UETD_BREACH_UNPROVEN, false,
                        "pds.nack_code is TRIMMED_ACK, which edition 1.0.3 retires");
    else
        uetd_judge_unassigned(oracle, RULE_WIRE_029, UETD_KIND_NACK_CODE, "pds.nack_code",
                              pds->nack_code);
    if (pds->flags.nt)
        UETD_REQUIRE(oracle, RULE_WIRE_030, !pds->spdcid && !pds->dpdcid,
                     "a NACK with nt=1 has spdcid %#x and dpdcid %#x, not 0", pds->spdcid,
                     pds->dpdcid);
}

static void check_control(struct uetd_oracle *oracle, const struct uetd_pds *pds)
{
    static const struct {
        enum uetd_rule_id rule;
        bool ar, psn_zero, payload_zero, opens;
    } kinds[] = {
        [UETD_CTL_NOOP] = {RULE_PDS_150, .ar = true, .payload_zero = true, .opens = true},
        [UETD_CTL_ACK_REQUEST] = {RULE_PDS_151, .ar = true},
        [UETD_CTL_CLEAR_COMMAND] = {RULE_PDS_152, .ar = false},
        [UETD_CTL_CLEAR_REQUEST] = {RULE_PDS_153, .psn_zero = true},
        [UETD_CTL_CLOSE_COMMAND] = {RULE_PDS_154, .ar = true, .payload_zero = true},
        [UETD_CTL_CLOSE_REQUEST] = {RULE_PDS_155, .ar = true, .payload_zero = true},
        [UETD_CTL_PROBE] = {RULE_PDS_156, .ar = true, .psn_zero = true},
        [UETD_CTL_CREDIT] = {RULE_PDS_157, .psn_zero = true},
        [UETD_CTL_CREDIT_REQUEST] = {RULE_PDS_158, .psn_zero = true},
        [UETD_CTL_NEGOTIATION] = {RULE_PDS_159, .ar = true, .opens = true},
    };
    unsigned type = pds->ctl_type;
    check_spdcid(oracle, pds);
    if (type >= UETD_COUNT(kinds)) {
        uetd_judge_unassigned(oracle, RULE_WIRE_036, UETD_KIND_CTL_TYPE, "pds.ctl_type", type);
        return;
    }
    enum uetd_rule_id rule = kinds[type].rule;
    UETD_REQUIRE(oracle, rule, pds->flags.ar == kinds[type].ar, "a %s has ar=%u",
                 uetd_name_of(UETD_KIND_CTL_TYPE, type), pds->flags.ar);
    UETD_REQUIRE(oracle, RULE_WIRE_036, !kinds[type].psn_zero || !pds->psn,
                 "a %s has a psn other than 0", uetd_name_of(UETD_KIND_CTL_TYPE, type));
    if (kinds[type].payload_zero)
        UETD_REQUIRE(oracle, RULE_WIRE_037, !pds->payload, "a %s has payload %#" PRIx32 ", not 0",
                     uetd_name_of(UETD_KIND_CTL_TYPE, type), pds->payload);
    if (uetd_negotiation_has_mask(oracle->packet) && !oracle->packet->trimmed)
        UETD_REQUIRE_AS(oracle, RULE_PDS_159, UETD_BREACH_UNPROVEN,
                        oracle->packet->payload_size >= UETD_NEG_MASK_SIZE,
                        "a Negotiation announces a mask of features, but ends before it");
    if (!kinds[type].opens)
        UETD_REQUIRE(oracle, RULE_WIRE_035, !pds->flags.syn, "a %s has syn=1",
                     uetd_name_of(UETD_KIND_CTL_TYPE, type));
}

/* PDS-164: CPs and NACKs never use a trimmable DSCP. */
static void check_not_trimmable(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_device *device = &oracle->config.device;
    const struct uetd_dscp_map *map = &device->dscp;
    unsigned dscp = packet->ip.dscp;
    if (oracle->config.declared && device->has_dscp_map && dscp != map->no_trim &&
        dscp != map->control && oracle->blamed)
        UETD_REQUIRE(oracle, RULE_PDS_164, dscp != map->trimmable && dscp != map->trimmable_rtx,
                     "ip.dscp is %u, which the profile calls trimmable", dscp);
    else if (oracle->config.declared && device->has_dscp_map)
        uetd_judge_occasion(oracle, RULE_PDS_164);
}

void uetd_judge_pds_header(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_pds *pds = &packet->pds;
    check_reserved(oracle, packet);
    if (uetd_packet_is_request(packet)) {
        check_request(oracle, pds);
    } else if (uetd_packet_is_ack(packet)) {
        check_ack(oracle, pds);
    } else if (uetd_packet_is_nack(packet)) {
        check_nack(oracle, pds);
        check_not_trimmable(oracle, packet);
    } else if (pds->type == UETD_PDS_CP) {
        check_control(oracle, pds);
        check_not_trimmable(oracle, packet);
    } else if (pds->type == UETD_PDS_UUD_REQ) {
        check_next_hdr(oracle, RULE_WIRE_027, DATAGRAM_HEADERS);
    } else {
        check_next_hdr(oracle, RULE_WIRE_027,
                       pds->type == UETD_PDS_RUDI_REQ ? REQUEST_HEADERS : RESPONSE_HEADERS);
    }
}
