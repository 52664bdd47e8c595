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

/* Stored results may be anybody's, so the lists may differ in length. */
static size_t point_count(const struct uetd_series_record *series)
{
    return UETD_MIN(series->at.count, UETD_MIN(series->least.count, series->most.count));
}

static struct axis axis_for(const struct uetd_series_record *series, const struct axis_unit *unit)
{
    double most = 1;
    for (size_t i = 0; i < point_count(series); i++)
        most = fmax(most, (double)series->most.items[i]);
    while (unit[1].name && most >= 2 * unit[1].size)
        unit++;
    most /= unit->size;
    double step = pow(10, floor(log10(most / (double)MOST_TICKS)));
    double over = most / (double)MOST_TICKS / step;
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
    return (double)LEFT + (double)(RIGHT - LEFT) * share;
}

static double y_of(double share)
{
    return (double)BOTTOM - (double)(BOTTOM - TOP) * share;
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
static void print_times(FILE *page, const struct uetd_plot_record *plot)
{
    size_t slices = plot->time_ns.count;
    for (size_t tick = 0; slices > 1 && tick <= TIME_TICKS; tick++) {
        size_t index = tick * (slices - 1) / TIME_TICKS;
        double time = (double)plot->time_ns.items[index];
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
static void print_series(FILE *page, const char *title, const struct uetd_plot_record *plot,
                         const struct uetd_series_record *series, const struct axis_unit *unit)
{
    size_t count = point_count(series);
    if (!count) {
        uetd_html(page, "<figure><figcaption>%s</figcaption><p class=dim>No sample.</figure>\n",
                  title);
        return;
    }
    struct axis up = axis_for(series, unit);
    double last = fmax((double)plot->time_ns.count - 1, 1);
    begin_figure(page, title, up);
    print_times(page, plot);
    for (size_t passes = 2; passes > 0; passes--) {
        uetd_html(page, "\n<path class=%s d='M", passes == 2 ? "band" : "line");
        for (size_t step = 0; step < passes * count; step++) {
            size_t i = step < count ? step : 2 * count - 1 - step;
            uetd_html(page, " %g %g", x_of((double)series->at.items[i] / last),
                      y_of(share_of(up, (double)(step < count ? series->most.items[i]
                                                              : series->least.items[i]))));
        }
        uetd_html(page, "h0'/>");
    }
    uetd_html(page, "</svg></figure>\n");
}

/* One bar for each point, up to its most. The first and the last say where they stand. */
static void print_bars(FILE *page, const char *title, const struct uetd_series_record *series,
                       const struct axis_unit *unit, const char *legend)
{
    size_t count = point_count(series);
    struct axis up = axis_for(series, unit);
    double width = 1 / (double)UETD_MAX(count, 1);
    begin_figure(page, title, up);
    for (size_t end = 0; end < UETD_MIN(count, 2); end++) {
        size_t i = end * (count - 1);
        char text[64];
        snprintf(text, sizeof text, "%.0f", (double)series->at.items[i]);
        print_below(page, ((double)i + 0.5) * width, 1, text);
    }
    print_below(page, 0.5, 2, legend);
    uetd_html(page, "\n<path class=bars stroke-width=%g d='",
              fmin((RIGHT - LEFT) * width * 0.8, 24));
    for (size_t i = 0; i < count; i++)
        uetd_html(page, "M%g %gV%g", x_of(((double)i + 0.5) * width), y_of(0),
                  y_of(share_of(up, (double)series->most.items[i])));
    uetd_html(page, "'/></svg></figure>\n");
}

static void print_entropy(FILE *page, const struct uetd_plot_record *plot)
{
    const struct uetd_series_record *series = &plot->entropy;
    size_t values = plot->entropy_values;
    char legend[64];
    snprintf(legend, sizeof legend, "%zu value%s used%s", values, values == 1 ? "" : "s",
             values > point_count(series) ? "; a bar is the busiest of a few" : "");
    print_bars(page, "Entropy use", series, packets, legend);
}

static void print_charts(FILE *page, const struct uetd_results *results)
{
    static const struct axis_unit *const units[] = {[UETD_CHART_NANOSECONDS] = times,
                                                    [UETD_CHART_BYTES] = bytes,
                                                    [UETD_CHART_PACKETS] = packets,
                                                    [UETD_CHART_PERCENT] = percent};
    uetd_html(page, "<section id=plots><h2>Measurements</h2>\n<p class=dim>Over the whole run. "
                    "Where samples share a bar, it shows the largest.</p>\n<div class=plot>");
    UETD_EACH (chart, results->charts)
        print_bars(page, chart->title, &chart->bars, units[chart->unit], chart->across);
    uetd_html(page, "</div></section>\n");
}

/* Of a test, or with NULL of a whole capture. */
static void print_plots(FILE *page, const struct uetd_plot_record *plot,
                        const struct uetd_test_record *test)
{
    if (!plot)
        return;
    uetd_html(page, "<div class=plot>");
    if (test) {
        uetd_html(page, "<h3>");
        uetd_html_badge(page, uetd_verdict_names[test->verdict]);
        uetd_html(page, " %s <span class=dim>%s</span></h3>\n", test->id, test->title);
    }
    print_series(page, "Bytes in flight", plot, &plot->in_flight, bytes);
    print_series(page, "RTT", plot, &plot->rtt_ns, times);
    print_entropy(page, plot);
    uetd_html(page, "</div>\n");
}

bool uetd_html_has_plots(const struct uetd_results *results)
{
    UETD_EACH (test, results->tests)
        if (test->remarks.plot)
            return true;
    return results->remarks.plot || results->charts.count;
}

void uetd_html_plots(FILE *page, const struct uetd_results *results)
{
    if (!uetd_html_has_plots(results))
        return;
    if (results->charts.count) {
        print_charts(page, results);
        return;
    }
    uetd_html(page,
              "<section id=plots><h2>Congestion</h2>\n<p class=dim>%s Bytes in flight are those of "
              "one PDC. Where packets share a point, a band runs down to the least.</p>\n",
              results->remarks.plot ? "The requests that were judged."
                                    : "The DUT as a source, in each test's last case.");
    print_plots(page, results->remarks.plot, NULL);
    UETD_EACH (test, results->tests)
        print_plots(page, test->remarks.plot, test);
    uetd_html(page, "</section>\n");
}
