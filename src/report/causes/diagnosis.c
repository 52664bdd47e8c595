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

bool uetd_diagnose_findings(json_t *test, const struct uetd_survey *survey)
{
    json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        char text[UETD_DIAGNOSIS_TEXT];
        if (uetd_survey_explain(survey, uetd_json_count(finding, "frame"), text) &&
            !uetd_json_put_text(finding, "cause", text))
            return false;
    }
    return true;
}

bool uetd_diagnose_test(json_t *test, const struct uetd_recording *recording,
                        const struct uetd_wire *wire)
{
    if (!wire || !json_array_size(json_object_get(test, "findings")))
        return true;
    struct uetd_survey *survey = uetd_survey_of_recording(recording, wire);
    bool whole = survey && uetd_diagnose_findings(test, survey);
    free(survey);
    return whole;
}
