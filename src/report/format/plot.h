/* From the samples of a ledger to the points that the results keep. */
#ifndef UETD_REPORT_FORMAT_PLOT_H
#define UETD_REPORT_FORMAT_PLOT_H

#include "report/results.h"

/* NULL if there is too little to draw. */
const struct uetd_plot_record *uetd_plot_describe(struct uetd_arena *arena,
                                                  const struct uetd_plot *plot);

/* Adds those that have a sample. */
void uetd_charts_describe(struct uetd_results *results, const struct uetd_chart *charts,
                          size_t count);

#endif
