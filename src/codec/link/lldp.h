/* LLDP, with the TLVs of DCBX. Those of Ultra Ethernet stay bytes here: see ue_tlv.h. */
#ifndef UETD_CODEC_LINK_LLDP_H
#define UETD_CODEC_LINK_LLDP_H

#include "codec/link/control.h"

#define UETD_NEAREST_BRIDGE UINT64_C(0x0180c200000e)

enum {
    UETD_TLV_MOST = 511,
    UETD_UE_TLVS = 4,      /* further ones are passed over */
    UETD_LLDP_ROOM = 3072, /* for any LLDPDU that the encoder writes */

    UETD_DCBX_ETS = 9,
    UETD_DCBX_RECOMMENDATION = 10,
    UETD_DCBX_PFC = 11,
    UETD_DCBX_APPLICATION = 12,
    UETD_ETS_ALGORITHM = 2,
    UETD_APPLICATION_BYTES = 3,
};

/* The value of a TLV; borrowed. That of an organisation's TLV starts with its OUI or CID. */
struct uetd_tlv {
    const uint8_t *value;
    size_t length;
};

struct uetd_ets {
    bool present;
    bool willing, cbs; /* these three are not in a recommendation */
    uint8_t max_classes;
    uint8_t class_of[UETD_PRIORITIES];
    uint8_t bandwidth[UETD_PRIORITIES];
    uint8_t algorithm[UETD_PRIORITIES];
};

struct uetd_lldp {
    uint16_t ttl;
    struct uetd_ets ets, recommendation;
    struct {
        bool present;
        bool willing, mbc;
        uint8_t capability;
        uint8_t enable;
    } pfc;
    struct uetd_tlv ue[UETD_UE_TLVS];
    size_t ue_count;

    /* Set by decoding. */
    struct uetd_tlv chassis, port;
    bool has_applications;
    const uint8_t *applications;
    size_t application_count;
    bool has_cee;   /* the older dialect of DCBX */
    uint8_t misfit; /* the subtype of a DCBX TLV with a wrong length, or 0 */
    size_t misfit_length;
    const char *problem; /* why it is no LLDPDU; what came before is kept */
};

struct uetd_application {
    uint8_t priority, selector;
    uint16_t protocol;
};

/* False, with `problem` set, if it is malformed. */
UETD_MUST_USE bool uetd_lldp_decode(const struct uetd_link_header *header, struct uetd_lldp *lldp);
struct uetd_application uetd_lldp_application(const struct uetd_lldp *lldp, size_t index);

/* Chassis and port are named by the source address. Returns the length, with padding. */
size_t uetd_lldp_encode(const struct uetd_link_header *header, const struct uetd_lldp *lldp,
                        uint8_t frame[UETD_LLDP_ROOM]);

#endif
