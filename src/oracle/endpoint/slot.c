/* What is remembered of a packet, and of its further copies. */
#include "codec/names.h"
#include "oracle/endpoint/parts.h"

static uint32_t copy_flags(const struct uetd_packet *packet)
{
    static const uint32_t by_ecn[] = {
        [UETD_ECN_NOT_ECT] = UETD_SLOT_UNMARKED_COPY,
        [UETD_ECN_ECT1] = UETD_SLOT_UNMARKED_COPY | UETD_SLOT_MARKABLE,
        [UETD_ECN_ECT0] = UETD_SLOT_UNMARKED_COPY | UETD_SLOT_MARKABLE,
        [UETD_ECN_CE] = UETD_SLOT_MARKED_COPY,
    };
    return by_ecn[packet->ip.ecn & UETD_ECN_CE] |
           (packet->pds.flags.retx ? UETD_SLOT_RETX_COPY : UETD_SLOT_FIRST_COPY);
}

void uetd_slot_fill(const struct uetd_oracle *oracle, struct uetd_slot *slot)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_ses *ses = &packet->ses;
    uint16_t entropy = uetd_packet_entropy(packet);
    *slot = (struct uetd_slot){
        .time = oracle->time,
        .buffer_offset = ses->buffer_offset | (uint64_t)ses->initiator_restart_token << 32 |
                         ses->target_restart_token,
        .match_bits = ses->match_bits,
        .frame = oracle->frame,
        .flags = UETD_SLOT_SEEN | copy_flags(packet) | packet->pds.flags.syn * UETD_SLOT_SYN |
                 ses->som * UETD_SLOT_SOM | ses->eom * UETD_SLOT_EOM | ses->ie * UETD_SLOT_IE |
                 oracle->irregular * UETD_SLOT_IRREGULAR |
                 oracle->misframed * (UETD_SLOT_MISFRAMED | UETD_SLOT_INCONSTANT),
        .length = ses->request_length,
        .offset = ses->message_offset,
        .job = (uint32_t)ses->ri_generation << UETD_JOB_BITS | ses->JobID,
        .address = ((uint32_t)ses->rel << UETD_INDEX_BITS | ses->PIDonFEP) << UETD_INDEX_BITS |
                   ses->resource_index,
        .initiator = ses->initiator,
        .message_id = ses->message_id,
        .size = (uint16_t)uetd_packet_data_size(packet),
        .entropy = entropy,
        .other_entropy = entropy,
        .opcode = ses->opcode,
        .next_hdr = packet->pds.next_hdr,
        .clear_psn_offset = packet->pds.clear_psn_offset,
    };
    if (packet->headers[UETD_LAYER_EXTENSION].layout &&
        !UETD_IN(ses->opcode, UETD_RENDEZVOUS_OPCODES) && ses->atomic_opcode < UETD_AMO_INVAL)
        slot->element = (uint8_t)uetd_atomic_size(ses->atomic_datatype);
    if (packet->pds.type == UETD_PDS_CP) {
        slot->flags |= UETD_SLOT_CONTROL;
        slot->opcode = packet->pds.ctl_type;
    } else if (packet->pds.next_hdr > UETD_HDR_RESPONSE) {
        /* Return data: its ACK echoes the target's id, and its order goes by the read's. */
        slot->message_id = ses->response_message_id;
        slot->initiator = ses->read_request_message_id;
        slot->length = ses->modified_length;
    }
}

void uetd_slot_add_copy(const struct uetd_oracle *oracle, struct uetd_slot *slot)
{
    const struct uetd_packet *packet = oracle->packet;
    uint16_t entropy = uetd_packet_entropy(packet);
    slot->time = oracle->time;
    slot->flags |= copy_flags(packet) | UETD_SLOT_REPEATED;
    if (!packet->pds.flags.retx)
        slot->flags |= UETD_SLOT_PLAIN_REPEAT;
    else if (slot->flags & UETD_SLOT_RESPONDED)
        slot->flags |= UETD_SLOT_RETX_OPEN;
    if (entropy == slot->entropy || entropy == slot->other_entropy)
        return;
    if (slot->other_entropy != slot->entropy)
        slot->flags |= UETD_SLOT_MANY_ENTROPIES;
    slot->other_entropy = entropy;
}

bool uetd_slot_same_content(const struct uetd_slot *slot, const struct uetd_slot *other)
{
    return !((slot->flags ^ other->flags) & (UETD_SLOT_CONTROL | UETD_SLOT_SOM | UETD_SLOT_EOM)) &&
           slot->opcode == other->opcode && slot->message_id == other->message_id &&
           slot->offset == other->offset && slot->size == other->size &&
           slot->length == other->length && slot->buffer_offset == other->buffer_offset;
}
