#include "codec/field.h"

#include "base/array.h"
#include "codec/member.h"

#define FIELD(member, offset, width, kind, condition) \
    FIELD_IF(member, offset, width, kind, condition)
#define FIELD_IF(member, offset, width, kind, if_member, if_values) \
    {#member,                                                       \
     offsetof(struct uetd_packet, member),                          \
     sizeof(((struct uetd_packet *)0)->member),                     \
     offset,                                                        \
     width,                                                         \
     UETD_KIND_##kind,                                              \
     #if_member,                                                    \
     offsetof(struct uetd_packet, if_member),                       \
     if_values},

#define FIELDS(name, layer, bytes, title) \
    static const struct uetd_field name##_fields[] = {name##_ROWS(FIELD)};
UETD_LAYOUTS(FIELDS)

#define LAYOUT(name, layer, bytes, title) \
    [UETD_LAYOUT_##                       \
        name] = {title, UETD_LAYER_##layer, bytes, name##_fields, UETD_COUNT(name##_fields)},
const struct uetd_layout uetd_layouts[UETD_LAYOUT_COUNT] = {UETD_LAYOUTS(LAYOUT)};

const struct uetd_field *uetd_field_find(const char *name)
{
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++)
        for (size_t i = 0; i < uetd_layouts[id].field_count; i++)
            if (uetd_text_same(name, uetd_layouts[id].fields[i].name))
                return &uetd_layouts[id].fields[i];
    return NULL;
}

void uetd_field_offer_names(struct uetd_nearest *nearest)
{
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++)
        for (size_t i = 0; i < uetd_layouts[id].field_count; i++)
            uetd_nearest_offer(nearest, uetd_layouts[id].fields[i].name);
}

bool uetd_field_applies(const struct uetd_field *field, const struct uetd_packet *packet)
{
    return UETD_IN(((const uint8_t *)packet)[field->if_member], field->if_values);
}

struct uetd_wide uetd_field_get(const struct uetd_field *field, const struct uetd_packet *packet)
{
    return uetd_member_get((const char *)packet + field->member, field->member_size);
}

static uint8_t pin_of(const struct uetd_field *field)
{
    switch (field->member) {
    case offsetof(struct uetd_packet, eth.type):
        return UETD_PIN_ETH_TYPE;
    case offsetof(struct uetd_packet, vlan.type):
        return UETD_PIN_VLAN_TYPE;
    case offsetof(struct uetd_packet, inner_vlan.type):
        return UETD_PIN_INNER_VLAN_TYPE;
    case offsetof(struct uetd_packet, ip.ihl):
        return UETD_PIN_IP_IHL;
    case offsetof(struct uetd_packet, ip.length):
        return UETD_PIN_IP_LENGTH;
    case offsetof(struct uetd_packet, ip.checksum):
        return UETD_PIN_IP_CHECKSUM;
    case offsetof(struct uetd_packet, udp.length):
        return UETD_PIN_UDP_LENGTH;
    case offsetof(struct uetd_packet, crc):
        return UETD_PIN_CRC;
    default:
        return 0;
    }
}

void uetd_field_set(const struct uetd_field *field, struct uetd_packet *packet,
                    struct uetd_wide value)
{
    value.low &= uetd_bit_mask(field->width);
    value.high &= field->width > 64 ? uetd_bit_mask(field->width - 64U) : 0;
    uetd_member_set((char *)packet + field->member, field->member_size, value);
    packet->pinned |= pin_of(field);
}

static bool present(const struct uetd_field *field, const struct uetd_header *header,
                    const struct uetd_packet *packet)
{
    return field->offset + field->width <= header->length * 8 && uetd_field_applies(field, packet);
}

const struct uetd_field *uetd_field_next(const struct uetd_packet *packet,
                                         struct uetd_field_walk *walk)
{
    for (; walk->layer < UETD_LAYER_COUNT; walk->layer++, walk->index = 0) {
        const struct uetd_header *header = &packet->headers[walk->layer];
        const struct uetd_layout *layout = &uetd_layouts[header->layout];
        while (walk->index < layout->field_count) {
            const struct uetd_field *field = &layout->fields[walk->index++];
            if (present(field, header, packet))
                return field;
        }
    }
    return NULL;
}

const struct uetd_field *uetd_field_in(const struct uetd_field *field,
                                       const struct uetd_packet *packet)
{
    for (unsigned layer = 0; layer < UETD_LAYER_COUNT; layer++) {
        const struct uetd_header *header = &packet->headers[layer];
        const struct uetd_layout *layout = &uetd_layouts[header->layout];
        for (size_t i = 0; i < layout->field_count; i++)
            if (layout->fields[i].member == field->member &&
                present(&layout->fields[i], header, packet))
                return &layout->fields[i];
    }
    return NULL;
}
