/* How the load went over time, in constant memory, for the plots of a report. */
#ifndef UETD_LEDGER_PLOT_H
#define UETD_LEDGER_PLOT_H

#include <uetdrill/base.h>

enum {
    UETD_PLOT_SLICES = 256
};

enum uetd_series {
    UETD_SERIES_IN_FLIGHT, /* bytes, of the PDC that a packet belongs to */
    UETD_SERIES_RTT,       /* ns */
    UETD_SERIES_COUNT
};

struct uetd_slice {
    bool used;
    uint64_t least, most;
};

struct uetd_slice uetd_slice_join(struct uetd_slice a, struct uetd_slice b);

/*
 * Zeroed is empty. A slice is a number of packets rather than a time, since a test is mostly
 * silence between bursts. When the slices run out, each becomes twice as long.
 */
struct uetd_plot {
    uint64_t packets;
    unsigned shift;                     /* a slice has 2^shift packets */
    uetd_time starts[UETD_PLOT_SLICES]; /* of each slice */
    struct uetd_slice slices[UETD_SERIES_COUNT][UETD_PLOT_SLICES];
    uint64_t requests;
    uint64_t entropy_uses[UINT16_MAX + 1];
};

/* What one packet showed. */
struct uetd_plot_point {
    enum {
        UETD_POINT_NONE,
        UETD_POINT_REQUEST,
        UETD_POINT_ACK,
        UETD_POINT_TIMED_ACK, /* it has an RTT */
    } kind;
    uint16_t entropy; /* of a request */
    uetd_time time, rtt;
    uint64_t in_flight;
};

void uetd_plot_add(struct uetd_plot *plot, const struct uetd_plot_point *point);

/* Empties it. It may be NULL. */
void uetd_plot_clear(struct uetd_plot *plot);

#endif
