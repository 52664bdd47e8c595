#ifndef UETD_REPORT_PLOT_H
#define UETD_REPORT_PLOT_H

#include "report/json.h"
#include "rules/plot.h"

/* Gives the object "plot", unless there is too little to draw. False when memory runs out. */
UETD_MUST_USE bool uetd_plot_describe(json_t *object, const struct uetd_plot *plot);

#endif
