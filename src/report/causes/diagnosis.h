/* Marks the findings that a wrong header layout explains, so that they count as one cause. */
#ifndef UETD_REPORT_CAUSES_DIAGNOSIS_H
#define UETD_REPORT_CAUSES_DIAGNOSIS_H

#include "capture/recording.h"
#include "oracle/layout/survey.h"
#include "report/results.h"

/* Surveys the DUT's frames of one test. NULL when memory runs out; free it with free(). */
UETD_MUST_USE struct uetd_survey *uetd_survey_of_recording(const struct uetd_recording *recording,
                                                           const struct uetd_wire *wire);

/* Gives a cause to each finding of the test that the survey explains. */
void uetd_diagnose_findings(struct uetd_arena *arena, struct uetd_test_record *test,
                            const struct uetd_survey *survey);

/* The same from the test's own frames. */
void uetd_diagnose_test(struct uetd_arena *arena, struct uetd_test_record *test,
                        const struct uetd_recording *recording, const struct uetd_wire *wire);

#endif
