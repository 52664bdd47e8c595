#include "ledger/plot.h"

#include "base/array.h"

#include <string.h>

struct uetd_slice uetd_slice_join(struct uetd_slice a, struct uetd_slice b)
{
    if (!a.used || !b.used)
        return a.used ? a : b;
    return (struct uetd_slice){true, UETD_MIN(a.least, b.least), UETD_MAX(a.most, b.most)};
}

static void widen(struct uetd_plot *plot)
{
    for (size_t series = 0; series < UETD_SERIES_COUNT; series++) {
        struct uetd_slice *slices = plot->slices[series];
        for (size_t i = 0; i < UETD_PLOT_SLICES; i++)
            slices[i] = 2 * i < UETD_PLOT_SLICES ? uetd_slice_join(slices[2 * i], slices[2 * i + 1])
                                                 : (struct uetd_slice){0};
    }
    for (size_t i = 0; 2 * i < UETD_PLOT_SLICES; i++)
        plot->starts[i] = plot->starts[2 * i];
    plot->shift++;
}

static void add_sample(struct uetd_slice *slice, uint64_t value)
{
    *slice = uetd_slice_join(*slice, (struct uetd_slice){true, value, value});
}

/* Returns its slice. */
static size_t add_packet(struct uetd_plot *plot, uetd_time time, uint64_t in_flight)
{
    if (plot->packets >> plot->shift == UETD_PLOT_SLICES)
        widen(plot);
    size_t index = plot->packets++ >> plot->shift;
    struct uetd_slice *slice = &plot->slices[UETD_SERIES_IN_FLIGHT][index];
    if (!slice->used)
        plot->starts[index] = index ? UETD_MAX(time, plot->starts[index - 1]) : time;
    add_sample(slice, in_flight);
    return index;
}

void uetd_plot_add(struct uetd_plot *plot, const struct uetd_plot_point *point)
{
    if (point->kind == UETD_POINT_NONE)
        return;
    size_t index = add_packet(plot, point->time, point->in_flight);
    if (point->kind == UETD_POINT_TIMED_ACK)
        add_sample(&plot->slices[UETD_SERIES_RTT][index], point->rtt);
    if (point->kind == UETD_POINT_REQUEST) {
        plot->requests++;
        plot->entropy_uses[point->entropy]++;
    }
}

void uetd_plot_clear(struct uetd_plot *plot)
{
    if (plot && plot->packets)
        memset(plot, 0, sizeof *plot);
}
