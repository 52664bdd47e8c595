#include "report/format/plot.h"

#include "base/array.h"

enum {
    LEAST_REQUESTS = 16
};

static json_t *new_series(void)
{
    return json_pack("{s[] s[] s[]}", "at", "least", "most");
}

static bool add_point(json_t *series, uint64_t at, struct uetd_slice slice)
{
    return !slice.used || (uetd_json_push(series, "at", json_integer((json_int_t)at)) &&
                           uetd_json_push(series, "least", json_integer((json_int_t)slice.least)) &&
                           uetd_json_push(series, "most", json_integer((json_int_t)slice.most)));
}

static json_t *over_packets(const struct uetd_plot *plot, enum uetd_series which)
{
    json_t *series = new_series();
    bool whole = true;
    for (uint64_t i = 0; whole && i < UETD_PLOT_SLICES; i++)
        whole = add_point(series, i, plot->slices[which][i]);
    return uetd_json_whole(series, whole);
}

static json_t *times_of_slices(const struct uetd_plot *plot)
{
    json_t *times = json_array();
    bool whole = true;
    for (size_t i = 0; whole && i <= (plot->packets - 1) >> plot->shift; i++)
        whole = json_array_append_new(
                    times, json_integer((json_int_t)(plot->starts[i] - plot->starts[0]))) == 0;
    return uetd_json_whole(times, whole);
}

/* The values that were used, in order; neighbours share a point when there are too many. */
static json_t *over_entropy(const struct uetd_plot *plot, size_t values)
{
    size_t per_point = (values + UETD_PLOT_SLICES - 1) / UETD_PLOT_SLICES;
    json_t *series = new_series();
    struct uetd_slice slice = {0};
    size_t first = 0;
    size_t seen = 0;
    bool whole = true;
    for (size_t value = 0; whole && value < UETD_COUNT(plot->entropy_uses); value++) {
        uint64_t uses = plot->entropy_uses[value];
        if (!uses)
            continue;
        if (!slice.used)
            first = value;
        slice = uetd_slice_join(slice, (struct uetd_slice){true, uses, uses});
        if (++seen % per_point == 0 || seen == values) {
            whole = add_point(series, first, slice);
            slice.used = false;
        }
    }
    return uetd_json_whole(series, whole);
}

bool uetd_plot_describe(json_t *object, const struct uetd_plot *plot)
{
    if (!plot || plot->requests < LEAST_REQUESTS)
        return true;
    size_t values = 0;
    for (size_t value = 0; value < UETD_COUNT(plot->entropy_uses); value++)
        values += plot->entropy_uses[value] != 0;
    return uetd_json_put(
        object, "plot",
        json_pack("{sI sI so so so so}", "requests", (json_int_t)plot->requests, "entropy_values",
                  (json_int_t)values, "time_ns", times_of_slices(plot), "in_flight",
                  over_packets(plot, UETD_SERIES_IN_FLIGHT), "rtt_ns",
                  over_packets(plot, UETD_SERIES_RTT), "entropy", over_entropy(plot, values)));
}

static json_t *describe_chart(const struct uetd_chart *chart)
{
    static const char *const units[] = {"ns", "bytes", "packets", "percent"};
    json_t *series = new_series();
    bool whole = uetd_json_put_text(series, "title", chart->title) &&
                 uetd_json_put_text(series, "unit", units[chart->unit]) &&
                 uetd_json_put_text(series, "across", chart->across) &&
                 uetd_json_put_count(series, "samples", chart->samples);
    for (uint64_t i = 0; whole && i < UETD_CHART_BARS; i++)
        whole = add_point(series, (i << chart->shift) + 1, chart->bars[i]);
    return uetd_json_whole(series, whole);
}

bool uetd_charts_describe(json_t *object, const struct uetd_chart *charts, size_t count)
{
    bool whole = uetd_json_put(object, "charts", json_array());
    for (size_t i = 0; whole && i < count; i++)
        if (charts[i].samples)
            whole = uetd_json_push(object, "charts", describe_chart(&charts[i]));
    return whole;
}
