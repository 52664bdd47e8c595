/* How the load went over time, in constant memory, for the plots of a report. */
#ifndef UETD_RULES_PLOT_H
#define UETD_RULES_PLOT_H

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

/* Zeroed is empty. When a sample falls beyond the last slice, the slices double in length. */
struct uetd_plot {
    bool started;
    uetd_time start;
    unsigned shift; /* a slice lasts 2^shift ns */
    struct uetd_slice slices[UETD_SERIES_COUNT][UETD_PLOT_SLICES];
    uint64_t requests;
    uint64_t entropy_uses[UINT16_MAX + 1];
};

/* A time before the first one counts as the first. */
void uetd_plot_sample(struct uetd_plot *plot, enum uetd_series series, uetd_time time,
                      uint64_t value);
void uetd_plot_request(struct uetd_plot *plot, uetd_time time, uint64_t in_flight,
                       uint16_t entropy);

/* Empties it. It may be NULL. */
void uetd_plot_clear(struct uetd_plot *plot);

#endif
