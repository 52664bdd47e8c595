/*
 * What a switch declares about itself. The profile fills it in; the model behaves as it says; the
 * oracle holds a device to it.
 */
#ifndef UETD_DEVICE_SWITCH_H
#define UETD_DEVICE_SWITCH_H

#include "device/device.h"

enum uetd_class {
    UETD_CLASS_LOW,
    UETD_CLASS_MEDIUM,
    UETD_CLASS_HIGH,
    UETD_CLASS_COUNT
};

enum uetd_balancing {
    UETD_BALANCING_NONE,
    UETD_BALANCING_ECMP,
    UETD_BALANCING_SPRAY
};

struct uetd_switch_port {
    struct uetd_station self; /* the switch's end: the next hop of what enters here */
    struct uetd_station host; /* the other end */
    uint16_t vlan;            /* 0: untagged */
    uint64_t speed;           /* bits per second */
    bool last_hop;            /* the switch takes the other end for an endpoint */
    bool multipath;           /* one of the next hops of multipath_ip */
};

struct uetd_switch_settings {
    bool bridges; /* it forwards by MAC address and leaves the TTL alone; otherwise it routes */
    bool trimming;
    bool lossless;
    bool rccc;        /* the endpoints run RCCC */
    bool path_aware;  /* the endpoints choose paths by feedback */
    bool two_classes; /* trimmed packets share the high class */
    bool trusts_pcp;  /* a tagged packet's class follows from its PCP, not its DSCP */
    uint8_t pcp[UETD_CLASS_COUNT];

    /* Bytes in one queue. */
    uint32_t ecn_min, ecn_max; /* equal for a step */
    uint32_t queue_limit;      /* beyond which it trims or drops */
    uint32_t trim_size;        /* bytes of IP payload that it keeps */

    enum uetd_balancing balancing;
    struct uetd_wide multipath_ip;

    bool tunnels;  /* the fabric carries UET inside VXLAN */
    bool has_vtep; /* it ends VXLAN tunnels at vtep_ip */
    struct uetd_wide vtep_ip;
    uint32_t vni;
};

/* A trimming router with the advised thresholds for a Plane_BDP of `bdp` bytes (SW-004, SW-006). */
void uetd_switch_defaults(struct uetd_switch_settings *settings, uint32_t bdp);

#endif
