#include "codec/link/control.h"

#include "base/cursor.h"

enum {
    MAC_BYTES = 6,
    TYPE_AT = 12,
    TYPE_VLAN = 0x8100,
    TYPE_SERVICE_VLAN = 0x88a8,
    TYPE_IPV4 = 0x0800,
    TYPE_IPV6 = 0x86dd,
    PCP_SHIFT = 13,
    DEI_SHIFT = 12,
    DSCP_BITS = 6,
    IPV4_DSCP_BIT = 8,
    IPV6_DSCP_BIT = 4,

    /* From the opcode on. */
    PARAMETERS_AT = 2,
    PFC_QUANTA_AT = 4,
    CC_TYPE_AT = 5,
    CC_COUNTS_AT = 6,
    CID_BYTES = 3,
    CC_BITS = 20,
    BODY_BYTES = 46,
};

static const struct {
    uint16_t opcode;
    uint8_t length;
} forms[] = {
    [UETD_MAC_PAUSE] = {UETD_OPCODE_PAUSE, 4},
    [UETD_MAC_PFC] = {UETD_OPCODE_PFC, 20},
    [UETD_MAC_CC_UPDATE] = {UETD_OPCODE_EXTENSION, BODY_BYTES},
};

bool uetd_link_header_decode(const uint8_t *frame, size_t length, struct uetd_link_header *header)
{
    struct uetd_cursor cursor = {frame, length, 0};
    uint64_t type, tag;
    *header = (struct uetd_link_header){0};
    if (!uetd_cursor_number(&cursor, MAC_BYTES, &header->destination) ||
        !uetd_cursor_number(&cursor, MAC_BYTES, &header->source) ||
        !uetd_cursor_number(&cursor, 2, &type))
        return false;
    while (type == TYPE_VLAN || type == TYPE_SERVICE_VLAN) {
        if (!uetd_cursor_number(&cursor, 2, &tag) || !uetd_cursor_number(&cursor, 2, &type))
            return false;
        if (!header->tagged) {
            header->pcp = (uint8_t)(tag >> PCP_SHIFT);
            header->dei = tag >> DEI_SHIFT & 1;
        }
        header->tagged = true;
    }
    header->type = (uint16_t)type;
    header->payload = frame + cursor.offset;
    header->payload_length = uetd_cursor_left(&cursor);
    header->has_dscp = (type == TYPE_IPV4 || type == TYPE_IPV6) && header->payload_length >= 2;
    if (header->has_dscp)
        header->dscp = (uint8_t)uetd_load_bits(
            header->payload, type == TYPE_IPV4 ? IPV4_DSCP_BIT : IPV6_DSCP_BIT, DSCP_BITS);
    return true;
}

size_t uetd_link_header_encode(const struct uetd_link_header *header,
                               uint8_t frame[UETD_LINK_HEADER_ROOM])
{
    size_t at = TYPE_AT;
    uetd_store(frame, MAC_BYTES, header->destination);
    uetd_store(frame + MAC_BYTES, MAC_BYTES, header->source);
    if (header->tagged) {
        uetd_store(frame + at, 2, TYPE_VLAN);
        uetd_store(frame + at + 2, 2,
                   (uint64_t)header->pcp << PCP_SHIFT | (uint64_t)header->dei << DEI_SHIFT);
        at += 4;
    }
    uetd_store(frame + at, 2, header->type);
    return at + 2;
}

static void decode_parameters(const uint8_t *body, struct uetd_mac_control *control)
{
    if (control->kind == UETD_MAC_PAUSE) {
        control->quanta[0] = (uint16_t)uetd_load(body + PARAMETERS_AT, 2);
    } else if (control->kind == UETD_MAC_PFC) {
        control->enable = (uint16_t)uetd_load(body + PARAMETERS_AT, 2);
        for (size_t i = 0; i < UETD_PRIORITIES; i++)
            control->quanta[i] = (uint16_t)uetd_load(body + PFC_QUANTA_AT + 2 * i, 2);
    } else {
        for (unsigned i = 0; i < UETD_CC_UPDATE_VCS; i++)
            control->consumed[i] =
                (uint32_t)uetd_load_bits(body + CC_COUNTS_AT, CC_BITS * i, CC_BITS);
    }
}

void uetd_mac_control_decode(const struct uetd_link_header *header,
                             struct uetd_mac_control *control)
{
    const uint8_t *body = header->payload;
    size_t length = header->payload_length;
    *control = (struct uetd_mac_control){.zero_padding = true};
    if (header->type != UETD_TYPE_MAC_CONTROL || length < PARAMETERS_AT)
        return;
    control->opcode = (uint16_t)uetd_load(body, 2);
    for (unsigned kind = UETD_MAC_PAUSE; kind <= UETD_MAC_CC_UPDATE; kind++)
        if (control->opcode == forms[kind].opcode)
            control->kind = kind;
    if (control->kind == UETD_MAC_OTHER)
        return;
    if (control->kind == UETD_MAC_CC_UPDATE && length >= CC_COUNTS_AT) {
        control->cid = (uint32_t)uetd_load(body + PARAMETERS_AT, CID_BYTES);
        control->type = body[CC_TYPE_AT];
    }
    control->cut = length < forms[control->kind].length;
    if (control->cut)
        return;
    decode_parameters(body, control);
    /* A capture may hold the FCS after the least frame; a tag takes the place of some padding. */
    size_t end = BODY_BYTES - (header->tagged ? UETD_FCS_BYTES : 0);
    for (size_t i = forms[control->kind].length; i < length && i < end; i++)
        control->zero_padding &= !body[i];
}

size_t uetd_mac_control_encode(const struct uetd_link_header *header,
                               const struct uetd_mac_control *control,
                               uint8_t frame[UETD_LINK_LEAST_FRAME + UETD_FCS_BYTES])
{
    struct uetd_link_header typed = *header;
    typed.type = UETD_TYPE_MAC_CONTROL;
    size_t at = uetd_link_header_encode(&typed, frame);
    uint8_t *body = memset(frame + at, 0, BODY_BYTES);
    uetd_store(body, 2, forms[control->kind].opcode);
    if (control->kind == UETD_MAC_PAUSE) {
        uetd_store(body + PARAMETERS_AT, 2, control->quanta[0]);
    } else if (control->kind == UETD_MAC_PFC) {
        uetd_store(body + PARAMETERS_AT, 2, control->enable);
        for (size_t i = 0; i < UETD_PRIORITIES; i++)
            uetd_store(body + PFC_QUANTA_AT + 2 * i, 2, control->quanta[i]);
    } else {
        uetd_store(body + PARAMETERS_AT, CID_BYTES, control->cid);
        body[CC_TYPE_AT] = control->type;
        for (unsigned i = 0; i < UETD_CC_UPDATE_VCS; i++)
            uetd_store_bits(body + CC_COUNTS_AT, CC_BITS * i, CC_BITS, control->consumed[i]);
    }
    return at + BODY_BYTES;
}
