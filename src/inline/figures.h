/* What was measured in line, of each device and of the bridge itself, in constant memory. */
#ifndef UETD_INLINE_FIGURES_H
#define UETD_INLINE_FIGURES_H

#include "base/units.h"
#include "inline/medium.h"
#include "ledger/chart.h"
#include "ledger/ledger.h"

enum uetd_figure {
    UETD_FIGURE_RESEND_AFTER_NACK,
    UETD_FIGURE_RESEND_AFTER_TIMEOUT,
    UETD_FIGURE_BACK_OFF,
    UETD_FIGURE_NEEDLESS_RESENDS,
    UETD_FIGURE_ACK_DELAY,
    UETD_FIGURE_REQUESTS_PER_ACK,
    UETD_FIGURE_WINDOW,
    UETD_FIGURE_WINDOW_AFTER_MARK,
    UETD_FIGURE_WINDOW_AFTER_TRIM,
    UETD_FIGURE_ENTROPIES,
    UETD_FIGURE_COUNT
};

enum uetd_bridge_count {
    UETD_BRIDGE_PACKETS,  /* of UET, between the two devices */
    UETD_BRIDGE_TAMPERED, /* of those, the ones that a line acted on */
    UETD_BRIDGE_LOST,     /* frames lost against our will */
    UETD_BRIDGE_COUNTS
};

enum {
    UETD_FIGURE_CHARTS = UETD_SIDES * UETD_FIGURE_COUNT,
    /* Percentiles. */
    UETD_DELAY_MEDIAN = 50,
    UETD_DELAY_TAIL = 99,
    UETD_DELAY_WORST = 100
};

struct uetd_figures;

/* All that it is given also goes to `whole`, unless that is NULL. NULL when memory runs out; else
 * free() it. */
UETD_MUST_USE struct uetd_figures *uetd_figures_new(struct uetd_figures *whole);

/* One sample. Of the entropies it is the value that a request had. */
void uetd_figures_add(struct uetd_figures *figures, enum uetd_line_side side,
                      enum uetd_figure figure, uint64_t value);
void uetd_figures_count(struct uetd_figures *figures, enum uetd_bridge_count count, uint64_t more);
uint64_t uetd_figures_counted(const struct uetd_figures *figures, enum uetd_bridge_count count);

/* How long an untouched packet stayed in this host. */
void uetd_figures_add_delay(struct uetd_figures *figures, uetd_time delay);

/* The delay that so many percent did not exceed, to within a sixteenth; 0 without a sample. */
uetd_time uetd_figures_delay(const struct uetd_figures *figures, unsigned percent);

/* The same to two digits, such as "43us". Returns the buffer. */
const char *uetd_figures_format_delay(const struct uetd_figures *figures, unsigned percent,
                                      char buffer[UETD_TIME_TEXT]);

/* Writes "dut.ack_delay", "bridge.lost" and the like, for all that has a sample. */
void uetd_figures_record(const struct uetd_figures *figures, struct uetd_ledger *ledger);

/* Draws every figure, for one device after the other. */
void uetd_figures_draw(const struct uetd_figures *figures,
                       struct uetd_chart charts[UETD_FIGURE_CHARTS]);

#endif
