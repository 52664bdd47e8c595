/* The layouts as data: for everything that works on fields by name. */
#ifndef UETD_CODEC_FIELD_H
#define UETD_CODEC_FIELD_H

#include "base/text.h"
#include "codec/layouts.h"
#include "codec/names.h"

#define UETD_LAYOUT_ID(name, layer, bytes, title) UETD_LAYOUT_##name,
enum uetd_layout_id {
    UETD_LAYOUT_NONE,
    UETD_LAYOUTS(UETD_LAYOUT_ID) UETD_LAYOUT_COUNT
};

/* One row of one layout. Rows of several layouts may share a name, and so a member. */
struct uetd_field {
    const char *name;
    uint16_t member; /* offset in struct uetd_packet */
    uint8_t member_size;
    uint16_t offset; /* bits */
    uint8_t width;
    enum uetd_kind kind;
    /* The row applies if the one-byte field `if_name` has a value in `if_values` (all ones:
     * always). */
    const char *if_name;
    uint16_t if_member;
    uint64_t if_values;
};

struct uetd_layout {
    const char *title;
    enum uetd_layer layer;
    uint8_t size;
    const struct uetd_field *fields;
    size_t field_count;
};

extern const struct uetd_layout uetd_layouts[UETD_LAYOUT_COUNT];

/* Whether the packet has this header, with all its bytes. */
static inline bool uetd_header_is_whole(const struct uetd_header *header)
{
    return header->layout && header->length == uetd_layouts[header->layout].size;
}

/* The first row with this name, in any letter case; NULL if there is none. */
const struct uetd_field *uetd_field_find(const char *name);
void uetd_field_offer_names(struct uetd_nearest *nearest);

bool uetd_field_applies(const struct uetd_field *field, const struct uetd_packet *packet);

/* The raw bits: a signed field is not extended. */
struct uetd_wide uetd_field_get(const struct uetd_field *field, const struct uetd_packet *packet);

/* Keeps as many low bits as the field is wide. Pins a field that the encoder would compute. */
void uetd_field_set(const struct uetd_field *field, struct uetd_packet *packet,
                    struct uetd_wide value);

/* Walks the fields of a decoded or planned packet in wire order. Start with a zeroed walk. */
struct uetd_field_walk {
    unsigned layer;
    size_t index;
};
const struct uetd_field *uetd_field_next(const struct uetd_packet *packet,
                                         struct uetd_field_walk *walk);

/* The row that holds this field's member in a decoded or planned packet, or NULL. */
const struct uetd_field *uetd_field_in(const struct uetd_field *field,
                                       const struct uetd_packet *packet);

#endif
