#include "codec/chain.h"
#include "codec/envelope.h"
#include "codec/member.h"

#define WRITE(member, offset, width, kind, condition) WRITE_IF(member, offset, width, condition)
#define WRITE_IF(member, offset, width, if_member, if_values)               \
    if ((if_values) == UINT64_MAX || UETD_IN(packet->if_member, if_values)) \
        uetd_store_wide(bytes, offset, width,                               \
                        uetd_member_get(&packet->member, sizeof packet->member));
#define WRITER(name, layer, size, title)                                                         \
    static void write_##name(const struct uetd_packet *restrict packet, uint8_t *restrict bytes) \
    {                                                                                            \
        memset(bytes, 0, size);                                                                  \
        name##_ROWS(WRITE)                                                                       \
    }
UETD_LAYOUTS(WRITER)

#define WRITER_ENTRY(name, layer, size, title) [UETD_LAYOUT_##name] = write_##name,
static void (*const writers[UETD_LAYOUT_COUNT])(const struct uetd_packet *,
                                                uint8_t *) = {UETD_LAYOUTS(WRITER_ENTRY)};

static size_t place(struct uetd_packet *packet, enum uetd_layout_id id, size_t offset)
{
    const struct uetd_layout *layout = &uetd_layouts[id];
    if (id != UETD_LAYOUT_NONE)
        packet->headers[layout->layer] =
            (struct uetd_header){(uint8_t)id, layout->size, (uint16_t)offset};
    return offset + layout->size;
}

static size_t place_ses(struct uetd_packet *packet, size_t offset)
{
    enum uetd_layout_id extension = uetd_chain_extension(packet);
    offset = place(packet, uetd_chain_ses(packet), offset);
    offset = place(packet, extension, offset);
    if (extension == UETD_LAYOUT_ATOMIC && uetd_atomic_has_operands(packet->ses.atomic_opcode))
        offset = place(packet, UETD_LAYOUT_OPERANDS, offset);
    return offset;
}

size_t uetd_packet_plan(struct uetd_packet *packet)
{
    memset(packet->headers, 0, sizeof packet->headers);
    size_t offset = place(packet, UETD_LAYOUT_ETH, 0);
    if (packet->vlan_count > 0)
        offset = place(packet, UETD_LAYOUT_VLAN, offset);
    if (packet->vlan_count > 1)
        offset = place(packet, UETD_LAYOUT_INNER_VLAN, offset);
    offset = place(packet, packet->ipv6 ? UETD_LAYOUT_IPV6 : UETD_LAYOUT_IPV4, offset);
    offset = place(packet, packet->native ? UETD_LAYOUT_ENTROPY : UETD_LAYOUT_UDP, offset);
    if (packet->protect == UETD_PROTECT_TSS)
        offset = place(packet, packet->tss.sp ? UETD_LAYOUT_TSS_SSI : UETD_LAYOUT_TSS, offset);
    /* In a packet that is still sealed, all that follows is payload. */
    if (packet->status != UETD_SEALED) {
        enum uetd_layout_id pds = uetd_chain_pds(packet->pds.type);
        offset = place(packet, pds, offset);
        if (pds != UETD_LAYOUT_PROLOGUE)
            offset = place_ses(packet, offset);
    }
    if (packet->protect == UETD_PROTECT_CRC)
        place(packet, UETD_LAYOUT_CRC, offset + packet->payload_size);
    return offset;
}

/* Fills in the types and lengths that are not pinned. */
static void derive(struct uetd_packet *packet, size_t length)
{
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    uint16_t type = packet->ipv6 ? UETD_ETHERTYPE_IPV6 : UETD_ETHERTYPE_IPV4;
    if (!(packet->pinned & UETD_PIN_ETH_TYPE))
        packet->eth.type = packet->vlan_count > 0 ? UETD_ETHERTYPE_VLAN : type;
    if (!(packet->pinned & UETD_PIN_VLAN_TYPE))
        packet->vlan.type = packet->vlan_count > 1 ? UETD_ETHERTYPE_VLAN : type;
    if (!(packet->pinned & UETD_PIN_INNER_VLAN_TYPE))
        packet->inner_vlan.type = type;
    if (!(packet->pinned & UETD_PIN_IP_IHL))
        packet->ip.ihl = ip->length / 4;
    if (!(packet->pinned & UETD_PIN_IP_LENGTH))
        packet->ip.length = (uint16_t)(length - ip->offset - (packet->ipv6 ? ip->length : 0));
    if (!(packet->pinned & UETD_PIN_UDP_LENGTH))
        packet->udp.length = (uint16_t)(length - packet->headers[UETD_LAYER_CARRIER].offset);
}

static size_t trailer_size(const struct uetd_packet *packet)
{
    if (packet->protect == UETD_PROTECT_TSS)
        return UETD_ICV_SIZE;
    return packet->protect == UETD_PROTECT_CRC ? UETD_CRC_SIZE : 0;
}

size_t uetd_encode(const struct uetd_packet *packet, uint8_t *frame, size_t size)
{
    struct uetd_packet copy = *packet;
    size_t payload = uetd_packet_plan(&copy);
    size_t trailer = payload + copy.payload_size;
    size_t length = trailer + trailer_size(&copy);
    if (length > size || length > UINT16_MAX)
        return 0;
    derive(&copy, length);

    size_t given = !copy.payload ? 0 : copy.snapped ? copy.payload_captured : copy.payload_size;
    given = given < copy.payload_size ? given : copy.payload_size;
    if (given)
        memmove(frame + payload, copy.payload, given);
    memset(frame + payload + given, 0, length - payload - given);
    for (unsigned layer = 0; layer < UETD_LAYER_COUNT; layer++)
        if (copy.headers[layer].layout)
            writers[copy.headers[layer].layout](&copy, frame + copy.headers[layer].offset);
    if (copy.protect == UETD_PROTECT_TSS && copy.status == UETD_SEALED)
        uetd_store_wide(frame + trailer, 0, UETD_ICV_SIZE * 8, copy.icv);

    const struct uetd_header *ip = &copy.headers[UETD_LAYER_IP];
    if (!copy.ipv6 && !(copy.pinned & UETD_PIN_IP_CHECKSUM))
        uetd_ipv4_store_checksum(frame + ip->offset, ip->length);
    if (copy.protect == UETD_PROTECT_CRC && !(copy.pinned & UETD_PIN_CRC))
        uetd_store(frame + trailer, UETD_CRC_SIZE, uetd_packet_crc(&copy, frame, trailer));
    return length;
}
