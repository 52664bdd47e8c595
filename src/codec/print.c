#include "codec/print.h"

#include "base/decimal.h"
#include "codec/field.h"
#include "codec/negotiation.h"

#include <uetdrill/codec.h>

#include <string.h>

/* `decode` prints millions of these, so nothing here goes through printf. */
struct print_line {
    char *next;
    char *last;
};

static void put(struct print_line *line, const char *text)
{
    size_t length = strlen(text);
    if (length > (size_t)(line->last - line->next))
        return;
    memcpy(line->next, text, length);
    line->next += length;
}

static void number(struct print_line *line, const char *label, uint64_t value)
{
    put(line, label);
    if (line->last - line->next >= UETD_DECIMAL_DIGITS)
        line->next = uetd_put_decimal(line->next, value);
}

static void flag(struct print_line *line, const char *label, unsigned set)
{
    if (set)
        put(line, label);
}

static void named(struct print_line *line, const char *label, enum uetd_kind kind, unsigned value)
{
    const char *name = uetd_name_of(kind, value);
    if (!name) {
        number(line, label, value);
        name = uetd_later_name_of(kind, value);
        flag(line, " (UEC 1.1)", name != NULL);
        return;
    }
    flag(line, " ", *label == ' ');
    put(line, name);
}

static void print_pdcids(struct print_line *line, const struct uetd_pds *pds)
{
    number(line, " spdcid=", pds->spdcid);
    if (pds->flags.syn)
        number(line, " syn psn_offset=", pds->psn_offset);
    else
        number(line, " dpdcid=", pds->dpdcid);
}

static void print_ack(struct print_line *line, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    if (pds->flags.p)
        number(line, " p probe_opaque=", pds->probe_opaque);
    else
        number(line, " ack_psn=", uetd_packet_ack_psn(packet));
    number(line, " cack_psn=", pds->cack_psn);
    print_pdcids(line, pds);
    if (pds->flags.req)
        named(line, " req=", UETD_KIND_ACK_REQUEST, pds->flags.req);
}

static void print_control_payload(struct print_line *line, const struct uetd_packet *packet)
{
    uint32_t mask;
    if (!uetd_negotiation_read(packet, &mask)) {
        number(line, " payload=", packet->pds.payload);
        return;
    }
    number(line, " PDS_NEG_ON_OFF mask=", mask);
    flag(line, " SYN_RETX_TRANSFER", mask & UETD_NEG_SYN_RETX_TRANSFER);
}

static void print_pds(struct print_line *line, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    named(line, "type=", UETD_KIND_PDS_TYPE, pds->type);
    if (uetd_packet_is_request(packet)) {
        number(line, " psn=", pds->psn);
        number(line, " clear_psn=", uetd_packet_clear_psn(packet));
        print_pdcids(line, pds);
    } else if (uetd_packet_is_ack(packet)) {
        print_ack(line, packet);
    } else if (uetd_packet_is_nack(packet)) {
        named(line, " nack_code=", UETD_KIND_NACK_CODE, pds->nack_code);
        number(line, pds->flags.nt ? " nack_pkt_id=" : " nack_psn=",
               pds->flags.nt ? pds->nack_pkt_id : pds->nack_psn);
        print_pdcids(line, pds);
    } else if (pds->type == UETD_PDS_CP) {
        named(line, " ctl_type=", UETD_KIND_CTL_TYPE, pds->ctl_type);
        number(line, " psn=", pds->psn);
        print_control_payload(line, packet);
        print_pdcids(line, pds);
    } else if (pds->type == UETD_PDS_RUDI_REQ || pds->type == UETD_PDS_RUDI_RESP) {
        number(line, " pkt_id=", pds->pkt_id);
    }
    flag(line, " ar", pds->flags.ar);
    flag(line, " retx", pds->flags.retx);
    flag(line, " m", pds->flags.m);
}

static void print_ses_request(struct print_line *line, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    named(line, " opcode=", UETD_KIND_REQUEST_OPCODE, ses->opcode);
    if (packet->headers[UETD_LAYER_EXTENSION].layout == UETD_LAYOUT_ATOMIC) {
        named(line, " atomic_opcode=", UETD_KIND_ATOMIC_OPCODE, ses->atomic_opcode);
        named(line, " atomic_datatype=", UETD_KIND_ATOMIC_DATATYPE, ses->atomic_datatype);
    }
    if (packet->pds.next_hdr == UETD_HDR_REQUEST_STD)
        number(line, " message_id=", ses->message_id);
    flag(line, " som", ses->som);
    flag(line, " eom", ses->eom);
    flag(line, " dc", ses->dc);
    flag(line, " ie", ses->ie);
    if (!ses->som)
        number(line, " message_offset=", ses->message_offset);
    number(line, " request_length=", ses->request_length);
}

static void print_ses_response(struct print_line *line, const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    named(line, " opcode=", UETD_KIND_RESPONSE_OPCODE, ses->opcode);
    named(line, " return_code=", UETD_KIND_RETURN_CODE, ses->return_code);
    if (ses->list)
        named(line, " list=", UETD_KIND_LIST, ses->list);
    if (packet->pds.next_hdr == UETD_HDR_RESPONSE_DATA_SMALL) {
        number(line, " original_request_psn=", ses->original_request_psn);
        return;
    }
    if (packet->pds.next_hdr == UETD_HDR_RESPONSE) {
        number(line, " message_id=", ses->message_id);
    } else {
        number(line, " read_request_message_id=", ses->read_request_message_id);
        number(line, " message_offset=", ses->message_offset);
    }
    number(line, " modified_length=", ses->modified_length);
}

size_t uetd_packet_summary(const struct uetd_packet *packet, char buffer[UETD_SUMMARY_TEXT])
{
    struct print_line line = {buffer, buffer + UETD_SUMMARY_TEXT - 1};
    if (uetd_header_is_whole(&packet->headers[UETD_LAYER_TSS])) {
        number(&line, "TSS sdi=", packet->tss.sdi);
        number(&line, " an=", packet->tss.an);
        number(&line, " tsc=", packet->tss.tsc);
        put(&line, packet->status == UETD_SEALED ? " sealed" : " ");
    }
    if (uetd_header_is_whole(&packet->headers[UETD_LAYER_PDS]))
        print_pds(&line, packet);
    if (uetd_header_is_whole(&packet->headers[UETD_LAYER_SES]))
        (uetd_packet_has_ses_request(packet) ? print_ses_request : print_ses_response)(&line,
                                                                                       packet);
    flag(&line, "not UET", packet->status == UETD_NOT_UET);
    if (packet->payload_size)
        number(&line, " bytes=", packet->payload_size);
    flag(&line, " CE", packet->ip.ecn == UETD_ECN_CE);
    flag(&line, " [trimmed]", packet->trimmed);
    flag(&line, " [bad ICV]", packet->icv_state == UETD_ICV_BAD);
    flag(&line, " [sealed wrongly]", packet->icv_seal_error);
    flag(&line, " [bad CRC]", packet->crc_state == UETD_CRC_BAD);
    flag(&line, " [CRC past the IP length]", packet->crc_state == UETD_CRC_OUTSIDE);
    flag(&line, " [CRC bytes reversed]", packet->crc_state == UETD_CRC_SWAPPED);
    if (packet->problem) {
        struct uetd_error problem;
        uetd_packet_problem(packet, &problem);
        put(&line, line.next == buffer ? "[" : " [");
        put(&line, problem.text);
        put(&line, "]");
    }
    *line.next = '\0';
    return (size_t)(line.next - buffer);
}
