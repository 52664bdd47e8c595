#include "mutate/compare.h"

#include "base/cursor.h"
#include "base/error.h"
#include "codec/field.h"
#include "codec/print.h"
#include "codec/unwrap.h"
#include "oracle/endpoint/oracle.h"

#include <inttypes.h>

unsigned uetd_fuzz_next_hdr(const struct uetd_fuzz_call *call)
{
    return call->packet.pds.next_hdr;
}

/* Sources disagree on the size of these headers, and so on all that follows. */
static bool has_disputed_size(const struct uetd_packet *packet, unsigned layer)
{
    switch (packet->headers[layer].layout) {
    case UETD_LAYOUT_ACK_CCX:
    case UETD_LAYOUT_NACK_CCX:
    case UETD_LAYOUT_RUDI:
    case UETD_LAYOUT_RENDEZVOUS:
        return true;
    case UETD_LAYOUT_OPERANDS:
        return packet->ses.atomic_opcode == UETD_AMO_MSWAP;
    default:
        return false;
    }
}

/* Whether our reading of that header, and the place of the payload after it, bind anyone. */
static bool is_settled(const struct uetd_packet *packet, unsigned layer)
{
    for (unsigned before = UETD_LAYER_PDS; before < layer; before++)
        if (has_disputed_size(packet, before))
            return false;
    return true;
}

/* Sources disagree on the place or the meaning of these fields. */
static bool is_disputed(const struct uetd_field *field, unsigned layer,
                        const struct uetd_packet *packet)
{
    const char *name = field->name;
    if (layer == UETD_LAYER_PDS && strcmp(name, "pds.payload") == 0)
        return packet->pds.type == UETD_PDS_CP && (packet->pds.ctl_type == UETD_CTL_ACK_REQUEST ||
                                                   packet->pds.ctl_type == UETD_CTL_NEGOTIATION);
    if (strstr(name, "restart_token"))
        return packet->ses.opcode == UETD_OP_DEFERRABLE_RTR;
    return field->width > 64 || strcmp(name, "pds.pdc_info") == 0 ||
           strcmp(name, "ses.semantic_control") == 0 ||
           packet->headers[layer].layout == UETD_LAYOUT_RENDEZVOUS ||
           (layer != UETD_LAYER_CRC && !is_settled(packet, layer));
}

/* What follows a vendor's or a reserved value has no known length. */
static bool has_assigned_values(const struct uetd_packet *packet)
{
    struct uetd_field_walk walk = {.layer = UETD_LAYER_PDS};
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));)
        if (field->kind > UETD_KIND_ECN &&
            uetd_value_class(field->kind, uetd_field_get(field, packet).low) != UETD_VALUE_ASSIGNED)
            return false;
    return true;
}

static void note_difference(struct uetd_fuzz_call *call, const char *name, uint64_t theirs,
                            uint64_t ours)
{
    if (theirs == ours || call->differs)
        return;
    call->differs = true;
    uetd_error_set(&call->difference, "the parser read %s as %#" PRIx64 ", but it is %#" PRIx64,
                   name, theirs, ours);
}

/* Compare and swap values count as payload or not, as the parser likes. */
static void saw_size(struct uetd_fuzz_call *call, uint64_t size)
{
    const struct uetd_packet *packet = &call->packet;
    if (packet->status == UETD_DECODED && !packet->trimmed && packet->pds.type != UETD_PDS_CP &&
        !call->adapter->stops_after_pds && is_settled(packet, UETD_LAYER_CRC) &&
        has_assigned_values(packet) && size != uetd_packet_data_size(packet))
        note_difference(call, "the payload's size", size, packet->payload_size);
}

void uetd_fuzz_saw(struct uetd_fuzz_call *call, const char *field, uint64_t value)
{
    if (strcmp(field, "bytes") == 0) {
        saw_size(call, value);
        return;
    }
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *row; (row = uetd_field_next(&call->packet, &walk));) {
        if (!uetd_text_same(field, row->name))
            continue;
        if (row->kind == UETD_KIND_SIGNED)
            value &= uetd_bit_mask(row->width);
        if (!is_disputed(row, walk.layer, &call->packet))
            note_difference(call, row->name, value, uetd_field_get(row, &call->packet).low);
        return;
    }
    /* A field that this packet lacks is no disagreement: parsers read overlaid bits both ways. */
    if (uetd_field_find(field))
        return;
    struct uetd_nearest nearest = {.typed = field};
    uetd_field_offer_names(&nearest);
    uetd_nearest_error(&nearest, "field", &call->difference);
    call->mistaken = call->differs = true;
}

static bool is_unreadable(const struct uetd_fuzz_call *call)
{
    const struct uetd_packet *packet = &call->packet;
    unsigned layer = packet->problem_layer;
    if (packet->status != UETD_MALFORMED || packet->trimmed)
        return false;
    /* A parser may well leave the envelope's faults to the layer below it. */
    if (layer <= UETD_LAYER_CARRIER || layer == UETD_LAYER_CRC)
        return call->setup->layer <= UETD_FUZZ_IP && uetd_packet_is_uet(packet);
    if (layer > UETD_LAYER_PDS && (call->adapter->stops_after_pds || !has_assigned_values(packet)))
        return false;
    /* Nothing says what a reserved next_hdr calls for; a reserved type is dropped (WIRE-023). */
    if (packet->payload)
        return packet->headers[UETD_LAYER_PDS].layout == UETD_LAYOUT_PROLOGUE &&
               !uetd_later_name_of(UETD_KIND_PDS_TYPE, packet->pds.type);
    /* Compare and swap values count as payload, and a control packet's payload is disputed. */
    return is_settled(packet, layer + 1) && layer != UETD_LAYER_OPERANDS &&
           packet->pds.type != UETD_PDS_CP;
}

static bool judge_acceptance(const struct uetd_fuzz_call *call, struct uetd_error *error)
{
    const struct uetd_packet *packet = &call->packet;
    if (call->setup->layer <= UETD_FUZZ_IP) {
        if (packet->crc_state == UETD_CRC_BAD || packet->crc_state == UETD_CRC_SWAPPED)
            return UETD_FAIL(error, "the parser accepted a packet whose CRC is wrong (WIRE-011)");
        if (packet->icv_state == UETD_ICV_BAD)
            return UETD_FAIL(error, "the parser accepted a packet whose ICV is wrong");
    }
    if (is_unreadable(call)) {
        uetd_packet_problem(packet, error);
        return UETD_FAIL_PREFIX(error, "the parser accepted a packet that we refuse: ");
    }
    *error = call->difference;
    return !call->differs;
}

/* No source says that a device must take tags, options or fragments. */
static bool has_plain_envelope(const struct uetd_fuzz_call *call)
{
    const struct uetd_packet *packet = &call->packet;
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    return packet->vlan_count == call->setup->sample.vlan_count && !packet->fragment &&
           !packet->trimmed && packet->ip.ttl && !packet->ip.rsvd &&
           packet->protect == call->setup->wire.protect &&
           packet->headers[UETD_LAYER_CARRIER].offset == ip->offset + ip->length;
}

/* The sender breaks these, but the receiver must not mind (WIRE-004, WIRE-021, WIRE-041). */
static bool must_be_ignored(enum uetd_rule_id rule)
{
    return rule == RULE_WIRE_003 || rule == RULE_WIRE_020 || rule == RULE_WIRE_040;
}

/* Whether the oracle, shown this packet alone, has nothing against it. */
static bool is_blameless(const struct uetd_fuzz_call *call)
{
    const struct uetd_packet *packet = &call->packet;
    struct uetd_oracle_config config = {.mtu_known = true};
    uetd_device_defaults(&config.device);
    config.device.has_dscp_map = false;
    config.device.ipv6 = packet->ipv6;
    config.device.native = packet->native;
    config.device.udp_port = call->setup->wire.udp_port;
    config.device.ip_protocol = call->setup->wire.ip_protocol;
    config.device.protect = (enum uetd_protect)packet->protect;
    uetd_ledger_reset(call->ledger);
    struct uetd_oracle *oracle = uetd_oracle_new(&config, call->ledger);
    if (!oracle)
        return false;
    uetd_oracle_packet(oracle, 1, 0, packet);
    uetd_oracle_finish(oracle);
    uetd_oracle_free(oracle);
    for (size_t i = 0; i < call->ledger->findings.count; i++)
        if (!must_be_ignored(call->ledger->findings.items[i].rule))
            return false;
    return !call->ledger->out_of_memory;
}

static bool judge_refusal(const struct uetd_fuzz_call *call, struct uetd_error *error)
{
    const struct uetd_packet *packet = &call->packet;
    char summary[UETD_SUMMARY_TEXT];
    if (packet->status != UETD_DECODED || packet->crc_state > UETD_CRC_GOOD ||
        !has_plain_envelope(call) || !has_assigned_values(packet) ||
        !is_settled(packet, UETD_LAYER_CRC) || packet->pds.ctl_type == UETD_CTL_NEGOTIATION ||
        !is_blameless(call))
        return true;
    uetd_packet_summary(packet, summary);
    return UETD_FAIL(error, "the parser refused a well-formed packet: %s", summary);
}

bool uetd_fuzz_compare(const struct uetd_fuzz_call *call, enum uetd_fuzz_answer answer,
                       struct uetd_error *error)
{
    if (call->mistaken)
        return UETD_FAIL(error, "uetd_fuzz_saw: %s", call->difference.text);
    if (answer == UETD_FUZZ_ACCEPTED)
        return judge_acceptance(call, error);
    return answer != UETD_FUZZ_REFUSED || judge_refusal(call, error);
}
