#include "codec/link/ue_tlv.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>

enum part {
    HEAD,
    OPTIONS,
    CBFC,
    ENTRY
};

enum {
    CID_BYTES = 3,
    HEAD_BITS = 32,
    OPTIONS_MOST = 64, /* bytes */
    WIDEST = 32,
    PRACTICE_LIMIT_WIDTH = 19,
};

static const struct {
    const char *name;
    enum part part;
    uint8_t width;
} fields[UETD_UE_FIELD_COUNT] = {
#define FIELD(id, name, part, width) {name, part, width},
    UETD_UE_FIELDS(FIELD)};

/* The bits that the fields of each part lie in. */
static const struct {
    unsigned first, end;
} bounds[] = {[HEAD] = {8 * CID_BYTES, HEAD_BITS},
              [OPTIONS] = {HEAD_BITS, 8 * OPTIONS_MOST},
              [CBFC] = {HEAD_BITS, 8 * UETD_UE_CBFC_FIXED},
              [ENTRY] = {0, 8 * UETD_UE_CBFC_ENTRY}};

const char *uetd_ue_field_name(enum uetd_ue_field field)
{
    return fields[field].name;
}

static bool place(struct uetd_ue_layout *layout, unsigned field, const char *text,
                  struct uetd_error *error)
{
    char copy[64];
    snprintf(copy, sizeof copy, "%s", text);
    char *colon = strchr(copy, ':');
    uint64_t offset, width = fields[field].width;
    if (colon)
        *colon = '\0';
    if (!uetd_parse_number(uetd_text_trim(copy), &offset, error) ||
        (colon && !uetd_parse_number(uetd_text_trim(colon + 1), &width, error)))
        return false;
    if (!width || width > WIDEST)
        return UETD_FAIL(error, "%s needs a width of 1 to %d bits, as OFFSET:WIDTH",
                         fields[field].name, WIDEST);
    enum part part = fields[field].part;
    if (offset < bounds[part].first || offset > bounds[part].end ||
        offset + width > bounds[part].end)
        return UETD_FAIL(error, "%s must lie within bits %u to %u", fields[field].name,
                         bounds[part].first, bounds[part].end - 1);
    for (unsigned other = 0; other < UETD_UE_FIELD_COUNT; other++)
        if (other != field && fields[other].part == part && layout->at[other].width &&
            layout->at[other].offset < offset + width &&
            offset < (uint64_t)layout->at[other].offset + layout->at[other].width)
            return UETD_FAIL(error, "%s overlaps %s", fields[field].name, fields[other].name);
    layout->at[field].offset = (uint16_t)offset;
    layout->at[field].width = (uint8_t)width;
    return true;
}

bool uetd_ue_layout_set(struct uetd_ue_layout *layout, const char *name, const char *text,
                        struct uetd_error *error)
{
    static const char subtype[] = "options_subtype";
    struct uetd_nearest nearest = {.typed = name};
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++) {
        if (uetd_text_same(name, fields[field].name))
            return place(layout, field, text, error);
        uetd_nearest_offer(&nearest, fields[field].name);
    }
    if (!uetd_text_same(name, subtype)) {
        uetd_nearest_offer(&nearest, subtype);
        return uetd_nearest_error(&nearest, "field of a UE TLV", error);
    }
    uint64_t value;
    if (!uetd_parse_number(text, &value, error))
        return false;
    if (value > UINT8_MAX || value == UETD_UE_CBFC_SUBTYPE)
        return UETD_FAIL(error, "%s must fit in a byte, and 1 is the CBFC TLV's", subtype);
    layout->has_options_subtype = true;
    layout->options_subtype = (uint8_t)value;
    return true;
}

void uetd_ue_layout_practice(struct uetd_ue_layout *layout)
{
    unsigned offset = 0;
    *layout = (struct uetd_ue_layout){.has_options_subtype = true};
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++) {
        if (!field || fields[field].part != fields[field - 1].part)
            offset = bounds[fields[field].part].first;
        layout->at[field].offset = (uint16_t)offset;
        layout->at[field].width = fields[field].width ? fields[field].width : PRACTICE_LIMIT_WIDTH;
        offset += layout->at[field].width;
    }
}

static bool has_part(const struct uetd_ue_layout *layout, enum part part)
{
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++)
        if (fields[field].part == part && !layout->at[field].width)
            return false;
    return true;
}

bool uetd_ue_layout_has_options(const struct uetd_ue_layout *layout)
{
    return layout->has_options_subtype && has_part(layout, HEAD) && has_part(layout, OPTIONS);
}

bool uetd_ue_layout_has_cbfc(const struct uetd_ue_layout *layout)
{
    return has_part(layout, HEAD) && has_part(layout, CBFC) && has_part(layout, ENTRY);
}

static size_t options_length(const struct uetd_ue_layout *layout)
{
    size_t bits = HEAD_BITS;
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++)
        if (fields[field].part == OPTIONS)
            bits = UETD_MAX(bits, (size_t)layout->at[field].offset + layout->at[field].width);
    return (bits + 7) / 8;
}

static void load(const struct uetd_ue_layout *layout, enum part part, const uint8_t *bytes,
                 uint32_t *values)
{
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++)
        if (fields[field].part == part)
            values[field] =
                (uint32_t)uetd_load_bits(bytes, layout->at[field].offset, layout->at[field].width);
}

static void store(const struct uetd_ue_layout *layout, enum part part, uint8_t *bytes,
                  const uint32_t *values)
{
    for (unsigned field = 0; field < UETD_UE_FIELD_COUNT; field++)
        if (fields[field].part == part)
            uetd_store_bits(bytes, layout->at[field].offset, layout->at[field].width,
                            values[field]);
}

static void decode_cbfc(const struct uetd_ue_layout *layout, struct uetd_tlv tlv,
                        struct uetd_ue *ue)
{
    ue->cbfc_length = tlv.length;
    if (tlv.length < UETD_UE_CBFC_FIXED)
        return;
    ue->has_cbfc = true;
    load(layout, CBFC, tlv.value, ue->value);
    /* NEG-024: an entry may be longer than what is known of it. */
    size_t stride = UETD_MAX(ue->value[UETD_UE_ENTRY_LENGTH], (uint32_t)UETD_UE_CBFC_ENTRY);
    size_t count = (tlv.length - UETD_UE_CBFC_FIXED) / stride;
    for (size_t i = 0; i < count && i < ue->value[UETD_UE_ENTRY_COUNT]; i++) {
        uint32_t entry[UETD_UE_FIELD_COUNT] = {0};
        load(layout, ENTRY, tlv.value + UETD_UE_CBFC_FIXED + i * stride, entry);
        uint32_t vc = entry[UETD_UE_VC] % UETD_VC_COUNT;
        ue->listed |= 1U << vc;
        ue->want |= (uint32_t)(entry[UETD_UE_WANT] != 0) << vc;
        ue->rtr |= (uint32_t)(entry[UETD_UE_RTR] != 0) << vc;
        ue->credit_limit[vc] = entry[UETD_UE_CREDIT_LIMIT];
    }
}

void uetd_ue_decode(const struct uetd_ue_layout *layout, const struct uetd_lldp *lldp,
                    struct uetd_ue *ue)
{
    *ue = (struct uetd_ue){0};
    for (size_t i = 0; i < lldp->ue_count && has_part(layout, HEAD); i++) {
        struct uetd_tlv tlv = lldp->ue[i];
        uint32_t head[UETD_UE_FIELD_COUNT] = {0};
        load(layout, HEAD, tlv.value, head);
        if (head[UETD_UE_VERSION]) {
            ue->later_version = true;
        } else if (head[UETD_UE_SUBTYPE] == UETD_UE_CBFC_SUBTYPE) {
            if (uetd_ue_layout_has_cbfc(layout))
                decode_cbfc(layout, tlv, ue);
        } else if (head[UETD_UE_SUBTYPE] == layout->options_subtype &&
                   uetd_ue_layout_has_options(layout) && tlv.length >= options_length(layout)) {
            ue->has_options = true;
            load(layout, OPTIONS, tlv.value, ue->value);
        }
    }
}

static void add_tlv(const struct uetd_ue_layout *layout, const struct uetd_ue *ue, uint32_t subtype,
                    uint8_t bytes[UETD_TLV_MOST], size_t length, struct uetd_lldp *lldp)
{
    uint32_t head[UETD_UE_FIELD_COUNT] = {[UETD_UE_SUBTYPE] = subtype};
    memset(bytes, ue->fill_unused ? UINT8_MAX : 0, UETD_TLV_MOST);
    uetd_store(bytes, CID_BYTES, UETD_UEC_CID);
    store(layout, HEAD, bytes, head);
    length = UETD_MIN(length + ue->extra_length, (size_t)UETD_TLV_MOST);
    lldp->ue[lldp->ue_count++] = (struct uetd_tlv){bytes, length};
}

static void encode_cbfc(const struct uetd_ue_layout *layout, const struct uetd_ue *ue,
                        uint8_t *bytes, struct uetd_lldp *lldp)
{
    enum {
        LONGEST_ENTRY = 15
    };
    uint32_t values[UETD_UE_FIELD_COUNT];
    memcpy(values, ue->value, sizeof values);
    size_t stride = UETD_MAX(values[UETD_UE_ENTRY_LENGTH], (uint32_t)UETD_UE_CBFC_ENTRY);
    stride = UETD_MIN(stride, (size_t)LONGEST_ENTRY);
    values[UETD_UE_ENTRY_LENGTH] = (uint32_t)stride;
    values[UETD_UE_ENTRY_COUNT] = (uint32_t)__builtin_popcount(ue->listed);
    add_tlv(layout, ue, UETD_UE_CBFC_SUBTYPE, bytes,
            UETD_UE_CBFC_FIXED + stride * values[UETD_UE_ENTRY_COUNT], lldp);
    store(layout, CBFC, bytes, values);
    uint8_t *entry = bytes + UETD_UE_CBFC_FIXED;
    for (uint32_t vc = 0; vc < UETD_VC_COUNT; vc++) {
        if (!(ue->listed >> vc & 1))
            continue;
        values[UETD_UE_VC] = vc;
        values[UETD_UE_WANT] = ue->want >> vc & 1;
        values[UETD_UE_RTR] = ue->rtr >> vc & 1;
        values[UETD_UE_CREDIT_LIMIT] = ue->credit_limit[vc];
        /* The mapping of frames to the VC lies somewhere here; zeros select none. */
        memset(entry, 0, UETD_UE_CBFC_ENTRY);
        store(layout, ENTRY, entry, values);
        entry += stride;
    }
}

void uetd_ue_encode(const struct uetd_ue_layout *layout, const struct uetd_ue *ue,
                    struct uetd_ue_bytes *bytes, struct uetd_lldp *lldp)
{
    lldp->ue_count = 0;
    if (ue->has_options && uetd_ue_layout_has_options(layout)) {
        add_tlv(layout, ue, layout->options_subtype, bytes->options, options_length(layout), lldp);
        store(layout, OPTIONS, bytes->options, ue->value);
    }
    if (ue->has_cbfc && uetd_ue_layout_has_cbfc(layout))
        encode_cbfc(layout, ue, bytes->cbfc, lldp);
}
