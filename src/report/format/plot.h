#ifndef UETD_REPORT_FORMAT_PLOT_H
#define UETD_REPORT_FORMAT_PLOT_H

#include "ledger/chart.h"
#include "report/json.h"

/* Gives the object "plot", unless there is too little to draw. False when memory runs out. */
UETD_MUST_USE bool uetd_plot_describe(json_t *object, const struct uetd_plot *plot);

/* Gives the object "charts": those that have a sample. False when memory runs out. */
UETD_MUST_USE bool uetd_charts_describe(json_t *object, const struct uetd_chart *charts,
                                        size_t count);

#endif
