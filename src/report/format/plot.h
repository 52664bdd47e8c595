#ifndef UETD_REPORT_FORMAT_PLOT_H
#define UETD_REPORT_FORMAT_PLOT_H

#include "ledger/plot.h"
#include "report/json.h"

/* Gives the object "plot", unless there is too little to draw. False when memory runs out. */
UETD_MUST_USE bool uetd_plot_describe(json_t *object, const struct uetd_plot *plot);

#endif
