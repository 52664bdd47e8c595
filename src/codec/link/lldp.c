#include "codec/link/lldp.h"

#include "base/array.h"
#include "base/cursor.h"

enum {
    TLV_END = 0,
    TLV_CHASSIS = 1,
    TLV_PORT = 2,
    TLV_TTL = 3,
    TLV_ORGANISATION = 127,
    LENGTH_BITS = 9,
    CHASSIS_IS_MAC = 4,
    PORT_IS_MAC = 3,
    MAC_BYTES = 6,

    OUI_IEEE = 0x0080c2,
    OUI_CEE = 0x001b21,
    OUI_BYTES = 3,

    /* Places in the value of a DCBX TLV. */
    SUBTYPE_AT = 3,
    FLAGS_AT = 4,
    BODY_AT = 5,
    BANDWIDTH_AT = 9,
    ALGORITHM_AT = 17,
    ETS_LENGTH = 25,
    PFC_LENGTH = 6,

    WILLING = 0x80,
    SECOND_FLAG = 0x40, /* CBS or MBC */
    MAX_CLASSES = 0x07,
    CAPABILITY = 0x0f,
};

static void decode_ets(const uint8_t *value, struct uetd_ets *ets)
{
    ets->present = true;
    if (value[SUBTYPE_AT] == UETD_DCBX_ETS) {
        ets->willing = value[FLAGS_AT] & WILLING;
        ets->cbs = value[FLAGS_AT] & SECOND_FLAG;
        ets->max_classes = value[FLAGS_AT] & MAX_CLASSES;
    }
    for (unsigned i = 0; i < UETD_PRIORITIES; i++)
        ets->class_of[i] = (uint8_t)uetd_load_bits(value + BODY_AT, 4 * i, 4);
    memcpy(ets->bandwidth, value + BANDWIDTH_AT, UETD_PRIORITIES);
    memcpy(ets->algorithm, value + ALGORITHM_AT, UETD_PRIORITIES);
}

static void decode_dcbx(struct uetd_tlv tlv, struct uetd_lldp *lldp)
{
    uint8_t subtype = tlv.value[SUBTYPE_AT];
    if (subtype == UETD_DCBX_ETS && tlv.length == ETS_LENGTH) {
        decode_ets(tlv.value, &lldp->ets);
    } else if (subtype == UETD_DCBX_RECOMMENDATION && tlv.length == ETS_LENGTH) {
        decode_ets(tlv.value, &lldp->recommendation);
    } else if (subtype == UETD_DCBX_PFC && tlv.length == PFC_LENGTH) {
        lldp->pfc.present = true;
        lldp->pfc.willing = tlv.value[FLAGS_AT] & WILLING;
        lldp->pfc.mbc = tlv.value[FLAGS_AT] & SECOND_FLAG;
        lldp->pfc.capability = tlv.value[FLAGS_AT] & CAPABILITY;
        lldp->pfc.enable = tlv.value[BODY_AT];
    } else if (subtype == UETD_DCBX_APPLICATION && tlv.length >= BODY_AT &&
               (tlv.length - BODY_AT) % UETD_APPLICATION_BYTES == 0) {
        lldp->has_applications = true;
        lldp->applications = tlv.value + BODY_AT;
        lldp->application_count = (tlv.length - BODY_AT) / UETD_APPLICATION_BYTES;
    } else if (subtype >= UETD_DCBX_ETS && subtype <= UETD_DCBX_APPLICATION) {
        lldp->misfit = subtype;
        lldp->misfit_length = tlv.length;
    }
}

static void decode_organisation(struct uetd_tlv tlv, struct uetd_lldp *lldp)
{
    uint64_t oui = tlv.length > SUBTYPE_AT ? uetd_load(tlv.value, OUI_BYTES) : 0;
    if (oui == OUI_IEEE)
        decode_dcbx(tlv, lldp);
    else if (oui == OUI_CEE)
        lldp->has_cee = true;
    else if (oui == UETD_UEC_CID && lldp->ue_count < UETD_UE_TLVS)
        lldp->ue[lldp->ue_count++] = tlv;
}

static const char *decode_tlvs(struct uetd_cursor *cursor, struct uetd_lldp *lldp)
{
    static const char disorder[] = "it does not start with Chassis ID, Port ID and TTL";
    for (uint64_t place = TLV_CHASSIS, head;; place++) {
        if (!uetd_cursor_number(cursor, 2, &head))
            return place <= TLV_TTL ? disorder : NULL;
        uint64_t type = head >> LENGTH_BITS;
        struct uetd_tlv tlv = {.length = head & UETD_TLV_MOST};
        if (place <= TLV_TTL && (type != place || tlv.length < 2))
            return disorder;
        if (type == TLV_END)
            return NULL;
        tlv.value = uetd_cursor_take(cursor, tlv.length);
        if (!tlv.value)
            return "a TLV runs past the end of the frame";
        if (place == TLV_CHASSIS)
            lldp->chassis = tlv;
        else if (place == TLV_PORT)
            lldp->port = tlv;
        else if (place == TLV_TTL)
            lldp->ttl = (uint16_t)uetd_load(tlv.value, 2);
        else if (type == TLV_ORGANISATION)
            decode_organisation(tlv, lldp);
    }
}

bool uetd_lldp_decode(const struct uetd_link_header *header, struct uetd_lldp *lldp)
{
    struct uetd_cursor cursor = {header->payload, header->payload_length, 0};
    *lldp = (struct uetd_lldp){0};
    lldp->problem = decode_tlvs(&cursor, lldp);
    return !lldp->problem;
}

struct uetd_application uetd_lldp_application(const struct uetd_lldp *lldp, size_t index)
{
    const uint8_t *entry = lldp->applications + index * UETD_APPLICATION_BYTES;
    return (struct uetd_application){.priority = (uint8_t)uetd_load_bits(entry, 0, 3),
                                     .selector = (uint8_t)uetd_load_bits(entry, 5, 3),
                                     .protocol = (uint16_t)uetd_load(entry + 1, 2)};
}

/* Returns its zeroed value, and moves *end past it. */
static uint8_t *add_tlv(uint8_t **end, unsigned type, size_t length)
{
    uint8_t *value = *end + 2;
    uetd_store(*end, 2, type << LENGTH_BITS | length);
    *end = value + length;
    return memset(value, 0, length);
}

static void add_name(uint8_t **end, unsigned type, uint8_t subtype, uint64_t mac)
{
    uint8_t *value = add_tlv(end, type, 1 + MAC_BYTES);
    value[0] = subtype;
    uetd_store(value + 1, MAC_BYTES, mac);
}

static uint8_t *add_dcbx(uint8_t **end, uint8_t subtype, size_t length, bool willing, bool second)
{
    uint8_t *value = add_tlv(end, TLV_ORGANISATION, length);
    uetd_store(value, OUI_BYTES, OUI_IEEE);
    value[SUBTYPE_AT] = subtype;
    value[FLAGS_AT] = (uint8_t)((willing ? WILLING : 0) | (second ? SECOND_FLAG : 0));
    return value;
}

static void add_ets(uint8_t **end, uint8_t subtype, const struct uetd_ets *ets)
{
    if (!ets->present)
        return;
    uint8_t *value = add_dcbx(end, subtype, ETS_LENGTH, ets->willing, ets->cbs);
    value[FLAGS_AT] |= ets->max_classes & MAX_CLASSES;
    for (unsigned i = 0; i < UETD_PRIORITIES; i++)
        uetd_store_bits(value + BODY_AT, 4 * i, 4, ets->class_of[i]);
    memcpy(value + BANDWIDTH_AT, ets->bandwidth, UETD_PRIORITIES);
    memcpy(value + ALGORITHM_AT, ets->algorithm, UETD_PRIORITIES);
}

size_t uetd_lldp_encode(const struct uetd_link_header *header, const struct uetd_lldp *lldp,
                        uint8_t frame[UETD_LLDP_ROOM])
{
    struct uetd_link_header typed = *header;
    typed.type = UETD_TYPE_LLDP;
    memset(frame, 0, UETD_LINK_LEAST_FRAME);
    uint8_t *end = frame + uetd_link_header_encode(&typed, frame);
    add_name(&end, TLV_CHASSIS, CHASSIS_IS_MAC, header->source);
    add_name(&end, TLV_PORT, PORT_IS_MAC, header->source);
    uetd_store(add_tlv(&end, TLV_TTL, 2), 2, lldp->ttl);
    add_ets(&end, UETD_DCBX_ETS, &lldp->ets);
    add_ets(&end, UETD_DCBX_RECOMMENDATION, &lldp->recommendation);
    if (lldp->pfc.present) {
        uint8_t *value =
            add_dcbx(&end, UETD_DCBX_PFC, PFC_LENGTH, lldp->pfc.willing, lldp->pfc.mbc);
        value[FLAGS_AT] |= lldp->pfc.capability & CAPABILITY;
        value[BODY_AT] = lldp->pfc.enable;
    }
    for (size_t i = 0; i < lldp->ue_count; i++)
        memcpy(add_tlv(&end, TLV_ORGANISATION, lldp->ue[i].length), lldp->ue[i].value,
               lldp->ue[i].length);
    add_tlv(&end, TLV_END, 0);
    return UETD_MAX((size_t)(end - frame), (size_t)UETD_LINK_LEAST_FRAME);
}
