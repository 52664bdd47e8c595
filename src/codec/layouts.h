/*
 * Every fixed header, described once. The decoder and encoder expand these rows into straight
 * code; field.c expands them into the table that printing, scripts and mutation use.
 *
 * A row is ROW(member of struct uetd_packet, bit offset, width, kind, condition). Bit 0 is the top
 * bit of the header's first byte. A condition names an earlier field and a set of its values.
 */
#ifndef UETD_CODEC_LAYOUTS_H
#define UETD_CODEC_LAYOUTS_H

#include <uetdrill/packet.h>

/* clang-format off */
#define ALWAYS pds.type, UINT64_MAX
#define IF(member, value) member, UETD_BIT(value)
#define IF_ANY(member, set) member, (set)
#define UNLESS(member, set) member, ~(set)

#define UETD_DEFERRABLE_OPCODES \
    (UETD_BIT(UETD_OP_DEFERRABLE_SEND) | UETD_BIT(UETD_OP_DEFERRABLE_TSEND))

#define ETH_ROWS(ROW) \
    ROW(eth.dst, 0, 48, MAC, ALWAYS) \
    ROW(eth.src, 48, 48, MAC, ALWAYS) \
    ROW(eth.type, 96, 16, OPAQUE, ALWAYS)

#define VLAN_ROWS(ROW) \
    ROW(vlan.pcp, 0, 3, UNSIGNED, ALWAYS) \
    ROW(vlan.dei, 3, 1, UNSIGNED, ALWAYS) \
    ROW(vlan.id, 4, 12, UNSIGNED, ALWAYS) \
    ROW(vlan.type, 16, 16, OPAQUE, ALWAYS)

#define INNER_VLAN_ROWS(ROW) \
    ROW(inner_vlan.pcp, 0, 3, UNSIGNED, ALWAYS) \
    ROW(inner_vlan.dei, 3, 1, UNSIGNED, ALWAYS) \
    ROW(inner_vlan.id, 4, 12, UNSIGNED, ALWAYS) \
    ROW(inner_vlan.type, 16, 16, OPAQUE, ALWAYS)

#define IPV4_ROWS(ROW) \
    ROW(ip.version, 0, 4, UNSIGNED, ALWAYS) \
    ROW(ip.ihl, 4, 4, UNSIGNED, ALWAYS) \
    ROW(ip.dscp, 8, 6, UNSIGNED, ALWAYS) \
    ROW(ip.ecn, 14, 2, ECN, ALWAYS) \
    ROW(ip.length, 16, 16, UNSIGNED, ALWAYS) \
    ROW(ip.id, 32, 16, OPAQUE, ALWAYS) \
    ROW(ip.rsvd, 48, 1, RESERVED, ALWAYS) \
    ROW(ip.df, 49, 1, UNSIGNED, ALWAYS) \
    ROW(ip.mf, 50, 1, UNSIGNED, ALWAYS) \
    ROW(ip.fragment_offset, 51, 13, UNSIGNED, ALWAYS) \
    ROW(ip.ttl, 64, 8, UNSIGNED, ALWAYS) \
    ROW(ip.protocol, 72, 8, UNSIGNED, ALWAYS) \
    ROW(ip.checksum, 80, 16, OPAQUE, ALWAYS) \
    ROW(ip.src, 96, 32, ADDRESS, ALWAYS) \
    ROW(ip.dst, 128, 32, ADDRESS, ALWAYS)

#define IPV6_ROWS(ROW) \
    ROW(ip.version, 0, 4, UNSIGNED, ALWAYS) \
    ROW(ip.dscp, 4, 6, UNSIGNED, ALWAYS) \
    ROW(ip.ecn, 10, 2, ECN, ALWAYS) \
    ROW(ip.flow_label, 12, 20, OPAQUE, ALWAYS) \
    ROW(ip.length, 32, 16, UNSIGNED, ALWAYS) \
    ROW(ip.protocol, 48, 8, UNSIGNED, ALWAYS) \
    ROW(ip.ttl, 56, 8, UNSIGNED, ALWAYS) \
    ROW(ip.src, 64, 128, ADDRESS, ALWAYS) \
    ROW(ip.dst, 192, 128, ADDRESS, ALWAYS)

#define UDP_ROWS(ROW) \
    ROW(udp.sport, 0, 16, UNSIGNED, ALWAYS) \
    ROW(udp.dport, 16, 16, UNSIGNED, ALWAYS) \
    ROW(udp.length, 32, 16, UNSIGNED, ALWAYS) \
    ROW(udp.checksum, 48, 16, OPAQUE, ALWAYS)

#define ENTROPY_ROWS(ROW) \
    ROW(pds.entropy, 0, 16, UNSIGNED, ALWAYS) \
    ROW(pds.entropy_rsvd, 16, 16, RESERVED, ALWAYS)

#define TSS_START(ROW) \
    ROW(tss.type, 0, 5, PDS_TYPE, ALWAYS) \
    ROW(tss.sp, 5, 1, UNSIGNED, ALWAYS) \
    ROW(tss.rsvd, 6, 1, RESERVED, ALWAYS) \
    ROW(tss.an, 7, 1, UNSIGNED, ALWAYS) \
    ROW(tss.sdi, 8, 24, UNSIGNED, ALWAYS)

#define TSS_ROWS(ROW) \
    TSS_START(ROW) \
    ROW(tss.tsc, 32, 64, OPAQUE, ALWAYS)

#define TSS_SSI_ROWS(ROW) \
    TSS_START(ROW) \
    ROW(tss.ssi, 32, 32, UNSIGNED, ALWAYS) \
    ROW(tss.tsc, 64, 64, OPAQUE, ALWAYS)

#define PDS_START(ROW) \
    ROW(pds.type, 0, 5, PDS_TYPE, ALWAYS) \
    ROW(pds.next_hdr, 5, 4, NEXT_HDR, ALWAYS)

/* A reserved type: nothing is known past the prologue. */
#define PROLOGUE_ROWS(ROW) \
    PDS_START(ROW) \
    ROW(pds.rsvd.at9, 9, 7, RESERVED, ALWAYS)

#define PSN_AND_PDCIDS(ROW) \
    ROW(pds.psn, 32, 32, UNSIGNED, ALWAYS) \
    ROW(pds.spdcid, 64, 16, UNSIGNED, ALWAYS) \
    ROW(pds.dpdcid, 80, 16, UNSIGNED, IF(pds.flags.syn, 0)) \
    ROW(pds.pdc_info, 80, 4, OPAQUE, IF(pds.flags.syn, 1)) \
    ROW(pds.psn_offset, 84, 12, UNSIGNED, IF(pds.flags.syn, 1))

#define SOURCE_FLAGS(ROW) \
    ROW(pds.flags.retx, 11, 1, UNSIGNED, ALWAYS) \
    ROW(pds.flags.ar, 12, 1, UNSIGNED, ALWAYS) \
    ROW(pds.flags.syn, 13, 1, UNSIGNED, ALWAYS) \
    ROW(pds.rsvd.at14, 14, 2, RESERVED, ALWAYS)

#define REQUEST_ROWS(ROW) \
    PDS_START(ROW) \
    ROW(pds.rsvd.at9, 9, 2, RESERVED, ALWAYS) \
    SOURCE_FLAGS(ROW) \
    ROW(pds.clear_psn_offset, 16, 16, SIGNED, ALWAYS) \
    PSN_AND_PDCIDS(ROW)

#define REQUEST_CC_ROWS(ROW) \
    REQUEST_ROWS(ROW) \
    ROW(pds.req_cc_state.ccc_id, 96, 8, UNSIGNED, ALWAYS) \
    ROW(pds.req_cc_state.credit_target, 104, 24, UNSIGNED, ALWAYS)

#define REPLY_START(ROW) \
    PDS_START(ROW) \
    ROW(pds.rsvd.at9, 9, 1, RESERVED, ALWAYS) \
    ROW(pds.flags.m, 10, 1, UNSIGNED, ALWAYS) \
    ROW(pds.flags.retx, 11, 1, UNSIGNED, ALWAYS)

#define ACK_ROWS(ROW) \
    REPLY_START(ROW) \
    ROW(pds.flags.p, 12, 1, UNSIGNED, ALWAYS) \
    ROW(pds.flags.req, 13, 2, ACK_REQUEST, ALWAYS) \
    ROW(pds.rsvd.at15, 15, 1, RESERVED, ALWAYS) \
    ROW(pds.ack_psn_offset, 16, 16, SIGNED, IF(pds.flags.p, 0)) \
    ROW(pds.probe_opaque, 16, 16, OPAQUE, IF(pds.flags.p, 1)) \
    ROW(pds.cack_psn, 32, 32, UNSIGNED, ALWAYS) \
    ROW(pds.spdcid, 64, 16, UNSIGNED, ALWAYS) \
    ROW(pds.dpdcid, 80, 16, UNSIGNED, ALWAYS)

#define WINDOW_AND_SACK(ROW) \
    ROW(pds.cc_flags, 100, 4, OPAQUE, ALWAYS) \
    ROW(pds.mpr, 104, 8, UNSIGNED, ALWAYS) \
    ROW(pds.sack_psn_offset, 112, 16, SIGNED, ALWAYS) \
    ROW(pds.sack_bitmap, 128, 64, OPAQUE, ALWAYS)

#define KNOWN_CC (UETD_BIT(UETD_CC_NSCC) | UETD_BIT(UETD_CC_CREDIT))
#define ACK_CC_ROWS(ROW) \
    ACK_ROWS(ROW) \
    ROW(pds.cc_type, 96, 4, CC_TYPE, ALWAYS) \
    WINDOW_AND_SACK(ROW) \
    ROW(pds.ack_cc_state.service_time, 192, 16, UNSIGNED, IF(pds.cc_type, UETD_CC_NSCC)) \
    ROW(pds.ack_cc_state.rc, 208, 1, UNSIGNED, IF(pds.cc_type, UETD_CC_NSCC)) \
    ROW(pds.ack_cc_state.rcv_cwnd_pend, 209, 7, UNSIGNED, IF(pds.cc_type, UETD_CC_NSCC)) \
    ROW(pds.ack_cc_state.rcvd_bytes, 216, 24, UNSIGNED, IF(pds.cc_type, UETD_CC_NSCC)) \
    ROW(pds.ack_cc_state.credit, 192, 24, UNSIGNED, IF(pds.cc_type, UETD_CC_CREDIT)) \
    ROW(pds.rsvd.at216, 216, 24, RESERVED, IF(pds.cc_type, UETD_CC_CREDIT)) \
    ROW(pds.ack_cc_state.ooo_count, 240, 16, UNSIGNED, IF_ANY(pds.cc_type, KNOWN_CC)) \
    ROW(pds.ack_cc_state.opaque, 192, 64, OPAQUE, UNLESS(pds.cc_type, KNOWN_CC))

#define ACK_CCX_ROWS(ROW) \
    ACK_ROWS(ROW) \
    ROW(pds.ccx_type, 96, 4, UNSIGNED, ALWAYS) \
    WINDOW_AND_SACK(ROW) \
    ROW(pds.ack_ccx_state, 192, 128, OPAQUE, ALWAYS)

#define NACK_ROWS(ROW) \
    REPLY_START(ROW) \
    ROW(pds.flags.nt, 12, 1, UNSIGNED, ALWAYS) \
    ROW(pds.rsvd.at13, 13, 3, RESERVED, ALWAYS) \
    ROW(pds.nack_code, 16, 8, NACK_CODE, ALWAYS) \
    ROW(pds.vendor_code, 24, 8, OPAQUE, ALWAYS) \
    ROW(pds.nack_psn, 32, 32, UNSIGNED, IF(pds.flags.nt, 0)) \
    ROW(pds.nack_pkt_id, 32, 32, UNSIGNED, IF(pds.flags.nt, 1)) \
    ROW(pds.spdcid, 64, 16, UNSIGNED, ALWAYS) \
    ROW(pds.dpdcid, 80, 16, UNSIGNED, ALWAYS) \
    ROW(pds.payload, 96, 32, UNSIGNED, ALWAYS)

#define NACK_CCX_ROWS(ROW) \
    NACK_ROWS(ROW) \
    ROW(pds.nccx_type, 128, 4, UNSIGNED, ALWAYS) \
    ROW(pds.nack_ccx_state, 132, 124, OPAQUE, ALWAYS)

/* The 28 further bytes of a Negotiation CP are the packet's payload. */
#define CONTROL_ROWS(ROW) \
    ROW(pds.type, 0, 5, PDS_TYPE, ALWAYS) \
    ROW(pds.ctl_type, 5, 4, CTL_TYPE, ALWAYS) \
    ROW(pds.rsvd.at9, 9, 1, RESERVED, ALWAYS) \
    ROW(pds.flags.isrod, 10, 1, UNSIGNED, ALWAYS) \
    SOURCE_FLAGS(ROW) \
    ROW(pds.probe_opaque, 16, 16, OPAQUE, ALWAYS) \
    PSN_AND_PDCIDS(ROW) \
    ROW(pds.payload, 96, 32, OPAQUE, ALWAYS)

#define RUDI_ROWS(ROW) \
    PDS_START(ROW) \
    ROW(pds.rsvd.at9, 9, 1, RESERVED, ALWAYS) \
    ROW(pds.flags.m, 10, 1, UNSIGNED, IF(pds.type, UETD_PDS_RUDI_RESP)) \
    ROW(pds.rsvd.at10, 10, 1, RESERVED, IF(pds.type, UETD_PDS_RUDI_REQ)) \
    ROW(pds.flags.retx, 11, 1, UNSIGNED, ALWAYS) \
    ROW(pds.rsvd.at12, 12, 20, RESERVED, ALWAYS) \
    ROW(pds.pkt_id, 32, 32, UNSIGNED, ALWAYS)

#define UUD_ROWS(ROW) \
    PDS_START(ROW) \
    ROW(pds.rsvd.at9, 9, 23, RESERVED, ALWAYS)

#define SES_REQUEST_START(ROW) \
    ROW(ses.rsvd.at0, 0, 2, RESERVED, ALWAYS) \
    ROW(ses.opcode, 2, 6, REQUEST_OPCODE, ALWAYS) \
    ROW(ses.ver, 8, 2, UNSIGNED, ALWAYS) \
    ROW(ses.dc, 10, 1, UNSIGNED, ALWAYS) \
    ROW(ses.ie, 11, 1, UNSIGNED, ALWAYS) \
    ROW(ses.rel, 12, 1, UNSIGNED, ALWAYS)

#define SES_BOUNDS(ROW) \
    ROW(ses.eom, 14, 1, UNSIGNED, ALWAYS) \
    ROW(ses.som, 15, 1, UNSIGNED, ALWAYS)

#define SES_SHORT_LENGTH(ROW) \
    ROW(ses.rsvd.at16, 16, 2, RESERVED, ALWAYS) \
    ROW(ses.request_length, 18, 14, UNSIGNED, ALWAYS)

#define SES_ADDRESS(ROW) \
    ROW(ses.ri_generation, 32, 8, UNSIGNED, ALWAYS) \
    ROW(ses.JobID, 40, 24, UNSIGNED, ALWAYS) \
    ROW(ses.rsvd.at64, 64, 4, RESERVED, ALWAYS) \
    ROW(ses.PIDonFEP, 68, 12, UNSIGNED, ALWAYS) \
    ROW(ses.rsvd.at80, 80, 4, RESERVED, ALWAYS) \
    ROW(ses.resource_index, 84, 12, UNSIGNED, ALWAYS)

#define STANDARD_ROWS(ROW) \
    SES_REQUEST_START(ROW) \
    ROW(ses.hd, 13, 1, UNSIGNED, ALWAYS) \
    SES_BOUNDS(ROW) \
    ROW(ses.message_id, 16, 16, UNSIGNED, ALWAYS) \
    SES_ADDRESS(ROW) \
    ROW(ses.buffer_offset, 96, 64, UNSIGNED, UNLESS(ses.opcode, UETD_DEFERRABLE_OPCODES)) \
    ROW(ses.initiator_restart_token, 96, 32, OPAQUE, IF_ANY(ses.opcode, UETD_DEFERRABLE_OPCODES)) \
    ROW(ses.target_restart_token, 128, 32, OPAQUE, IF_ANY(ses.opcode, UETD_DEFERRABLE_OPCODES)) \
    ROW(ses.initiator, 160, 32, UNSIGNED, ALWAYS) \
    ROW(ses.match_bits, 192, 64, OPAQUE, UNLESS(ses.opcode, UETD_BIT(UETD_OP_DEFERRABLE_RTR))) \
    ROW(ses.initiator_restart_token, 192, 32, OPAQUE, IF(ses.opcode, UETD_OP_DEFERRABLE_RTR)) \
    ROW(ses.target_restart_token, 224, 32, OPAQUE, IF(ses.opcode, UETD_OP_DEFERRABLE_RTR)) \
    ROW(ses.header_data, 256, 64, OPAQUE, IF(ses.som, 1)) \
    ROW(ses.rsvd.at256, 256, 18, RESERVED, IF(ses.som, 0)) \
    ROW(ses.payload_length, 274, 14, UNSIGNED, IF(ses.som, 0)) \
    ROW(ses.message_offset, 288, 32, UNSIGNED, IF(ses.som, 0)) \
    ROW(ses.request_length, 320, 32, UNSIGNED, ALWAYS)

#define MEDIUM_ROWS(ROW) \
    SES_REQUEST_START(ROW) \
    ROW(ses.hd, 13, 1, UNSIGNED, ALWAYS) \
    SES_BOUNDS(ROW) \
    SES_SHORT_LENGTH(ROW) \
    SES_ADDRESS(ROW) \
    ROW(ses.header_data, 96, 64, OPAQUE, IF(ses.hd, 1)) \
    ROW(ses.buffer_offset, 96, 64, UNSIGNED, IF(ses.hd, 0)) \
    ROW(ses.initiator, 160, 32, UNSIGNED, ALWAYS) \
    ROW(ses.match_bits, 192, 64, OPAQUE, ALWAYS)

/* hd is reserved here, but keeps its name: other decoders show it. */
#define SMALL_ROWS(ROW) \
    SES_REQUEST_START(ROW) \
    ROW(ses.hd, 13, 1, UNSIGNED, ALWAYS) \
    SES_BOUNDS(ROW) \
    SES_SHORT_LENGTH(ROW) \
    SES_ADDRESS(ROW) \
    ROW(ses.buffer_offset, 96, 64, UNSIGNED, ALWAYS)

#define SES_RESPONSE_START(ROW) \
    ROW(ses.list, 0, 2, LIST, ALWAYS) \
    ROW(ses.opcode, 2, 6, RESPONSE_OPCODE, ALWAYS) \
    ROW(ses.ver, 8, 2, UNSIGNED, ALWAYS) \
    ROW(ses.return_code, 10, 6, RETURN_CODE, ALWAYS)

#define RESPONSE_ROWS(ROW) \
    SES_RESPONSE_START(ROW) \
    ROW(ses.message_id, 16, 16, UNSIGNED, ALWAYS) \
    ROW(ses.ri_generation, 32, 8, UNSIGNED, ALWAYS) \
    ROW(ses.JobID, 40, 24, UNSIGNED, ALWAYS) \
    ROW(ses.modified_length, 64, 32, UNSIGNED, ALWAYS)

#define RESPONSE_DATA_ROWS(ROW) \
    SES_RESPONSE_START(ROW) \
    ROW(ses.response_message_id, 16, 16, UNSIGNED, ALWAYS) \
    ROW(ses.rsvd.at32, 32, 8, RESERVED, ALWAYS) \
    ROW(ses.JobID, 40, 24, UNSIGNED, ALWAYS) \
    ROW(ses.read_request_message_id, 64, 16, UNSIGNED, ALWAYS) \
    ROW(ses.rsvd.at80, 80, 2, RESERVED, ALWAYS) \
    ROW(ses.payload_length, 82, 14, UNSIGNED, ALWAYS) \
    ROW(ses.modified_length, 96, 32, UNSIGNED, ALWAYS) \
    ROW(ses.message_offset, 128, 32, UNSIGNED, ALWAYS)

#define RESPONSE_DATA_SMALL_ROWS(ROW) \
    SES_RESPONSE_START(ROW) \
    ROW(ses.rsvd.at16, 16, 2, RESERVED, ALWAYS) \
    ROW(ses.payload_length, 18, 14, UNSIGNED, ALWAYS) \
    ROW(ses.rsvd.at32, 32, 8, RESERVED, ALWAYS) \
    ROW(ses.JobID, 40, 24, UNSIGNED, ALWAYS) \
    ROW(ses.original_request_psn, 64, 32, UNSIGNED, ALWAYS)

#define RENDEZVOUS_ROWS(ROW) \
    ROW(ses.eager_length, 0, 32, UNSIGNED, ALWAYS) \
    ROW(ses.read_ri_generation, 32, 8, UNSIGNED, ALWAYS) \
    ROW(ses.read_PIDonFEP, 40, 12, UNSIGNED, ALWAYS) \
    ROW(ses.read_resource_index, 52, 12, UNSIGNED, ALWAYS) \
    ROW(ses.read_offset, 64, 64, UNSIGNED, ALWAYS) \
    ROW(ses.read_memory_key, 128, 64, OPAQUE, ALWAYS)

#define ATOMIC_ROWS(ROW) \
    ROW(ses.atomic_opcode, 0, 8, ATOMIC_OPCODE, ALWAYS) \
    ROW(ses.atomic_datatype, 8, 8, ATOMIC_DATATYPE, ALWAYS) \
    ROW(ses.semantic_control, 16, 8, OPAQUE, ALWAYS) \
    ROW(ses.rsvd.at24, 24, 8, RESERVED, ALWAYS)

#define OPERANDS_ROWS(ROW) \
    ROW(ses.compare_value, 0, 128, OPAQUE, ALWAYS) \
    ROW(ses.swap_value, 128, 128, OPAQUE, ALWAYS)

#define CRC_ROWS(ROW) ROW(crc, 0, 32, OPAQUE, ALWAYS)

/* LAYOUT(name, layer, bytes, title) */
#define UETD_LAYOUTS(LAYOUT) \
    LAYOUT(ETH, ETH, 14, "Ethernet") \
    LAYOUT(VLAN, VLAN, 4, "VLAN") \
    LAYOUT(INNER_VLAN, INNER_VLAN, 4, "inner VLAN") \
    LAYOUT(IPV4, IP, 20, "IPv4") \
    LAYOUT(IPV6, IP, 40, "IPv6") \
    LAYOUT(UDP, CARRIER, 8, "UDP") \
    LAYOUT(ENTROPY, CARRIER, 4, "entropy") \
    LAYOUT(TSS, TSS, 12, "TSS") \
    LAYOUT(TSS_SSI, TSS, 16, "TSS") \
    LAYOUT(REQUEST, PDS, 12, "PDS request") \
    LAYOUT(REQUEST_CC, PDS, 16, "PDS request with CC state") \
    LAYOUT(ACK, PDS, 12, "PDS ACK") \
    LAYOUT(ACK_CC, PDS, 32, "PDS ACK_CC") \
    LAYOUT(ACK_CCX, PDS, 40, "PDS ACK_CCX") \
    LAYOUT(NACK, PDS, 16, "PDS NACK") \
    LAYOUT(NACK_CCX, PDS, 32, "PDS NACK_CCX") \
    LAYOUT(CONTROL, PDS, 16, "PDS control") \
    LAYOUT(RUDI, PDS, 8, "PDS RUDI") \
    LAYOUT(UUD, PDS, 4, "PDS UUD") \
    LAYOUT(PROLOGUE, PDS, 2, "PDS") \
    LAYOUT(STANDARD, SES, 44, "SES standard request") \
    LAYOUT(MEDIUM, SES, 32, "SES medium request") \
    LAYOUT(SMALL, SES, 20, "SES small request") \
    LAYOUT(RESPONSE, SES, 12, "SES response") \
    LAYOUT(RESPONSE_DATA, SES, 20, "SES response with data") \
    LAYOUT(RESPONSE_DATA_SMALL, SES, 12, "SES small response with data") \
    LAYOUT(RENDEZVOUS, EXTENSION, 24, "SES rendezvous extension") \
    LAYOUT(ATOMIC, EXTENSION, 4, "SES atomic extension") \
    LAYOUT(OPERANDS, OPERANDS, 32, "SES compare and swap") \
    LAYOUT(CRC, CRC, 4, "UET CRC")
/* clang-format on */

#endif
