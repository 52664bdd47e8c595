/* A row of bars for a report, in constant memory: its samples in order. */
#ifndef UETD_LEDGER_CHART_H
#define UETD_LEDGER_CHART_H

#include "ledger/plot.h"

enum {
    UETD_CHART_BARS = 64,
    UETD_CHART_TITLE = 128
};

enum uetd_chart_unit {
    UETD_CHART_NANOSECONDS,
    UETD_CHART_BYTES,
    UETD_CHART_PACKETS,
    UETD_CHART_PERCENT
};

/* Set the first three members, and zero the rest. */
struct uetd_chart {
    char title[UETD_CHART_TITLE];
    const char *across; /* what the places count, such as "resends in order" */
    enum uetd_chart_unit unit;

    uint64_t samples;
    unsigned shift; /* a bar stands for 2^shift places */
    struct uetd_slice bars[UETD_CHART_BARS];
};

/* Adds a sample after all earlier ones. When the bars run out, each becomes twice as wide. */
void uetd_chart_append(struct uetd_chart *chart, uint64_t value);

#endif
