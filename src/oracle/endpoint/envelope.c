/* IP, UDP and the trailer; and what becomes of a packet that cannot be read to its end. */
#include "base/cursor.h"
#include "codec/field.h"
#include "oracle/endpoint/parts.h"

enum {
    IPV4_SIZE = 20,
    /* Where a request has these, counted from the end of the prologue. */
    PSN_AFTER_PROLOGUE = 2,
    SPDCID_AFTER_PROLOGUE = 6,
    CLOSING_ACK_EXTRA = 4,
};

static uint16_t fold(uint64_t sum)
{
    while (sum >> 16)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)sum;
}

static uint64_t sum_of_addresses(const struct uetd_ip *ip)
{
    return (uint64_t)fold(ip->src.high) + fold(ip->src.low) + fold(ip->dst.high) +
           fold(ip->dst.low);
}

/* Of a header without options. */
static bool ipv4_checksum_holds(const struct uetd_ip *ip)
{
    unsigned first = (unsigned)(ip->version << 12 | ip->ihl << 8 | ip->dscp << 2 | ip->ecn);
    unsigned flags = (unsigned)(ip->rsvd << 15 | ip->df << 14 | ip->mf << 13) | ip->fragment_offset;
    return fold(sum_of_addresses(ip) + first + ip->length + ip->id + flags +
                (unsigned)(ip->ttl << 8 | ip->protocol) + ip->checksum) == UINT16_MAX;
}

/* WIRE-003. A host that leaves the checksum to its NIC writes the pseudo-header's sum there. */
static void check_udp_checksum(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    uint16_t partial = fold(sum_of_addresses(&packet->ip) + UETD_PROTOCOL_UDP + packet->udp.length);
    if (packet->udp.checksum == partial && !oracle->live) {
        uetd_judge_note(oracle,
                        "UDP checksums were left unfinished for offload, so the capture does not "
                        "show what was sent there (ethtool -K DEV tx off)");
        uetd_ledger_skip(oracle->ledger, RULE_WIRE_003, "checksum offload hides what was sent");
        return;
    }
    UETD_REQUIRE(oracle, RULE_WIRE_003, false,
                 "udp.checksum is %#x, not 0 (the work of a socket or of checksum offload?)",
                 packet->udp.checksum);
    /* The receiver ignores it (WIRE-004), so the other rules still apply. */
    oracle->irregular = uetd_judge_is_stimulus(oracle);
}

static void check_udp(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    if (packet->udp.checksum)
        check_udp_checksum(oracle, packet);
    else
        uetd_judge_occasion(oracle, RULE_WIRE_003);
    unsigned length = packet->ip_size + packet->headers[UETD_LAYER_IP].offset -
                      packet->headers[UETD_LAYER_CARRIER].offset;
    if (!packet->trimmed)
        UETD_REQUIRE_AS(oracle, RULE_WIRE_007, UETD_BREACH_HARM, packet->udp.length == length,
                        "udp.length is %u, but the IP length leaves %u bytes", packet->udp.length,
                        length);
}

/* WIRE-001, WIRE-002: in a live run, all that the DUT sends to the tester is meant as UET. */
static void check_other_traffic(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_device *device = &oracle->config.device;
    bool udp = packet->upper_protocol == UETD_PROTOCOL_UDP;
    if (!oracle->live || !packet->headers[UETD_LAYER_IP].layout)
        return;
    if (!oracle->blamed) {
        oracle->confused = true;
        return;
    }
    /* Its host may also speak ICMP, or DNS: only what looks like an answer of PDS counts. */
    size_t at = udp ? 0 : uetd_layouts[UETD_LAYOUT_ENTROPY].size;
    unsigned type = packet->payload_captured > at ? packet->payload[at] >> 3 : 0;
    if (!uetd_name_of(UETD_KIND_PDS_TYPE, type) || packet->ip.fragment_offset ||
        !uetd_wide_equal(packet->ip.dst, oracle->tester) ||
        !(udp || packet->upper_protocol >= UETD_PROTOCOL_EXPERIMENTAL))
        return;
    if (device->native)
        UETD_REQUIRE(oracle, RULE_WIRE_002, false, "ip.protocol is %u, not %u",
                     packet->upper_protocol, device->ip_protocol);
    else if (udp)
        UETD_REQUIRE(oracle, RULE_WIRE_001, false, "udp.dport is %u, not %u", packet->udp.dport,
                     device->udp_port);
    else
        UETD_REQUIRE(oracle, RULE_WIRE_001, false, "ip.protocol is %u, not UDP",
                     packet->upper_protocol);
    oracle->complete = false;
}

/* A packet that its receiver drops: remembered if it is the tester's, else missed from now on. */
static bool dropped(struct uetd_oracle *oracle, enum uetd_rule_id rule, const char *what)
{
    const struct uetd_packet *packet = oracle->packet;
    if (!uetd_judge_is_stimulus(oracle)) {
        oracle->complete = false;
        return false;
    }
    struct uetd_flow *flow =
        uetd_packet_is_ack(packet)
            ? uetd_flow_find(oracle, packet->ip.dst, packet->ip.src, packet->pds.dpdcid,
                             packet->pds.spdcid, packet->pds.cack_psn)
            : NULL;
    if (flow) {
        flow->spoiled = true;
        flow->spoiled_by = rule;
    }
    struct uetd_illegal_stimulus *stray = uetd_illegal_stimulus_add(oracle, rule, what);
    if (stray)
        stray->silent = true;
    if (stray && packet->headers[UETD_LAYER_PDS].layout == UETD_LAYOUT_PROLOGUE &&
        packet->payload_captured >= SPDCID_AFTER_PROLOGUE + sizeof stray->spdcid) {
        stray->psn = (uint32_t)uetd_load(packet->payload + PSN_AFTER_PROLOGUE, sizeof stray->psn);
        stray->spdcid =
            (uint16_t)uetd_load(packet->payload + SPDCID_AFTER_PROLOGUE, sizeof stray->spdcid);
    }
    return false;
}

/* No source says how a receiver takes it, or what it held. */
static bool unreadable(struct uetd_oracle *oracle)
{
    oracle->complete = false;
    return false;
}

static void skip_snapped(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    static const enum uetd_rule_id need_ses[] = {
        RULE_WIRE_040, RULE_WIRE_042, RULE_WIRE_043, RULE_WIRE_050, RULE_SES_011, RULE_SES_012,
        RULE_SES_013,  RULE_SES_014,  RULE_SES_031,  RULE_SES_032,  RULE_SES_033, RULE_SES_034};
    uetd_judge_note(oracle,
                    "the snap length cut packets short: rules that lack their bytes were skipped");
    if (packet->protect == UETD_PROTECT_CRC)
        uetd_ledger_skip(oracle->ledger, RULE_WIRE_010, "the snap length cut off the CRC");
    if (packet->status != UETD_CUT)
        return;
    for (size_t i = 0; i < UETD_COUNT(need_ses); i++)
        uetd_ledger_skip(oracle->ledger, need_ses[i], "the snap length cut off the SES header");
    if (packet->problem_layer <= UETD_LAYER_PDS)
        uetd_ledger_skip(oracle->ledger, RULE_WIRE_020, "the snap length cut off the PDS header");
}

/* WIRE-022, WIRE-025, WIRE-048 and WIRE-007, by the layer at which decoding stopped. */
static bool check_malformed(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_header *pds = &packet->headers[UETD_LAYER_PDS];
    bool pds_whole = pds->layout && pds->length == uetd_layouts[pds->layout].size;
    if (pds_whole && pds->layout == UETD_LAYOUT_PROLOGUE) {
        uetd_judge_unassigned(oracle, RULE_WIRE_022, UETD_KIND_PDS_TYPE, "pds.type",
                              packet->pds.type);
        return dropped(oracle, RULE_WIRE_023, "has an unknown pds.type");
    }
    if (pds_whole && packet->problem_layer == UETD_LAYER_PDS) {
        uetd_judge_unassigned(oracle, RULE_WIRE_025, UETD_KIND_NEXT_HDR, "pds.next_hdr",
                              packet->pds.next_hdr);
        return true;
    }
    enum uetd_rule_id rule = RULE_WIRE_022;
    if (packet->problem_layer == UETD_LAYER_IP)
        rule = RULE_WIRE_007;
    else if (packet->problem_layer == UETD_LAYER_TSS)
        rule = RULE_WIRE_013;
    else if (packet->problem_layer == UETD_LAYER_EXTENSION)
        rule = RULE_WIRE_048;
    else if (packet->problem_layer == UETD_LAYER_OPERANDS)
        rule = RULE_WIRE_049;
    struct uetd_error problem;
    uetd_packet_problem(packet, &problem);
    bool grade_b = rule == RULE_WIRE_049 ||
                   (rule == RULE_WIRE_048 && UETD_IN(packet->ses.opcode, UETD_RENDEZVOUS_OPCODES));
    UETD_REQUIRE_AS(oracle, rule, grade_b ? UETD_BREACH_UNPROVEN : UETD_BREACH_HARM, false, "%s",
                    problem.text);
    return pds_whole || unreadable(oracle);
}

/* WIRE-010. False if the rest of the packet cannot be trusted. */
static bool check_crc(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    if (packet->crc_state == UETD_CRC_UNCHECKED)
        return true;
    if (packet->crc_state == UETD_CRC_OUTSIDE) {
        UETD_REQUIRE_AS(oracle, RULE_WIRE_007, UETD_BREACH_HARM, false,
                        "the CRC lies just past the IP length, which must include it");
        return !oracle->live || dropped(oracle, RULE_WIRE_011, "has its CRC outside the datagram");
    }
    bool swapped = packet->crc_state == UETD_CRC_SWAPPED;
    if (UETD_REQUIRE(oracle, RULE_WIRE_010, packet->crc_state == UETD_CRC_GOOD,
                     swapped ? "the CRC %#010" PRIx32 " is right but for its byte order: the most "
                               "significant byte goes first"
                             : "the CRC %#010" PRIx32 " does not match the packet",
                     packet->crc))
        return true;
    if (!swapped || oracle->live)
        return dropped(oracle, RULE_WIRE_011, "has a bad CRC");
    oracle->irregular = false;
    return true;
}

/* The tester's packet may carry what a DUT is free to refuse. False if it has to. */
static bool weigh_stimulus(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    bool plain = packet->headers[UETD_LAYER_CARRIER].offset == ip->offset + ip->length;
    oracle->tester = packet->ip.src;
    if (plain && !packet->ipv6 && !ipv4_checksum_holds(&packet->ip) && packet->ip.checksum)
        return dropped(oracle, RULE_WIRE_008, "has a bad IPv4 checksum");
    oracle->irregular |= !plain || packet->vlan_count != (oracle->config.device.vlan != 0) ||
                         packet->protect != oracle->config.device.protect || packet->ip.ttl == 0 ||
                         !uetd_wide_equal(packet->ip.dst, oracle->config.dut);
    return true;
}

static bool check_network(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    if (packet->native) {
        uetd_judge_occasion(oracle, RULE_WIRE_002);
    } else {
        uetd_judge_occasion(oracle, RULE_WIRE_001);
        check_udp(oracle, packet);
    }
    bool irregular = oracle->irregular;
    UETD_REQUIRE(oracle, RULE_WIRE_005, !packet->fragment && (packet->ipv6 || packet->ip.df), "%s",
                 packet->fragment ? "the packet is a fragment" : "ip.df is 0");
    if (packet->fragment)
        return unreadable(oracle);
    if (uetd_judge_is_stimulus(oracle))
        return weigh_stimulus(oracle, packet);
    oracle->irregular = irregular;
    if (!packet->ipv6 && !packet->ip.checksum && !oracle->live && packet->ip.ihl * 4 == IPV4_SIZE &&
        !ipv4_checksum_holds(&packet->ip))
        uetd_judge_note(oracle,
                        "IPv4 checksums were left unfinished for offload; they are not judged");
    return true;
}

/* WIRE-025: with next_hdr 0, only the trailer follows (one stack adds a word under TSS). */
static void check_nothing_follows(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    bool closing_ack = packet->protect == UETD_PROTECT_TSS && packet->pds.rsvd.at9 &&
                       packet->payload_size == CLOSING_ACK_EXTRA;
    if (packet->pds.type == UETD_PDS_CP || packet->trimmed)
        return;
    UETD_REQUIRE(oracle, RULE_WIRE_025,
                 packet->pds.next_hdr != UETD_HDR_NONE || !packet->payload_size || closing_ack,
                 "pds.next_hdr is 0, but %" PRIu32 " bytes follow the PDS header",
                 packet->payload_size);
}

bool uetd_judge_envelope(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_header *carrier = &packet->headers[UETD_LAYER_CARRIER];
    if (packet->status == UETD_NOT_UET) {
        check_other_traffic(oracle, packet);
        return false;
    }
    /* Without its port nobody knows whether it was UET. */
    if (packet->status != UETD_DECODED &&
        (!carrier->layout || carrier->length < uetd_layouts[carrier->layout].size))
        return unreadable(oracle);
    oracle->counts.packets++;
    oracle->dut_heard |= oracle->blamed;
    if (packet->status == UETD_MALFORMED && packet->problem_layer == UETD_LAYER_IP)
        return check_malformed(oracle, packet);
    if (!check_network(oracle, packet) || !check_crc(oracle, packet))
        return false;
    if ((packet->protect == UETD_PROTECT_TSS ||
         oracle->config.device.protect == UETD_PROTECT_TSS) &&
        !uetd_tss_oracle_packet(&oracle->tss, oracle->frame, oracle->time, packet)) {
        oracle->confused = true; /* the script judges any answer to it */
        return false;
    }
    oracle->counts.judged +=
        oracle->blamed && packet->protect == UETD_PROTECT_TSS &&
        (packet->status == UETD_SEALED || packet->headers[UETD_LAYER_PDS].layout);
    if (packet->snapped)
        skip_snapped(oracle, packet);
    switch (packet->status) {
    case UETD_DECODED:
        uetd_judge_occasion(oracle, RULE_WIRE_022);
        check_nothing_follows(oracle, packet);
        return true;
    case UETD_MALFORMED:
        oracle->irregular = true;
        return check_malformed(oracle, packet);
    case UETD_SEALED:
        return unreadable(oracle);
    default:
        oracle->irregular = true;
        return packet->problem_layer > UETD_LAYER_PDS || unreadable(oracle);
    }
}
