#include "report/causes/diagnosis.h"

#include <stdlib.h>

struct uetd_survey *uetd_survey_of_recording(const struct uetd_recording *recording,
                                             const struct uetd_wire *wire)
{
    struct uetd_survey *survey = calloc(1, sizeof *survey);
    for (size_t i = 0; survey && i < recording->frames.count; i++) {
        const struct uetd_recorded *frame = &recording->frames.items[i];
        struct uetd_bytes bytes = {frame->bytes, frame->length, frame->length};
        struct uetd_packet packet;
        uetd_decode(wire, bytes, &packet);
        uetd_survey_packet(survey, i + 1, bytes, &packet, frame->from_dut);
    }
    return survey;
}

void uetd_diagnose_findings(struct uetd_arena *arena, struct uetd_test_record *test,
                            const struct uetd_survey *survey)
{
    UETD_EACH (finding, test->findings) {
        char text[UETD_DIAGNOSIS_TEXT];
        if (uetd_survey_explain(survey, finding->frame, finding->rule, text))
            finding->cause = uetd_arena_text(arena, text);
    }
}

void uetd_diagnose_test(struct uetd_arena *arena, struct uetd_test_record *test,
                        const struct uetd_recording *recording, const struct uetd_wire *wire)
{
    if (!wire || !test->findings.count)
        return;
    struct uetd_survey *survey = uetd_survey_of_recording(recording, wire);
    if (survey)
        uetd_diagnose_findings(arena, test, survey);
    else
        arena->out_of_memory = true;
    free(survey);
}
