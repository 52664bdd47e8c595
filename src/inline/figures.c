#include "inline/figures.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Delays are counted in 2^4 steps for each power of two. */
    STEP_BITS = 4,
    STEPS = 1 << STEP_BITS,
    DELAY_RANKS = 64 * STEPS,
    PERCENT = 100,
};

static const struct {
    const char *name;
    const char *title;
    const char *across;
    enum uetd_chart_unit unit;
    bool is_total; /* else it is the mean of its samples */
} kinds[UETD_FIGURE_COUNT] = {
    {"resend_after_nack", "time to resend after a NACK", "resends in order", UETD_CHART_NANOSECONDS,
     false},
    {"resend_after_timeout", "time to the first resend without a NACK", "resends in order",
     UETD_CHART_NANOSECONDS, false},
    {"back_off_percent", "a time-out against the one before", "further resends in order",
     UETD_CHART_PERCENT, false},
    {"needless_resends", "needless resends so far", "all resends in order", UETD_CHART_PACKETS,
     true},
    {"ack_delay", "ACK delay", "ACKs in order", UETD_CHART_NANOSECONDS, false},
    {"requests_per_ack", "requests for one ACK", "ACKs in order", UETD_CHART_PACKETS, false},
    {"window", "sent in a round trip", "round trips in order", UETD_CHART_BYTES, false},
    {"window_after_mark_percent", "window after a mark", "round trips with a mark",
     UETD_CHART_PERCENT, false},
    {"window_after_trim_percent", "window after a trim", "round trips with a trim",
     UETD_CHART_PERCENT, false},
    {"entropies", "entropy use", "values that were used, in order", UETD_CHART_PACKETS, true},
};

struct figure_series {
    uint64_t samples;
    double sum;
    struct uetd_chart chart;
};

struct uetd_figures {
    struct uetd_figures *whole;
    struct figure_series series[UETD_SIDES][UETD_FIGURE_COUNT];
    uint64_t counts[UETD_BRIDGE_COUNTS];
    uint64_t delays[DELAY_RANKS];
    uint64_t delay_samples;
    uetd_time worst_delay;
    uint64_t entropy_uses[UETD_SIDES][UINT16_MAX + 1];
};

struct uetd_figures *uetd_figures_new(struct uetd_figures *whole)
{
    struct uetd_figures *figures = calloc(1, sizeof *figures);
    if (figures)
        figures->whole = whole;
    return figures;
}

void uetd_figures_add(struct uetd_figures *figures, enum uetd_line_side side,
                      enum uetd_figure figure, uint64_t value)
{
    for (; figures; figures = figures->whole) {
        struct figure_series *series = &figures->series[side][figure];
        series->samples++;
        if (figure == UETD_FIGURE_ENTROPIES) {
            uint64_t *uses = &figures->entropy_uses[side][(uint16_t)value];
            series->sum += *uses == 0;
            ++*uses;
            continue;
        }
        series->sum += (double)value;
        uetd_chart_append(&series->chart, kinds[figure].is_total ? (uint64_t)series->sum : value);
    }
}

void uetd_figures_count(struct uetd_figures *figures, enum uetd_bridge_count count, uint64_t more)
{
    for (; figures; figures = figures->whole)
        figures->counts[count] += more;
}

uint64_t uetd_figures_counted(const struct uetd_figures *figures, enum uetd_bridge_count count)
{
    return figures->counts[count];
}

static size_t rank_of(uetd_time delay)
{
    if (delay < STEPS)
        return delay;
    unsigned shift = 63 - STEP_BITS - (unsigned)__builtin_clzll(delay);
    return (size_t)shift * STEPS + (delay >> shift);
}

static uetd_time longest_of(size_t rank)
{
    if (rank < STEPS)
        return rank;
    return ((rank % STEPS + STEPS + 1) << (rank / STEPS - 1)) - 1;
}

void uetd_figures_add_delay(struct uetd_figures *figures, uetd_time delay)
{
    for (; figures; figures = figures->whole) {
        figures->delays[rank_of(delay)]++;
        figures->delay_samples++;
        figures->worst_delay = UETD_MAX(figures->worst_delay, delay);
    }
}

uetd_time uetd_figures_delay(const struct uetd_figures *figures, unsigned percent)
{
    uint64_t wanted = (figures->delay_samples * percent + PERCENT - 1) / PERCENT;
    size_t rank = 0;
    for (uint64_t seen = figures->delays[0]; seen < wanted; seen += figures->delays[rank])
        rank++;
    return UETD_MIN(longest_of(rank), figures->worst_delay);
}

const char *uetd_figures_format_delay(const struct uetd_figures *figures, unsigned percent,
                                      char buffer[UETD_TIME_TEXT])
{
    uetd_time delay = uetd_figures_delay(figures, percent);
    uetd_time unit = 1;
    while (delay / unit >= 100)
        unit *= 10;
    return uetd_format_time((delay + unit / 2) / unit * unit, buffer);
}

static void record_side(const struct uetd_figures *figures, enum uetd_line_side side,
                        struct uetd_ledger *ledger)
{
    for (size_t figure = 0; figure < UETD_FIGURE_COUNT; figure++) {
        const struct figure_series *series = &figures->series[side][figure];
        char name[sizeof ledger->measurements.items->name];
        if (!series->samples)
            continue;
        snprintf(name, sizeof name, "%s.%s", uetd_side_word(side), kinds[figure].name);
        double divisor = kinds[figure].is_total ? 1 : (double)series->samples;
        uetd_ledger_measure(ledger, name, series->sum / divisor);
    }
}

void uetd_figures_record(const struct uetd_figures *figures, struct uetd_ledger *ledger)
{
    static const char *const names[UETD_BRIDGE_COUNTS] = {"bridge.packets", "bridge.tampered",
                                                          "bridge.lost"};
    record_side(figures, UETD_SIDE_DUT, ledger);
    record_side(figures, UETD_SIDE_PEER, ledger);
    for (size_t count = 0; count < UETD_BRIDGE_COUNTS; count++)
        uetd_ledger_measure(ledger, names[count], (double)figures->counts[count]);
    if (!figures->delay_samples)
        return;
    uetd_ledger_measure(ledger, "bridge.delay_median",
                        (double)uetd_figures_delay(figures, UETD_DELAY_MEDIAN));
    uetd_ledger_measure(ledger, "bridge.delay_p99",
                        (double)uetd_figures_delay(figures, UETD_DELAY_TAIL));
    uetd_ledger_measure(ledger, "bridge.delay_max", (double)figures->worst_delay);
}

static void draw_side(const struct uetd_figures *figures, enum uetd_line_side side,
                      struct uetd_chart charts[UETD_FIGURE_COUNT])
{
    for (size_t figure = 0; figure < UETD_FIGURE_COUNT; figure++) {
        struct uetd_chart *chart = &charts[figure];
        *chart = figures->series[side][figure].chart;
        snprintf(chart->title, sizeof chart->title, "%s: %s", uetd_side_word(side),
                 kinds[figure].title);
        chart->across = kinds[figure].across;
        chart->unit = kinds[figure].unit;
    }
    for (size_t value = 0; value <= UINT16_MAX; value++)
        if (figures->entropy_uses[side][value])
            uetd_chart_append(&charts[UETD_FIGURE_ENTROPIES], figures->entropy_uses[side][value]);
}

void uetd_figures_draw(const struct uetd_figures *figures,
                       struct uetd_chart charts[UETD_FIGURE_CHARTS])
{
    draw_side(figures, UETD_SIDE_DUT, charts);
    draw_side(figures, UETD_SIDE_PEER, charts + UETD_FIGURE_COUNT);
}
