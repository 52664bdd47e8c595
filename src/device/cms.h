/* What an endpoint declares about its congestion management. */
#ifndef UETD_DEVICE_CMS_H
#define UETD_DEVICE_CMS_H

#include <uetdrill/packet.h>

enum uetd_cc_mode {
    UETD_CC_MODE_NONE, /* not declared: nothing is judged, and the model sends at will */
    UETD_CC_MODE_NSCC,
    UETD_CC_MODE_RCCC,
    UETD_CC_MODE_BOTH,
    UETD_CC_MODE_TFC,
};

enum uetd_path_selection {
    UETD_PATHS_ANY, /* not declared */
    UETD_PATHS_OBLIVIOUS,
    UETD_PATHS_REPS,
    UETD_PATHS_BITMAP,
};

enum {
    UETD_CC_UNIT = 256,           /* bytes in one step of credit or rcvd_bytes */
    UETD_CC_COUNTER_BITS = 24,    /* where both wrap */
    UETD_SERVICE_TIME_UNIT = 128, /* ns */
    UETD_CREDIT_SHIFT = 8,        /* of the credit in the payload of a Credit CP */
    UETD_OOO_NOT_COMPUTED = 0xffff,
    UETD_NOMINAL_OVERHEAD = 40, /* CMS-002 */
    UETD_ENTROPY_VALUES_LIMIT = 1024,
};

struct uetd_cms_settings {
    enum uetd_cc_mode mode;
    uint64_t link_speed;     /* bits per second */
    uetd_time base_rtt;      /* config_base_rtt */
    uetd_time target_qdelay; /* 0: what follows from base_rtt */
    bool trimming;           /* the fabric trims */
    bool lossless;
    bool quick_adapt; /* is known to be on; a source may leave it off */

    enum uetd_path_selection paths;
    uint32_t entropy_values;
    uint32_t ports;     /* that share its one address */
    uint8_t other_dscp; /* of data in a second traffic class; 0 if it has none */

    uint32_t credit_burst; /* RCCC: packets' worth of credit in one grant */
    uint32_t tfc_cell;
    uint32_t tfc_overhead;
    uint32_t tfc_initial_credit; /* 0: the overhead */
};

/* No mode, and the specification's example for the rest: 100 Gb/s, 12 us, trimming. */
void uetd_cms_defaults(struct uetd_cms_settings *settings);

static inline bool uetd_cms_has_nscc(const struct uetd_cms_settings *settings)
{
    return settings->mode == UETD_CC_MODE_NSCC || settings->mode == UETD_CC_MODE_BOTH;
}

static inline bool uetd_cms_has_rccc(const struct uetd_cms_settings *settings)
{
    return settings->mode == UETD_CC_MODE_RCCC || settings->mode == UETD_CC_MODE_BOTH;
}

static inline bool uetd_cms_has_credit(const struct uetd_cms_settings *settings)
{
    return uetd_cms_has_rccc(settings) || settings->mode == UETD_CC_MODE_TFC;
}

/* CMS-002: the size by which congestion management counts a packet that is yet to be encoded. */
uint32_t uetd_nominal_size_planned(const struct uetd_packet *packet);

/* The same for any packet. */
static inline uint32_t uetd_nominal_size(const struct uetd_packet *packet)
{
    if (!packet->ip_size)
        return uetd_nominal_size_planned(packet);
    return packet->ip_size + packet->headers[UETD_LAYER_IP].offset -
           packet->headers[UETD_LAYER_CARRIER].offset + UETD_NOMINAL_OVERHEAD;
}

/* What a link of this speed carries in this time. */
static inline double uetd_link_bytes(uint64_t speed, uetd_time time)
{
    return (double)speed * (double)time / (8.0 * (double)UETD_SECOND);
}

enum {
    UETD_FRAME_OVERHEAD = 24 /* bytes of line time around a frame: FCS, preamble and gap */
};

static inline uetd_time uetd_link_time(uint64_t speed, uint64_t bytes)
{
    return (uetd_time)((double)bytes * 8.0 * (double)UETD_SECOND / (double)speed + 0.5);
}

#endif
