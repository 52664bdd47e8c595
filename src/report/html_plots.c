/* Bytes in flight, RTT and entropy use, as inline SVG. */
#include "report/html.h"

#include "base/array.h"

#include <math.h>

/* In the units of the picture. */
enum {
    WIDTH = 340,
    HEIGHT = 170,
    LEFT = 40,
    RIGHT = 324,
    TOP = 8,
    BOTTOM = 134,
    MOST_TICKS = 5
};

struct unit {
    double size;
    const char *name;
};

static const struct unit bytes[] = {{1, "bytes"}, {1 << 10, "KiB"}, {1 << 20, "MiB"}, {0, NULL}};
static const struct unit times[] = {
    {1, "ns"}, {1e3, "\u00b5s"}, {1e6, "ms"}, {1e9, "s"}, {0, NULL}};
static const struct unit packets[] = {{1, "packets"}, {1e3, "thousand packets"}, {0, NULL}};

/* From 0 to `ticks` steps. */
struct axis {
    const struct unit *unit;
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

static struct axis axis_for(const json_t *series, const char *key, const struct unit *unit)
{
    double most = 1;
    for (size_t i = 0; i < length_of(series); i++)
        most = fmax(most, value_at(series, key, i));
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

/* A stroke from the least to the most of each slice of time. */
static void print_over_time(FILE *page, const char *title, const json_t *series,
                            const struct unit *unit, struct axis along)
{
    char text[64];
    if (!length_of(series)) {
        uetd_html(page, "<figure><figcaption>%s</figcaption><p class=dim>No sample.</figure>\n",
                  title);
        return;
    }
    struct axis up = axis_for(series, "most", unit);
    begin_figure(page, title, up);
    for (size_t tick = 0; tick <= along.ticks; tick++) {
        snprintf(text, sizeof text, "%g", along.step * (double)tick);
        print_below(page, (double)tick / (double)along.ticks, 1, text);
    }
    snprintf(text, sizeof text, "time (%s)", along.unit->name);
    print_below(page, 0.5, 2, text);
    uetd_html(page, "\n<path class=range d='");
    for (size_t i = 0; i < length_of(series); i++)
        uetd_html(page, "M%g %gV%g", x_of(share_of(along, value_at(series, "at", i))),
                  y_of(share_of(up, value_at(series, "least", i))),
                  y_of(share_of(up, value_at(series, "most", i))));
    uetd_html(page, "'/></svg></figure>\n");
}

static void print_entropy(FILE *page, const json_t *plot)
{
    const json_t *series = json_object_get(plot, "entropy");
    size_t count = length_of(series);
    size_t values = uetd_json_count(plot, "entropy_values");
    struct axis up = axis_for(series, "most", packets);
    double width = 1 / (double)UETD_MAX(count, 1);
    char text[64];
    begin_figure(page, "Entropy use", up);
    for (size_t end = 0; end < UETD_MIN(count, 2); end++) {
        size_t i = end * (count - 1);
        snprintf(text, sizeof text, "%.0f", value_at(series, "at", i));
        print_below(page, ((double)i + 0.5) * width, 1, text);
    }
    snprintf(text, sizeof text, "%zu value%s used%s", values, values == 1 ? "" : "s",
             values > count ? "; each bar is the busiest of several" : "");
    print_below(page, 0.5, 2, text);
    uetd_html(page, "\n<path class=bars stroke-width=%g d='",
              fmin((RIGHT - LEFT) * width * 0.8, 24));
    for (size_t i = 0; i < count; i++)
        uetd_html(page, "M%g %gV%g", x_of(((double)i + 0.5) * width), y_of(0),
                  y_of(share_of(up, value_at(series, "most", i))));
    uetd_html(page, "'/></svg></figure>\n");
}

/* Of a test, or of a whole capture. */
static void print_plots(FILE *page, const json_t *owner)
{
    const json_t *plot = json_object_get(owner, "plot");
    if (!plot)
        return;
    const json_t *in_flight = json_object_get(plot, "in_flight");
    struct axis along = axis_for(in_flight, "at", times);
    uetd_html(page, "<div class=plot>");
    if (json_object_get(owner, "id")) {
        uetd_html(page, "<h3>");
        uetd_html_badge(page, uetd_json_text(owner, "verdict"));
        uetd_html(page, " %s <span class=dim>%s</span></h3>\n", uetd_json_text(owner, "id"),
                  uetd_json_text(owner, "title"));
    }
    print_over_time(page, "Bytes in flight", in_flight, bytes, along);
    print_over_time(page, "RTT", json_object_get(plot, "rtt_ns"), times, along);
    print_entropy(page, plot);
    uetd_html(page, "</div>\n");
}

bool uetd_html_has_plots(const json_t *results)
{
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        if (json_object_get(test, "plot"))
            return true;
    return json_object_get(results, "plot") != NULL;
}

void uetd_html_plots(FILE *page, const json_t *results)
{
    if (!uetd_html_has_plots(results))
        return;
    uetd_html(page,
              "<section id=plots><h2>Congestion</h2>\n<p class=dim>%s Bytes in flight are those of "
              "one PDC. A stroke runs from the least to the most that was seen at that time.</p>\n",
              json_object_get(results, "plot") ? "The requests that were judged."
                                               : "The DUT as a source, in each test's last case.");
    print_plots(page, results);
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        print_plots(page, test);
    uetd_html(page, "</section>\n");
}
