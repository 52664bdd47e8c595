#include "rules/plot.h"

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
    plot->shift++;
}

void uetd_plot_sample(struct uetd_plot *plot, enum uetd_series series, uetd_time time,
                      uint64_t value)
{
    if (!plot->started)
        plot->start = time;
    plot->started = true;
    uetd_time elapsed = time > plot->start ? time - plot->start : 0;
    while (elapsed >> plot->shift >= UETD_PLOT_SLICES)
        widen(plot);
    struct uetd_slice *slice = &plot->slices[series][elapsed >> plot->shift];
    *slice = uetd_slice_join(*slice, (struct uetd_slice){true, value, value});
}

void uetd_plot_request(struct uetd_plot *plot, uetd_time time, uint64_t in_flight, uint16_t entropy)
{
    uetd_plot_sample(plot, UETD_SERIES_IN_FLIGHT, time, in_flight);
    plot->requests++;
    plot->entropy_uses[entropy]++;
}

void uetd_plot_clear(struct uetd_plot *plot)
{
    if (plot && plot->started)
        memset(plot, 0, sizeof *plot);
}
