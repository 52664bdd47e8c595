/* Bytes in flight, RTT, entropy use and the charts of an in-line run, as SVG in the page. */
#include "report/format/html.h"

#include "base/array.h"

#include <math.h>

/* In the units of the picture. */
enum {
    WIDTH = 340,
    HEIGHT = 170,
    LEFT = 40,
    RIGHT = 310,
    TOP = 8,
    BOTTOM = 134,
    MOST_TICKS = 5,
    TIME_TICKS = 4
};

struct axis_unit {
    double size;
    const char *name;
};

static const struct axis_unit bytes[] = {
    {1, "bytes"}, {1 << 10, "KiB"}, {1 << 20, "MiB"}, {0, NULL}};
static const struct axis_unit times[] = {
    {1, "ns"}, {1e3, "\u00b5s"}, {1e6, "ms"}, {1e9, "s"}, {0, NULL}};
static const struct axis_unit packets[] = {{1, "packets"}, {1e3, "thousand packets"}, {0, NULL}};
static const struct axis_unit percent[] = {{1, "%"}, {0, NULL}};

/* From 0 to `ticks` steps. */
struct axis {
    const struct axis_unit *unit;
    double step;
    size_t ticks;
};

static double value_at(const json_t *series, const char *key, size_t index)
{
    return json_number_value(json_array_get(json_object_get(series, key), index));
}

static size_t length_of(const json_t *series)
{
    return json_array_size(json_object_get(series, "at"));
}

static struct axis axis_for(const json_t *series, const struct axis_unit *unit)
{
    double most = 1;
    for (size_t i = 0; i < length_of(series); i++)
        most = fmax(most, value_at(series, "most", i));
    while (unit[1].name && most >= 2 * unit[1].size)
        unit++;
    most /= unit->size;
    double step = pow(10, floor(log10(most / MOST_TICKS)));
    double over = most / MOST_TICKS / step;
    step *= over <= 1 ? 1 : over <= 2 ? 2 : over <= 5 ? 5 : 10;
    step = fmax(step, 1 / unit->size);
    return (struct axis){unit, step, (size_t)ceil(most / step)};
}

static double share_of(struct axis axis, double value)
{
    return value / (axis.unit->size * axis.step * (double)axis.ticks);
}

static double x_of(double share)
{
    return LEFT + (RIGHT - LEFT) * share;
}

static double y_of(double share)
{
    return BOTTOM - (BOTTOM - TOP) * share;
}

static void begin_figure(FILE *page, const char *title, struct axis up)
{
    uetd_html(page,
              "<figure><figcaption>%s <span class=dim>(%s)</span></figcaption>"
              "<svg viewBox='0 0 %zu %zu' role=img aria-label='%s'>\n",
              title, up.unit->name, (size_t)WIDTH, (size_t)HEIGHT, title);
    for (size_t tick = 0; tick <= up.ticks; tick++) {
        double y = y_of((double)tick / (double)up.ticks);
        uetd_html(page, "<path class=grid d='M%g %gH%g'/><text class=up x=%g y=%g>%g</text>",
                  x_of(0), y, x_of(1), x_of(0) - 5, y, up.step * (double)tick);
    }
}

static void print_below(FILE *page, double share, size_t line, const char *text)
{
    uetd_html(page, "<text x=%g y=%zu>%s</text>", x_of(share), BOTTOM + 15 * line, text);
}

/* The packets are evenly spaced, so the times below them are not. */
static void print_times(FILE *page, const json_t *plot)
{
    size_t slices = json_array_size(json_object_get(plot, "time_ns"));
    for (size_t tick = 0; slices > 1 && tick <= TIME_TICKS; tick++) {
        size_t index = tick * (slices - 1) / TIME_TICKS;
        double time = value_at(plot, "time_ns", index);
        const struct axis_unit *unit = times;
        while (unit[1].name && time >= unit[1].size)
            unit++;
        char text[32];
        snprintf(text, sizeof text, "%.4g %s", time / unit->size, time > 0 ? unit->name : "");
        print_below(page, (double)index / (double)(slices - 1), 1, text);
    }
    print_below(page, 0.5, 2, "packets in order, and their times");
}

/* A band from the least to the most of each slice, and a line along the most. */
static void print_series(FILE *page, const char *title, const json_t *plot, const char *key,
                         const struct axis_unit *unit)
{
    const json_t *series = json_object_get(plot, key);
    size_t count = length_of(series);
    if (!count) {
        uetd_html(page, "<figure><figcaption>%s</figcaption><p class=dim>No sample.</figure>\n",
                  title);
        return;
    }
    struct axis up = axis_for(series, unit);
    double last = fmax((double)json_array_size(json_object_get(plot, "time_ns")) - 1, 1);
    begin_figure(page, title, up);
    print_times(page, plot);
    for (size_t passes = 2; passes > 0; passes--) {
        uetd_html(page, "\n<path class=%s d='M", passes == 2 ? "band" : "line");
        for (size_t step = 0; step < passes * count; step++) {
            size_t i = step < count ? step : 2 * count - 1 - step;
            uetd_html(page, " %g %g", x_of(value_at(series, "at", i) / last),
                      y_of(share_of(up, value_at(series, step < count ? "most" : "least", i))));
        }
        uetd_html(page, "h0'/>");
    }
    uetd_html(page, "</svg></figure>\n");
}

/* One bar for each point, up to its most. The first and the last say where they stand. */
static void print_bars(FILE *page, const char *title, const json_t *series,
                       const struct axis_unit *unit, const char *legend)
{
    size_t count = length_of(series);
    struct axis up = axis_for(series, unit);
    double width = 1 / (double)UETD_MAX(count, 1);
    begin_figure(page, title, up);
    for (size_t end = 0; end < UETD_MIN(count, 2); end++) {
        size_t i = end * (count - 1);
        char text[64];
        snprintf(text, sizeof text, "%.0f", value_at(series, "at", i));
        print_below(page, ((double)i + 0.5) * width, 1, text);
    }
    print_below(page, 0.5, 2, legend);
    uetd_html(page, "\n<path class=bars stroke-width=%g d='",
              fmin((RIGHT - LEFT) * width * 0.8, 24));
    for (size_t i = 0; i < count; i++)
        uetd_html(page, "M%g %gV%g", x_of(((double)i + 0.5) * width), y_of(0),
                  y_of(share_of(up, value_at(series, "most", i))));
    uetd_html(page, "'/></svg></figure>\n");
}

static void print_entropy(FILE *page, const json_t *plot)
{
    const json_t *series = json_object_get(plot, "entropy");
    size_t values = uetd_json_count(plot, "entropy_values");
    char legend[64];
    snprintf(legend, sizeof legend, "%zu value%s used%s", values, values == 1 ? "" : "s",
             values > length_of(series) ? "; a bar is the busiest of a few" : "");
    print_bars(page, "Entropy use", series, packets, legend);
}

static const struct axis_unit *unit_of_chart(const json_t *chart)
{
    if (uetd_json_is(chart, "unit", "ns"))
        return times;
    if (uetd_json_is(chart, "unit", "bytes"))
        return bytes;
    return uetd_json_is(chart, "unit", "percent") ? percent : packets;
}

static void print_charts(FILE *page, const json_t *charts)
{
    uetd_html(page, "<section id=plots><h2>Measurements</h2>\n<p class=dim>Over the whole run. "
                    "Where samples share a bar, it shows the largest.</p>\n<div class=plot>");
    const json_t *chart;
    UETD_JSON_EACH (chart, charts)
        print_bars(page, uetd_json_text(chart, "title"), chart, unit_of_chart(chart),
                   uetd_json_text(chart, "across"));
    uetd_html(page, "</div></section>\n");
}

/* Of a test, or of a whole capture. */
static void print_plots(FILE *page, const json_t *owner)
{
    const json_t *plot = json_object_get(owner, "plot");
    if (!plot)
        return;
    uetd_html(page, "<div class=plot>");
    if (json_object_get(owner, "id")) {
        uetd_html(page, "<h3>");
        uetd_html_badge(page, uetd_json_text(owner, "verdict"));
        uetd_html(page, " %s <span class=dim>%s</span></h3>\n", uetd_json_text(owner, "id"),
                  uetd_json_text(owner, "title"));
    }
    print_series(page, "Bytes in flight", plot, "in_flight", bytes);
    print_series(page, "RTT", plot, "rtt_ns", times);
    print_entropy(page, plot);
    uetd_html(page, "</div>\n");
}

bool uetd_html_has_plots(const json_t *results)
{
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        if (json_object_get(test, "plot"))
            return true;
    return json_object_get(results, "plot") || json_array_size(json_object_get(results, "charts"));
}

void uetd_html_plots(FILE *page, const json_t *results)
{
    if (!uetd_html_has_plots(results))
        return;
    if (json_array_size(json_object_get(results, "charts"))) {
        print_charts(page, json_object_get(results, "charts"));
        return;
    }
    uetd_html(page,
              "<section id=plots><h2>Congestion</h2>\n<p class=dim>%s Bytes in flight are those of "
              "one PDC. Where packets share a point, a band runs down to the least.</p>\n",
              json_object_get(results, "plot") ? "The requests that were judged."
                                               : "The DUT as a source, in each test's last case.");
    print_plots(page, results);
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        print_plots(page, test);
    uetd_html(page, "</section>\n");
}
