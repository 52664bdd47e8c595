/* What an SES header shows by itself, with the size of its payload. */
#include "codec/names.h"
#include "oracle/endpoint/parts.h"

#define SMALL_OPCODES (UETD_BIT(UETD_OP_NO_OP) | UETD_KEYED_OPCODES)
#define MEDIUM_OPCODES                                                          \
    (SMALL_OPCODES | UETD_BIT(UETD_OP_SEND) | UETD_BIT(UETD_OP_DATAGRAM_SEND) | \
     UETD_BIT(UETD_OP_TAGGED_SEND) | UETD_BIT(UETD_OP_TSEND_ATOMIC) |           \
     UETD_BIT(UETD_OP_TSEND_FETCH_ATOMIC))
#define RUDI_OPCODES                                                              \
    (UETD_BIT(UETD_OP_NO_OP) | UETD_BIT(UETD_OP_WRITE) | UETD_BIT(UETD_OP_READ) | \
     UETD_BIT(UETD_OP_MSG_ERROR))
/* These may stop short of request_length. */
#define SHORT_OPCODES (UETD_DEFERRABLE_OPCODES | UETD_RENDEZVOUS_OPCODES)
#define IDEMPOTENT_SAFE UETD_BIT(63)
#define LAST_RESTART_OFFSET UINT64_C(0xfffffffe)

enum {
    LARGEST_MTU = 8192,
    FIRST_DATA_CODE = 0x38,
    LAST_DATA_CODE = 0x3d,
};

static const char *opcode_name(const struct uetd_ses *ses)
{
    return uetd_name_of(UETD_KIND_REQUEST_OPCODE, ses->opcode);
}

static uint32_t largest_payload(const struct uetd_oracle *oracle)
{
    return oracle->payload_mtu ? oracle->payload_mtu : LARGEST_MTU;
}

/* WIRE-040 */
static void check_reserved(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    unsigned hd = packet->pds.next_hdr == UETD_HDR_REQUEST_SMALL ? ses->hd : 0;
    uetd_judge_occasion(oracle, RULE_WIRE_040);
    if (!(ses->rsvd.at0 | ses->rsvd.at16 | ses->rsvd.at24 | ses->rsvd.at32 | ses->rsvd.at64 |
          ses->rsvd.at80 | ses->rsvd.at256 | hd))
        return;
    const char *name = ses->rsvd.at0     ? "ses.rsvd.at0"
                       : ses->rsvd.at16  ? "ses.rsvd.at16"
                       : ses->rsvd.at24  ? "ses.rsvd.at24"
                       : ses->rsvd.at32  ? "ses.rsvd.at32"
                       : ses->rsvd.at64  ? "ses.rsvd.at64"
                       : ses->rsvd.at80  ? "ses.rsvd.at80"
                       : ses->rsvd.at256 ? "ses.rsvd.at256"
                                         : "ses.hd, in the small header,";
    UETD_REPORT(oracle, RULE_WIRE_040, "%s is reserved, but not 0", name);
}

/* SES-121, SES-122 */
static void check_rudi(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (!UETD_REQUIRE(oracle, RULE_SES_121,
                      UETD_IN(ses->opcode, RUDI_OPCODES) && !(ses->hd && ses->som),
                      "RUDI carries %s with hd=%u", opcode_name(ses), ses->hd))
        return;
    /* The key is the application's choice, not the device's: in a live run, the tester's. */
    if (!oracle->live && packet->pds.next_hdr != UETD_HDR_REQUEST_SMALL &&
        UETD_IN(ses->opcode, UETD_KEYED_OPCODES))
        UETD_REQUIRE_AS(
            oracle, RULE_SES_122, UETD_BREACH_UNPROVEN, ses->match_bits & IDEMPOTENT_SAFE,
            "RUDI uses the key %#" PRIx64 ", which is not IDEMPOTENT_SAFE", ses->match_bits);
}

/* WIRE-044, WIRE-046, SES-016: what the small and the medium header may carry. */
static void check_short_header(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    bool small = packet->pds.next_hdr == UETD_HDR_REQUEST_SMALL;
    const char *name = small ? "small" : "medium";
    UETD_REQUIRE(oracle, RULE_WIRE_044,
                 UETD_IN(ses->opcode, small ? SMALL_OPCODES : MEDIUM_OPCODES),
                 "the %s header does not carry %s", name, opcode_name(ses));
    UETD_REQUIRE(oracle, RULE_WIRE_046,
                 ses->som && ses->eom && ses->request_length <= largest_payload(oracle),
                 "a %s request has som=%u, eom=%u and request_length %" PRIu32, name, ses->som,
                 ses->eom, ses->request_length);
    if (!small && UETD_IN(ses->opcode, UETD_KEYED_OPCODES) && packet->pds.type != UETD_PDS_UUD_REQ)
        UETD_REQUIRE_AS(oracle, RULE_SES_016, UETD_BREACH_UNPROVEN, !ses->hd,
                        "a medium %s has hd=1, which leaves it no buffer_offset", opcode_name(ses));
}

/* WIRE-047, SES-120, SES-060, SES-018 */
static void check_datagram(struct uetd_oracle *oracle, const struct uetd_ses *ses)
{
    if (!UETD_REQUIRE_AS(oracle, RULE_WIRE_047, UETD_BREACH_UNPROVEN,
                         ses->opcode != UETD_OP_MSG_ERROR, "MSG_ERROR travels on UUD"))
        return;
    UETD_REQUIRE(oracle, RULE_SES_120, ses->opcode == UETD_OP_DATAGRAM_SEND,
                 "UUD carries %s, not DATAGRAM_SEND", opcode_name(ses));
    UETD_REQUIRE(oracle, RULE_SES_060, ses->som && ses->eom, "a datagram has som=%u and eom=%u",
                 ses->som, ses->eom);
    /* Only 1.0.3 is known to say so. */
    UETD_REQUIRE_AS(oracle, RULE_SES_018,
                    uetd_breach_if(oracle->ledger->edition >= UETD_EDITION_1_0_3), !ses->message_id,
                    "a datagram has message_id %u, not 0", ses->message_id);
}

/* What may travel in which header and mode. */
static void check_carriage(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (packet->pds.next_hdr != UETD_HDR_REQUEST_STD)
        check_short_header(oracle, packet);
    if (packet->pds.type == UETD_PDS_UUD_REQ) {
        check_datagram(oracle, ses);
        return;
    }
    UETD_REQUIRE(oracle, RULE_WIRE_047, ses->opcode != UETD_OP_DATAGRAM_SEND,
                 "DATAGRAM_SEND travels on %s", uetd_name_of(UETD_KIND_PDS_TYPE, packet->pds.type));
    if (packet->pds.type == UETD_PDS_RUDI_REQ)
        check_rudi(oracle, packet);
}

/* SES-018: id 0 is no valid id, so it cannot tie packets together, nor data to its read. */
static void check_has_id(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (packet->pds.next_hdr != UETD_HDR_REQUEST_STD || !ses->som ||
        !uetd_packet_is_request(packet) || !oracle->blamed)
        return;
    if (!ses->eom)
        UETD_REQUIRE(oracle, RULE_SES_018, ses->message_id,
                     "a message of several packets has message_id 0, which is no valid id");
    else if (ses->opcode == UETD_OP_READ)
        UETD_REQUIRE(oracle, RULE_SES_018, ses->message_id,
                     "a READ with the standard header has no id");
}

/* WIRE-043, WIRE-049, SES-093 */
static bool check_atomic(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    uetd_judge_occasion(oracle, RULE_WIRE_048);
    if ((ses->atomic_opcode > UETD_AMO_INVAL &&
         !uetd_judge_unassigned(oracle, RULE_WIRE_043, UETD_KIND_ATOMIC_OPCODE, "ses.atomic_opcode",
                                ses->atomic_opcode)) ||
        (ses->atomic_datatype > UETD_TYPE_FP16 &&
         !uetd_judge_unassigned(oracle, RULE_WIRE_043, UETD_KIND_ATOMIC_DATATYPE,
                                "ses.atomic_datatype", ses->atomic_datatype)))
        return false;
    unsigned element = uetd_atomic_size(ses->atomic_datatype);
    if (packet->headers[UETD_LAYER_OPERANDS].layout)
        return UETD_REQUIRE(oracle, RULE_WIRE_049, ses->request_length == UETD_OPERANDS_SIZE,
                            "a compare-and-swap has request_length %" PRIu32 ", not 32",
                            ses->request_length);
    /* An atomic READ has no operand, and no source says that INVAL or a vendor's has one. */
    if (ses->atomic_opcode >= UETD_AMO_INVAL)
        return false;
    if (element && UETD_IN(ses->opcode, UETD_FETCHING_OPCODES))
        UETD_REQUIRE(oracle, RULE_WIRE_049, ses->request_length == element || !ses->request_length,
                     "a fetching atomic has request_length %" PRIu32 ", but its type has %u bytes",
                     ses->request_length, element);
    return ses->atomic_opcode != UETD_AMO_READ;
}

/* SES-041, PDS-200: a READ is one empty packet per MTU wanted. */
static void check_read(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (!UETD_REQUIRE(oracle, RULE_SES_041, !packet->payload_size,
                      "a READ request carries %" PRIu32 " bytes of payload", packet->payload_size))
        return;
    if (!UETD_REQUIRE(oracle, RULE_SES_012, ses->message_offset <= ses->request_length,
                      "message_offset %" PRIu32 " is beyond request_length %" PRIu32,
                      ses->message_offset, ses->request_length))
        return;
    uint32_t wanted = ses->eom ? ses->request_length - ses->message_offset : ses->payload_length;
    UETD_REQUIRE(oracle, RULE_PDS_200, wanted <= largest_payload(oracle),
                 "one READ request asks for %" PRIu32 " bytes, more than the payload MTU", wanted);
}

/* SES-080: at most eager_length bytes are pushed. */
static void check_rendezvous(struct uetd_oracle *oracle, const struct uetd_ses *ses, uint64_t end)
{
    uetd_judge_occasion(oracle, RULE_WIRE_048);
    UETD_REQUIRE(oracle, RULE_SES_080,
                 ses->eager_length <= ses->request_length && end <= ses->eager_length,
                 "the payload ends at byte %" PRIu64 ", with eager_length %" PRIu32
                 " and request_length %" PRIu32,
                 end, ses->eager_length, ses->request_length);
}

/* WIRE-050, WIRE-051, SES-012: the payload against the length of its message. */
static void check_extent(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    uint32_t size = uetd_packet_data_size(packet);
    uint64_t end = (uint64_t)ses->message_offset + size;
    if (!ses->som && !UETD_REQUIRE(oracle, RULE_WIRE_050, ses->payload_length == size,
                                   "payload_length is %u, but the packet carries %" PRIu32 " bytes",
                                   ses->payload_length, size))
        return;
    UETD_REQUIRE(oracle, RULE_WIRE_051, size <= largest_payload(oracle),
                 "%" PRIu32 " bytes of payload are more than the payload MTU, %" PRIu32, size,
                 largest_payload(oracle));
    if (UETD_IN(ses->opcode, UETD_RENDEZVOUS_OPCODES) && size)
        check_rendezvous(oracle, ses, end);
    /* An empty eom has no offset to speak of (SES-022), and ie=1 ends a message anyhow. */
    bool empty_end = !size && !ses->som && ses->eom;
    bool may_stop = UETD_IN(ses->opcode, SHORT_OPCODES) || ses->ie;
    UETD_REQUIRE(oracle, RULE_SES_012,
                 empty_end || end == ses->request_length ||
                     (end < ses->request_length && (!ses->eom || may_stop)),
                 "the payload ends at byte %" PRIu64 " with eom=%u, but request_length is %" PRIu32,
                 end, ses->eom, ses->request_length);
}

static void check_request(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (ses->opcode > UETD_OP_MSG_ERROR) {
        uetd_judge_unassigned(oracle, RULE_WIRE_043, UETD_KIND_REQUEST_OPCODE, "ses.opcode",
                              ses->opcode);
        oracle->irregular = true; /* a vendor's opcode has no known meaning either */
        return;
    }
    uetd_judge_occasion(oracle, RULE_WIRE_043);
    check_carriage(oracle, packet);
    check_has_id(oracle, packet);
    if (packet->trimmed || oracle->misframed)
        return;
    switch (ses->opcode) {
    case UETD_OP_NO_OP:
        UETD_REQUIRE(oracle, RULE_SES_126, ses->som && ses->eom && !packet->payload_size,
                     "a NO_OP is not one empty packet");
        break;
    case UETD_OP_READ:
        check_read(oracle, packet);
        break;
    case UETD_OP_DEFERRABLE_RTR:
        UETD_REQUIRE(oracle, RULE_SES_073,
                     ses->som && ses->eom && ses->buffer_offset <= LAST_RESTART_OFFSET,
                     "an RTR has som=%u, eom=%u and restarts at byte %" PRIu64, ses->som, ses->eom,
                     ses->buffer_offset);
        break;
    case UETD_OP_MSG_ERROR:
        UETD_REQUIRE(oracle, RULE_SES_111, ses->eom, "a MSG_ERROR has eom=0");
        break;
    case UETD_OP_ATOMIC:
    case UETD_OP_FETCHING_ATOMIC:
    case UETD_OP_TSEND_ATOMIC:
    case UETD_OP_TSEND_FETCH_ATOMIC:
        if (check_atomic(oracle, packet))
            check_extent(oracle, packet);
        break;
    default:
        check_extent(oracle, packet);
    }
}

static void check_response(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    unsigned next_hdr = packet->pds.next_hdr;
    bool data_code = ses->return_code >= FIRST_DATA_CODE && ses->return_code <= LAST_DATA_CODE;
    if (ses->opcode > UETD_OP_NO_RESPONSE) {
        uetd_judge_unassigned(oracle, RULE_WIRE_043, UETD_KIND_RESPONSE_OPCODE, "ses.opcode",
                              ses->opcode);
        oracle->irregular = true;
        return;
    }
    if (ses->return_code > UETD_RC_DROPPED && !data_code)
        uetd_judge_unassigned(oracle, RULE_WIRE_043, UETD_KIND_RETURN_CODE, "ses.return_code",
                              ses->return_code);
    else
        uetd_judge_occasion(oracle, RULE_WIRE_043);
    if (next_hdr != UETD_HDR_RESPONSE_DATA_SMALL)
        UETD_REQUIRE(oracle, RULE_WIRE_045,
                     (ses->opcode == UETD_OP_RESPONSE_W_DATA) == (next_hdr != UETD_HDR_RESPONSE),
                     "next_hdr %u has the opcode %s", next_hdr,
                     uetd_name_of(UETD_KIND_RESPONSE_OPCODE, ses->opcode));
    if (next_hdr == UETD_HDR_RESPONSE) {
        UETD_REQUIRE(oracle, RULE_WIRE_052, !data_code,
                     "a response without data has return_code %#x", ses->return_code);
        UETD_REQUIRE_AS(oracle, RULE_WIRE_025, UETD_BREACH_HARM, !packet->payload_size,
                        "%" PRIu32 " bytes follow a response without data", packet->payload_size);
    } else if (!packet->trimmed &&
               UETD_REQUIRE(oracle, RULE_WIRE_050, ses->payload_length == packet->payload_size,
                            "payload_length is %u, but the packet carries %" PRIu32 " bytes",
                            ses->payload_length, packet->payload_size)) {
        UETD_REQUIRE(oracle, RULE_WIRE_051, packet->payload_size <= largest_payload(oracle),
                     "%" PRIu32 " bytes of data are more than the payload MTU, %" PRIu32,
                     packet->payload_size, largest_payload(oracle));
    }
}

void uetd_judge_ses_header(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    UETD_REQUIRE(oracle, RULE_WIRE_042, !packet->ses.ver, "ses.ver is %u, not 0", packet->ses.ver);
    check_reserved(oracle, packet);
    if (packet->pds.next_hdr <= UETD_HDR_REQUEST_STD)
        check_request(oracle, packet);
    else
        check_response(oracle, packet);
}
