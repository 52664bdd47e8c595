/*
 * The 20 rows that the consortium's Transport Matrix and Checklist (revision 0.8) makes mandatory
 * for AI Base, each with a verdict from our rules. Which rules answer a row is our reading. The
 * checklist's ids look like ours and mean other things, so they carry the prefix UEC-.
 */
#ifndef UETD_REPORT_CHECKLIST_H
#define UETD_REPORT_CHECKLIST_H

#include "report/format/print.h"

/* Sets the checklist of tallied results, from them and their verdict for AI Base. */
void uetd_checklist_fill(struct uetd_results *results, const struct uetd_target_record *ai_base);

/* Prints nothing if the results have none. */
void uetd_print_checklist(const struct uetd_printer *printer, const struct uetd_results *results);

#endif
