/*
 * Diagnoses wrong header layouts. A stack whose header has another size, byte order or flag
 * position breaks many rules, none of which says what to mend. A survey sees the packets that the
 * oracle sees, and names the layout that explains them. It decides no verdict.
 */
#ifndef UETD_ORACLE_LAYOUT_SURVEY_H
#define UETD_ORACLE_LAYOUT_SURVEY_H

#include "oracle/layout/misfit.h"

enum {
    UETD_SURVEY_SUSPICIONS = 32,
    UETD_SURVEY_FIRST =
        1024, /* so many packets are remembered, and after them those that do not fit */
    UETD_SURVEY_FRAMES = 2048, /* in all; later ones are not looked into */
    UETD_DIAGNOSIS_TEXT = 200
};

struct uetd_suspicion {
    struct uetd_wide sender;
    struct uetd_misfit misfit;
    unsigned support; /* packets that fit only this way */
    bool refuted;     /* its sender has also sent that header at the right size */
};

struct uetd_surveyed_frame {
    uint64_t number;
    struct uetd_wide sender, receiver;
    enum uetd_layout_id pds, ses;
    bool later;
    bool is_answer;
    bool agrees;                            /* its lengths show that it was read aright */
    const struct uetd_suspicion *suspicion; /* that it supports, or NULL */
};

/* Zeroed is empty. It points into itself, so it must not be moved. */
struct uetd_survey {
    struct uetd_suspicion suspicions[UETD_SURVEY_SUSPICIONS];
    size_t suspicion_count;
    struct uetd_surveyed_frame frames[UETD_SURVEY_FRAMES];
    size_t frame_count;
    bool fitted[UETD_LAYOUT_COUNT][2]; /* by layout, and som=0 */
    bool saw_later;                    /* any packet with som=0 */
    struct uetd_message_start start;   /* of the latest message of several packets */
    struct {
        uint32_t psn, request_length;
        uint16_t spdcid;
    } request; /* the latest */
};

/*
 * Takes the next packet, decoded from `frame`. One that is not `judged`, such as the tester's, only
 * tells what its answers should hold. Packets under TSS are passed over.
 */
void uetd_survey_packet(struct uetd_survey *survey, uint64_t number, struct uetd_bytes frame,
                        const struct uetd_packet *packet, bool judged);

/* Writes the diagnosis that explains this frame's breach of a rule; false if there is none. */
bool uetd_survey_explain(const struct uetd_survey *survey, uint64_t frame, const char *rule,
                         char text[UETD_DIAGNOSIS_TEXT]);

#endif
