/* The RoCE rules that need no order: layouts, checksums and sizes. */
#include "oracle/roce/state.h"

#include "base/cursor.h"

enum {
    UDP_SIZE = 8,
    IPV4_WORDS = 5
};

static bool check_versions(struct uetd_roce_oracle *oracle)
{
    const struct uetd_roce *roce = &oracle->roce;
    bool grh = !roce->v1 || (roce->ip.version == 6 && roce->ip.protocol == UETD_ROCE_NEXT_HEADER);
    if (!UETD_BREAKS(oracle, RULE_ROCE_001, grh && !roce->bth.tver))
        return true;
    if (grh)
        UETD_REPORT_AS(oracle, RULE_ROCE_001, UETD_BREACH_HARM, "TVer is %u", roce->bth.tver);
    else
        UETD_REPORT_AS(oracle, RULE_ROCE_001, UETD_BREACH_HARM,
                       "the GRH has version %u and next header %#x, not 6 and %#x",
                       roce->ip.version, roce->ip.protocol, UETD_ROCE_NEXT_HEADER);
    return false;
}

static bool check_icrc(struct uetd_roce_oracle *oracle)
{
    enum uetd_crc_state state = oracle->roce.icrc_state;
    if (state == UETD_CRC_UNCHECKED) {
        if (oracle->roce.status != UETD_MALFORMED)
            uetd_ledger_skip(oracle->ledger, RULE_ROCE_003, "the capture lacks the packet's end");
        return true;
    }
    if (!UETD_BREAKS(oracle, RULE_ROCE_003, state == UETD_CRC_GOOD))
        return true;
    UETD_REPORT_AS(oracle, RULE_ROCE_003, UETD_BREACH_HARM, "the ICRC %08x %s", oracle->roce.icrc,
                   state == UETD_CRC_SWAPPED ? "has its bytes reversed" : "is wrong");
    return false;
}

static void check_ipv4(struct uetd_roce_oracle *oracle)
{
    const struct uetd_ip *ip = &oracle->roce.ip;
    UETD_REQUIRE(oracle, RULE_ROCE_005, ip->df && !ip->mf && ip->ihl == IPV4_WORDS,
                 "the IPv4 header has DF=%u, MF=%u and %d bytes of options", ip->df, ip->mf,
                 (ip->ihl - IPV4_WORDS) * 4);
}

/* The one's complement sum of the pseudo-header, and of `more`. */
static uint16_t pseudo_sum(const struct uetd_roce *roce, uint16_t more)
{
    const uint64_t parts[] = {roce->ip.src.high,
                              roce->ip.src.low,
                              roce->ip.dst.high,
                              roce->ip.dst.low,
                              UETD_PROTOCOL_UDP,
                              roce->udp.length,
                              more};
    uint8_t bytes[sizeof parts];
    for (size_t i = 0; i < UETD_COUNT(parts); i++)
        uetd_store(bytes + i * sizeof *parts, sizeof *parts, parts[i]);
    return (uint16_t)~uetd_ip_checksum(bytes, sizeof bytes);
}

static void check_udp_checksum(struct uetd_roce_oracle *oracle)
{
    const struct uetd_roce *roce = &oracle->roce;
    if (roce->udp.checksum && !roce->datagram)
        return;
    size_t udp = roce->bth_offset - UDP_SIZE;
    bool right =
        !roce->udp.checksum ||
        pseudo_sum(roce, (uint16_t)~uetd_ip_checksum(roce->datagram + udp,
                                                     roce->datagram_size - udp)) == UINT16_MAX;
    if (!right && roce->udp.checksum == pseudo_sum(roce, 0))
        uetd_ledger_note(oracle->ledger, "RoCE: UDP checksums were left unfinished for offload");
    else if (UETD_BREAKS(oracle, RULE_ROCE_006, right))
        UETD_REPORT_AS(oracle, RULE_ROCE_006, UETD_BREACH_HARM,
                       "the UDP checksum %#06x is neither 0 nor correct", roce->udp.checksum);
}

static void check_cnp(struct uetd_roce_oracle *oracle)
{
    static const uint8_t zeros[UETD_ROCE_CNP_SIZE];
    const struct uetd_roce *roce = &oracle->roce;
    if (UETD_BREAKS(oracle, RULE_ROCE_030,
                    roce->bth.becn && !roce->bth.psn && !roce->bth.se && !roce->bth.migreq &&
                        roce->payload_size == sizeof zeros))
        UETD_REPORT_AS(oracle, RULE_ROCE_030, UETD_BREACH_HARM,
                       "a CNP has BECN=%u, SE=%u, MigReq=%u and %u bytes", roce->bth.becn,
                       roce->bth.se, roce->bth.migreq, roce->payload_size);
    else if (roce->payload && memcmp(roce->payload, zeros, sizeof zeros) != 0)
        UETD_REPORT(oracle, RULE_ROCE_030, "the 16 bytes of a CNP are not all zero");
}

bool uetd_roce_check_format(struct uetd_roce_oracle *oracle)
{
    const struct uetd_roce *roce = &oracle->roce;
    if (!roce->ipv6)
        check_ipv4(oracle);
    if (UETD_IN(UETD_ROCE_BTH, roce->headers) && !check_versions(oracle))
        return false;
    if (!check_icrc(oracle))
        return false;
    if (roce->status == UETD_CUT) {
        uetd_ledger_skip(oracle->ledger, RULE_ROCE_002, "the capture lacks some RoCE headers");
        return false;
    }
    if (UETD_BREAKS(oracle, RULE_ROCE_002, roce->status == UETD_DECODED)) {
        UETD_REPORT(oracle, RULE_ROCE_002, "%s", roce->problem);
        return false;
    }
    if (!roce->v1)
        check_udp_checksum(oracle);
    UETD_REQUIRE_AS(oracle, RULE_ROCE_004, UETD_BREACH_HARM,
                    (roce->payload_size + roce->bth.padcnt) % 4 == 0,
                    "%u bytes of payload have a pad of %u", roce->payload_size, roce->bth.padcnt);
    if (oracle->opcode->operation == UETD_ROCE_CNP)
        check_cnp(oracle);
    return true;
}

static bool is_pmtu(uint32_t size)
{
    return size >= LEAST_PMTU && size <= MOST_PMTU && (size & (size - 1)) == 0;
}

/* ROCE-013, which also teaches the PMTU. */
void uetd_roce_check_size(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    uint32_t size = oracle->roce.payload_size;
    if (oracle->opcode->place & UETD_ROCE_LAST) {
        uint32_t most = stream->pmtu ? stream->pmtu : MOST_PMTU;
        UETD_REQUIRE(oracle, RULE_ROCE_013, size <= most,
                     "%s carries %u bytes; the PMTU is at most %u", oracle->opcode->name, size,
                     most);
        return;
    }
    if (!stream->pmtu && is_pmtu(size))
        stream->pmtu = size;
    if (!UETD_BREAKS(oracle, RULE_ROCE_013, size && size == stream->pmtu))
        return;
    if (stream->pmtu)
        UETD_REPORT(oracle, RULE_ROCE_013, "%s carries %u bytes, but the PMTU was %u",
                    oracle->opcode->name, size, stream->pmtu);
    else
        UETD_REPORT(oracle, RULE_ROCE_013, "%s carries %u bytes, which is no PMTU",
                    oracle->opcode->name, size);
}

void uetd_roce_check_port(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    uint16_t port = oracle->roce.udp.sport;
    if (stream->has_port && UETD_BREAKS(oracle, RULE_ROCE_007, port == stream->port))
        UETD_REPORT(oracle, RULE_ROCE_007, "the source port changed from %u to %u", stream->port,
                    port);
    stream->has_port = !oracle->roce.v1;
    stream->port = port;
}
