#include "report/format/plot.h"

enum {
    LEAST_REQUESTS = 16
};

static void add_point(struct uetd_arena *arena, struct uetd_series_record *series, uint64_t at,
                      struct uetd_slice slice)
{
    if (!slice.used)
        return;
    UETD_APPEND(arena, &series->at, at);
    UETD_APPEND(arena, &series->least, slice.least);
    UETD_APPEND(arena, &series->most, slice.most);
}

/* The values that were used, in order; neighbours share a point when there are too many. */
static void add_entropy(struct uetd_arena *arena, struct uetd_plot_record *record,
                        const struct uetd_plot *plot)
{
    for (size_t value = 0; value < UETD_COUNT(plot->entropy_uses); value++)
        record->entropy_values += plot->entropy_uses[value] != 0;
    size_t per_point = (record->entropy_values + UETD_PLOT_SLICES - 1) / UETD_PLOT_SLICES;
    struct uetd_slice slice = {0};
    size_t first = 0;
    size_t seen = 0;
    for (size_t value = 0; value < UETD_COUNT(plot->entropy_uses); value++) {
        uint64_t uses = plot->entropy_uses[value];
        if (!uses)
            continue;
        if (!slice.used)
            first = value;
        slice = uetd_slice_join(slice, (struct uetd_slice){true, uses, uses});
        seen++;
        if (seen % per_point == 0 || seen == record->entropy_values) {
            add_point(arena, &record->entropy, first, slice);
            slice.used = false;
        }
    }
}

const struct uetd_plot_record *uetd_plot_describe(struct uetd_arena *arena,
                                                  const struct uetd_plot *plot)
{
    struct uetd_plot_record record = {.requests = plot->requests};
    if (plot->requests < LEAST_REQUESTS)
        return NULL;
    for (size_t i = 0; i <= (plot->packets - 1) >> plot->shift; i++) {
        UETD_APPEND(arena, &record.time_ns,
                    plot->starts[i] - UETD_MIN(plot->starts[0], plot->starts[i]));
        add_point(arena, &record.in_flight, i, plot->slices[UETD_SERIES_IN_FLIGHT][i]);
        add_point(arena, &record.rtt_ns, i, plot->slices[UETD_SERIES_RTT][i]);
    }
    add_entropy(arena, &record, plot);
    return uetd_arena_copy(arena, &record, sizeof record);
}

void uetd_charts_describe(struct uetd_results *results, const struct uetd_chart *charts,
                          size_t count)
{
    struct uetd_arena *arena = &results->arena;
    for (const struct uetd_chart *chart = charts; chart < charts + count; chart++) {
        if (!chart->samples)
            continue;
        struct uetd_chart_record record = {.title = uetd_arena_text(arena, chart->title),
                                           .across = uetd_arena_text(arena, chart->across),
                                           .unit = chart->unit,
                                           .samples = chart->samples};
        for (uint64_t i = 0; i < UETD_CHART_BARS; i++)
            add_point(arena, &record.bars, (i << chart->shift) + 1, chart->bars[i]);
        UETD_APPEND(arena, &results->charts, record);
    }
}
