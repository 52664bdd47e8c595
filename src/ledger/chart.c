#include "ledger/chart.h"

static void widen(struct uetd_chart *chart)
{
    for (size_t i = 0; i < UETD_CHART_BARS / 2; i++)
        chart->bars[i] = uetd_slice_join(chart->bars[2 * i], chart->bars[2 * i + 1]);
    for (size_t i = UETD_CHART_BARS / 2; i < UETD_CHART_BARS; i++)
        chart->bars[i] = (struct uetd_slice){0};
    chart->shift++;
}

void uetd_chart_append(struct uetd_chart *chart, uint64_t value)
{
    while (chart->samples >> chart->shift >= UETD_CHART_BARS)
        widen(chart);
    struct uetd_slice *bar = &chart->bars[chart->samples >> chart->shift];
    *bar = uetd_slice_join(*bar, (struct uetd_slice){true, value, value});
    chart->samples++;
}
